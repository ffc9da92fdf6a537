"""What an alarm is called, wherever people read of it."""

from monitor.alarms.alarm import FOUND_WORDS, Alarm
from monitor.alarms.journal import JournalEntry
from pipelines.diagnosis.actions import action_for
from pipelines.diagnosis.finding import DAMAGE, ZONE

_TITLES = {  # by fault or else by kind, where that is not title enough
    "outer_race": "Outer-race damage",
    "inner_race": "Inner-race damage",
    "ball": "Ball or roller damage",
    "cage": "Cage damage",
    "bearing": "Bearing damage",
    "gear": "Gear damage",
    "belt": "Belt damage",
    "flow": "Disturbed flow",
    "electrical": "Electrical fault",
    "change": "Change in vibration",
    "rms_g": "RMS above its limit",
    "peak_g": "Peak above its limit",
    "crest": "Crest factor above its limit",
    "kurtosis": "Kurtosis above its limit",
    "velocity_mm_s": "Velocity above its limit",
    "silent": "Silent sensor",
}


def title_of(alarm: Alarm) -> str:
    """Return what is wrong, in a few words."""
    if alarm.kind == ZONE:
        return f"Velocity in ISO zone {'D' if alarm.severity == 'critical' else 'C'}"
    if alarm.condition == "combined":
        return "Damage in more than one place"
    if alarm.fault == "bearing" and alarm.bearing is None:
        return "Unexplained impacts"
    word = (alarm.fault or alarm.condition) if alarm.kind == DAMAGE else alarm.kind
    return _TITLES.get(word) or word.replace("_", " ").capitalize()


def action_of(alarm: Alarm) -> str:
    """Return what to do about it, in a few words."""
    return action_for(alarm.kind, alarm.fault, alarm.severity)


def headline_of(alarm: Alarm) -> str:
    """Return its machine, its fault and its part: "fan-3: Outer-race damage, 6309 at fan-3-de"."""
    machine, part = alarm.machine or alarm.sensor, alarm.component or alarm.sensor
    return f"{machine}: {title_of(alarm)}" + f", {part}" * (part != machine)


def entry_title(entry: JournalEntry) -> str:
    """Return what was done: "Greased", or "Closed: nothing found"."""
    if entry.found is not None:
        return f"Closed: {FOUND_WORDS[entry.found]}"
    return "Sensor removed" if entry.kind == "forgotten" else entry.kind.capitalize()
