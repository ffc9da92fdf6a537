"""The lines of a spectrum that a machine's parts account for, and one that none does."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pipelines.arrays import Floats
from pipelines.bearings.orders import PLACES
from pipelines.diagnosis.setup import Setup
from pipelines.diagnosis.verdict import Verdict

HARMONICS = 5  # of a bearing's fault lines
# How many multiples of a part's frequency it can account for. Looseness gives a shaft its long run.
MULTIPLES = {"shaft": 12, "blade pass": 4, "gear mesh": 4, "belt": 4, "twice mains": 3}
SIDEBANDS = 3  # shaft orders on each side of a gear mesh
SLIP = 0.02  # of a frequency: how far a motor or a belt runs from its stated speed
STRONG_SHARE = 0.2  # of the highest line: a weaker one adds 2% to the overall level
STRONG_HEIGHT = 8.0  # times the median of the bins around it, which noise does not reach
AROUND_BINS = 24


@dataclass(frozen=True, slots=True)
class FaultLine:
    """Where damage would show in the envelope spectrum, or does."""

    bearing: str
    place: str  # one of PLACES
    harmonic: int
    frequency_hz: float
    found: bool


@dataclass(frozen=True, slots=True)
class MachineLine:
    """The frequency of one part of the drive train."""

    kind: str  # a key of MULTIPLES, or a place in a bearing
    component: str
    frequency_hz: float


def fault_lines(setup: Setup, verdict: Verdict, shown: Sequence[dict[str, Any]]) -> list[FaultLine]:
    """Return those of each bearing. `shown` are the lines that the verdict has found."""
    lines = []
    for bearing in setup.bearings if verdict.rpm else ():
        found = {line["place"]: line for line in shown if bearing.name == verdict.bearing}
        for place in PLACES:
            if order := getattr(bearing.orders, place):
                line = found.get(place, {"frequency_hz": order * (verdict.rpm or 0) / 60, "harmonics": ()})
                lines += [
                    FaultLine(bearing.name, place, k, k * line["frequency_hz"], k in line["harmonics"])
                    for k in range(1, HARMONICS + 1)
                ]
    return lines


def machine_lines(setup: Setup, rpm: float | None) -> list[MachineLine]:
    """Return those of the whole drive train, given the speed of the sensor's own shaft."""
    if not rpm:
        return []
    first_rpm = rpm / setup.shaft_ratio
    return [
        MachineLine(each.kind, each.component, each.order * first_rpm / 60)
        for each in setup.train.frequencies(first_rpm)
    ]


def neighbour_lines(setup: Setup, rpm: float | None, neighbours: Iterable[Setup]) -> list[MachineLine]:
    """Return the race frequencies of the bearings at the machine's other sensors. Each kind is a place."""
    return [
        MachineLine(
            place,
            f"{bearing.name} at {other.sensor}",
            order * rpm / 60 * other.shaft_ratio / setup.shaft_ratio,
        )
        for other in neighbours
        for bearing in other.bearings
        for place in ("outer", "inner")
        if rpm and (order := getattr(bearing.orders, place))
    ]


def unexplained_hz(
    spectrum: Floats,
    bin_hz: float,
    parts: Sequence[MachineLine],
    faults: Sequence[FaultLine],
    impacts_hz: float | None,
) -> float | None:
    """Return the strongest line that is no multiple of a part's frequency, if it is strong.

    Impacts, whether placed in a bearing or at `impacts_hz`, account for all their multiples.
    """
    if not parts or len(spectrum) <= 2 * AROUND_BINS:
        return None
    shafts_hz = [part.frequency_hz for part in parts if part.kind == "shaft"]
    known_hz = [line.frequency_hz for line in faults if line.place != "cage"]
    for hz in {impacts_hz, *(line.frequency_hz / line.harmonic for line in faults if line.found)}:
        known_hz += np.arange(hz, len(spectrum) * bin_hz, hz).tolist() if hz else []
    for part in parts:
        reach = SIDEBANDS if part.kind == "gear mesh" else 0
        sides_hz = {n * hz for hz in shafts_hz for n in range(-reach, reach + 1)}
        multiples = range(1, MULTIPLES[part.kind] + 1)
        known_hz += [k * part.frequency_hz + side_hz for k in multiples for side_hz in sides_hz]
    inner = spectrum[1:-1]
    is_peak = (inner > spectrum[:-2]) & (inner >= spectrum[2:]) & (inner >= STRONG_SHARE * spectrum.max())
    for peak in sorted((np.flatnonzero(is_peak) + 1).tolist(), key=lambda index: -spectrum[index]):
        floor = np.median(spectrum[max(peak - AROUND_BINS, 0) : peak + AROUND_BINS])
        off_hz = np.abs(np.array(known_hz) - peak * bin_hz).min()
        if spectrum[peak] >= STRONG_HEIGHT * floor and off_hz > bin_hz * (SLIP * peak + 1):
            return float(peak * bin_hz)
    return None
