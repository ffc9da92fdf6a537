"""How often a forecast's range holds the time until its finding was critical. docs/reports.md has the method.

\b
    python -m benchmarks.forecast --data FOLDER     it must hold lives/**/*.npz

A shift multiplies EARLIEST, LIKELY and LATEST in pipelines/diagnosis/forecast.py.
"""

import time
from collections import defaultdict
from pathlib import Path

import click
import numpy as np

from benchmarks.plant import print_table, share
from pipelines.bearings.orders import Orders
from pipelines.diagnosis.offline import verdicts
from pipelines.diagnosis.setup import Setup
from pipelines.evaluation.plant_run import run_plant
from pipelines.models.loading import load_model
from pipelines.signals.frame import Frame
from pipelines.simulation.plant.machine import PlantMachine

SHIFTS = 2 ** np.arange(-2, 2.1, 0.25)


class Tracker:
    """Notes the forecasts in one machine's verdicts, and what came of each finding."""

    def __init__(self):
        self.said, self.critical_s, self.last_s, self.warnings = defaultdict(list), {}, {}, 0

    def note(self, verdict):
        for finding in verdict.findings:
            self.last_s[finding.id] = verdict.measured_s
            if finding.severity == "critical":
                self.critical_s.setdefault(finding.id, verdict.measured_s)
            elif finding.id not in self.critical_s and verdict.condition != "stopped":
                self.warnings += 1
                if forecast := finding.as_dict()["forecast"]:
                    self.said[finding.id].append(
                        (verdict.measured_s, forecast["earliest_s"], forecast["latest_s"])
                    )

    def rows(self):
        """Return each forecast's ends, the time that followed, and whether that ended in critical."""
        return [
            (
                earliest_s,
                latest_s,
                self.critical_s.get(key, self.last_s[key]) - time_s,
                key in self.critical_s,
            )
            for key, forecasts in self.said.items()
            for time_s, earliest_s, latest_s in forecasts
        ]


def held(rows, shift=1.0):
    """Return the hits and the count. A warning that ended before its range did proves nothing."""
    earliest_s, latest_s, true_s, critical = np.array(rows, float).reshape(-1, 4).T
    hits = (critical > 0) & (shift * earliest_s <= true_s) & (true_s <= shift * latest_s)
    return int(hits.sum()), int(((critical > 0) | (true_s > shift * latest_s)).sum())


def best_shift(groups):
    """Each group counts alike, however long it is. Of shifts that do as well, take the middle one."""
    scores = [
        np.mean([hits / max(count, 1) for hits, count in (held(g, s) for g in groups if g)]) for s in SHIFTS
    ]
    return float(np.median(SHIFTS[np.array(scores) >= max(scores) - 0.01]))


def real_life(path, model):
    """Each axis is played as a sensor of its own."""
    with np.load(path) as life:
        bursts, times_s = life["milli_g"].astype(np.float32), life["time_s"].tolist()
        rate_hz, rpm = life["rate_hz"].item(), life["rpm"].item()
        setup = Setup(model).or_orders(Orders(*life["orders"].tolist()))
    tracker = Tracker()
    for axis in bursts.reshape(len(bursts), -1, bursts.shape[-1]).swapaxes(0, 1):
        frames = (
            Frame(b[None], rate_hz, "mg", rpm, t, whole=True) for b, t in zip(axis, times_s, strict=True)
        )
        for _, verdict in verdicts(frames, setup):
            tracker.note(verdict)
    return tracker


def simulated_plant(seed, count, days, model):
    tracker = Tracker()
    machines = [PlantMachine(seed, number, days) for number in range(count)]
    run_plant(
        [each for each in machines if each.truth.faults],
        model,
        lambda _s, _b, verdict, _m: tracker.note(verdict),
    )
    return tracker


def row(name, rows, warnings, shift=None, left_out=None):
    width = f"{np.median([latest_s / earliest_s for earliest_s, latest_s, *_ in rows]):.1f}" if rows else ""
    left_out = share(*left_out) if left_out else ""
    return (
        name,
        share(len(rows), warnings),
        share(*held(rows)),
        width,
        f"{shift:.2f}" if shift else "",
        left_out,
    )


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), envvar="BEARINGD_DATA", required=True)
@click.option("--seed", default=1, show_default=True)
@click.option(
    "--machines", default=30, show_default=True, help="Of the plant; those with no fault are skipped."
)
@click.option("--days", default=110, show_default=True)
def main(data, seed, machines, days):
    model = load_model("general")
    lives = {path.stem: real_life(path, model) for path in sorted((data / "lives").rglob("*.npz"))}
    lives = {name: (tracker.rows(), tracker.warnings) for name, tracker in lives.items() if tracker.warnings}
    plant = simulated_plant(seed, machines, days, model)
    table, left_out = [], np.zeros(2, int)
    for name, (rows, warnings) in lives.items():
        shift = best_shift([plant.rows(), *(theirs for other, (theirs, _) in lives.items() if other != name)])
        left_out += held(rows, shift)
        table.append(row(name, rows, warnings, shift, held(rows, shift)))
    groups, warnings = zip(*lives.values(), strict=True)
    table.append(
        row("All real lives", [r for rows in groups for r in rows], sum(warnings), None, tuple(left_out))
    )
    table.append(row("Simulated plant", plant.rows(), plant.warnings))
    heads = "Warnings with a forecast", "Held", "Far over near", "Best shift without it", "Held with that"
    print_table(("", *heads), table)
    print(f"\nBest shift: {best_shift([plant.rows(), *groups]):.2f}. CPU: {time.process_time():.0f} s.")


if __name__ == "__main__":
    main()
