"""The time and size of the report on a simulated plant, played through the daemon's own parts.

\b
    python -m benchmarks.report -o report.html
"""

import heapq
import logging
import tempfile
import time
from dataclasses import asdict, replace
from pathlib import Path

import click

from monitor.report.clock import WallClock
from monitor.report.documents import plant_report
from pipelines.simulation.plant.duty import DAY_S, START_S
from pipelines.simulation.plant.machine import PlantMachine
from tests.support.stepped import SteppedDaemon

AHEAD_DAYS = 20  # simulated beyond the report's day, so that some faults are under way on it
STORED_EVERY_S = 6 * 3600


def config_of(machines):
    sensors = {
        f"{machine.name}-{sensor.name}": {
            "machine": machine.name,
            "bearings": [{"name": each.name, "orders": asdict(each.orders)} for each in sensor.bearings],
        }
        for machine in machines
        for sensor in machine.reporting.sensors
    }
    return {
        "machines": {each.name: {"machine_class": each.reporting.machine_class} for each in machines},
        "sensors": sensors,
    }


def happenings(machine):
    """Yield times with a sensor's name and burst, or with the machine's name and None for a repair."""
    bursts = ((frame.time_s, f"{machine.name}-{name}", frame) for name, frame in machine.bursts())
    repairs = [(each.time_s, machine.name, None) for each in machine.truth.repairs if each.reported]
    return heapq.merge(bursts, repairs, key=lambda each: each[0])


@click.command(help=__doc__)
@click.option("-o", "--output", type=Path, help="Keep the report.")
@click.option("--seed", default=3, show_default=True)
@click.option("--machines", "count", default=60, show_default=True)
@click.option("--days", default=90, show_default=True)
@click.option(
    "--least-hours", default=0.0, help="Between a sensor's bursts. More makes the plant quicker to play."
)
def main(output, seed, count, days, least_hours):
    logging.disable(logging.WARNING)
    machines = [PlantMachine(seed, number, days + AHEAD_DAYS) for number in range(count)]
    for each in machines:
        each.reporting = replace(
            each.reporting, interval_s=max(each.reporting.interval_s, 3600 * least_hours)
        )
    with (
        tempfile.TemporaryDirectory() as folder,
        SteppedDaemon(Path(folder), START_S, **config_of(machines)) as daemon,
    ):
        stored_s = START_S
        for time_s, name, frame in heapq.merge(*map(happenings, machines), key=lambda each: each[0]):
            if time_s > START_S + days * DAY_S:
                break
            daemon.wait(max(time_s - daemon.date_s, 0))
            if frame is None:
                daemon.ask("repaired", name)
            else:
                stated = {"rpm": frame.rpm, "load": frame.load, "running": frame.running}
                daemon.send(name, frame.samples[0], sample_rate=frame.rate_hz, time=time_s, **stated)
            if time_s > stored_s + STORED_EVERY_S:
                stored_s = time_s
                daemon.ask("status")
        began_s, began_cpu_s = time.monotonic(), time.process_time()
        report = daemon.finish(plant_report(daemon.parts.facade, START_S, WallClock())).encode()
        took_s, cpu_s = time.monotonic() - began_s, time.process_time() - began_cpu_s
    print(f"{count} machines, {days} days: {took_s:.1f} s ({cpu_s:.1f} s of CPU), {len(report) / 1e6:.2f} MB")
    if output:
        output.write_bytes(report)


if __name__ == "__main__":
    main()
