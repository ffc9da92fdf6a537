"""The part of a daemon's facade that reads the stored signals."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from monitor.facade.signals import Mounting
from monitor.facade.views import NotFound
from monitor.store.signal_rows import SignalEntry
from pipelines.bearings.orders import Orders
from pipelines.diagnosis.picture import Picture, axis_of, picture_of
from pipelines.diagnosis.snapshot import Snapshot
from pipelines.diagnosis.waterfall import Spectrum, Waterfall, waterfall
from pipelines.errors import InputError
from pipelines.measuring.levels import VELOCITY_BAND_HZ
from pipelines.signals.frame import Frame

if TYPE_CHECKING:
    from monitor.daemon.daemon import Daemon

MAX_ROWS = 150  # of a waterfall: a year's series, and some events


class DaemonSignalQueries:
    """Spectra are worked out on a thread, so that messages are read meanwhile."""

    _daemon: Daemon

    async def picture(
        self, name: str, axis: str | None = None, *, time_s: float | None = None, baseline: bool = False
    ) -> Picture:
        fleet = self._daemon.fleet
        if time_s is None and name in fleet.sensors and not fleet.sensors[name].reporting:
            raise NotFound(f"there is no recent signal from {name!r}")
        snapshot = await self._snapshot(name, time_s)
        if baseline:
            axis = axis_of(snapshot, axis)[0]
            if not (sound := await self._daemon.signals.baseline(name, snapshot.verdict.rpm)):
                raise NotFound(f"there is no baseline signal of {name!r}: it has not been seen running sound")
            snapshot = sound
        setup = fleet.setups[name]
        machine = fleet.declared.get(setup.machine or "")
        neighbours = [fleet.setups[other] for other in machine.sensors if other != name] if machine else []
        return await asyncio.to_thread(picture_of, snapshot, setup, axis, neighbours)

    async def signals(self, name: str) -> list[SignalEntry]:
        entries = await self._daemon.signals.entries(name)
        if not entries:
            self._require_sensor(name)
        return entries

    async def recording(self, name: str, time_s: float) -> tuple[Frame, Orders | None]:
        snapshot, bearings = await self._snapshot(name, time_s), self._daemon.fleet.setups[name].bearings
        named = (each for each in bearings if len(bearings) == 1 or each.name == snapshot.verdict.bearing)
        return snapshot.frame, next((each.orders for each in named), None)

    async def waterfall(
        self,
        name: str,
        spectrum: Spectrum,
        axis: str | None = None,
        *,
        since_s: float = 0.0,
        top: float | None = None,
        orders: bool = False,
    ) -> Waterfall:
        latest = await self._snapshot(name, None)
        if top is None:
            if orders:
                raise InputError("top: expected the highest order to show")
            top = min(latest.block.rate_hz / 2, np.inf if spectrum == "acceleration" else VELOCITY_BAND_HZ[1])
        times_s = [
            entry.time_s
            for entry in await self.signals(name)
            if entry.time_s >= since_s and entry.condition != "sensor_fault"
        ]
        picked = np.linspace(0, len(times_s) - 1, min(len(times_s), MAX_ROWS)).round().astype(int)
        work = partial(waterfall, spectrum=spectrum, axis=axis_of(latest, axis)[0], top=top, orders=orders)
        return await self._daemon.signals.survey(name, [times_s[index] for index in picked], work)

    async def mounting(self, name: str) -> Mounting:
        self._require_sensor(name)
        setup = self._daemon.fleet.setups[name]
        return Mounting(setup.train, setup.train.shaft(setup.shaft).name, dict(setup.directions))

    async def _raising_signal(self, alarm_id: str) -> Frame | None:
        """An alarm may be laid to one sensor by another's burst, when its own has left the memory."""
        if (alarm := await self._daemon.store.alarm(alarm_id)) is not None:
            for entry in await self._daemon.signals.entries(alarm.sensor):
                if ("raised", alarm_id) in entry.reasons:
                    return (await self._snapshot(alarm.sensor, entry.time_s)).frame
        return None

    async def _snapshot(self, name: str, time_s: float | None) -> Snapshot:
        signals = self._daemon.signals
        if time_s is None:
            self._require_sensor(name)
        if snapshot := await (signals.latest(name) if time_s is None else signals.nearest(name, time_s)):
            return snapshot
        self._require_sensor(name)
        raise NotFound(f"there is no stored signal from {name!r}")

    def _require_sensor(self, name: str) -> None:
        if name not in self._daemon.fleet.sensors:
            raise NotFound(f"there is no sensor {name!r}")
