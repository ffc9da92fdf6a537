"""The database of signals. A signal stays for as long as there is a reason to keep it."""

import math
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from pipelines.diagnosis.baseline import DAY_S, SPEED_REACH
from pipelines.diagnosis.snapshot import Snapshot, pack, unpack

# Any other reason is an event's. A SIGN is the latest onset of evidence that has not yet led to an alarm.
LATEST, BASELINE, SERIES, SIGN = "latest", "baseline", "series", "sign"

# The series has the first signal of each period: (reason, the period's days, how many of the series'
# newest signals may be of that kind). Age is counted in signals, so that a wrong clock can wipe nothing.
PERIODS = (("month", 28, None), ("week", 7, 90 + 40), ("day", 1, 90))

_SERIES = "('day', 'week', 'month')"
_OF_A_SIGNAL = "sensor = ? AND time_s = ?"


class SignalEntry(NamedTuple):
    """A signal that can be asked for."""

    time_s: float  # when its end was measured
    rpm: float | None
    condition: str
    reasons: tuple[tuple[str, str], ...]  # each with its alarm's id, if it has one


def _to_version_1(db: sqlite3.Connection) -> None:
    db.execute(
        """CREATE TABLE signals (
            sensor TEXT NOT NULL, time_s REAL NOT NULL, rpm REAL, condition TEXT NOT NULL,
            facts BLOB NOT NULL, samples BLOB NOT NULL, UNIQUE (sensor, time_s))"""
    )
    db.execute(
        """CREATE TABLE reasons (
            sensor TEXT, time_s REAL, reason TEXT, alarm_id TEXT,
            PRIMARY KEY (sensor, time_s, reason, alarm_id)) WITHOUT ROWID"""
    )
    its = "sensor = old.sensor AND time_s = old.time_s"
    db.execute(
        f"""CREATE TRIGGER unwanted AFTER DELETE ON reasons
        WHEN NOT EXISTS (SELECT 1 FROM reasons WHERE {its}) BEGIN DELETE FROM signals WHERE {its}; END"""
    )


MIGRATIONS = (_to_version_1,)


def keep(db: sqlite3.Connection, name: str, snapshot: Snapshot, reason: str, alarm_id: str = "") -> None:
    """Store a signal, unless the series or the baseline that it is offered for has one like it."""
    time_s, rpm = snapshot.block.time_s, snapshot.verdict.rpm
    if reason == SERIES:
        reason = _unfilled_period(db, name, time_s)
    elif reason == BASELINE and any(_speed_gap(rpm, other) == 0 for _, other in _baselines(db, name)):
        reason = ""
    elif reason in (LATEST, SIGN):
        drop(db, name, reason)
    if not reason:
        return
    if not db.execute(f"SELECT 1 FROM signals WHERE {_OF_A_SIGNAL}", (name, time_s)).fetchone():
        row = (name, time_s, rpm, snapshot.verdict.condition, *pack(snapshot))
        db.execute("INSERT INTO signals VALUES (?, ?, ?, ?, ?, ?)", row)
    db.execute("REPLACE INTO reasons VALUES (?, ?, ?, ?)", (name, time_s, reason, alarm_id))
    if any(reason == period for period, _, _ in PERIODS):
        _thin(db, name)


def keep_also(db: sqlite3.Connection, name: str, kept_as: str, reason: str, alarm_id: str) -> None:
    """Give the signal that is kept for one reason another."""
    query = "REPLACE INTO reasons SELECT sensor, time_s, ?, ? FROM reasons WHERE sensor = ? AND reason = ?"
    db.execute(query, (reason, alarm_id, name, kept_as))


def drop(db: sqlite3.Connection, name: str, reason: str) -> None:
    """Let go of a sensor's signals for one reason."""
    db.execute("DELETE FROM reasons WHERE sensor = ? AND reason = ?", (name, reason))


def forget(db: sqlite3.Connection, name: str) -> None:
    """Let go of a sensor's signals, but for those of its alarms."""
    db.execute("DELETE FROM reasons WHERE sensor = ? AND alarm_id = ''", (name,))


def give_up(db: sqlite3.Connection) -> Iterator[None]:
    """Let go of one reason for each step, the least important first and among equals the oldest."""
    ranked = db.execute(
        """SELECT * FROM reasons ORDER BY CASE reason
            WHEN 'sign' THEN 0 WHEN 'day' THEN 0 WHEN 'week' THEN 1 WHEN 'month' THEN 2
            WHEN 'latest' THEN 4 WHEN 'baseline' THEN 5 ELSE 3 END, time_s LIMIT 10000"""
    ).fetchall()
    for row in ranked:
        db.execute(f"DELETE FROM reasons WHERE {_OF_A_SIGNAL} AND reason = ? AND alarm_id = ?", row)
        yield


def entries(db: sqlite3.Connection, name: str) -> list[SignalEntry]:
    """Return a sensor's signals, oldest first."""
    found: dict[tuple[float, float | None, str], list[tuple[str, str]]] = {}
    query = """SELECT time_s, rpm, condition, reason, alarm_id
        FROM reasons JOIN signals USING (sensor, time_s) WHERE sensor = ? ORDER BY time_s"""
    for time_s, rpm, condition, reason, alarm_id in db.execute(query, (name,)):
        found.setdefault((time_s, rpm, condition), []).append((reason, alarm_id))
    return [SignalEntry(*signal, tuple(reasons)) for signal, reasons in found.items()]


def signal(db: sqlite3.Connection, name: str, time_s: float) -> Snapshot | None:
    """Return the signal of exactly that time."""
    row = db.execute(f"SELECT facts, samples FROM signals WHERE {_OF_A_SIGNAL}", (name, time_s)).fetchone()
    return None if row is None else unpack(*row)


def baseline(db: sqlite3.Connection, name: str, rpm: float | None) -> Snapshot | None:
    """Return the baseline's signal at that speed, or else at the nearest."""
    known = sorted((_speed_gap(rpm, other), time_s) for time_s, other in _baselines(db, name))
    return signal(db, name, known[0][1]) if known else None


def _baselines(db: sqlite3.Connection, name: str) -> list[tuple[float, float | None]]:
    query = (
        "SELECT time_s, rpm FROM reasons JOIN signals USING (sensor, time_s) WHERE sensor = ? AND reason = ?"
    )
    return db.execute(query, (name, BASELINE)).fetchall()


def _speed_gap(rpm: float | None, other_rpm: float | None) -> float:
    """Return 0 for the speeds of one operating state."""
    if not rpm or not other_rpm:
        return math.inf if rpm or other_rpm else 0.0
    return max(abs(math.log(rpm / other_rpm)) - SPEED_REACH, 0.0)


def _unfilled_period(db: sqlite3.Connection, name: str, time_s: float) -> str:
    query = f"SELECT 1 FROM reasons WHERE sensor = ? AND time_s >= ? AND time_s < ? AND reason IN {_SERIES}"
    for period, days, _ in PERIODS:
        start_s = time_s - time_s % (days * DAY_S)
        if not db.execute(query, (name, start_s, start_s + days * DAY_S)).fetchone():
            return period
    return ""


def _thin(db: sqlite3.Connection, name: str) -> None:
    for period, _, newest in reversed(PERIODS):
        if newest is not None:
            db.execute(
                f"""DELETE FROM reasons WHERE sensor = :name AND reason = :period AND time_s <= (
                    SELECT time_s FROM reasons WHERE sensor = :name AND reason IN {_SERIES}
                    ORDER BY time_s DESC LIMIT 1 OFFSET :newest)""",
                {"name": name, "period": period, "newest": newest},
            )
