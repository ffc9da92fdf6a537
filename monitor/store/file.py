"""The database file, and what becomes of it when it cannot be used. All of this runs on one thread."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp

from monitor.store import rows
from monitor.store.migrations import MIGRATIONS
from monitor.store.schema import Steps, connect, is_damage

FILE_NAME = "bearingd.db"


class StoreFailure(Exception):
    """The message says what went wrong and what follows from it."""


class Replaced(StoreFailure):
    """The file was damaged, and an empty one has taken its place."""


class StoreFile:
    """What could not be read is never written to: it is set aside, or left alone."""

    def __init__(
        self, folder: Path, patience_s: float, name: str = FILE_NAME, steps: Steps = MIGRATIONS
    ) -> None:
        self.path = folder / name
        self.unusable = ""  # why the database is only in memory
        self._db: sqlite3.Connection | None = None
        self._patience_s, self._steps = patience_s, steps
        self._inode: int | None = None  # of the file that it has been using

    def load(self, stored: rows.Stored) -> None:
        """Fill `stored` as far as the file allows. Raises `Replaced`."""
        try:
            self.use(lambda db: rows.load(db, stored))
        except Replaced:
            raise
        except StoreFailure as failure:
            self._leave_alone(str(failure))

    def use[Result](self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do `work`, or raise `StoreFailure`."""
        self._notice_replacement()
        try:
            if self._db is None:
                self._db = connect(":memory:" if self.unusable else self.path, self._patience_s, self._steps)
                self._inode = None if self.unusable else self._current_inode()
            return work(self._db)
        except (sqlite3.Error, *rows.UNREADABLE) as error:
            self.close()  # opened while its disk was read-only, a file would stay so
            if is_damage(error):
                self._set_aside(error)
            raise StoreFailure(f"cannot use {self.path}: {error}") from error

    def close(self) -> None:
        """Let go of the file until its next use."""
        if self._db is not None:
            self._db.close()
            self._db = None

    def _current_inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except OSError:
            return None

    def _notice_replacement(self) -> None:
        """Another worker may have found the damage first."""
        if self._inode is not None and self._inode != self._current_inode():
            self.close()
            self._inode = None
            raise Replaced(f"{self.path} has been moved away; a new one starts from what is in memory")

    def _set_aside(self, error: Exception) -> None:
        self._notice_replacement()
        self._inode = None
        damaged = f"{self.path} is damaged ({error})"
        try:
            aside = Path(mkdtemp(prefix=time.strftime("damaged-%Y%m%d-"), dir=self.path.parent))
            for path in self.path.parent.glob(f"{self.path.name}*"):
                path.rename(aside / path.name)
        except OSError as failure:
            self._leave_alone(f"{damaged} and cannot be moved ({failure.strerror})")
            return
        raise Replaced(
            f"{damaged}. It is kept in {aside}; a new one starts from what could be read"
        ) from error

    def _leave_alone(self, why: str) -> None:
        self.unusable = self.unusable or f"{why}. Monitoring goes on, but nothing is stored until a restart"
