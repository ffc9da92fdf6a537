"""Follows one axis's lines from reading to reading, and lays those that have grown to a bearing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.arrays import Floats
from pipelines.bearings.orders import PLACES, Bearing
from pipelines.detectors.combs import comb_near, shaft_depth
from pipelines.detectors.locking import NAMEPLATE_ERROR, Rhythms
from pipelines.detectors.strikes import LEEWAY, Strike
from pipelines.diagnosis.axis import Axis
from pipelines.diagnosis.line_history import USUAL_READINGS, GrownComb, RecentLines, UsualLines, floor_of
from pipelines.measuring.envelope import ZONES
from pipelines.measuring.measurement import AxisMeasurement
from pipelines.measuring.order_spectrum import FEWEST_TURNS, STEP, on_order_axis
from pipelines.measuring.shaft_speed import MIN_TURNS
from pipelines.signals.block import BLOCK_TURNS

STIRRING = 0.8  # of the growth that counts: a line above this is no longer as ever
FIRST_DAY = 0.5  # what a line's height over the floor counts for, while it may be a sound bearing's own
WITH_SHAFT = 0.6  # what growth counts for if the shaft's lines have grown as much
ANY_ORDER = 0.7  # and if no stated bearing has that order, since it is then one of hundreds
OWN_ORDER = 0.025  # slip and another maker's geometry, at the true speed
SHORT_ERROR_BINS = 0.2  # of the mean of many short bursts' lines


class Grown(NamedTuple):
    """A comb that has grown, and whose it could be."""

    strike: Strike
    share: float  # of the growth that counts
    factor: float  # of its first line
    bearing: Bearing | None  # None if it fits none that is stated
    place: str | None


class Lines(NamedTuple):
    """One reading on the order axis, and what the readings so far add up to."""

    heights: Floats
    turns: float
    grown: list[Grown]  # the most first
    judged: bool  # whether enough has been added up to say that nothing has grown
    firm: bool  # whether growth can be trusted
    has_past: bool


def follow_lines(
    axis: Axis,
    measured: AxisMeasurement,
    rhythms: Rhythms,
    usual: UsualLines | None,
    bearings: Sequence[Bearing],
) -> Lines | None:
    """Add a reading to the axis's recent ones. With no past, short bursts are held against their floor."""
    turns = rhythms.shaft_hz / measured.bin_hz
    if measured.envelope is None or turns < FEWEST_TURNS:
        return None
    heights, short = on_order_axis(measured.envelope[ZONES], turns), turns < MIN_TURNS
    firm = usual is not None and usual.readings >= USUAL_READINGS
    has_past = firm if short else usual is not None and usual.readings > 1
    if not has_past and not short:
        return Lines(heights, turns, [], False, False, False)
    rises = np.log(heights)
    rises = rises - usual.expected(turns) if usual and has_past else FIRST_DAY * (rises - floor_of(rises))
    recent = axis.recent = axis.recent or RecentLines(np.zeros_like(rises))
    recent.add(rises, turns)
    judged = recent.turns >= BLOCK_TURNS
    combs = recent.grown(STIRRING, None if short else rises) if judged else []
    grown = [_lay(comb, measured, rhythms, bearings, short) for comb in combs]
    return Lines(heights, turns, grown, judged, firm or short, has_past)


def _lay(
    grown: GrownComb, measured: AxisMeasurement, rhythms: Rhythms, bearings: Sequence[Bearing], short: bool
) -> Grown:
    frequency_hz = grown.order * rhythms.shaft_hz
    comb = comb_near(measured, frequency_hz, STEP)
    if short:
        comb = comb._replace(
            frequency_hz=frequency_hz, error=SHORT_ERROR_BINS * measured.bin_hz / frequency_hz
        )
    order = comb.frequency_hz / rhythms.shaft_hz
    reach = OWN_ORDER if rhythms.error is not None else NAMEPLATE_ERROR
    fits = (
        (place == "ball", distance, bearing, place, own)  # a race is the likelier, where both fit
        for bearing in bearings
        for place in PLACES[:3]
        if (own := getattr(bearing.orders, place)) and (distance := abs(order / own - 1)) < reach
    )
    *_, bearing, place, own = min(fits, key=lambda fit: fit[:2], default=(None, None, 0.0))
    own_hz = own * rhythms.shaft_hz or None
    lock = rhythms.lock(comb.frequency_hz, comb.error + LEEWAY * (own_hz is None), own_hz)
    # An unbalanced rotor loads a sound bearing, whose ripple then grows along with the shaft's own lines.
    leads = grown.leads and (short or comb.depth > shaft_depth(measured, rhythms.shaft_hz, comb))
    share = grown.share * (1.0 if short or grown.leads else WITH_SHAFT) * (1.0 if bearing else ANY_ORDER)
    return Grown(
        Strike(comb, order, lock, leads, leads, False), share, round(grown.rises[0], 1), bearing, place
    )
