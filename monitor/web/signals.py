"""The API's routes for stored signals, and for the drive train whose lines they show."""

import asyncio
import math
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Annotated, Any

from aiohttp import web
from pydantic import BeforeValidator, Field

from monitor.web.api import FACADE, MACHINE, SENSOR, as_npz
from monitor.web.subjects import machine_named
from monitor.web.wire import Input, json_response, read
from pipelines.diagnosis.waterfall import Spectrum
from pipelines.machines.parts import Shaft
from pipelines.signals.frame import MAX_RATE_HZ

routes = web.RouteTableDef()


def _seconds(text: str) -> float:
    """A time with no zone is in UTC. In a query, a + that was not escaped has become a space."""
    start, _, zone = text.strip().rpartition(" ")
    for spelling in ([f"{start}+{zone}"] if ":" in start else []) + [text.strip()]:
        try:
            time = datetime.fromisoformat(spelling)
        except ValueError:
            continue
        return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
    raise ValueError(f"expected a time such as 2027-01-02T08:00:00Z or a date, not {text[:40]!r}")


Time = Annotated[float, BeforeValidator(_seconds)]


class SignalQuery(Input):
    """Without a time, the latest."""

    time: Time | None = None


class PictureQuery(SignalQuery):
    """Without an axis, the one that the signal's verdict names."""

    axis: str | None = None
    baseline: bool = False


class WaterfallQuery(Input):
    """`top` is in Hz, or with `orders` in those."""

    spectrum: Spectrum = "envelope"
    axis: str | None = None
    since: Time = 0.0
    top: float | None = Field(None, gt=0, le=MAX_RATE_HZ)
    orders: bool = False


@routes.get(f"{SENSOR}/picture")
async def _picture(request: web.Request) -> web.Response:
    query = await read(request, PictureQuery)
    picture = await request.app[FACADE].picture(
        request.match_info["sensor"], query.axis, time_s=query.time, baseline=query.baseline
    )
    return json_response(asdict(picture) | {"levels": picture.levels._asdict()})


@routes.get(f"{SENSOR}/signals")
async def _signals(request: web.Request) -> web.Response:
    signals = [
        entry._asdict()
        | {"reasons": [{"reason": why, "alarm": alarm or None} for why, alarm in entry.reasons]}
        for entry in await request.app[FACADE].signals(request.match_info["sensor"])
    ]
    return json_response({"signals": signals})


@routes.get(f"{SENSOR}/signal.npz")
async def _signal(request: web.Request) -> web.Response:
    time_s = (await read(request, SignalQuery)).time
    frame, orders = await request.app[FACADE].recording(
        request.match_info["sensor"], math.inf if time_s is None else time_s
    )
    body = await asyncio.to_thread(as_npz, frame, orders)
    return web.Response(body=body, headers={"Content-Disposition": "attachment"})


@routes.get(f"{SENSOR}/waterfall")
async def _waterfall(request: web.Request) -> web.Response:
    query = await read(request, WaterfallQuery)
    waterfall = await request.app[FACADE].waterfall(
        request.match_info["sensor"],
        query.spectrum,
        query.axis,
        since_s=query.since,
        top=query.top,
        orders=query.orders,
    )
    return json_response(waterfall)


@routes.get(f"{MACHINE}/train")
async def _train(request: web.Request) -> web.Response:
    facade = request.app[FACADE]
    machine = await machine_named(facade, request.match_info["machine"])
    mountings = {name: await facade.mounting(name) for name in sorted(view.name for view in machine.sensors)}
    shafts = [
        _describe_shaft(shaft)
        | {
            "sensors": [
                {"sensor": name, "directions": each.directions}
                for name, each in mountings.items()
                if each.shaft == shaft.name
            ]
        }
        for shaft in next(iter(mountings.values())).train.shafts
    ]
    return json_response({"shafts": shafts})


def _describe_shaft(shaft: Shaft) -> dict[str, Any]:
    drive = {"kind": type(shaft.transmission).__name__.lower(), **asdict(shaft.transmission)}
    return {
        "name": shaft.name,
        "ratio": shaft.ratio,
        "blades": shaft.blades,
        "driver": shaft.driver and shaft.driver.name,
        "drive": shaft.driver and drive,
    }
