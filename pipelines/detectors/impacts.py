"""Impacts that no stated bearing, no shaft, no belt and no mains hum accounts for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pipelines.bearings.orders import Bearing
from pipelines.detectors.combs import PLAIN_HEIGHT, comb_near
from pipelines.detectors.locking import Rhythms
from pipelines.detectors.strikes import DEEP, HAMMERING, Strike, free_strike
from pipelines.measuring.envelope import WIDE
from pipelines.measuring.impacts import ImpactSpectrum
from pipelines.measuring.measurement import AxisMeasurement, Measurement

KNOCKING = 5.0  # a kurtosis that smooth running never has
STRONG = 8.0  # times the floor: a lower line is not worth pointing out
PERIODIC = 6.0  # times the floor: impacts with such a line have a rhythm
RHYTHMIC_SHARE = 0.25  # of the envelope's swing that lies in lines: random blows stay under it
HARD_SHARE = 2 / 3  # of DEEP, which will do when the waveform hammers
RHYTHM_HZ = 400.0  # or, on a fast shaft, RHYTHM_ORDERS
RHYTHM_ORDERS = 12.0
CAGE_ORDERS = (0.35, 0.47)  # a cage's lines crowd too closely to be a rhythm that explains anything


class OtherLine(NamedTuple):
    """A line of the envelope spectrum that is locked to nothing that we know of."""

    frequency_hz: float
    order: float
    height_db: float
    growth: float | None = None  # over its usual height, if that is what speaks


class Impacts(NamedTuple):
    """`strong` impacts are a finding. The others keep a verdict from `healthy` only if they are `hard`."""

    line: OtherLine | None  # None if they come in no rhythm, or the speed is not known
    hard: bool
    strong: bool
    by_cage: bool = False  # whether they swell and fade as the cage goes round, as a damaged ball's do


def unexplained_impacts(
    measurement: Measurement, index: int, rhythms: Rhythms | None, bearings: Sequence[Bearing]
) -> Impacts | None:
    """Look at one axis."""
    block, axis = measurement.block, measurement.axes[index]
    if axis.envelope is None:
        return None
    kurtosis, strike = axis.reading.kurtosis, rhythms and free_strike(axis, rhythms, bearings)
    if rhythms and strike and strike.comb.depth >= DEEP * (HARD_SHARE if strike.hard else 1):
        magnetic = rhythms.may_be_magnetic(strike.comb.frequency_hz)
        return Impacts(other_line(strike), not magnetic or kurtosis > KNOCKING, not magnetic)
    line = other_line(strike) if strike and strike.comb.heights[0] > STRONG else None
    if kurtosis <= KNOCKING:
        return line and Impacts(line, False, False)
    shaft_hz = rhythms.shaft_hz if rhythms else 0.0
    spectrum = ImpactSpectrum.of(block.samples[index : index + 1], block.rate_hz)
    irregular = spectrum.rhythmic_share(max(RHYTHM_HZ, RHYTHM_ORDERS * shaft_hz)) < RHYTHMIC_SHARE
    by_cage = rhythms is not None and _follows_cage(axis, rhythms)
    lowest = math.ceil(max(CAGE_ORDERS[1] * shaft_hz / axis.bin_hz, 2))
    periodic = axis.envelope[WIDE, lowest:].max(initial=0) >= PERIODIC
    if irregular or not periodic:
        # Teeth and lobes strike in a rhythm but unevenly, so that on a slow shaft little lies in their lines.
        return Impacts(None, True, kurtosis > HAMMERING * (1 + (periodic and not by_cage)), by_cage)
    if line is None:
        return None if rhythms and not by_cage else Impacts(None, True, False, by_cage)
    return Impacts(line, False, False)


def other_line(strike: Strike, growth: float | None = None) -> OtherLine:
    """Return the published form of a comb."""
    comb = strike.comb
    return OtherLine(round(comb.frequency_hz, 2), round(strike.order, 3), comb.height_db, growth)


def _follows_cage(axis: AxisMeasurement, rhythms: Rhythms) -> bool:
    """Whether there is a line at once or twice a cage's rate, where no declared part has one."""
    low, high = CAGE_ORDERS
    for harmonic in (1, 2):
        comb = comb_near(axis, harmonic * rhythms.shaft_hz * (low + high) / 2, (high - low) / (high + low))
        if comb.heights[0] > PLAIN_HEIGHT and not rhythms.lock(comb.frequency_hz, comb.error):
            return True
    return False
