"""Turns the simulated corpus into endless training examples.

Each draw states the speed and the orders a little wrongly, as users do, and may add another machine's
lines as a neighbour's. The target follows what can be seen: a fault too faint to show is `healthy`.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pipelines.arrays import Floats, Integers
from pipelines.models.general import LABELS
from pipelines.models.general_input import (
    LINES,
    MAINS,
    MODE,
    POSITIONS,
    STEP,
    WIDE,
    place_orders,
    stack_lines,
)
from pipelines.models.general_lines import NOISE_STRENGTH, VISIBLE, comb_strengths
from pipelines.simulation.population import random_orders
from pipelines.training.general_corpus import Corpus

DOUBLING = 4.0  # of a line's height, in power
# A fault counts from where noise ends. Belts and oil whirl put lines near the cage's, so that needs more.
FAULT_STRENGTH = NOISE_STRENGTH * np.array((1, 1, 1, DOUBLING))
FAINT_STRENGTH = NOISE_STRENGTH * DOUBLING  # two places below this say that something is worn, but not what

NEIGHBOUR_SHARE = 0.3
STRANGER_SHARE = 0.12  # of examples whose damaged bearing is not the stated one
HUM_SHARE = 0.04  # of examples that are given a bearing with an order near their mains line
APART = 0.035  # another bearing's line that is closer than this to ours cannot be told from it

_ENVELOPE = np.array([line[0] in (WIDE, MODE) for line in LINES])


def targets(corpus: Corpus) -> Floats:
    """Return the probabilities of `LABELS` that each row should be given."""
    rows = np.arange(len(corpus.views))
    middle = slice(POSITIONS // 2 - 2, POSITIONS // 2 + 2)
    stacks = (
        stack_lines(corpus.views, part, corpus.places[part], corpus.shaft_bins[part])
        for part in np.array_split(rows, len(rows) // 1000 + 1)
    )
    combs = [comb_strengths(stack[..., middle].max(axis=-1, keepdims=True))[..., 0] for stack in stacks]
    strengths = np.concatenate(combs, dtype=np.float64) * corpus.damaged
    seen = _above(strengths, FAULT_STRENGTH)
    second, first = strengths.argsort(axis=1)[:, -2:].T
    strongest, runner_up = strengths[rows, first], strengths[rows, second]
    fault = seen[rows, first]
    both = fault * seen[rows, second] * _above(runner_up, strongest / DOUBLING + 1e-9)
    plain = _above(strongest, FAINT_STRENGTH)
    wanted = np.zeros((len(rows), len(LABELS)), np.float32)
    wanted[:, LABELS.index("healthy")] = 1 - fault
    wanted[rows, 1 + first] = fault - both
    wanted[:, LABELS.index("combined")] = both * plain
    wanted[:, LABELS.index("abnormal")] = both * (1 - plain)
    return wanted


def examples(corpus: Corpus, *, size: int, rng: np.random.Generator) -> Iterator[tuple[Floats, Floats]]:
    """Yield batches of inputs and targets without end."""
    wanted = targets(corpus)
    strangers = np.array([place_orders(random_orders(rng)) for _ in range(1000)])
    humming, hum_orders = _humming(corpus)
    while True:
        rows = rng.integers(len(wanted), size=size)
        hums = rng.integers(len(humming), size=round(HUM_SHARE * size)) if len(humming) else humming
        rows[: len(hums)] = humming[hums]
        places, target = corpus.places[rows], wanted[rows]
        for slot, order in enumerate(hum_orders[hums] * rng.uniform(0.92, 1.08, len(hums))):
            places[slot] = strangers[np.abs(strangers[:, rng.integers(3)] - order).argmin()]
        others = strangers[rng.integers(len(strangers), size=size)]
        swapped = (rng.random(size) < STRANGER_SHARE) & _are_apart(others, corpus, rows, np.ones(size))
        places[swapped], target[swapped] = others[swapped], np.eye(len(LABELS))[LABELS.index("healthy")]

        stated = _misstate_orders(places, rng)
        speed = _misstate_speed(size, rng)
        stack = stack_lines(corpus.views, rows, stated, corpus.shaft_bins[rows] * speed)

        neighbours = rng.integers(len(wanted), size=size)
        ratio = np.exp(rng.uniform(-1.1, 1.1, size))  # the neighbour's speed over ours
        beside = (rng.random(size) < NEIGHBOUR_SHARE) & _are_apart(places, corpus, neighbours, ratio)
        shaft_bins = (corpus.shaft_bins[neighbours] * speed / ratio)[beside]
        added = stack_lines(corpus.views, neighbours[beside], stated[beside], shaft_bins)
        added -= rng.uniform(0, 0.8, (len(added), 1, 1)).astype(np.float32)
        ours = stack[beside]
        shows = (
            (added > VISIBLE - 0.2)
            & (added > ours)
            & (ours >= 0)
            & np.append(_ENVELOPE, (False, False))[:, None]
        )
        stack[beside] = np.where(shows, added, ours)
        yield stack, target


def _humming(corpus: Corpus) -> tuple[Integers, Floats]:
    """Return the undamaged rows whose envelope has a clear mains line, and its order."""
    rows = np.flatnonzero(~corpus.damaged.any(axis=1))
    levels = corpus.views[rows, WIDE] * (corpus.views[rows, MAINS] > 0.8)
    clear = levels.max(axis=1) > VISIBLE + 0.4
    return rows[clear], (np.exp(STEP * levels.argmax(axis=1)) / corpus.shaft_bins[rows])[clear]


def _above(value: Floats, threshold: Floats | float) -> Floats:
    """A soft step."""
    power = (value / threshold) ** 4
    return np.asarray(power / (1 + power))


def _are_apart(places: Floats, corpus: Corpus, rows: Integers, ratio: Floats) -> NDArray[np.bool_]:
    """Whether the faults of `rows`, at `ratio` times our speed, all lie clear of our `places`."""
    theirs = corpus.places[rows] * ratio[:, None]
    close = np.abs(np.log(theirs[:, :, None] / places[:, None, :])) < APART
    return np.asarray(~(close.any(axis=2) & (corpus.damaged[rows] > 0)).any(axis=1))


def _misstate_orders(places: Floats, rng: np.random.Generator) -> Floats:
    """Slip and another maker's geometry change the cage's speed, and the races' orders with it."""
    size = len(places)
    error = rng.normal(0.002, 0.005, size) + (rng.random(size) < 0.25) * rng.normal(0.005, 0.017, size)
    outer, inner, ball, cage = places.T
    ball_error = 2 * error * (rng.random(size) < 0.4) + rng.normal(0, 0.004, size)
    return np.stack(
        [outer * (1 + error), inner - outer * error, ball * (1 + ball_error), cage * (1 + error)], axis=1
    )


def _misstate_speed(size: int, rng: np.random.Generator) -> Floats:
    """A tachometer is right; a nameplate is a few percent off."""
    spread = rng.choice((0.004, 0.02, 0.03), size, p=(0.35, 0.3, 0.35))
    return np.asarray(rng.normal(1, spread).clip(0.945, 1.055))
