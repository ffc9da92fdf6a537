"""What people have done to a machine, with or without an alarm."""

from dataclasses import dataclass
from typing import Literal

from monitor.alarms.alarm import Found

EntryKind = Literal["note", "greased", "repaired", "closed", "forgotten"]


@dataclass(frozen=True, slots=True)
class JournalEntry:
    """One line of a machine's journal."""

    time_s: float
    machine: str | None  # if it is declared
    sensor: str | None  # None for the whole machine
    kind: EntryKind
    note: str = ""
    work_order: str = ""
    alarms: tuple[str, ...] = ()  # the ids of those that it ended or closed
    found: Found | None = None
