"""Which bearings would strike at an order. A stated bearing is only the likeliest of them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from pipelines.bearings.orders import Bearing, Orders

# A race's order is half the count of balls, less or plus half their diameters' sum over the pitch diameter.
# They fill from about half of the pitch circle (ball bearings) to nine tenths (rollers).
HALF_FILL = (0.75, 1.4)
FEWEST_BALLS = 6
OTHER_COUNTS = (-1, 1, -2, 2)  # than the stated bearing's, as makers differ
REACH = 0.02  # of an order, for slip and another maker's ball size


class Fit(NamedTuple):
    """A race, and the count of balls or rollers."""

    place: str  # outer or inner
    balls: int


def ball_count(orders: Orders) -> int:
    """Return the count of balls or rollers, which the races' orders add up to."""
    return round(orders.outer + orders.inner)


def any_fits(order: float) -> list[Fit]:
    """Return every usual bearing's race that could strike at this order."""
    least, most = HALF_FILL
    halves = {"outer": (order + least, order + most), "inner": (order - most, order - least)}
    return [
        Fit(place, balls)
        for place, (low, high) in halves.items()
        for balls in range(max(math.ceil(2 * low), FEWEST_BALLS), math.floor(2 * high) + 1)
    ]


def other_make(order: float, bearings: Iterable[Bearing]) -> tuple[Bearing, Fit] | None:
    """Return a stated bearing that would strike at this order if it had another count of balls."""
    for bearing in bearings:
        own, count = bearing.orders, ball_count(bearing.orders)
        shares = [(count + more) / count for more in OTHER_COUNTS if count + more >= FEWEST_BALLS]
        for orders in (*bearing.alternatives, *(Orders(own.outer * s, own.inner * s) for s in shares)):
            if place := race_at(order, orders):
                return bearing, Fit(place, ball_count(orders))
    return None


def race_at(order: float, orders: Orders, reach: float = REACH) -> str | None:
    """Return the race that strikes at this order, if one does."""
    return next(
        (place for place in ("outer", "inner") if abs(order / getattr(orders, place) - 1) < reach), None
    )
