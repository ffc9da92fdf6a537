"""What is said of real bearings, with and without their number, and whether the limit on depth travels.

\b
    python -m benchmarks.bearing_accuracy [--model PATH] [--lives] [--leave-out]

With --leave-out, the limit is chosen on all rigs but one, and that one is then judged by it.
"""

import csv
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import click
import numpy as np

from pipelines.bearings.orders import PLACES, Orders
from pipelines.conditions import PLACED
from pipelines.detectors.strikes import DEEP
from pipelines.diagnosis.offline import diagnose, verdicts
from pipelines.diagnosis.setup import Setup
from pipelines.models.loading import load_model
from pipelines.recordings.index import read_index
from pipelines.recordings.reading import open_recording
from pipelines.signals.frame import Frame

RACES = ("outer_race", "inner_race")
DEPTHS = (0.15, 0.2, 0.25, 0.3, 0.4, 0.5)
USERS_OF_DEPTH = ("detectors.strikes", "detectors.impacts", "diagnosis.belief")
BLAME = 5  # missed faults that one blamed sound bearing is worth


class Record(NamedTuple):
    rig: str
    truth: str  # `healthy` for sound bearings, whatever else is wrong
    frames: list[Frame]
    orders: Orders | None


def records(data):
    for entry in read_index(data):
        recording = open_recording(entry.path, entry.hints)
        yield Record(entry.rig, entry.condition, list(recording.frames()), entry.orders or recording.orders)
    with (data / "machines.csv").open() as file:
        for row in csv.DictReader(file):
            if row["rig"] == "adi":
                samples = np.load(data / row["file"]).T.astype(np.float32)
                frame = Frame(samples, float(row["rate_hz"]), row["unit"], float(row["rpm"]))
                truth = row["fault"] if row["fault"] in PLACED else "healthy"
                yield Record("adi", truth, [frame], Orders(*(float(row[place]) for place in PLACES)))


def said(record, setup):
    """Return a place, `bearing`, or None if no bearing is blamed."""
    verdict = diagnose(record.frames, setup)
    faults = [finding.fault for finding in verdict.findings if finding.fault in (*PLACED, "bearing")]
    return verdict.condition if verdict.condition in PLACED else next(iter(faults), None)


def judged(everything, model):
    return [
        (each, said(each, Setup(model).or_orders(each.orders)), said(each, Setup(model)))
        for each in everything
    ]


def counts(answers):
    hits, totals = Counter(), Counter()
    for (rig, truth, *_), answer, blind in answers:
        where = "adi" if rig == "adi" else "index"
        rows = {}
        if truth in RACES:
            rows[f"{where}: race faults placed"] = answer == truth
            if answer == truth:
                rows[f"{where}: of those, found with no bearing given"] = blind is not None
        if truth in PLACED:
            rows[f"{where}: misplaced"] = answer in PLACED and answer != truth
        if truth == "ball":
            rows["ball faults called ball or bearing"] = answer in ("ball", "bearing")
        if truth == "healthy":
            rows[f"{where}: sound bearings blamed, with or without their number"] = bool(answer or blind)
        totals.update(list(rows))
        hits.update(row for row, hit in rows.items() if hit)
    return {row: (hits[row], totals[row]) for row in sorted(totals)}


def errors(answers):
    """Return each rig's sound bearings that are blamed, and its race faults that are not placed or found."""
    blamed, missed = Counter(), Counter()
    for (rig, truth, *_), answer, blind in answers:
        blamed[rig] += truth == "healthy" and bool(answer or blind)
        missed[rig] += truth in RACES and (answer != truth or blind is None)
    return blamed, missed


def leave_out(everything, model):
    by_depth = {}
    for depth in DEPTHS:
        with ExitStack() as patches:
            for module in USERS_OF_DEPTH:
                patches.enter_context(patch(f"pipelines.{module}.DEEP", depth))
            by_depth[depth] = errors(judged(everything, model))
    for rig in sorted({each.rig for each in everything if each.truth in RACES}):
        costs = {
            depth: BLAME * (blamed.total() - blamed[rig]) + missed.total() - missed[rig]
            for depth, (blamed, missed) in by_depth.items()
        }
        chosen = min(reversed(costs), key=costs.get)  # of equals, the most careful
        there, now = ([each[rig] for each in by_depth[depth]] for depth in (chosen, DEEP))
        print(f"Without {rig}: {chosen}, which blames and misses {there} there; {DEEP} gives {now}")


def lives(data, model):
    for path in sorted((data / "lives").rglob("*.npz")):
        life = np.load(path)
        rate_hz, rpm, bursts = life["rate_hz"].item(), life["rpm"].item(), life["milli_g"].astype(np.float32)
        frames = (
            Frame(np.atleast_2d(burst), rate_hz, "mg", rpm, time_s, whole=True)
            for burst, time_s in zip(bursts, life["time_s"].tolist(), strict=True)
        )
        first = {}
        for number, (_, verdict) in enumerate(
            verdicts(frames, Setup(model).or_orders(Orders(*life["orders"])))
        ):
            first = {finding.fault: number for finding in verdict.findings} | first
        print(f"{path.stem}, {len(bursts)} bursts: {sorted(first.items(), key=lambda each: each[1])}")


@click.command(help=__doc__)
@click.option("--data", envvar="BEARINGD_DATA", required=True, type=Path, help="A folder of recordings.")
@click.option("--model", "names", default=["general"], multiple=True)
@click.option("--lives", "with_lives", is_flag=True, help="Also give the burst at which each fault is named.")
@click.option("--leave-out", "leaving", is_flag=True)
def main(data, names, with_lives, leaving):
    everything = list(records(data))
    for name in names:
        model = load_model(name)
        print(name)
        for row, (count, total) in counts(judged(everything, model)).items():
            print(f"  {row}: {count} of {total}")
        if with_lives:
            lives(data, model)
        if leaving:
            leave_out(everything, model)


if __name__ == "__main__":
    main()
