"""Keeps the database small. Age is counted in points, so that a wrong clock can wipe nothing."""

import sqlite3

from monitor.store.trend import LOUDER

MAX_BYTES = 1 << 30  # holds the tiers below for 2,000 sensors, and fits a gateway's flash
TIERS = ((1440, 3600), (1440 + 2160, 86_400))  # (newest points left alone, seconds a point beyond them)
MAX_CLEARED = 50_000  # alarms
SHRINK_SHARE = 0.1


def thin(db: sqlite3.Connection, name: str) -> None:
    """Keep a streaming sensor's last day by the minute, 90 days by the hour and the rest by the day.

    The worst point of each hour or day stays, and the loudest if it is far louder than that.
    """
    with db:
        for kept, span_s in TIERS:
            db.execute(
                """WITH old AS (
                    SELECT * FROM trend WHERE sensor = :name ORDER BY time_s DESC LIMIT -1 OFFSET :kept
                )
                DELETE FROM trend WHERE sensor = :name AND time_s IN (
                    SELECT time_s FROM (
                        SELECT time_s, row_number() OVER worst AS place, row_number() OVER (
                            PARTITION BY CAST(time_s / :span_s AS INTEGER) ORDER BY rms_g DESC
                        ) = 1 AND rms_g > :louder * first_value(rms_g) OVER worst AS loudest FROM old
                        WINDOW worst AS (
                            PARTITION BY CAST(time_s / :span_s AS INTEGER) ORDER BY damage DESC, rms_g DESC
                        )
                    ) WHERE place > 1 AND loudest IS NOT TRUE
                )""",
                {"name": name, "kept": kept, "span_s": span_s, "louder": LOUDER},
            )


def used_bytes(db: sqlite3.Connection) -> int:
    """Return the size of the pages that are in use. The others are used again before the file grows."""
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def shrink(db: sqlite3.Connection, max_bytes: int = MAX_BYTES) -> None:
    """Delete the oldest history until there is room. Open alarms, their events and unsent alerts stay."""
    with db:
        old = db.execute(
            """SELECT id FROM alarms WHERE cleared_s IS NOT NULL
            AND id NOT IN (SELECT alarm_id FROM outbox JOIN events USING (seq))
            ORDER BY cleared_s DESC LIMIT -1 OFFSET ?""",
            (MAX_CLEARED,),
        ).fetchall()
        db.executemany("DELETE FROM events WHERE alarm_id = ?", old)
        db.executemany("DELETE FROM waveforms WHERE alarm_id = ?", old)
        db.executemany("DELETE FROM alarms WHERE id = ?", old)
    while used_bytes(db) > max_bytes:
        with db:
            (held,) = db.execute(
                "SELECT total(length(samples)) + total(length(grounds)) FROM waveforms"
            ).fetchone()
            deleted = 0 if held > max_bytes / 2 else _drop_points(db)
            if not (deleted or _drop_waveforms(db)):
                return


def _drop_points(db: sqlite3.Connection) -> int:
    query = """DELETE FROM trend WHERE sensor = :name
        AND time_s IN (SELECT time_s FROM trend WHERE sensor = :name ORDER BY time_s LIMIT :count)"""
    counts = db.execute("SELECT sensor, count(*) FROM trend GROUP BY sensor").fetchall()
    return (
        db.executemany(query, [{"name": s, "count": int(n * SHRINK_SHARE)} for s, n in counts]).rowcount
        if counts
        else 0
    )


def _drop_waveforms(db: sqlite3.Connection) -> int:
    query = """DELETE FROM waveforms WHERE rowid IN (
        SELECT waveforms.rowid FROM waveforms LEFT JOIN alarms ON id = alarm_id
        ORDER BY id IS NOT NULL AND cleared_s IS NULL, waveforms.rowid
        LIMIT 1 + (SELECT CAST(count(*) * ? AS INTEGER) FROM waveforms))"""
    return db.execute(query, (SHRINK_SHARE,)).rowcount
