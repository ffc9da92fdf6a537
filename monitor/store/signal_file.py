"""Reads and writes the database of signals on a thread of its own, so that no alarm waits for a signal."""

import asyncio
import logging
import shutil
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from monitor.store import signal_rows
from monitor.store.file import StoreFailure, StoreFile
from monitor.store.store import MEMORY_BYTES, PATIENCE_S, ROUTINE_S, SHARED_PATIENCE_S
from monitor.store.thinning import used_bytes
from pipelines.errors import InputError

FILE_NAME = "signals.db"
BATCH_BYTES = 4 << 20  # of samples, that are written without waiting for more
MAX_WAITING_BYTES = 64 << 20  # beyond this the disk cannot keep up, and signals are given up
RESERVE_BYTES = 256 << 20  # of the disk, that signals leave to alarms and baselines
SPARE_SHARE = 0.02  # of the bound, that is freed beyond the need, so that it is seldom done
ROW_BYTES = 8192  # that a signal takes beside its samples, at most: its facts, and pages half filled

Change = Callable[[sqlite3.Connection], None]

log = logging.getLogger(__name__)


class SignalFile:
    """Changes are made in order. If the disk fails they are lost, and `trouble` says so."""

    def __init__(self, folder: Path, max_bytes: int, *, shared: bool) -> None:
        self.max_bytes = max_bytes
        self.trouble = ""
        self.losses = 0  # writes that have failed
        patience_s = SHARED_PATIENCE_S if shared else PATIENCE_S
        self._file = StoreFile(folder, patience_s, FILE_NAME, signal_rows.MIGRATIONS)
        self._thread = ThreadPoolExecutor(1, "signals")
        self._waiting: list[tuple[Change, int]] = []  # each with the bytes of samples that it holds
        self._waiting_bytes = 0  # also of those that are being written
        self._urgent = asyncio.Event()

    def change(self, change: Change, held_bytes: int = 0, *, vital: bool = False) -> bool:
        """Queue a change, unless too much waits. Return whether it is taken. A `vital` one has more room."""
        if held_bytes and self._waiting_bytes > MAX_WAITING_BYTES * (1 + vital):
            self._report("the disk is too slow for the signals that come, so some are not kept")
            return False
        self._waiting.append((change, held_bytes))
        self._waiting_bytes += held_bytes
        if vital or self.is_due:
            self._urgent.set()
        return True

    @property
    def is_due(self) -> bool:
        """Whether enough waits to be worth a write of its own."""
        return self._waiting_bytes >= BATCH_BYTES

    async def due(self) -> None:
        """Wait until it is time to write."""
        with suppress(TimeoutError):
            async with asyncio.timeout(ROUTINE_S):
                await self._urgent.wait()
        self._urgent.clear()

    async def flush(self) -> None:
        """Write what waits, even if the caller is cancelled."""
        if not self._waiting:
            return
        batch, self._waiting = self._waiting, []
        held_bytes = sum(size for _, size in batch)
        try:
            await asyncio.shield(self._use(lambda db: self._write(db, batch)))
            self._report(self._file.unusable)
        except StoreFailure as failure:
            self.losses += 1
            self._report(f"{failure}. Some signals are not kept; monitoring goes on")
        finally:
            self._waiting_bytes -= held_bytes

    async def ask[Result](self, query: Callable[[sqlite3.Connection], Result]) -> Result:
        """Return the answer to a query, after all the changes so far. Raises `InputError`."""
        await self.flush()
        try:
            return await self._use(query)
        except StoreFailure as failure:
            raise InputError(str(failure)) from failure

    async def close(self) -> None:
        """Write what is left."""
        await self.flush()
        await asyncio.wrap_future(self._thread.submit(self._file.close))
        self._thread.shutdown()

    def _use[Result](self, work: Callable[[sqlite3.Connection], Result]) -> asyncio.Future[Result]:
        return asyncio.wrap_future(self._thread.submit(self._file.use, work))

    def _report(self, trouble: str) -> None:
        if trouble and not self.trouble:
            log.warning("%s", trouble)
        self.trouble = trouble

    def _write(self, db: sqlite3.Connection, batch: list[tuple[Change, int]]) -> None:
        db.execute("PRAGMA secure_delete = OFF")  # which would write each signal three times
        bound = self._bound()
        with db:
            db.execute("BEGIN IMMEDIATE")
            for change, held_bytes in batch:
                needed = held_bytes and held_bytes // 2 + ROW_BYTES
                if needed and used_bytes(db) + needed > bound:
                    wanted = bound * (1 - SPARE_SHARE) - needed
                    if wanted <= 0 or not any(used_bytes(db) <= wanted for _ in signal_rows.give_up(db)):
                        raise StoreFailure(f"there is no room in {self._file.path}")
                change(db)

    def _bound(self) -> int:
        if self._file.unusable:
            return MEMORY_BYTES
        path = self._file.path
        try:
            room = path.stat().st_size + max(shutil.disk_usage(path).free - RESERVE_BYTES, 0)
        except OSError as error:
            raise StoreFailure(f"cannot use {path}: {error.strerror}") from error
        return min(self.max_bytes, room)
