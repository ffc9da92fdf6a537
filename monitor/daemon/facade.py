"""The `Facade` of a daemon that judges in this process."""

import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from monitor.alarms.alarm import SILENT, Alarm, Event
from monitor.alarms.machine_alarms import MachineAlarms, checked_note
from monitor.daemon.signal_queries import DaemonSignalQueries
from monitor.facade.seen import Seen, require_seen
from monitor.facade.views import NotFound, NotStored, SensorView, Status
from monitor.store.rows import JournalEntry
from monitor.store.trend import TrendPoint
from pipelines.bearings.orders import Orders
from pipelines.conditions import DAMAGED
from pipelines.errors import InputError
from pipelines.signals.frame import Frame

if TYPE_CHECKING:
    from monitor.daemon.daemon import Daemon
    from monitor.sensors.sensor import Sensor

_REPAIRED = "Reported as repaired. No signal has been judged since."
_UNJUDGED: dict[str, Any] = {
    "confidence": 0.0,
    "label": None,
    "severity": None,
    "damage": 0.0,
    "scores": {},
    "breaches": (),
}


class DaemonFacade(DaemonSignalQueries):
    """Queries and actions. An action returns once it is stored."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon

    async def status(self) -> Status:
        daemon = self._daemon
        return Status(
            instance=daemon.config.instance,
            started_s=daemon.started_s,
            problems=daemon.problems(),
            broker_connected=daemon.connection.status.connected,
            counters=deepcopy(daemon.counters),
            sensors=len(daemon.fleet.sensors),
            queued_blocks=daemon.backlog.blocks,
            queued_bytes=daemon.backlog.bytes,
            tunings_waiting=daemon.tuner.waiting,
            alerts_waiting=daemon.dispatcher.waiting,
            store_bytes=daemon.store.size_bytes,
            models=daemon.fleet.setups.models(),
            notices=daemon.notices(),
        )

    async def sensors(self) -> list[SensorView]:
        connected = self._daemon.connection.status.connected
        return [_view(sensor, connected) for sensor in self._daemon.fleet.sensors.values()]

    async def sensor(self, name: str) -> SensorView:
        return _view(self._sensor(name), self._daemon.connection.status.connected)

    async def trend(self, name: str, since_s: float = 0.0) -> list[TrendPoint]:
        recent = [point for point in self._sensor(name).trend.recent if point.time_s >= since_s]
        return sorted({*await self._daemon.store.trend(name, since_s), *recent}, key=lambda p: p.time_s)

    async def alarms(self, sensor: str | None = None, *, cleared: int = 0) -> list[Alarm]:
        sensors = self._daemon.fleet.sensors.values() if sensor is None else [self._sensor(sensor)]
        standing = sorted((a for s in sensors for a in s.open_alarms), key=lambda a: -a.raised_s)
        return standing + (await self._daemon.store.cleared_alarms(sensor, cleared) if cleared else [])

    async def history(
        self, *, sensor: str | None = None, alarm_id: str | None = None, limit: int = 200
    ) -> list[Event]:
        return await self._daemon.store.events(sensor, alarm_id, limit)

    async def acknowledge(
        self, alarm_id: str, note: str = "", *, seen: Sequence[Seen] | None = None
    ) -> Alarm:
        event = self._holder(alarm_id, seen).acknowledge(alarm_id, note, time.time())
        return (await self._commit(event))[0]

    async def shelve(
        self, alarm_id: str, until_s: float, note: str = "", *, seen: Sequence[Seen] | None = None
    ) -> Alarm:
        event = self._holder(alarm_id, seen).shelve(alarm_id, until_s, note, time.time())
        self._daemon.states.publish(self._sensor(event.alarm.sensor))
        return (await self._commit(event))[0]

    async def repaired(
        self,
        name: str,
        note: str = "",
        *,
        relearn: bool = False,
        of_sensor: bool = False,
        seen: Sequence[Seen] | None = None,
    ) -> list[Alarm]:
        daemon, time_s = self._daemon, time.time()
        if not of_sensor and (machine := daemon.fleet.declared.get(name)) is not None:
            sensors = list(machine.sensors.values())
        elif name in daemon.fleet.sensors:
            sensors = [self._sensor(name)]
            machine = daemon.fleet.machine_of(sensors[0])
        else:
            raise NotFound(f"there is no {'sensor' if of_sensor else 'machine or sensor'} {name!r}")
        require_seen((a for sensor in sensors for a in sensor.open_alarms if a.kind != SILENT), seen)
        events = machine.repaired(sensors, note, time_s, relearn=relearn)
        for sensor in sensors:
            self._note(sensor, "repaired", note, time_s)
            daemon.signals.repaired(sensor.name, sensor.watch.since_s or 0.0, relearn=relearn)
            if sensor.verdict.condition in DAMAGED:
                sensor.verdict = replace(sensor.verdict, condition="unknown", summary=_REPAIRED, **_UNJUDGED)
                sensor.time_s = time_s
            if events:  # the next burst may be hours away
                daemon.states.publish(sensor)
        for sensor in machine.sensors.values():
            daemon.fleet.save(sensor)
        return await self._commit(*events)

    async def forget(self, name: str, note: str = "", *, seen: Sequence[Seen] | None = None) -> list[Alarm]:
        sensor = self._sensor(name)
        if name in self._daemon.config.sensors:
            raise InputError(f"{name} is listed in the config: take it out there and reload, then forget it")
        require_seen(sensor.open_alarms, seen)
        events = self._daemon.forget(sensor, note)
        self._note(sensor, "forgotten", note, time.time())
        return await self._commit(*events)

    async def waveform(self, alarm_id: str) -> tuple[Frame, Orders | None]:
        frame = await self._daemon.store.waveform(alarm_id) or await self._raising_signal(alarm_id)
        if frame is None:
            raise NotFound(f"there is no stored waveform for alarm {alarm_id!r}")
        for event in await self.history(alarm_id=alarm_id, limit=1):
            bearings = self._daemon.fleet.setups[event.alarm.sensor].bearings
            for bearing in bearings:
                if len(bearings) == 1 or bearing.name == event.alarm.bearing:
                    return frame, bearing.orders
        return frame, None

    def _note(self, sensor: Sensor, kind: str, note: str, time_s: float) -> None:
        entry = JournalEntry(time_s, sensor.watch.setup.machine, sensor.name, kind, checked_note(note))
        self._daemon.store.changes.journal.append(entry)

    def _sensor(self, name: str) -> Sensor:
        sensor = self._daemon.fleet.sensors.get(name)
        if sensor is None:
            raise NotFound(f"there is no sensor {name!r}")
        return sensor

    def _holder(self, alarm_id: str, seen: Sequence[Seen] | None) -> MachineAlarms:
        for machine in self._daemon.fleet.machines:
            if alarm_id in machine.alarms.open:
                require_seen([machine.alarms.open[alarm_id]], seen)
                return machine.alarms
        raise NotFound(f"there is no open alarm {alarm_id!r}")

    async def _commit(self, *events: Event) -> list[Alarm]:
        self._daemon.dispatcher.announce(events)
        if failure := await self._daemon.store.flush():
            raise NotStored(
                f"the change is in effect, but is lost if the daemon stops before it is stored: {failure}"
            )
        return [event.alarm for event in events]


def _view(sensor: Sensor, connected: bool) -> SensorView:
    return SensorView(
        sensor.name,
        sensor.config.site,
        sensor.config.machine,
        sensor.watch.setup.model.name,
        sensor.state,
        sensor.time_s,
        sensor.valid_until_s,
        sensor.last_seen_s,
        sensor.reporting,
        sensor.rate_hz if sensor.reporting else None,
        sensor.axes if sensor.reporting else (),
        tuple(sensor.watch.denoisers),
        tuple(sensor.open_alarms),
        sensor.windows,
        sensor.windows_lost,
        sensor.notice,
        sensor.rate_check.mismatch,
        sensor.watch.setup.machine is not None,
        sensor.watch.setup.train.criticality,
        tuple(bearing.name for bearing in sensor.watch.setup.bearings),
        connected,
    )
