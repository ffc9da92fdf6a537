"""Opens the database, at the present version."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from monitor.store.migrations import MIGRATIONS

VERSION = len(MIGRATIONS)

Steps = Sequence[Callable[[sqlite3.Connection], None]]  # each makes the next version of a database


class TooNew(sqlite3.Error):
    """A later version wrote the file."""


def connect(path: Path | str, patience_s: float = 1.0, steps: Steps = MIGRATIONS) -> sqlite3.Connection:
    """Open the database, and bring it to the present version. `patience_s` is for another's lock."""
    db = sqlite3.connect(path, timeout=patience_s)
    try:
        (version,) = db.execute("PRAGMA user_version").fetchone()
        if version > len(steps):
            raise TooNew(f"its format {version} needs a newer bearingd; this reads {len(steps)}")
        # Unlike a write-ahead log, a rollback journal lets the file be read on a full or read-only disk.
        db.execute("PRAGMA journal_mode = TRUNCATE")
        db.execute("PRAGMA synchronous = FULL")
        if version < len(steps):
            _migrate(db, steps)
    except BaseException:
        db.close()
        raise
    return db


def _migrate(db: sqlite3.Connection, steps: Steps) -> None:
    """Take all steps in one transaction, so that a kill halfway leaves the file as it was."""
    with db:
        db.execute("BEGIN IMMEDIATE")
        (version,) = db.execute("PRAGMA user_version").fetchone()  # another process may have been first
        for step in steps[version:]:
            step(db)
        db.execute(f"PRAGMA user_version = {len(steps)}")


def is_damage(error: Exception) -> bool:
    """Whether `error` says that the file's content is bad, as against the disk or the access to it."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
