"""`diagnose` on a file that `export` has saved: the signal is judged with what its alarm rested on."""

import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import orjson
from click.core import ParameterSource

from monitor.sensors.grounds import Grounds, read_grounds
from pipelines.diagnosis.engine import judge
from pipelines.diagnosis.finding import DAMAGE
from pipelines.diagnosis.offline import diagnose, final_verdict
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.verdict import Verdict
from pipelines.diagnosis.watch import Watch
from pipelines.errors import InputError
from pipelines.models.loading import SHIPPED_NAMES, load_model
from pipelines.recordings.formats.npz import ALARM_MEMBER
from pipelines.recordings.recording import Recording
from pipelines.signals.block import Block

_FIELDS = {"model": "model", "bearing": "bearings", "orders": "bearings"} | {
    name: name for name in ("denoiser", "machine_class")
}


def judge_exported(recording: Recording, given: Setup) -> tuple[Verdict, Setup]:
    """Return the verdict, whose evidence says what it `rests_on`, and the setup that it was judged with."""
    try:
        with zipfile.ZipFile(recording.path) as archive:
            carried = orjson.loads(archive.read(ALARM_MEMBER))
        alarm, grounds = carried["alarm"], carried["grounds"] and read_grounds(carried["grounds"])
        name = f"alarm {alarm['id']} ({alarm['title']}, {alarm['severity']}, {alarm['raised']})"
        wanted = alarm["kind"], alarm["fault"]
    except (AttributeError, KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{recording.path}: what it says of its alarm cannot be read ({type(error).__name__})"
        ) from None
    setup = grounds and _setup(grounds, given)
    if setup:
        verdict, shown = _judge_again(recording, grounds, setup, wanted)
        basis = "the sensor's config, its baseline and its earlier readings, which the file carries"
    else:
        setup = given.or_orders(recording.orders)
        verdict = diagnose(recording.frames(), setup)
        shown = wanted in [(DAMAGE, each.fault) for each in verdict.findings]
        basis = (
            f"the model {grounds.model}, which is not here: name it with --model"
            if grounds
            else "the sensor's baseline and its earlier readings, which the file does not carry"
        )
    sentence = f"This is the signal of {name}. That rested on {basis}."
    if not shown:
        others = ", ".join(map(str, alarm.get("heard_at", ())[1:]))
        sentence += (
            " This one signal does not show it" + f"; it was also heard at {others}" * bool(others) + "."
        )
    if verdict.condition == "healthy":
        verdict = replace(verdict, condition="unknown", label=None, confidence=0.0, summary=sentence)
    return replace(verdict, evidence=verdict.evidence | {"rests_on": sentence}), setup


def _setup(grounds: Grounds, given: Setup) -> Setup | None:
    """What the command line says goes before what the file does. None if the model is not to be had."""
    source = click.get_current_context().get_parameter_source
    if source("config") is not ParameterSource.DEFAULT:
        return given
    typed = (field for option, field in _FIELDS.items() if source(option) is not ParameterSource.DEFAULT)
    chosen: dict[str, Any] = {field: getattr(given, field) for field in typed}
    if "model" not in chosen:
        if not (grounds.model in SHIPPED_NAMES or Path(grounds.model).is_file()):
            return None
        chosen["model"] = load_model(grounds.model)
    return Setup(**grounds.setup | chosen)


def _judge_again(
    recording: Recording, grounds: Grounds, setup: Setup, wanted: tuple[str, str | None]
) -> tuple[Verdict, bool]:
    """Judge it as a sensor that has its evidence and no finding yet. Also say if it shows `wanted`."""
    watch = Watch(setup)
    watch.restore(grounds.memory)
    for evidence in watch.evidence.values():
        evidence.finding, evidence.shown_in = None, -1
    stated: dict[str, Any] = {name: getattr(recording, name) for name in ("rate_hz", "unit", "rpm", "axes")}
    block = Block(recording.samples(), **grounds.block | stated)
    (verdict,) = judge([(watch, block)])
    shown = [each.symptom for each in watch.evidence.values() if each.shown_in >= 0]
    return final_verdict([(block, verdict)], watch), wanted in [(each.kind, each.fault) for each in shown]
