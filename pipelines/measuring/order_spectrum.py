"""Envelope spectra on an axis of shaft orders, on which blocks of any speed can be averaged."""

import math
from functools import lru_cache

import numpy as np

from pipelines.arrays import Floats, Integers

STEP = 1 / 128  # of the logarithmic axis: 0.8%, which slip and the speed's error seldom exceed
ORDERS = 2.0 * np.exp(STEP * np.arange(384))  # up to 40, which is three harmonics of most races
FEWEST_TURNS = 2.0  # in a shorter block, a race's line and the shaft's harmonics share their bins


def on_order_axis(heights: Floats, shaft_bins: float) -> Floats:
    """Map heights (..., bins) to the highest in each step, and at least 1, which is the floor."""
    edges = _edges(round(math.log(shaft_bins) / STEP * 8), heights.shape[-1])
    steps = np.ones((*heights.shape[:-1], len(ORDERS)), np.float32)
    if len(edges) > 1:
        highest = np.maximum.reduceat(heights[..., : edges[-1] + 1], edges, axis=-1)[..., :-1]
        np.maximum(highest, 1, out=steps[..., : len(edges) - 1])
    return steps


@lru_cache(maxsize=512)
def _edges(eighths: int, bins: int) -> Integers:
    """Return the first bin of each step, at a speed that is given in eighths of a step."""
    edges = np.rint(ORDERS * math.exp(STEP * (eighths / 8 - 0.5))).astype(np.intp)
    return edges[edges < bins]
