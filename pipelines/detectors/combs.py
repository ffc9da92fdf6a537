"""Combs in one block's envelope spectrum: a line with its harmonics."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pipelines.measuring.envelope import DEPTH, VISIBLE_HEIGHT, WIDE
from pipelines.measuring.measurement import AxisMeasurement

HARMONICS = 3
SMEAR = 0.004  # slip spreads a line this far to either side
ERROR_BINS = 0.15  # of a visible line's place, as its two highest bins give it
PLAIN_HEIGHT = 5.0  # times the floor: noise reaches it in about one block in a thousand
RACE_ORDERS = (2.3, 21.0)  # from six large balls to three dozen rollers
LOWEST_ORDER = 1.9  # a coupling's comb, or a two-pole motor's, has harmonics among those
MOST_PEAKS = 12


class Comb(NamedTuple):
    """`depth` is the share of its mean by which the first three harmonics swing the envelope."""

    frequency_hz: float
    error: float  # of the frequency, as a share
    depth: float
    heights: tuple[float, ...]  # over the floor, of each harmonic
    swing: float  # the sum of their depths, in which a sideband falls short of the line that it belongs to

    @property
    def height_db(self) -> float:
        """That of its highest line."""
        return round(20 * math.log10(max(*self.heights, 1.0)), 1)


def comb_near(axis: AxisMeasurement, frequency_hz: float, reach: float = SMEAR) -> Comb:
    """Return the comb whose first line lies within `reach`, a share, of this frequency."""
    assert axis.envelope is not None
    wide, depths = axis.envelope[WIDE], axis.envelope[DEPTH]
    first, error = frequency_hz / axis.bin_hz, reach * frequency_hz / axis.bin_hz + 0.5
    heights, swings, weights, weighted = [], [], 0.0, 0.0
    for harmonic in range(1, HARMONICS + 1):
        low, high = max(round(harmonic * (first - error)), 1), round(harmonic * (first + error)) + 1
        if high >= len(wide) or low >= high:
            break
        peak = low + int(wide[low:high].argmax())
        below, height, above = wide[peak - 1 : peak + 2].tolist()
        heights.append(height)
        swings.append(depths.item(peak))
        if height > VISIBLE_HEIGHT:
            # A line between two bins shares its amplitude between them. The lower neighbour is noise.
            below, above = (max(side - min(below, above), 0.0) for side in (below, above))
            exact = peak + (above - below) / (height + above + below)
            weights += (harmonic * height) ** 2
            weighted += (harmonic * height) ** 2 * exact / harmonic
            first, error = weighted / weights, SMEAR * first + 0.25
    visible = max((n for n, height in enumerate(heights, 1) if height > VISIBLE_HEIGHT), default=0)
    error_bins = ERROR_BINS / visible if visible else 0.5
    return Comb(
        first * axis.bin_hz, error_bins / first, math.hypot(*swings), (*heights,) or (0.0,), sum(swings)
    )


def plain_combs(axis: AxisMeasurement, shaft_hz: float) -> list[Comb]:
    """Return those at orders that a race could have, the deepest first. None is a harmonic of another."""
    assert axis.envelope is not None
    low, high = (max(round(order * shaft_hz / axis.bin_hz), 1) for order in (LOWEST_ORDER, RACE_ORDERS[1]))
    wide = axis.envelope[WIDE, low - 1 : high + 1]
    if wide.max(initial=0) < PLAIN_HEIGHT:
        return []
    middle = wide[1:-1]
    peaks = low + np.flatnonzero((middle >= PLAIN_HEIGHT) & (middle >= wide[:-2]) & (middle > wide[2:]))
    deepest = peaks[np.argsort(-axis.envelope[DEPTH, peaks])[:MOST_PEAKS]]
    combs = [comb_near(axis, peak * axis.bin_hz, 0.0) for peak in deepest.tolist()]
    races = (comb for comb in combs if comb.frequency_hz >= RACE_ORDERS[0] * shaft_hz)
    firsts = [comb for comb in races if not any(_is_overtone(comb, other) for other in combs)]
    return sorted(firsts, key=lambda comb: -comb.swing)


def deepest_line(axis: AxisMeasurement, shaft_hz: float) -> float:
    """Return the greatest depth at any order that a race could have."""
    assert axis.envelope is not None
    low, high = (round(order * shaft_hz / axis.bin_hz) for order in RACE_ORDERS)
    return float(axis.envelope[DEPTH, low:high].max(initial=0))


def depth_at(axis: AxisMeasurement, frequency_hz: float) -> float:
    """Return the depth of the line at a frequency."""
    assert axis.envelope is not None
    centre = frequency_hz / axis.bin_hz
    return float(axis.envelope[DEPTH, max(math.floor(centre), 1) : math.ceil(centre) + 1].max(initial=0))


def shaft_depth(
    axis: AxisMeasurement, shaft_hz: float, beside: Comb, harmonics: Iterable[int] = range(1, 7)
) -> float:
    """Return the depth of the shaft's own lines, leaving out those that lie on a comb's."""
    depths = [
        depth_at(axis, line_hz)
        for line_hz in (harmonic * shaft_hz for harmonic in harmonics)
        if abs(math.remainder(line_hz, beside.frequency_hz)) > 1.5 * axis.bin_hz + SMEAR * line_hz
    ]
    return math.hypot(*sorted(depths)[-HARMONICS:])


def _is_overtone(comb: Comb, other: Comb) -> bool:
    multiple = comb.frequency_hz / other.frequency_hz
    near = abs(round(multiple) / multiple - 1) < SMEAR + comb.error + other.error
    return multiple > 1.5 and near and 2 * other.depth > comb.depth
