"""What an alarm rested on beside its signal, so that the signal can be judged again elsewhere as it was."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from typing import Any, NamedTuple, get_type_hints

import orjson
from pydantic import TypeAdapter

from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.watch import Watch
from pipelines.signals.block import Block

_APART = ("model", "samples")  # a file of its own, and the recording


class Grounds(NamedTuple):
    """As they stood when the alarm was raised."""

    model: str  # a shipped model's name, or a path
    setup: dict[str, Any]  # the fields of a Setup, but for its model
    block: dict[str, Any]  # and of the Block, but for its samples
    memory: bytes  # the sensor's: its baselines, its tuning, and the evidence of earlier readings


def grounds_of(watch: Watch, block: Block, model: str) -> bytes:
    """Return them as JSON."""
    memory = orjson.Fragment(watch.dump())
    return orjson.dumps(
        {"model": model, "setup": _plain(Setup, watch.setup), "block": _plain(Block, block), "memory": memory}
    )


def read_grounds(plain: Mapping[str, Any]) -> Grounds:
    """Undo `grounds_of`. Raises AttributeError, KeyError, TypeError or ValueError."""
    setup, block = _typed(Setup, plain["setup"]), _typed(Block, plain["block"])
    return Grounds(str(plain["model"]), setup, block, orjson.dumps(plain["memory"]))


def _plain(kind: type, value: object) -> dict[str, Any]:
    adapters = _adapters(kind).items()
    return {
        name: adapter.dump_python(getattr(value, name), mode="json", warnings=False)
        for name, adapter in adapters
    }


def _typed(kind: type, plain: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: each.validate_python(plain[name]) for name, each in _adapters(kind).items() if name in plain
    }


@cache
def _adapters(kind: type) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(kind)
    return {each.name: TypeAdapter(hints[each.name]) for each in fields(kind) if each.name not in _APART}
