"""Reads the fault lines off the `general` network's input, as evidence for people."""

import math

import numpy as np

from pipelines.arrays import Floats
from pipelines.bearings.orders import PLACES
from pipelines.measuring.envelope import VISIBLE_HEIGHT
from pipelines.models.general_input import LINES, MAINS, MODE, POSITIONS, RATIOS, WIDE
from pipelines.models.model import Line

VISIBLE = math.log(VISIBLE_HEIGHT)
NOISE_SQUARED = 9.0  # noise passes three times its mean in one bin in a thousand
NOISE_STRENGTH = 13.4  # white noise gives some place a comb this strong in one block in a thousand
LIKELY_ERROR = 0.045  # of speed and orders together: a comb further off must be stronger to be chosen

_DB = 20 / math.log(10)


def _channels(views: tuple[int, ...], base: str, *, sidebands: bool) -> list[int]:
    return [
        index
        for index, (view, name, multiple, shaft, cage) in enumerate(LINES)
        if view in views and name == base and multiple % 1 == 0 and bool(shaft or cage) == sidebands
    ]


_HARMONICS = [_channels((WIDE, MODE), place, sidebands=False) for place in PLACES]
_SIDEBANDS = [_channels((WIDE, MODE), place, sidebands=True) for place in PLACES]
_COMBS = np.zeros((len(PLACES), len(LINES)), np.float32)
for _comb, _members in zip(_COMBS, _HARMONICS, strict=True):
    _comb[_members] = [1 / LINES[member][2] for member in _members]
_WIDE_WEIGHTS = np.zeros((len(PLACES), len(LINES)), np.float32)
for _weights, _place in zip(_WIDE_WEIGHTS, PLACES, strict=True):
    _weights[_channels((WIDE,), _place, sidebands=False)] = 1
    _weights[_channels((WIDE,), _place, sidebands=True)] = 0.5
_WIDE_LINES = np.flatnonzero(_WIDE_WEIGHTS.any(axis=0))
_WIDE_WEIGHTS = _WIDE_WEIGHTS[:, _WIDE_LINES]
_MAINS = [index for index, line in enumerate(LINES) if line[0] == MAINS]
_OFF = np.abs(np.log(RATIOS))
_NEAR_STATED = np.exp(-0.5 * (_OFF / LIKELY_ERROR) ** 2)
_RATIOS: list[float] = RATIOS.tolist()


def locate(stack: Floats) -> tuple[list[list[int]], list[list[float]]]:
    """Return, for each case, where the comb of each place is, and its score."""
    combs = (_COMBS @ np.maximum(stack[:, : len(LINES)] - VISIBLE, 0)) * _NEAR_STATED
    combs[:, : len(_MAINS)] *= 1 - 0.9 * stack[:, _MAINS]  # a hum is the last thing to point at
    return combs.argmax(axis=-1).tolist(), combs.max(axis=-1).tolist()


def comb_strengths(stack: Floats) -> Floats:
    """Return how far the comb of each place stands above noise, (cases, places, POSITIONS).

    It is the sum of the lines' squared heights, each less what noise reaches, with sidebands at half
    weight. Only the wide-band view counts, so that it does not depend on the tuning.
    """
    excess = np.exp(2 * stack[:, _WIDE_LINES])
    excess -= NOISE_SQUARED
    return np.asarray(_WIDE_WEIGHTS @ np.maximum(excess, 0, out=excess))


def describe(case: Floats, place: int, position: int, expected_hz: float) -> Line | None:
    """Return the evidence for one of `PLACES` in one case of the stack, or None if no line is visible."""
    levels = case[:, max(position - 1, 0) : min(position + 2, POSITIONS)].max(axis=1).tolist()
    heights: dict[int, float] = {}
    for channel in _HARMONICS[place]:
        if levels[channel] > heights.get(harmonic := int(LINES[channel][2]), VISIBLE):
            heights[harmonic] = levels[channel]
    if not heights:
        return None
    sidebands = {LINES[channel][2:] for channel in _SIDEBANDS[place] if levels[channel] > VISIBLE}
    frequency_hz = expected_hz * _RATIOS[position]
    harmonics = sorted(heights)
    heights_db = [round(_DB * heights[k]) for k in harmonics]
    height_db = round(_DB * max(heights.values()), 1)
    return Line(PLACES[place], round(frequency_hz, 2), height_db, harmonics, heights_db, len(sidebands))
