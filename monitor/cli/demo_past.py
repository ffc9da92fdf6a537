"""The weeks that the demo's machines have behind them, as bursts that the daemon judges like any backlog."""

import threading
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import orjson

from monitor.daemon.daemon import Daemon
from pipelines.diagnosis.baseline import DAY_S
from pipelines.diagnosis.setup import Setup
from replay.machines import simulated_bursts

DAYS, BURSTS_A_DAY = 28, 3
BURST, RATE_HZ = 12_288, 12_000  # a second, which velocity needs
LAST_S = 600.0  # before the start, that the last burst was measured


class Wear(NamedTuple):
    """A fault that has been doubling since long before it showed."""

    sensor: str
    fault: str
    size: float  # by now, over that of the example fault
    doubling_days: float
    mended: bool = False  # at the last moment


class Past(NamedTuple):
    """One machine's."""

    setups: Sequence[Setup]
    rpm: float
    seed: int
    wear: Wear | None

    def rounds(self, end_s: float) -> Iterator[list[tuple[str, bytes]]]:
        """Yield the topics and messages of its sensors, for each time of measurement."""
        days_ago = [number / BURSTS_A_DAY for number in range(DAYS * BURSTS_A_DAY, -1, -1)]
        wear = self.wear
        sizes = [wear.size * 2 ** (-days / wear.doubling_days) if wear else 0.0 for days in days_ago]
        faults = {wear.sensor: wear.fault} if wear else {}
        bursts = simulated_bursts(
            self.setups, faults, sizes, BURST, rpm=self.rpm, rate_hz=RATE_HZ, seed=self.seed
        )
        for days, signals in zip(days_ago, bursts, strict=True):
            facts = {"sample_rate": RATE_HZ, "unit": "g", "time": end_s - days * DAY_S}
            yield [
                (
                    f"bearingd/sensors/{each.sensor}/samples",
                    orjson.dumps(
                        facts | {"rpm": self.rpm * each.shaft_ratio, "samples": signals[each.sensor]},
                        option=orjson.OPT_SERIALIZE_NUMPY,
                    ),
                )
                for each in self.setups
            ]


async def relive(daemon: Daemon, pasts: Sequence[Past], stop: threading.Event) -> None:
    """Have the daemon judge them, and then note what people have done."""
    end_s = time.time() - LAST_S
    for machines in zip(*(past.rounds(end_s) for past in pasts), strict=True):
        for topic, payload in (message for messages in machines for message in messages):
            daemon.receive(topic, payload)
        await daemon.catch_up()
        if stop.is_set():
            return
    for wear in (past.wear for past in pasts if past.wear and past.wear.mended):
        await daemon.facade.log(wear.sensor, "greased", "It sounded dry.", time_s=end_s - 4 * DAY_S)
        for alarm in await daemon.facade.alarms(wear.sensor):
            await daemon.facade.close(alarm.id, "confirmed", "A spall; new bearing.", work_order="WO-1042")
