"""The spectra of many days on one grid."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from pipelines.arrays import Floats
from pipelines.diagnosis.snapshot import Snapshot
from pipelines.measuring import amplitudes
from pipelines.measuring.measurement import axis_name
from pipelines.signals.spectrum import transform_length
from pipelines.signals.units import G_PER_UNIT

Spectrum = Literal["envelope", "velocity", "acceleration"]

COLUMNS = 1000  # about the pixels across a screen


@dataclass(slots=True)
class Waterfall:
    """A row for each signal, oldest first. A column holds the strongest tone within its `step`."""

    step: float  # in Hz, or in orders
    unit: str | None
    time_s: list[float] = field(default_factory=list)
    rpm: list[float | None] = field(default_factory=list)
    condition: list[str] = field(default_factory=list)
    rows: list[Floats] = field(default_factory=list)


def waterfall(
    snapshots: Iterable[Snapshot], spectrum: Spectrum, axis: str, top: float, *, orders: bool = False
) -> Waterfall:
    """Return spectra up to `top`, which with `orders` is in turns of each signal's own speed.

    A signal is left out if it lacks the axis, or a speed or a unit that is needed. Signals whose unit is not
    known give way to those whose unit is.
    """
    falls = {
        True: Waterfall(top / COLUMNS, "mm/s" if spectrum == "velocity" else "g"),
        False: Waterfall(top / COLUMNS, None),
    }
    for block, verdict, _ in snapshots:
        names = [axis_name(block, index) for index in range(len(block.samples))]
        if axis not in names or (orders and not verdict.rpm) or (spectrum == "velocity" and not block.unit):
            continue
        signal = block.samples[names.index(axis)]
        waveform = (signal - signal.mean()) * np.float32(G_PER_UNIT[block.unit or "g"])
        values = _amplitudes(waveform, spectrum, block.rate_hz)
        top_hz = top * (verdict.rpm or 0.0) / 60 if orders else top
        fall = falls[block.unit is not None]
        fall.time_s.append(block.time_s)
        fall.rpm.append(verdict.rpm)
        fall.condition.append(verdict.condition)
        fall.rows.append(_columns(values, top_hz / (block.rate_hz / 2) * (len(values) - 1)))
    return falls[bool(falls[True].rows or not falls[False].rows)]


def _amplitudes(waveform: Floats, spectrum: Spectrum, rate_hz: float) -> Floats:
    bins = transform_length(len(waveform)) // 2 + 1
    if spectrum == "velocity":
        return amplitudes.velocity_amplitudes(waveform, bins, rate_hz=rate_hz)
    if spectrum == "envelope":
        return amplitudes.envelope_amplitudes(waveform, bins, rate_hz=rate_hz)
    return amplitudes.true_amplitudes(waveform, bins)


def _columns(values: Floats, top_bin: float) -> Floats:
    """Return the highest value around each column, and 0 beyond the spectrum's end."""
    edges = np.rint((np.arange(COLUMNS + 1) - 0.5) * top_bin / COLUMNS).clip(0, len(values)).astype(int)
    return np.maximum.reduceat(np.append(values, np.float32(0)), edges)[:-1]
