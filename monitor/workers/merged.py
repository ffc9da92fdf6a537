"""The workers' facades, as one."""

import asyncio
from collections.abc import Awaitable, Iterable
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from monitor.alarms.alarm import Alarm
from monitor.facade.views import NotFound, SensorView, Status
from monitor.store.history import PLANT, Subject
from monitor.workers.worker import Absent, Worker

if TYPE_CHECKING:
    from monitor.workers.parent import Parent


class MergedFacade:
    """Lists leave out a worker that is absent, and `status` names it. Any worker can read the store."""

    def __init__(self, parent: Parent) -> None:
        self._parent = parent

    async def status(self) -> Status:
        parent, problems, present = self._parent, self._parent.health.problems, []
        answers = await _gather(worker.status() for worker in parent.workers)
        for worker, answer in zip(parent.workers, answers, strict=True):
            if isinstance(answer, Absent):
                problems.setdefault(worker.name, str(answer))
            else:
                present.append(answer)
                problems = {part: f"{worker.name}: {why}" for part, why in answer.problems.items()} | problems
        counters = sum((worker.counters for worker in parent.workers), deepcopy(parent.counters))
        counters.reloads = parent.counters.reloads.copy()
        return Status(
            instance=parent.config.instance,
            started_s=parent.started_s,
            problems=problems,
            broker_connected=sum(each.broker_connected for each in present) == len(answers),
            counters=counters,
            sensors=sum(each.sensors for each in present),
            queued_blocks=sum(each.queued_blocks for each in present),
            queued_bytes=sum(each.queued_bytes for each in present),
            tunings_waiting=sum(each.tunings_waiting for each in present),
            alerts_waiting=sum(each.alerts_waiting for each in present),
            store_bytes=max((each.store_bytes for each in present), default=0),
            models={name: kind for each in present for name, kind in each.models.items()},
            notices=[*parent.notices(), *(notice for each in present for notice in each.notices)],
        )

    async def sensors(self) -> list[SensorView]:
        return await self._joined("sensors")

    async def sensor(self, name: str) -> Any:
        return await self._owner(name).ask("sensor", name)

    async def picture(self, name: str, *arguments: Any, **options: Any) -> Any:
        return await self._owner(name).ask("picture", name, *arguments, **options)

    async def signals(self, name: str, *arguments: Any, **options: Any) -> Any:
        return await self._owner(name).ask("signals", name, *arguments, **options)

    async def recording(self, name: str, *arguments: Any, **options: Any) -> Any:
        return await self._owner(name).ask("recording", name, *arguments, **options)

    async def waterfall(self, name: str, *arguments: Any, **options: Any) -> Any:
        return await self._owner(name).ask("waterfall", name, *arguments, **options)

    async def mounting(self, name: str, *arguments: Any, **options: Any) -> Any:
        return await self._owner(name).ask("mounting", name, *arguments, **options)

    async def trend(self, name: str, since_s: float = 0.0) -> Any:
        return await self._owner(name).ask("trend", name, since_s)

    async def repaired(self, name: str, note: str = "", **options: Any) -> Any:
        return await self._keeper(name, options).ask("repaired", name, note, **options)

    async def log(self, name: str, kind: str, note: str, **options: Any) -> Any:
        return await self._keeper(name, options).ask("log", name, kind, note, **options)

    async def forget(self, name: str, note: str = "", **options: Any) -> Any:
        return await self._owner(name).ask("forget", name, note, **options)

    async def alarms(self, sensor: str | None = None) -> list[Alarm]:
        if sensor is not None:
            return list(await self._owner(sensor).ask("alarms", sensor))
        return sorted(await self._joined("alarms"), key=lambda alarm: -alarm.raised_s)

    async def alarm(self, alarm_id: str) -> Any:
        return await self._first("alarm", alarm_id)

    async def cleared(self, subject: Subject = PLANT, **options: Any) -> Any:
        return await self._first("cleared", subject, **options)

    async def history(self, subject: Subject = PLANT, **options: Any) -> Any:
        return await self._first("history", subject, **options)

    async def journal(self, subject: Subject = PLANT) -> Any:
        return await self._first("journal", subject)

    async def annotate(self, alarm_id: str, note: str) -> Any:
        return await self._first("annotate", alarm_id, note)

    async def close(self, alarm_id: str, found: str, note: str = "", **options: Any) -> Any:
        return await self._first("close", alarm_id, found, note, **options)

    async def waveform(self, alarm_id: str) -> Any:
        return await self._first("waveform", alarm_id)

    async def grounds(self, alarm_id: str) -> Any:
        return await self._first("grounds", alarm_id)

    async def acknowledge(self, alarm_id: str, note: str = "", **options: Any) -> Any:
        return await self._first("acknowledge", alarm_id, note, **options)

    async def shelve(self, alarm_id: str, until_s: float, note: str = "", **options: Any) -> Any:
        return await self._first("shelve", alarm_id, until_s, note, **options)

    def _keeper(self, name: str, options: dict[str, Any]) -> Worker:
        """Return the worker of a declared machine, or else of a sensor."""
        config = self._parent.config
        declared = name in config.machines and not options.get("of_sensor")
        its = (each for each, sensor in config.sensors.items() if declared and sensor.machine == name)
        return self._owner(next(its, name))

    def _owner(self, name: str) -> Worker:
        number = self._parent.share.worker_of(name)
        if number is None:
            raise NotFound(f"there is no sensor {name!r} in this instance's share")
        return self._parent.workers[number]

    async def _joined(self, name: str) -> list[Any]:
        answers = await _gather(worker.ask(name) for worker in self._parent.workers)
        return [entry for answer in answers if not isinstance(answer, Absent) for entry in answer]

    async def _first(self, name: str, *arguments: object, **options: object) -> Any:
        """Return the answer of the first worker that has one. An absent one may have had it."""
        errors: list[Absent | NotFound] = []
        for worker in self._parent.workers:
            try:
                return await worker.ask(name, *arguments, **options)
            except (Absent, NotFound) as error:
                errors.append(error)
        raise max(errors, key=lambda error: isinstance(error, Absent))


async def _gather(calls: Iterable[Awaitable[Any]]) -> list[Any]:
    answers = await asyncio.gather(*calls, return_exceptions=True)
    for answer in answers:
        if isinstance(answer, BaseException) and not isinstance(answer, Absent):
            raise answer
    return answers
