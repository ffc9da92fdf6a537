"""Scores the naming of faults: each recording follows days of its own machine's sound running."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from pipelines.diagnosis.baseline import DAY_S
from pipelines.diagnosis.engine import judge
from pipelines.diagnosis.finding import DAMAGE, Finding
from pipelines.diagnosis.machine import MachineWatch
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.watch import Watch
from pipelines.errors import InputError
from pipelines.recordings.index import Entry
from pipelines.recordings.reading import open_recording
from pipelines.recordings.recording import Recording
from pipelines.signals.block import Block
from pipelines.signals.frame import MAX_AXES

SOUND = "healthy"
SOUND_DAYS, FAULTY_DAYS = 4, 1
EVERY_S = 3 * 3600.0
BURST_S, BURST_SHARE = 2.0, 0.8  # at most: each burst is another stretch of the recording
SAME_SPEED = 0.02
NOTHING = "nothing"


@dataclass(frozen=True, slots=True)
class Named:
    """What a recording was called: a fault, `zone` or `NOTHING`, and any further ones."""

    entry: Entry
    names: tuple[str, ...]
    after_sound: bool  # whether the index has sound running at its speed and load


def name_faults(entries: Sequence[Entry], sound: Sequence[Entry], setup: Setup) -> list[Named]:
    """Return what is raised for each entry. For sound running itself, that is all that it raises."""
    learnt: dict[Entry, _Rig] = {}
    results = []
    for entry in entries:
        before = (
            entry if entry.fault == SOUND else next((each for each in sound if _are_alike(each, entry)), None)
        )
        if before is not None and before not in learnt:
            learnt[before] = _Rig(before, setup)
            learnt[before].play(before, SOUND_DAYS)
        rig = _Rig(entry, setup)
        if before is not None:
            rig.take_over(learnt[before])
        known = set() if before is entry else {(each.id, each.fault) for each in rig.findings}
        rig.play(entry, FAULTY_DAYS)
        new = (each for each in rig.findings if (each.id, each.fault) not in known)
        names = tuple(dict.fromkeys(each.fault or each.kind for each in new))
        results.append(Named(entry, names or (NOTHING,), before is not None))
    return results


def tally(results: Sequence[Named]) -> dict[str, dict[str, int]]:
    """Return how often each answer was given, for each rig's faults."""
    rows: dict[str, Counter[str]] = {}
    for entry, names in ((each.entry, each.names) for each in results):
        rows.setdefault(f"{entry.rig or 'all'}: {entry.fault}", Counter())[" and ".join(names)] += 1
    return {row: dict(rows[row].most_common()) for row in sorted(rows)}


def tally_as_text(results: Sequence[Named]) -> str:
    """Return a line for each row of `tally`."""
    rows = tally(results)
    width = max(map(len, rows)) + 2
    lines = [f"{'Recordings':{width}} of  called, after {SOUND_DAYS} days of sound running"]
    lines += [
        f"{row:{width}}{sum(counts.values()):3}  " + ", ".join(f"{n} {name}" for name, n in counts.items())
        for row, counts in rows.items()
    ]
    if alone := sum(not each.after_sound for each in results):
        lines.append(
            f"{alone} had no {SOUND} recording at their speed and load, and were judged with no baseline."
        )
    return "\n".join(lines)


class _Rig:
    """One machine's sensors, and its clock."""

    def __init__(self, entry: Entry, setup: Setup) -> None:
        setups = (setup.or_orders(entry.orders or each.orders) for each in _sensors(entry))
        self.watches = [Watch(replace(own, sensor=str(number))) for number, own in enumerate(setups)]
        self.machine, self.time_s = MachineWatch(self.watches), 0.0

    @property
    def findings(self) -> list[Finding]:
        return sorted(self.machine.findings, key=lambda each: (each.kind != DAMAGE, each.raised_s))

    def take_over(self, other: _Rig) -> None:
        if len(other.watches) != len(self.watches):
            raise InputError("expected the recordings of one rig to have the same channels")
        for watch, learnt in zip(self.watches, other.watches, strict=True):
            watch.restore(learnt.dump())
        self.time_s = other.time_s

    def play(self, entry: Entry, days: float) -> None:
        signals = [(each, each.samples()) for each in _sensors(entry)]
        for share in np.random.default_rng(0).random(round(days * DAY_S / EVERY_S)):
            self.time_s += EVERY_S
            for watch, (recording, samples) in zip(self.watches, signals, strict=True):
                length = int(min(BURST_SHARE * samples.shape[1], BURST_S * recording.rate_hz))
                start = int(share * (samples.shape[1] - length))
                block = Block(
                    samples[:, start : start + length], recording.rate_hz, recording.unit, recording.rpm
                )
                block = replace(block, axes=recording.axes, time_s=self.time_s, span_s=EVERY_S)
                judge([(watch, block)])
                watch.tune(block)


def _sensors(entry: Entry) -> list[Recording]:
    """With no channel named, up to three columns are the axes of one sensor, and more are as many sensors."""
    try:
        return [open_recording(entry.path, entry.hints)]
    except InputError:
        channels = []
        for number in count() if entry.hints.channel is None else ():
            try:
                channels.append(open_recording(entry.path, replace(entry.hints, channel=number)))
            except InputError:
                break
        if len(channels) < 2:
            raise
    if len(channels) > MAX_AXES:
        return channels
    return [
        open_recording(entry.path, replace(entry.hints, channel=",".join(map(str, range(len(channels))))))
    ]


def _are_alike(one: Entry, other: Entry) -> bool:
    rpms = one.hints.rpm or 0.0, other.hints.rpm or 0.0
    return (one.rig, one.load) == (other.rig, other.load) and abs(rpms[0] - rpms[1]) <= SAME_SPEED * max(rpms)
