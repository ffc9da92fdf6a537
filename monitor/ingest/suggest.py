"""Suggests a format for messages, for a person to confirm. The daemon itself never guesses.

The messages are split into series: JSON paths, text columns or the fields of binary records. Text, counters,
clocks, constants, spectra and whatever is named as something else are ruled out. Of the rest, what is named
as acceleration or shows gravity on three axes is preferred, and then what has axes.

A config is offered only if the messages, read with it, still look like acceleration. It has a `unit` only
where the samples' names state it, or gravity shows as 1 or 9.81. 8-bit samples are not known, and of 24-bit
ones at most the upper 16 bits are read.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from monitor.ingest.formats.sparkplug import ARRAY_TYPES
from monitor.ingest.formats.sparkplug_schema import payload_type
from monitor.ingest.samples import XYZ
from monitor.ingest.survey.clocks import Clock, best_clock, unit_by_step
from monitor.ingest.survey.documents import survey_documents
from monitor.ingest.survey.lines import survey_lines
from monitor.ingest.survey.names import is_called, read_name, time_unit_of
from monitor.ingest.survey.records import Layout, survey_records
from monitor.ingest.survey.series import Series, Values
from monitor.ingest.survey.signals import Signal, best_signals, objection
from monitor.ingest.values import SECONDS, as_rate_hz, as_unit, parse_json
from pipelines.errors import Dropped
from pipelines.signals.frame import check_rpm
from pipelines.signals.timing import fit_timing
from pipelines.signals.units import STANDARD_GRAVITY_M_S2

Keys = dict[str, Any]  # a `format` as it is typed

MAX_RECORD_FIELDS = 20
SURVEYED_BYTES = 2 << 20
_REPEATED_BYTES = 64  # a longer payload that comes again is a repeat, and tells nothing new
_DEFAULTS = ("sample_rate", "unit", "rpm", "time", "seq")  # keys that are read unless switched off
_SWALLOWED = re.compile(r"(^|\s)-?[\d.]+(\s|$)")
_COUNTS = re.compile(r"(?i)raw|counts?|lsb|adc|bits?|")


@dataclass
class Suggestion:
    """One sensor's format, and what else its messages show."""

    layout: Keys
    rate_hz: float | None = None  # by the stamps on its samples
    unit: str | None = None
    unit_from: str = ""
    gravity: float | None = None  # 1 g in the samples' unit
    suffix: str = ""  # tells it from the other sensors in the same messages


@dataclass
class Findings:
    """`found` describes each series in the messages, for when no suggestion works."""

    suggestions: list[Suggestion]
    found: list[str] = field(default_factory=list)
    rivals: bool = False  # several could be the signal


def suggest(topic: str, payloads: Sequence[bytes], arrivals_s: Sequence[float]) -> Findings:
    """Return a format for each sensor that a topic's payloads seem to hold."""
    if topic.startswith("spBv1.0/"):
        return Findings([Suggestion(_sparkplug(payloads))])
    if re.search("/device/[^/]+/measure/", topic):
        return Findings([Suggestion({"type": "sensemore"})])
    if not (heard := list(_surveyed(payloads, arrivals_s))):
        return Findings([])
    payloads, times_s = [payload for payload, _ in heard], np.array([time_s for _, time_s in heard])
    documents = list(_documents(payloads))
    texts = [payload.rstrip(b"\0").decode("utf-8-sig", "replace") for payload in payloads]
    describe: Callable[[Signal], Suggestion | None]
    if 2 * len(documents) >= len(payloads):
        found = survey_documents(documents)
        if maker := _maker({key for series in found for key in series.keys}):
            return Findings([Suggestion({"type": maker})])
        describe = partial(_json, found=found, arrivals_s=times_s)
    elif 2 * sum("".join(text.split()).isprintable() and "\ufffd" not in text for text in texts) >= len(
        texts
    ):
        keys, found = survey_lines(texts)
        describe = partial(_text, keys=keys, found=found, arrivals_s=times_s, texts=texts)
    else:
        layout, found = survey_records(payloads)
        describe = partial(_binary, layout=layout, arrivals_s=times_s)
    signals, sure = best_signals(found, times_s)
    suggestions = []
    for signal in signals if sure else ():
        if suggestion := describe(signal):
            suggestions.append(_with_unit(suggestion, signal, signals))
    return Findings(
        suggestions, [_line(series, times_s) for series in found], rivals=bool(signals) and not sure
    )


def _surveyed(payloads: Sequence[bytes], arrivals_s: Sequence[float]) -> Iterator[tuple[bytes, float]]:
    seen, total_bytes = set(), 0
    for payload, arrival_s in zip(payloads, arrivals_s, strict=True):
        if (
            payload
            and total_bytes < SURVEYED_BYTES
            and (len(payload) < _REPEATED_BYTES or payload not in seen)
        ):
            seen.add(payload)
            total_bytes += len(payload) + _REPEATED_BYTES
            yield payload, arrival_s


def _documents(payloads: Sequence[bytes]) -> Iterator[tuple[int, Any]]:
    for number, payload in enumerate(payloads):
        with suppress(Dropped):
            if type(document := parse_json(payload)) in (dict, list, np.ndarray):
                yield number, document


def _maker(keys: set[str]) -> str | None:
    if "MultiPart_ID" in keys or {"Serial", "Fs"} <= keys:
        return "ctc"
    return "ncd" if "odr" in keys and keys & {"mac_address", "addr"} else None


def _line(series: Series, arrivals_s: Values) -> str:
    line = f"{series.label}: {len(series.messages) / len(series.firsts):.0f} a message, "
    return line + (
        objection(series, arrivals_s) or f"mean {series.values.mean():.4g}, RMS {series.values.std():.4g}"
    )


def _with_unit(suggestion: Suggestion, signal: Signal, signals: Sequence[Signal]) -> Suggestion:
    name = read_name(signal.axes[0].keys)
    suggestion.gravity = signal.gravity
    if name.unit:
        suggestion.unit, suggestion.unit_from = name.unit, "by the samples' names"
    elif unit := {1.0: "g", STANDARD_GRAVITY_M_S2: "m/s2"}.get(signal.gravity or 0.0):
        suggestion.unit, suggestion.unit_from = unit, f"gravity shows as about {signal.gravity:.3g}"
    families = [read_name(other.axes[0].keys).family for other in signals]
    own = [
        word
        for at, word in enumerate(name.family)
        if any(other[at : at + 1] != (word,) for other in families)
    ]
    suggestion.suffix = "-".join(own) or (str(signals.index(signal) + 1) if len(signals) > 1 else "")
    return suggestion


def _stamped(keys: Keys, clock: Clock | None, signal: Signal) -> Suggestion:
    """Add the clock's unit, and the rate if it stamps each sample."""
    if clock is None:
        return Suggestion(keys)
    keys |= {"time_unit": clock.unit} if clock.unit not in (None, "s") else {}
    if not clock.series.goes_with(signal.axes[0]):
        return Suggestion(keys)
    return Suggestion(keys, _rate_hz(clock.times_s))


def _rate_hz(times_s: Values) -> float | None:
    rate_hz = fit_timing(times_s - times_s[0]).rate_hz
    return rate_hz and float(f"{rate_hz:.5g}")


def _names(signal: Signal) -> Keys:
    return {"axes": list(signal.names)} if len(signal.axes) > 1 else {}


def _json(signal: Signal, found: Sequence[Series], arrivals_s: Values) -> Suggestion | None:
    first = signal.axes[0]
    if first.number_type and first.width not in (1, len(signal.axes)):
        return None  # base64 with other fields among the samples
    near = [series for series in found if _choices(series) <= _choices(first) and series not in signal.axes]
    near.sort(key=lambda series: -sum(map(str.__eq__, series.keys, first.keys, strict=False)))
    keys: Keys = {"type": "json"} | _samples(signal)
    stated, rate_hz = _stated(near)
    units = [series.texts[0] for series in near if series.texts and is_called(series.keys, "unit")]
    if units and "unit" not in stated and not _COUNTS.fullmatch(units[0]):
        stated["unit"] = next(
            series.label for series in near if series.texts and is_called(series.keys, "unit")
        )
    clocks = [s for s in near if s.is_single or s.goes_with(first) or s.group == first.group]
    split = dict(_split_clocks(clocks))
    if clock := best_clock([*split, *clocks], first, arrivals_s, rate_hz):
        stated |= {"time": clock.series.label} | split.get(clock.series, {})
    for key in _DEFAULTS:
        if key not in stated and any(series.label == key for series in found):
            stated[key] = None
    suggestion = _stamped(
        keys | {k: v for k, v in stated.items() if k != v or k == "interval"}, clock, signal
    )
    if clock and clock.series not in split and not clock.series.goes_with(first):
        _add_elapsed(suggestion, near, first, clock)
    suggestion.rate_hz = None if rate_hz else suggestion.rate_hz
    return suggestion


def _split_clocks(found: Sequence[Series]) -> Iterator[tuple[Series, Keys]]:
    """Yield each time that is given as seconds and their fraction, with the keys that add the fraction."""
    numbers = [series for series in found if not series.texts]
    for whole in (series for series in numbers if is_called(series.keys, "seconds")):
        for part in (series for series in numbers if is_called(series.keys, "fraction")):
            if part.group == whole.group and part.goes_with(whole):
                unit = "us" if re.search("(?i)us|micro", part.keys[-1]) else "ns"
                joined = replace(whole, keys=("time",), values=whole.values + part.values * SECONDS[unit])
                yield joined, {"elapsed": part.label, "interval_unit": unit}


def _choices(series: Series) -> set[str]:
    return set(re.findall(r"\[[^][]*=[^][]*\]", series.label))


def _samples(signal: Signal) -> Keys:
    """Return the shortest keys that say where the samples are."""
    first, path = signal.axes[0], signal.axes[0].label
    keys: Keys = {"encoding": first.number_type} if first.number_type else {}
    whole = first.width == len(signal.axes) and all(series.group == first.group for series in signal.axes)
    if whole and (first.number_type or "[" not in first.group):
        keys, path = keys | _names(signal), first.group
    elif len(signal.axes) > 1 or read_name(first.keys).axis:
        return keys | {
            "axes": {name: series.label for name, series in zip(signal.names, signal.axes, strict=True)}
        }
    return keys if path in ("", ".", "samples") else {"samples": path} | keys


def _stated(near: Sequence[Series]) -> tuple[Keys, float | None]:
    """Return the paths of the single values that can be read as what they are called, and the rate."""
    keys: Keys = {}
    rate_hz = None
    for key in ("sample_rate", "interval", "unit", "rpm", "seq"):
        for series in (series for series in near if is_called(series.keys, key) and key not in keys):
            value = series.texts[0] if series.texts else float(series.values[0])
            if not series.is_single and not series.texts and np.ptp(series.values) and key != "rpm":
                continue
            with suppress(Dropped, TypeError, ZeroDivisionError):
                if key == "sample_rate":
                    rate_hz = as_rate_hz(value)
                elif key == "interval" and rate_hz is None:
                    unit = time_unit_of(series.keys)
                    rate_hz = as_rate_hz(1 / (series.values[:1].sum().item() * SECONDS[unit or "s"]))
                    keys |= {"interval_unit": unit} if unit else {}
                elif key == "unit":
                    as_unit(value)
                elif key == "rpm" and not series.texts:
                    check_rpm(float(value))
                elif key != "seq" or series.texts or _skips(series.values[series.firsts]):
                    continue
                keys[key] = series.label
    return keys, rate_hz


def _skips(numbers: Values) -> bool:
    """Whether a counter counts something other than these messages."""
    return len(numbers) > 1 and bool(np.mean(np.diff(numbers) == 1) < 0.5)


def _add_elapsed(suggestion: Suggestion, near: Sequence[Series], signal: Series, clock: Clock) -> None:
    """Add each sample's time since its message's stamp or the sample before, if there is one."""
    for series in near:
        called = is_called(series.keys, "time") or is_called(series.keys, "interval")
        if called and not series.texts and series.goes_with(signal) and "interval" not in suggestion.layout:
            runs = np.split(series.values, series.firsts[1:])
            steps = (series.values > 0).all() and any((np.diff(run) <= 0).any() for run in runs)
            if steps and is_called(series.keys, "interval"):
                key, runs = "interval", [run.cumsum() - run[0] for run in runs]
            else:
                key = "elapsed"
            unit = time_unit_of(series.keys) or unit_by_step(runs[0])
            if unit and all((np.diff(run) >= 0).all() and run[0] < run[-1] / 2 for run in runs):
                suggestion.layout |= {key: series.label, "interval_unit": unit}
                starts_s = clock.times_s[np.searchsorted(clock.series.messages, series.messages)]
                suggestion.rate_hz = _rate_hz(starts_s + np.concatenate(runs) * SECONDS[unit])
                return


def _text(
    signal: Signal, keys: Keys, found: Sequence[Series], arrivals_s: Values, texts: Sequence[str]
) -> Suggestion | None:
    keys = keys | _names(signal)
    columns = [series.place for series in signal.axes]
    if columns == list(range(signal.axes[0].width)):
        return Suggestion(keys)
    if len(signal.axes[0].values) > sum(len(text.splitlines()) for text in texts) and "row_end" not in keys:
        return None  # other fields among the samples of one long line
    if any(len({cell for cell in series.texts[:64] if _SWALLOWED.search(cell)}) > 8 for series in found):
        return None  # the delimiter leaves values among words, and they may be axes
    clock = best_clock(
        [series for series in found if series not in signal.axes], signal.axes[0], arrivals_s, None
    )
    keys |= {"columns": columns} | ({"time_column": clock.series.place} if clock else {})
    return _stamped(keys, clock, signal)


def _binary(signal: Signal, layout: Layout, arrivals_s: Values) -> Suggestion | None:
    first = signal.axes[0]
    offsets, size = (
        [series.place or 0 for series in signal.axes],
        int(re.sub(r"\D", "", first.number_type)) // 8,
    )
    keys: Keys = {"type": first.number_type} | _names(signal)
    keys |= {"header_bytes": layout.header_bytes} if layout.header_bytes else {}
    keys |= {"trailer_bytes": layout.trailer_bytes} if layout.trailer_bytes else {}
    if layout.planar:
        keys["planar"] = True
        if len(offsets) < first.width:
            return None
    elif len(set(np.diff(offsets))) > 1 or first.width > MAX_RECORD_FIELDS:
        return None  # no struct has uneven axes or so many fields: the layout is misread
    elif size * len(offsets) < layout.record_bytes:
        keys |= {"record_bytes": layout.record_bytes, "offsets": offsets}

    def may_be_clock(series: Series) -> bool:
        begin, end = series.place or 0, (series.place or 0) + (8 if "64" in series.number_type else 4)
        if series.number_type[-2:] != first.number_type[-2:]:
            return False
        return series.group == "header" or all(end <= offset or offset + size <= begin for offset in offsets)

    if clock := best_clock(list(filter(may_be_clock, layout.clocks)), first, arrivals_s, None):
        keys |= {"time_offset": clock.series.place} | (
            {"time_in": "header"} if clock.series.group == "header" else {}
        )
        if clock.series.number_type != f"uint32{first.number_type[-2:]}":
            keys["time_type"] = clock.series.number_type
    return _stamped(keys, clock, signal)


def _sparkplug(payloads: Sequence[bytes]) -> Keys:
    keys: Keys = {"type": "sparkplug"}
    with suppress(DecodeError):
        metrics = payload_type().FromString(payloads[0]).metrics
        arrays = [m.name for m in metrics if m.datatype in ARRAY_TYPES and isinstance(m.name, str) and m.name]
        if len(arrays) == len(XYZ):
            keys["axes"] = dict(zip(XYZ, arrays, strict=True))
        elif arrays:
            keys["samples"] = arrays[0]
        for key, metric in product(("sample_rate", "unit", "rpm"), metrics):
            if is_called(re.split("[/.]", str(metric.name)), key):
                keys[key] = metric.name
    return keys
