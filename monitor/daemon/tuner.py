"""Tunes sensors' denoisers one at a time and on a budget. A long search runs on a thread."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from monitor.daemon.backlog import Backlog
from monitor.facade.views import Counters
from monitor.health import Health
from monitor.sensors.fleet import Fleet
from monitor.sensors.sensor import Sensor
from monitor.store.signals import SignalStore
from monitor.store.store import Store
from pipelines.denoise.vme import Vme
from pipelines.diagnosis.tuning import Tuned, TuningJob
from pipelines.errors import InputError
from pipelines.signals.block import Block

SHARE = 0.1  # of the time, in the long run
CREDIT_S = 2.0  # may be spent sooner: a small plant is tuned as soon as it starts
LEAST_PAUSE = 3.0  # times the length of a tuning, which reading and judging get after it
QUICK_S = 0.01  # no longer than a batch of verdicts. On a thread, the fight for the GIL would double it
ERROR_SHOWN_S = 600.0
BEHIND_SENSORS = 100  # waiting for a verdict: several batches, so that the core has no time to spare
BEHIND_PAUSE_S = 0.1


class Tuner:
    """Sensors wait in line, not their jobs: each is tuned on the signal that it has when its turn comes."""

    def __init__(
        self,
        fleet: Fleet,
        backlog: Backlog[Sensor],
        store: Store,
        signals: SignalStore,
        *,
        counters: Counters,
        health: Health,
    ) -> None:
        self._backlog, self._signals = backlog, signals
        self._fleet, self._store, self._counters, self._health = fleet, store, counters, health
        self._line: dict[Sensor, None] = {}
        self._wanted = asyncio.Event()
        self._took_s: dict[tuple[str, int, int], float] = {}  # by method, axes and octave of the rate
        self._credit_s, self._credited_s = CREDIT_S, time.monotonic()

    @property
    def waiting(self) -> int:
        """The sensors in line."""
        return len(self._line)

    def consider(self, sensor: Sensor, block: Block) -> None:
        """Tune a sensor, or put it in line, if after the verdict on this block it needs that.

        A burst is tuned on at once, so that the next is judged alike however soon it comes.
        """
        if sensor in self._line or (job := sensor.watch.tuning_job(block)) is None:
            return
        sends_bursts = bool(sensor.cutter.cadence.pauses_s)
        spare = self._spend(0.0) > 0 and self._backlog.owners <= BEHIND_SENSORS
        if job.method == Vme.method and not block.streaming and (sends_bursts or spare):
            began_s = time.monotonic()
            with self._reporting(sensor):
                self._adopt(sensor, job.run(), began_s)
            self._spend((time.monotonic() - began_s) * (not sends_bursts))
        else:
            self._line[sensor] = None
            self._wanted.set()

    async def run(self) -> None:
        """Work through the line, for ever."""
        thread = ThreadPoolExecutor(1, "tuning")
        try:
            while True:
                if not self._line:
                    self._wanted.clear()
                    await self._wanted.wait()
                while self._backlog.owners > BEHIND_SENSORS:
                    await asyncio.sleep(BEHIND_PAUSE_S)
                began_s, sensor = time.monotonic(), next(iter(self._line))
                with self._reporting(sensor):
                    await self._tune(sensor, thread)
                del self._line[sensor]
                spent_s = time.monotonic() - began_s
                await asyncio.sleep(max(-self._spend(spent_s) / SHARE, LEAST_PAUSE * spent_s))
        finally:
            thread.shutdown(wait=False)

    def _spend(self, spent_s: float) -> float:
        """Return the time that is left for tuning."""
        now_s = time.monotonic()
        self._credit_s = min(self._credit_s + SHARE * (now_s - self._credited_s), CREDIT_S) - spent_s
        self._credited_s = now_s
        return self._credit_s

    @contextmanager
    def _reporting(self, sensor: Sensor) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            sentence = f"{sensor.name} cannot be tuned, and keeps the denoiser that it has: {error}"
            self._health.fail("tuning", sentence, for_s=ERROR_SHOWN_S, error=error)

    async def _tune(self, sensor: Sensor, thread: ThreadPoolExecutor) -> None:
        latest = await self._latest(sensor)
        watch, model, began_s = sensor.watch, sensor.watch.setup.model, time.monotonic()
        if latest is None or (job := watch.tuning_job(latest)) is None:
            return
        kind = job.method, len(job.views), int(job.rate_hz).bit_length()
        if self._took_s.get(kind, QUICK_S) < QUICK_S:
            tuned, self._took_s[kind] = _timed(job)
        else:
            tuned, self._took_s[kind] = await asyncio.get_running_loop().run_in_executor(thread, _timed, job)
        if self._fleet.sensors.get(sensor.name) is sensor and model is watch.setup.model:
            self._adopt(sensor, tuned, began_s)

    async def _latest(self, sensor: Sensor) -> Block | None:
        """Return its latest block. If the disk has not kept that, it is tuned after its next one."""
        with suppress(InputError):
            snapshot = await self._signals.latest(sensor.name)
            if snapshot is not None and snapshot.block.time_s == sensor.verdict.measured_s:
                return snapshot.block
        return None

    def _adopt(self, sensor: Sensor, tuned: Tuned, began_s: float) -> None:
        self._counters.tuning.observe(time.monotonic() - began_s)
        first = not any(axis.tuning for axis in sensor.watch.all_axes)
        sensor.watch.adopt(tuned)
        self._fleet.save(sensor)
        if first and len(self._line) <= 1:
            self._store.hurry()


def _timed(job: TuningJob) -> tuple[Tuned, float]:
    """Return the result, and the CPU time that it took."""
    began_s = time.thread_time()
    return job.run(), time.thread_time() - began_s
