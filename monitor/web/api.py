"""The JSON API, as described in docs/api.md."""

import asyncio
import time
from dataclasses import asdict
from heapq import merge
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from aiohttp import web

from monitor.alarms.alarm import Alarm
from monitor.facade.protocol import Facade
from monitor.facade.ranking import MachineView, alarm_urgency, ranked_machines
from monitor.facade.titles import title_of
from monitor.facade.views import NotFound
from monitor.metrics.daemon import installed_version
from monitor.store.trend import TrendPoint
from monitor.web import fleet
from monitor.web.search import alarm_words, matches
from monitor.web.wire import (
    AlarmQuery,
    FleetQuery,
    HistoryQuery,
    Remark,
    Repair,
    Scope,
    Shelving,
    TrendQuery,
    json_response,
    read,
)
from pipelines.bearings.orders import Orders
from pipelines.diagnosis.verdict import iso_time
from pipelines.errors import InputError
from pipelines.signals.frame import Frame

FACADE = web.AppKey("facade", Facade)

MACHINE = "/api/v1/machines/{machine:[^/]+}"
SENSOR = "/api/v1/sensors/{sensor:[^/]+}"
_ALARM = "/api/v1/alarms/{alarm}"

routes = web.RouteTableDef()


@routes.get("/api/v1/status")
async def _status(request: web.Request) -> web.Response:
    facade = request.app[FACADE]
    status, alarms = await facade.status(), await facade.alarms()
    return json_response(
        {
            "instance": status.instance,
            "version": installed_version(),
            "time": iso_time(int(time.time())),
            "started": iso_time(int(status.started_s)),
            "healthy": not status.problems,
            "problems": status.problems,
            "notices": status.notices,
            "broker_connected": status.broker_connected,
            "sensors": status.sensors,
            "open_alarms": len(alarms),
            "active_alarms": sum(alarm.state == "active" for alarm in alarms),
            "shelved_alarms": sum(alarm.state == "shelved" for alarm in alarms),
            "messages": status.counters.messages,
            "dropped": dict(status.counters.dropped),
            "windows": status.counters.windows,
            "models": status.models,
        }
    )


@routes.get("/api/v1/machines")
async def _machines(request: web.Request) -> web.Response:
    query = await read(request, FleetQuery)
    return json_response(fleet.list_machines(await request.app[FACADE].sensors(), query))


@routes.get(MACHINE)
async def _machine(request: web.Request) -> web.Response:
    machine = await machine_named(request.app[FACADE], request.match_info["machine"])
    return json_response(fleet.describe_machine(machine))


@routes.post(f"{MACHINE}/repaired")
async def _machine_repaired(request: web.Request) -> web.Response:
    machine = await machine_named(request.app[FACADE], request.match_info["machine"])
    return await _repair(request, machine.name, of_sensor=False)


@routes.get("/api/v1/sensors")
async def _sensors(request: web.Request) -> web.Response:
    query = await read(request, FleetQuery)
    return json_response(fleet.list_sensors(await request.app[FACADE].sensors(), query))


@routes.get(SENSOR)
async def _sensor(request: web.Request) -> web.Response:
    view = await request.app[FACADE].sensor(request.match_info["sensor"])
    details = {
        "rate_hz": view.rate_hz,
        "axes": view.axes,
        "denoisers": [{"method": each.method, **asdict(each)} for each in view.denoisers],  # type: ignore[call-overload]
        "windows": view.windows,
        "windows_lost": view.windows_lost,
    }
    return json_response(fleet.describe_sensor(view) | details)


@routes.get(f"{SENSOR}/trend")
async def _trend(request: web.Request) -> web.Response:
    span_s = (await read(request, TrendQuery)).span_s
    since_s = 0.0 if span_s is None else time.time() - span_s
    points = await request.app[FACADE].trend(request.match_info["sensor"], since_s)
    return json_response({name: [point[i] for point in points] for i, name in enumerate(TrendPoint._fields)})


@routes.post(f"{SENSOR}/repaired")
async def _sensor_repaired(request: web.Request) -> web.Response:
    return await _repair(request, request.match_info["sensor"], of_sensor=True)


@routes.post(f"{SENSOR}/forget")
async def _forget(request: web.Request) -> web.Response:
    asked = await read(request, Remark)
    return _cleared(
        await request.app[FACADE].forget(request.match_info["sensor"], asked.note, seen=asked.seen)
    )


@routes.get("/api/v1/alarms")
async def _alarms(request: web.Request) -> web.Response:
    facade, query = request.app[FACADE], await read(request, AlarmQuery)
    names = await _sensors_in(facade, query)
    alarms = [alarm for name in names for alarm in await facade.alarms(name, cleared=query.cleared)]
    views = {view.name: view for view in await facade.sensors()}
    alarms = [alarm for alarm in alarms if matches(query.q, alarm_words(alarm, views.get(alarm.sensor)))]
    standing = sorted((alarm for alarm in alarms if alarm.cleared_s is None), key=lambda a: -a.raised_s)
    if query.order == "urgent":
        machines = ranked_machines(views.values(), time.time())
        places = {view.name: place for place, machine in enumerate(machines) for view in machine.sensors}
        standing.sort(key=lambda alarm: (alarm_urgency(alarm), places.get(alarm.sensor, 0)))
    cleared = sorted((a for a in alarms if a.cleared_s is not None), key=lambda a: -(a.cleared_s or 0))
    listed = standing + cleared[: query.cleared]
    return json_response({"alarms": [fleet.describe_alarm(a, views.get(a.sensor)) for a in listed]})


@routes.get("/api/v1/history")
async def _history(request: web.Request) -> web.Response:
    facade, query = request.app[FACADE], await read(request, HistoryQuery)
    stories = [
        await facade.history(sensor=name, alarm_id=query.alarm, limit=query.limit)
        for name in await _sensors_in(facade, query)
    ]
    events = islice(merge(*stories, key=lambda event: -event.time_s), query.limit)
    return json_response({"events": [each.as_dict() | {"title": title_of(each.alarm)} for each in events]})


@routes.post(f"{_ALARM}/ack")
async def _acknowledge(request: web.Request) -> web.Response:
    asked = await read(request, Remark)
    alarm = await request.app[FACADE].acknowledge(request.match_info["alarm"], asked.note, seen=asked.seen)
    return json_response(fleet.describe_alarm(alarm))


@routes.post(f"{_ALARM}/shelve")
async def _shelve(request: web.Request) -> web.Response:
    asked, now_s = await read(request, Shelving), time.time()
    until_s = asked.until.timestamp() if asked.until else now_s + (asked.duration_s or 0)
    if asked.until and until_s <= now_s:
        raise InputError(f"until: {asked.until.isoformat()} has passed; it is now {iso_time(int(now_s))}")
    alarm = await request.app[FACADE].shelve(
        request.match_info["alarm"], until_s, asked.note, seen=asked.seen
    )
    return json_response(fleet.describe_alarm(alarm))


@routes.get(f"{_ALARM}/waveform.npz")
async def _waveform(request: web.Request) -> web.Response:
    frame, orders = await request.app[FACADE].waveform(request.match_info["alarm"])
    body = await asyncio.to_thread(as_npz, frame, orders)
    return web.Response(body=body, headers={"Content-Disposition": "attachment"})


async def machine_named(facade: Facade, name: str) -> MachineView:
    """A declared machine goes before a sensor that is a machine of its own."""
    views = await facade.sensors()
    its = [view for view in views if view.declared and view.machine == name]
    its = its or [view for view in views if not view.declared and view.name == name]
    if not its:
        raise NotFound(f"there is no machine {name!r}")
    return ranked_machines(its, time.time())[0]


async def _sensors_in(facade: Facade, scope: Scope) -> list[str | None]:
    """Return the sensors to ask the facade about. None stands for all."""
    if scope.machine is None:
        return [scope.sensor]
    return [view.name for view in (await machine_named(facade, scope.machine)).sensors]


async def _repair(request: web.Request, name: str, *, of_sensor: bool) -> web.Response:
    asked = await read(request, Repair)
    facade = request.app[FACADE]
    return _cleared(
        await facade.repaired(
            name, asked.note, relearn=asked.new_baseline, of_sensor=of_sensor, seen=asked.seen
        )
    )


def _cleared(alarms: list[Alarm]) -> web.Response:
    return json_response({"cleared": [fleet.describe_alarm(alarm) for alarm in alarms]})


def as_npz(frame: Frame, orders: Orders | None) -> bytes:
    """Return a signal as a file that `diagnose` reads."""
    from pipelines.recordings.writing import write_recording

    with TemporaryDirectory() as folder:
        path = Path(folder, "waveform.npz")
        write_recording(path, [frame], orders)
        return path.read_bytes()
