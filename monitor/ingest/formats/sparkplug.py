"""Sparkplug B: array metrics of a node or its devices, with births, aliases, rebirths and deaths.

The array types follow the specification's table, at second hand. All axes come in one message. Samples in a
birth are old and unused, and a death makes the sensor silent.

After a missed birth or a gap in `seq`, a rebirth is asked only of a node that carries one of our sensors:
one that is listed, was watched before a restart, has named the samples' metric, or whose group and node are
spelt out in `topic`.

Values marked `is_historical` are taken in the order of their own timestamps, with the speed, rate and unit
of that time. They never change the present values, and a speed from later on is not used for them.
Historical samples with no timestamp are `malformed`.
"""

import time
from bisect import bisect_right, insort
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from monitor.config.format import Format
from monitor.config.topics import as_regex, is_literal
from monitor.ingest.decoder import UNSTATED, Decoder, Reading, Shared
from monitor.ingest.formats.sparkplug_schema import payload_type
from monitor.ingest.samples import DTYPES, stack, unpack
from monitor.ingest.values import as_number, as_rate_hz, as_unit
from pipelines.arrays import Floats
from pipelines.errors import Dropped
from pipelines.signals.frame import Frame

MAX_NODES = 10_000
MAX_DEVICES = 20_000  # over all nodes
MAX_METRICS = 100_000  # in one message
MAX_PAST_VALUES = 1000  # of a device's rate, unit or speed; signal from before the oldest has no speed

# Int8Array to DoubleArray, which are packed little-endian.
ARRAY_TYPES = dict(enumerate(["i1", "<i2", "<i4", "<i8", "u1", "<u2", "<u4", "<u8", "<f4", "<f8"], 22))
_BOOLEAN, _BYTES = 11, 17
_KINDS = ("NBIRTH", "DBIRTH", "NDATA", "DDATA", "NDEATH", "DDEATH")  # commands are not for us
_STAMP = itemgetter(0)

_Stamped = tuple[int, Any]  # milliseconds since 1970, or 0 if there is no stamp; and a value
_Arrays = dict[str, list[_Stamped]]  # by the metric's name
_Stated = tuple[float, str | None, float | None]  # rate, unit and speed


class _Topic(NamedTuple):
    kind: str
    node: tuple[str, str]  # the group and the node's name
    commands: str  # the topic that the node listens on
    is_ours: bool
    own_id: str | None


@dataclass(slots=True)
class _Device:
    """A device, or a node's own metrics. Only the metrics that the format names are remembered."""

    names: dict[int, str] = field(default_factory=dict)  # by alias
    types: dict[str, int] = field(default_factory=dict)
    # Rate, unit and speed come only when they change.
    values: dict[str, _Stamped] = field(default_factory=dict)  # the present ones
    past: dict[str, list[_Stamped]] = field(default_factory=dict)  # historical ones, the oldest first
    stated: _Stated | None = None  # the present ones, once they have been read
    dtypes: list[np.dtype[Any]] | None = None  # of the arrays, once they have been looked up
    born: bool = False
    has_signal: bool = False  # whether it has named one of the format's arrays
    frames: int = 0
    latest_ms: int = 0  # the latest frame's stamp

    def remember(self, name: str, value: _Stamped) -> None:
        """Keep a value that is not the present one. With no stamp it is of no use."""
        if value[0]:
            insort(past := self.past.setdefault(name, []), value, key=_STAMP)
            del past[:-MAX_PAST_VALUES]

    def value_at(self, name: str, time_ms: float) -> _Stamped | None:
        """Return the latest value that is known to have been set by then."""
        past = self.past.get(name, [])
        count = bisect_right(past, time_ms, key=_STAMP)
        known = [*past[count - 1 : count], self.values.get(name, (0, None))]
        return max((value for value in known if 0 < value[0] <= time_ms), key=_STAMP, default=None)

    def successor(self) -> _Device:
        """Return what outlasts a session: a node sends what it has stored meanwhile after its next birth."""
        for name, value in self.values.items():
            self.remember(name, value)
        return _Device(past=self.past, frames=self.frames, latest_ms=self.latest_ms)


@dataclass(slots=True)
class _Node:
    devices: dict[str | None, _Device] = field(default_factory=dict)  # by their own names
    seq: int | None = None
    session: int | None = None  # bdSeq
    gaps: int = 0


class Sparkplug(Decoder):
    """The pattern is `spBv1.0/GROUP/+/NODE/DEVICE`, or has no device for a node's own metrics."""

    def __init__(self, layout: Format, pattern: str, shared: Shared) -> None:
        super().__init__(layout, pattern, shared)
        levels = pattern.split("/")
        self._levels = [*levels[:2], "+", *levels[3:]]
        self._names_node = is_literal(levels[1] + levels[3])
        self._ours = as_regex("/".join(self._levels))
        self._arrays = layout.axis_paths or (layout.samples or "samples",)
        self._wanted = {*self._arrays, layout.sample_rate, layout.unit, layout.rpm}
        self._nodes: dict[tuple[str, str], _Node] = {}
        self._devices = 0
        self._payload = payload_type()
        self._names = layout.axis_names
        self._dtypes: dict[int, np.dtype[Any]] = {n: np.dtype(code) for n, code in ARRAY_TYPES.items()}
        if layout.encoding is not None:
            self._dtypes[_BYTES] = DTYPES[layout.encoding]
        self._topic = lru_cache(MAX_DEVICES)(self._parse_topic)

    def patterns(self) -> list[str]:
        # `seq` counts all of a node's messages, so all are needed.
        return ["/".join([*self._levels[:4], "#"])]

    def decode(self, topic: str, payload: bytes, arrival_s: float) -> list[Reading]:
        kind, node_key, commands, is_ours, own_id = self._topic(topic)
        if kind not in _KINDS:
            return []
        try:
            message = self._payload.FromString(payload)
        except DecodeError:
            raise Dropped("malformed", "the payload is not Sparkplug B") from None
        if len(metrics := message.metrics) > MAX_METRICS:
            raise Dropped("too_large", f"there are over {MAX_METRICS} metrics")
        if (node := self._nodes.get(node_key)) is None:
            if len(self._nodes) >= MAX_NODES:
                self._devices -= len(self._nodes.pop(next(iter(self._nodes))).devices)
            node = self._nodes[node_key] = _Node()
        if kind == "NDEATH":
            if node.session not in (None, _session(message)):
                return []  # the will of an earlier connection
            return [(own_id, None) for own_id in self._end_session(node)]
        if kind == "NBIRTH":
            self._end_session(node)
            node.session = _session(message)
        if not self._in_sequence(node, message) and self._carries_sensors(node):
            self._ask_rebirth(commands, arrival_s)
        if not is_ours:
            return []
        device = node.devices.get(own_id) or self._add_device(node, own_id)
        if kind == "DDEATH":
            device.born = False
            return [(own_id, None)] if device.has_signal else []
        if kind in ("NBIRTH", "DBIRTH"):
            device = node.devices[own_id] = device.successor()
            device.born = True
            self._read(device, message)  # a birth's arrays are old values, like a retained message
            return []
        live, stored = self._read(device, message)
        if not device.born:
            self._mend_birth(self._topic(topic), device, metrics, [*live, *stored], arrival_s)
        frames = self._stored_frames(device, stored, alone=not live) if stored else []
        # History gets no number: with one that is next in line, an old stamp passes for a clock being set.
        first_live = device.frames + len(frames) + 1
        for stamp_ms, samples in self._signals(device, live) if live else ():
            if (stated := device.stated) is None:
                stated = device.stated = self._stated(device.values)
            frames.append((stamp_ms or message.timestamp, samples, stated))
        readings: list[Reading] = []
        for stamp_ms, samples, (rate_hz, unit, rpm) in frames:
            time_s, device.latest_ms = stamp_ms / 1000 if stamp_ms else None, stamp_ms
            device.frames += 1
            # A message that the node lost may have been this device's.
            seq = device.frames + node.gaps if device.frames >= first_live else None
            readings.append((own_id, Frame(samples, rate_hz, unit, rpm, time_s, seq, self._names, arrival_s)))
        return readings

    def _parse_topic(self, topic: str) -> _Topic:
        namespace, group, kind, node, *_ = topic.split("/")
        match = self._ours.fullmatch(topic)
        own_id = match[1] if match and match.groups() else None
        return _Topic(kind, (group, node), f"{namespace}/{group}/NCMD/{node}", bool(match), own_id)

    def _in_sequence(self, node: _Node, message: Any) -> bool:
        if not (seq := message.seq) and not message.HasField("seq"):
            return True
        last, node.seq = node.seq, seq
        if last is None or seq == (last + 1) % 256:
            return True
        if seq == last:
            raise Dropped("duplicate", "the node's seq has not moved on")
        node.gaps += 1
        return False

    def _add_device(self, node: _Node, own_id: str | None) -> _Device:
        if self._devices >= MAX_DEVICES:
            raise Dropped("too_many_sensors", f"there are over {MAX_DEVICES} Sparkplug devices")
        self._devices += 1
        device = node.devices[own_id] = _Device()
        return device

    def _end_session(self, node: _Node) -> list[str | None]:
        """Forget a node's births, and return those of its devices that had a signal."""
        ended, node.seq = node.devices, None
        node.devices = {own_id: device.successor() for own_id, device in ended.items() if device.frames}
        node.gaps += bool(node.devices)  # no stream runs on into the next session
        self._devices -= len(ended) - len(node.devices)
        return [own_id for own_id, device in ended.items() if device.has_signal]

    def _carries_sensors(self, node: _Node) -> bool:
        watches = self.shared.watches
        return any(d.has_signal and watches(self, own_id, True) for own_id, d in node.devices.items())

    def _mend_birth(
        self, topic: _Topic, device: _Device, metrics: Any, arrays: list[str], now_s: float
    ) -> None:
        """Ask for a birth that was missed. Raises `Dropped` if signal may be lost for want of it.

        An alias does not say what it stands for, so data alone never shows that a stranger is a sensor.
        """
        if is_sensor := self.shared.watches(self, topic.own_id, device.has_signal or self._names_node):
            self._ask_rebirth(topic.commands, now_s)
        if arrays and all(map(device.types.get, arrays)):
            return
        if is_sensor:
            raise Dropped(
                "no_birth", "the birth that explains this message was missed: waiting for a rebirth"
            )
        if any(not metric.name and metric.bytes_value for metric in metrics):
            raise Dropped(
                "no_birth",
                f"the birth of {topic.own_id} was missed. If it is a sensor, list it under sensors, "
                "and its node will be asked for a rebirth",
            )

    def _read(self, device: _Device, message: Any) -> tuple[_Arrays, _Arrays]:
        """Note aliases, types and single values, and return the live arrays and the historical ones."""
        live: _Arrays = {}
        stored: _Arrays = {}
        for metric in message.metrics[:]:  # a slice is made in half the time that iterating takes
            if not (name := metric.name):
                if (name := device.names.get(metric.alias)) is None:
                    continue
            elif name not in self._wanted:
                continue
            elif metric.HasField("alias") and len(device.names) < 2 * len(self._wanted):
                device.names[metric.alias] = name
            if (datatype := metric.datatype) and datatype != device.types.get(name):
                device.types[name], device.dtypes = datatype, None
            if name in self._arrays:
                device.has_signal = True
                if not metric.is_null and ((data := metric.bytes_value) or metric.WhichOneof("value")):
                    (stored if metric.is_historical else live).setdefault(name, []).append(
                        (metric.timestamp, data)
                    )
                continue
            kind = None if metric.is_null else metric.WhichOneof("value")
            value = getattr(metric, kind) if kind else None
            value = value[:100] if isinstance(value, str | bytes) else value
            if metric.is_historical:
                device.remember(name, (metric.timestamp, value))
            else:
                device.values[name], device.stated = (metric.timestamp or message.timestamp, value), None
        return live, stored

    def _stored_frames(
        self, device: _Device, arrays: _Arrays, *, alone: bool
    ) -> list[tuple[int, Floats, _Stated]]:
        """Return historical signal in the order of its stamps, each piece with the values of its own time.

        The payload's stamp is when it was sent, so it stands in for none of theirs. Where none of it can
        be used and the message holds nothing else, `alone`, this raises `Dropped`.
        """
        layout, frames = self.layout, []
        signals = self._signals(device, {name: sorted(rows, key=_STAMP) for name, rows in arrays.items()})
        for stamp_ms, samples in signals:
            if stamp_ms > device.latest_ms:
                # Rate and unit are settings, so the present ones serve where no earlier ones are known.
                settings = (layout.sample_rate, layout.unit)
                values = {
                    name: device.value_at(name, stamp_ms) or device.values.get(name) for name in settings
                }
                rate_hz = self._stated(values)[0]
                half_ms = 500 * samples.shape[1] / rate_hz if rate_hz else 0
                values[layout.rpm] = device.value_at(layout.rpm, stamp_ms + half_ms)
                frames.append((stamp_ms, samples, self._stated(values)))
        if alone and not frames:
            if signals[-1][0]:
                raise Dropped(
                    "late", "historical signal came after newer: have the node send its history in order"
                )
            raise Dropped("malformed", "historical signal has no timestamp of its own")
        return frames

    def _signals(self, device: _Device, arrays: _Arrays) -> list[tuple[int, Floats]]:
        """Join the axes, under the first one's stamps."""
        try:
            joined = list(zip(*map(arrays.__getitem__, self._arrays), strict=True))
        except KeyError, ValueError:
            raise Dropped("malformed", f"expected all of {', '.join(self._arrays)} in one message") from None
        return [(axes[0][0], self._samples(device, [data for _, data in axes])) for axes in joined]

    def _samples(self, device: _Device, rows: list[bytes]) -> Floats:
        """Read one metric for each axis, or a single one in which they are interleaved."""
        dtypes = device.dtypes or self._find_dtypes(device)
        if len(rows) == 1:
            return unpack(rows[0], dtypes[0], len(self._names) or 1)
        if dtypes.count(dtypes[0]) == len(rows) and len(set(map(len, rows))) == 1:
            return unpack(b"".join(rows), dtypes[0], len(rows), 0, "C")
        return stack([unpack(row, dtype)[0] for row, dtype in zip(rows, dtypes, strict=True)])

    def _find_dtypes(self, device: _Device) -> list[np.dtype[Any]]:
        for name in self._arrays:
            if (datatype := device.types.get(name)) not in self._dtypes:
                raise Dropped(
                    "malformed", f"{name} has type {datatype}: expected an array, or Bytes and encoding"
                )
        device.dtypes = [self._dtypes[device.types[name]] for name in self._arrays]
        return device.dtypes

    def _stated(self, values: Mapping[str, _Stamped | None]) -> _Stated:
        names = (self.layout.sample_rate, self.layout.unit, self.layout.rpm)
        rate, unit, rpm = ((values.get(name) or (0, None))[1] for name in names)
        return (
            UNSTATED if rate is None else as_rate_hz(rate),
            None if unit is None else as_unit(unit),
            None if rpm is None else as_number(rpm, "the speed"),
        )

    def _ask_rebirth(self, topic: str, now_s: float) -> None:
        command = self._payload(timestamp=int(time.time() * 1000))
        command.metrics.add(name="Node Control/Rebirth", datatype=_BOOLEAN, boolean_value=True)
        self.shared.request(topic, command.SerializeToString(), now_s)


def _session(message: Any) -> int | None:
    found = (metric.long_value or metric.int_value for metric in message.metrics if metric.name == "bdSeq")
    return next(found, None)
