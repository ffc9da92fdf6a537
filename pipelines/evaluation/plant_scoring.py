"""Holds what was said about a machine over months against what really happened. See docs/plant.md.

- False alarm: One that is raised while the machine has no fault, or that is laid to the wrong sensor. They
  are counted per year in which a machine had no fault, running or not.
- Wrong sensor: An alarm on a sound part of a damaged machine. It is no warning of the fault until it is
  moved to the right sensor, and still counts as false then. Any sensor is right for a zone alarm, and for a
  fault that is not a bearing's. No sensor is ever broken, so an alarm about a sensor is always wrong.
- Missed: The fault never had an alarm at the right sensor.
- Warning: The time from the first such alarm until the fault was critical. It is negative for a late alarm.
- Alarms per fault: All that it caused, at any sensor and of any kind. One that is moved, or that comes back
  after a reported repair closed it, counts once.
- Named rightly: One of its alarms ended under the fault's own name. A missed fault counts as wrong. The
  benchmark also gives this for the machines whose speed and parts are told.
- False clear: The diagnosis ended a rightly laid alarm while the fault stood.
- Open when removed: The fault had an alarm when the good repair began. A machine that has not run since a
  bad repair has none.
- Repairs: What was said of each reported repair until the machine next changed. One wrong judgement makes
  it wrong.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from pipelines.conditions import FAMILIES
from pipelines.simulation.plant.duty import DAY, DAY_S, step_at
from pipelines.simulation.plant.faults import OF_A_BEARING, Fault, Repair
from pipelines.simulation.plant.machine import Truth

YEAR = 365.25 * DAY  # steps
OUTLAST_DAYS = 3  # of running, in which an alarm should notice that its fault has been removed


@dataclass(slots=True)
class Alarm:
    """A finding, for as long as it was laid to one sensor."""

    sensor: str
    kind: str
    raised_s: float
    fault: str | None = None  # the name that it had last
    summary: str = ""  # when it was raised
    ended_s: float = math.inf
    superseded: bool = False  # it was not cleared: a repair was reported, or it was laid to another sensor
    moved: bool = False  # it came here from another sensor


@dataclass(frozen=True, slots=True)
class Said:
    """What is scored of one verdict."""

    time_s: float
    sensor: str
    condition: str
    repair_better: bool | None = None


@dataclass(slots=True)
class History:
    """All that was said about one machine."""

    alarms: list[Alarm] = field(default_factory=list)
    verdicts: list[Said] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Outcome:
    """How one fault was handled."""

    fault: Fault
    warning_days: float | None  # from its first rightly laid alarm until it was critical; None if it had none
    alarms: int  # wherever laid, less those that took the place of a superseded one
    false_clears: int
    named: bool
    open_at_removal: bool
    outlasted: bool

    @property
    def in_time(self) -> bool:
        """Whether it was alarmed before it was critical."""
        return self.warning_days is not None and self.warning_days > 0

    @property
    def alarmed_once(self) -> bool:
        """Whether it had exactly one alarm, at the right place."""
        return self.warning_days is not None and self.alarms == 1


@dataclass(slots=True)
class Score:
    """Of one machine or, added up, of a plant."""

    sound_years: float = 0.0  # in which no fault stood
    sound_running_years: float = 0.0
    on_sound_machine: list[Alarm] = field(default_factory=list)
    on_wrong_sensor: list[Alarm] = field(default_factory=list)  # on a sound part of a damaged machine
    outcomes: list[Outcome] = field(default_factory=list)
    when_sound: Counter[str] = field(default_factory=Counter)  # the conditions of a running machine
    when_critical: Counter[str] = field(default_factory=Counter)  # the same, at the damaged part
    repairs: Counter[tuple[bool, bool | None]] = field(default_factory=Counter)  # by good, and judged better


def total(scores: Iterable[Score]) -> Score:
    """Add up the scores of several machines."""
    result = Score()
    for part in scores:
        for name in Score.__slots__:
            setattr(result, name, getattr(result, name) + getattr(part, name))
    return result


def score(truth: Truth, history: History) -> Score:
    """Return the score of one machine."""
    sound = np.ones(len(truth.duty.speed), bool)
    for fault in truth.faults:
        sound[step_at(fault.began_s) : step_at(fault.removed_s)] = False
    result = Score(float(sound.sum() / YEAR), float((truth.duty.speed[sound] > 0).sum() / YEAR))
    alarms: dict[Fault, list[Alarm]] = {fault: [] for fault in truth.faults}
    for alarm in history.alarms:
        if (cause := _cause(alarm, truth, alarms)) is None:
            result.on_sound_machine += [] if alarm.moved else [alarm]
            continue
        alarms[cause].append(alarm)
        if not _fits(alarm, cause):
            result.on_wrong_sensor.append(alarm)
    result.outcomes = [_outcome(fault, alarms[fault], truth) for fault in truth.faults]
    for said in history.verdicts:
        if not truth.duty.runs_at(said.time_s):
            continue
        if sound[step_at(said.time_s)]:
            result.when_sound[said.condition] += 1
        elif any(
            f.critical_s <= said.time_s < f.removed_s and f.point in (None, said.sensor) for f in truth.faults
        ):
            result.when_critical[said.condition] += 1
    result.repairs.update(
        (repair.good, _judged_better(repair, truth, history)) for repair in truth.repairs if repair.reported
    )
    return result


def _fits(alarm: Alarm, fault: Fault) -> bool:
    """A zone is the whole machine's, and so is any fault but a bearing's. No sensor is ever broken."""
    return alarm.kind != "sensor_fault" and (alarm.kind == "zone" or fault.point in (None, alarm.sensor))


def _cause(alarm: Alarm, truth: Truth, alarms: dict[Fault, list[Alarm]]) -> Fault | None:
    """Return the standing fault that explains an alarm best, given the alarms that each has so far."""

    def likeness(fault: Fault) -> tuple[bool, ...]:
        of_machine = alarm.kind == "zone" or (alarm.fault in FAMILIES and alarm.fault not in OF_A_BEARING)
        alarmed = any(_fits(other, fault) and other.ended_s > alarm.raised_s for other in alarms[fault])
        return (
            _fits(alarm, fault),
            of_machine and fault.point is None,
            not alarmed,
            fault.point == alarm.sensor,
        )

    standing = [fault for fault in truth.faults if fault.began_s <= alarm.raised_s < fault.removed_s]
    return max(standing, key=likeness, default=None)


def _outcome(fault: Fault, alarms: list[Alarm], truth: Truth) -> Outcome:
    right = [alarm for alarm in alarms if _fits(alarm, fault)]
    count = reopenable = 0
    closings = [(alarm.ended_s, False) for alarm in alarms if alarm.superseded]
    for _, raised in sorted(closings + [(alarm.raised_s, True) for alarm in alarms]):
        count += raised and not reopenable
        reopenable = max(reopenable + (-1 if raised else 1), 0)
    last_s = max((alarm.ended_s for alarm in right), default=fault.removed_s)
    after = truth.duty.speed[step_at(fault.removed_s) : None if math.isinf(last_s) else step_at(last_s)]
    return Outcome(
        fault,
        (fault.critical_s - min(alarm.raised_s for alarm in right)) / DAY_S if right else None,
        count,
        false_clears=sum(alarm.ended_s < fault.removed_s and not alarm.superseded for alarm in right),
        named=any(alarm.fault == fault.kind for alarm in right),
        open_at_removal=any(alarm.ended_s >= fault.removed_s for alarm in right),
        outlasted=int(np.count_nonzero(after)) > OUTLAST_DAYS * DAY,
    )


def _judged_better(repair: Repair, truth: Truth, history: History) -> bool | None:
    """Return what was said of a repair before anything else happened. One wrong word makes it wrong."""
    changes_s = [time_s for fault in truth.faults for time_s in (fault.began_s, fault.removed_s)]
    until_s = min((time_s for time_s in changes_s if time_s > repair.time_s), default=math.inf)
    words = {said.repair_better for said in history.verdicts if repair.time_s <= said.time_s < until_s}
    return next((word for word in (not repair.good, repair.good) if word in words), None)
