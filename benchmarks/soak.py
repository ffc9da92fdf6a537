"""Memory and losses of the real daemon under a long, real-time load, with sensors coming and going.

    python -m benchmarks.soak --sensors 2000 --minutes 30

In every other round a fifth of the sensors are away, for long enough to be called silent. Growth is that
of a line through the rounds' peak memory over the second half of the run.
The exit status is 1 if anything was lost.

Give it 70% of the sensors that a core can judge.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.daemon import cpu_s, memory_mb
from benchmarks.daemon_load import Stream
from tests.support.daemon import Daemon
from tests.support.mosquitto import Mosquitto

AWAY_SHARE = 0.2
SILENT_SHARE = 2 / 3  # of a round
DEFAULTS = {"sample_rate": 12000, "format": "float32le", "unit": "g", "rpm": 1775, "bearing": "6205"}


def play_round(stream, broker, pid):
    """Return the windows sent, the load's worst lag, the daemon's peak memory and its share of a core."""
    memories_mb, before_s, began_s = [], cpu_s(pid), time.monotonic()
    windows, lag_s = stream.play(broker.port, lambda _: memories_mb.append(memory_mb(pid)))
    stream.closed_s.clear()
    return windows, lag_s, max(memories_mb), (cpu_s(pid) - before_s) / (time.monotonic() - began_s)


@click.command(help=__doc__)
@click.option("--data", envvar="BEARINGD_DATA", required=True, help="A folder of recordings with an index.")
@click.option("--sensors", required=True, type=int, help="At the most.")
@click.option("--minutes", default=30.0, show_default=True)
@click.option("--rounds", default=20, type=click.IntRange(8), show_default=True)
@click.option("--workers", default=1, show_default=True)
def main(data, sensors, minutes, rounds, workers):
    stream = Stream(data, sensors, 60 * minutes / rounds)
    payloads = stream.payloads()
    stream.payloads = lambda: payloads  # so that one round follows another at once
    defaults = DEFAULTS | {"alarms": {"silent_after_s": SILENT_SHARE * stream.duration_s}}
    keys = {"defaults": defaults, "workers": workers, "max_unlisted_sensors": sensors}
    sent, peaks_mb = 0, []
    with (
        TemporaryDirectory() as folder,
        Mosquitto(Path(folder) / "broker") as broker,
        Daemon(Path(folder), broker, echo=False, **keys) as daemon,
    ):
        for number in range(rounds):
            stream.sensors = sensors - round(AWAY_SHARE * sensors) * (number % 2)
            messages, lag_s, peak_mb, cores = play_round(stream, broker, daemon.process.pid)
            sent += messages  # each holds one window
            peaks_mb.append(peak_mb)
            print(
                f"minute {(number + 1) * minutes / rounds:.1f}: {stream.sensors} sensors, {peak_mb:.1f} MB, "
                f"{cores:.0%} of a core, load lag {lag_s:.2f} s",
                flush=True,
            )
        time.sleep(5)
        losses = {
            "messages that never came": sent - daemon.metric("bearingd_messages_total"),
            "messages dropped": daemon.metric("bearingd_messages_dropped_total"),
            "windows lost": daemon.metric("bearingd_windows_lost_total"),
            "errors": daemon.metric("bearingd_errors_total"),
        }
        alerts = daemon.metric("bearingd_alerts_total")
    # Each point is a pair of rounds, one of them with sensors away.
    pairs_mb = np.reshape(peaks_mb[: rounds // 2 * 2], (-1, 2)).max(axis=1)[rounds // 4 :]
    growth_mb = np.polyfit(np.arange(len(pairs_mb)), pairs_mb, 1)[0] * len(pairs_mb)
    print(f"{sent} messages, {alerts:.0f} alerts, peak {max(peaks_mb):.1f} MB, growth {growth_mb:+.1f} MB")
    print(", ".join(f"{count:.0f} {what}" for what, count in losses.items()))
    sys.exit(any(losses.values()))


if __name__ == "__main__":
    main()
