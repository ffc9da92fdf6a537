"""Sensors gathered into machines, and the one order of urgency in which both are shown."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from monitor.alarms.alarm import SILENT, Alarm
from monitor.facade.titles import action_of, title_of
from monitor.facade.views import SensorView
from pipelines.conditions import DAMAGED
from pipelines.diagnosis.baseline import DAY_S
from pipelines.diagnosis.finding import SENSOR_FAULT
from pipelines.diagnosis.forecast import DEVELOPING_DB
from pipelines.diagnosis.outlook import Outlook

# Worst first. A `blind` sensor is silent, faulty or cut off, so nothing is known of its bearing.
Standing = Literal["critical", "warning", "blind", "unknown", "healthy", "stopped"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)
BLINDING = (SILENT, SENSOR_FAULT)  # as kinds of alarm, and as conditions

_HASTE = {
    "high": 3.0,
    "normal": 1.0,
    "low": 1 / 3,
}  # by criticality: times as pressing as its growth makes it
_STATES = ("active", "acknowledged", "shelved")
_BY_CONDITION: dict[str, Standing] = {"healthy": "healthy", "stopped": "stopped"}

# Ranking by exact readings would reshuffle the rows with every verdict.
DAMAGE_STEPS = 5
LEVEL_STEP_DB = 6.0
TIME_STEP = 1.25

# What stands in for the time of a fault that has no rate: a month to the next planned stop, or else a year.
UNEVEN_S, RESTING_S = 30 * DAY_S, 365 * DAY_S
SUBSIDED_S = 20 * RESTING_S  # last at any criticality: levels that are back to normal suggest a repair


class MachineView(NamedTuple):
    """A declared machine, or a sensor that is a machine of its own. Its sensors are worst first."""

    name: str
    standing: Standing
    sensors: list[SensorView]

    @property
    def declared(self) -> bool:
        """Whether it is one of the config's `machines`."""
        return self.sensors[0].declared

    @property
    def criticality(self) -> str:
        """One of "low", "normal" and "high"."""
        return self.sensors[0].criticality

    @property
    def site(self) -> str | None:
        """The site that its sensors name. If they differ, the first in the alphabet."""
        return min((sensor.site for sensor in self.sensors if sensor.site), default=None)

    @property
    def alarms(self) -> list[Alarm]:
        """The open ones, most urgent first."""
        return sorted((alarm for sensor in self.sensors for alarm in sensor.alarms), key=alarm_urgency)

    @property
    def concerns(self) -> list[tuple[Alarm, SensorView]]:
        """The open alarms with their sensors, by how much the machine needs each seen to."""

        def need(alarm: Alarm, view: SensorView) -> tuple[bool, bool, bool, float]:
            unnamed = alarm.fault in (None, "change")
            return (
                alarm.kind in BLINDING,
                alarm.severity != "critical",
                unnamed,
                _time_s(view.outlook_of(alarm)),
            )

        return sorted(
            ((alarm, view) for view in self.sensors for alarm in view.alarms), key=lambda pair: need(*pair)
        )

    @property
    def action(self) -> str | None:
        """What to do first, if it has an open alarm."""
        return next((action_of(alarm) for alarm, _ in self.concerns), None)

    @property
    def why(self) -> str | None:
        """The reason for that: the fault, its part and its outlook."""
        for alarm, view in self.concerns:
            outlook = view.outlook_of(alarm)
            return f"{title_of(alarm)}, {alarm.component or alarm.sensor}." + (
                f" {outlook.words}" if outlook else ""
            )
        return None


def standing_of(view: SensorView, time_s: float) -> Standing:
    """Return how urgent a sensor is. An open alarm counts even while it is shelved or the machine stands."""
    verdict = view.verdict
    severities = [alarm.severity for alarm in view.alarms if alarm.kind not in BLINDING]
    if not severities:  # beside an alarm, one worse reading must not reshuffle the list
        severities = [breach.severity for breach in verdict.breaches]
        if verdict.condition in DAMAGED:
            severities.append(verdict.severity or "warning")
    if severities:
        return "critical" if "critical" in severities else "warning"
    if view.alarms or verdict.condition in BLINDING or staleness_of(view, time_s):
        return "blind"
    return _BY_CONDITION.get(verdict.condition, "unknown")


def staleness_of(view: SensorView, time_s: float) -> str | None:
    """Return why a sensor's verdict says nothing of the present, if that is so."""
    if not view.connected:
        return "The daemon has no broker, so it hears nothing of this sensor."
    if view.reporting and time_s > view.valid_until_s:
        return "Its next reading is overdue."
    return None


def damage_of(view: SensorView) -> float | None:
    """Return the evidence for damage. Where nothing has weighed the signal, 0 would pass for good news."""
    verdict = view.verdict
    weighed = verdict.scores or verdict.evidence.get("baseline", {}).get("learnt") == 1
    return verdict.damage if weighed and not view.echoing else None


def alarm_urgency(alarm: Alarm) -> tuple[int, bool, bool]:
    """Return the key that puts first the alarms that wait for someone, and of those the worst."""
    return _STATES.index(alarm.state), alarm.severity != "critical", alarm.kind in BLINDING


def ranked_sensors(views: Iterable[SensorView], time_s: float) -> list[tuple[Standing, SensorView]]:
    """Return the sensors with their standings, most urgent first."""
    standing = ((standing_of(view, time_s), view) for view in views)
    return sorted(standing, key=lambda pair: _urgency(pair[1].name, pair[0], [pair[1]]))


def ranked_machines(views: Iterable[SensorView], time_s: float) -> list[MachineView]:
    """Return the machines, most urgent first. Each stands as its worst sensor does."""
    groups = defaultdict(list)
    for view in views:
        groups[view.machine if view.declared and view.machine else view.name, view.declared].append(view)
    machines = []
    for (name, _), group in groups.items():
        sensors = group if len(group) == 1 else [view for _, view in ranked_sensors(group, time_s)]
        machines.append(MachineView(name, standing_of(sensors[0], time_s), sensors))
    return sorted(machines, key=lambda machine: _urgency(*machine))


def _urgency(name: str, standing: Standing, sensors: list[SensorView]) -> tuple[object, ...]:
    """By severity, then growth weighted by criticality, then whether an alarm waits, then level."""
    seen_to = not any(alarm.state == "active" for sensor in sensors for alarm in sensor.alarms)
    damage = min(int(max(sensor.verdict.damage for sensor in sensors) * DAMAGE_STEPS), DAMAGE_STEPS - 1)
    rms_g = max(sensor.verdict.levels.rms_g or 0.0 for sensor in sensors)
    level = 20 * math.log10(rms_g) // LEVEL_STEP_DB if rms_g and standing in STANDINGS[:2] else -math.inf
    outlooks = [finding.outlook for sensor in sensors for finding in sensor.verdict.findings]
    time_s = min(map(_time_s, outlooks), default=RESTING_S) / _HASTE[sensors[0].criticality]
    unalarmed = not any(sensor.alarms for sensor in sensors)
    soon = round(math.log(time_s, TIME_STEP))
    return STANDINGS.index(standing), unalarmed, soon, seen_to, -damage, -level, _as_counted(name), name


def _time_s(outlook: Outlook | None) -> float:
    """Return the time until a finding is critical or, once it is, until it is twice as bad."""
    if outlook is None:
        return RESTING_S
    if outlook.pace == "falling" and outlook.over_db < DEVELOPING_DB:
        return SUBSIDED_S
    if outlook.doubling_s is None:
        return UNEVEN_S if outlook.pace == "rising unevenly" else RESTING_S
    return min(max(outlook.forecast.likely_s if outlook.forecast else outlook.doubling_s, 1), RESTING_S / 2)


@lru_cache(maxsize=1 << 15)
def _as_counted(name: str) -> tuple[str | int, ...]:
    """Return the key that puts pump-18 before pump-103."""
    parts = re.split(r"(\d{1,18})", name.casefold())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))
