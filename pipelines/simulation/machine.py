"""A simulated machine, and the example that the demo and the tests use."""

from dataclasses import dataclass, replace

import numpy as np

from pipelines.bearings.catalogue import find_bearing
from pipelines.bearings.orders import Orders
from pipelines.conditions import FAMILIES
from pipelines.errors import InputError
from pipelines.machines.drive_train import DriveTrain
from pipelines.simulation.families import fault_tones
from pipelines.simulation.sources import Hiss, Impacts, Modulation, Resonance, Source, Tones

EXAMPLE_BEARING = "6205"
EXAMPLE_CONDITIONS = ("healthy", "outer_race", "inner_race", "ball", "cage")
EXAMPLE_MM_S = 9.0  # of a fault that shows in the velocity: zone C or D for a machine of any class
EXAMPLE_G = 0.35  # of one that does not: about six times the sound machine's RMS


@dataclass(frozen=True, slots=True)
class Machine:
    """`faults` are absent until `onset_s`, then grow to their full level over `growth_s`."""

    rate_hz: float
    rpm: float
    orders: Orders
    background: tuple[Source, ...]
    faults: tuple[Source, ...] = ()
    condition: str = "healthy"
    onset_s: float = 0.0
    growth_s: float = 0.0
    drift: float = 0.0  # the speed swings by this share of itself
    drift_period_s: float = 20.0
    damaged: tuple[str, ...] = ()  # the places in `orders` that the faults are at


def example_machine(
    condition: str = "healthy",
    *,
    rate_hz: float = 12000,
    rpm: float = 1797,
    onset_s: float = 0,
    growth_s: float = 0,
) -> Machine:
    """Return a small motor on a 6205 bearing, with a clear fault of the given kind."""
    orders = find_bearing(EXAMPLE_BEARING).orders
    ring = example_resonances(rate_hz)
    background = (
        Hiss(0.03),
        Hiss(0.04, ring),
        Tones(0.02, ((1, 1.0), (2, 0.5), (3, 0.3), (4, 0.1)), order=1),
        Tones(0.005, ((1, 1.0), (2, 0.3)), frequency_hz=100),
    )
    faults: tuple[Source, ...] = ()
    if condition in FAMILIES:
        faults = (example_family(condition, DriveTrain(), 1.0, rpm, rate_hz, ring),)
    elif condition != "healthy":
        faults = (example_fault(condition, orders, ring),)
    return Machine(rate_hz, rpm, orders, background, faults, condition, onset_s, growth_s, drift=0.001)


def example_resonances(rate_hz: float) -> tuple[Resonance, ...]:
    """Return two modes of a housing, within what a sensor hears at this rate."""
    decay_per_s = max(0.07 * rate_hz, 300)
    return Resonance(0.28 * rate_hz, decay_per_s), Resonance(0.17 * rate_hz, decay_per_s / 1.4, 0.5)


def example_family(
    fault: str,
    train: DriveTrain,
    shaft_ratio: float,
    rpm: float,
    rate_hz: float,
    ring: tuple[Resonance, ...] = (),
) -> Source:
    """Return a clear case of one of `FAMILIES`. See `fault_tones` for the speeds."""
    if fault == "lubrication":
        return Hiss(EXAMPLE_G, ring)
    tones = fault_tones(
        np.random.default_rng(0), fault, train, shaft_ratio=shaft_ratio, rpm=rpm, rate_hz=rate_hz
    )
    level_g = EXAMPLE_MM_S * tones.level_g
    return replace(tones, level_g=min(level_g, EXAMPLE_G) if fault == "gear" else level_g)


def example_fault(condition: str, orders: Orders, ring: tuple[Resonance, ...] = ()) -> Impacts:
    """Return the blows of a textbook fault, at 0.1 g."""
    assert orders.ball is not None and orders.cage is not None
    order_and_modulations = {
        "outer_race": (orders.outer, ()),
        "inner_race": (orders.inner, (Modulation(1, depth=0.7),)),
        "ball": (orders.ball, (Modulation(orders.cage, depth=0.7), Modulation(orders.ball / 2, depth=0.3))),
        "cage": (orders.cage, ()),
    }
    if condition not in order_and_modulations:
        raise InputError(
            f"cannot simulate {condition!r}: expected one of {', '.join(EXAMPLE_CONDITIONS + FAMILIES)}"
        )
    order, modulations = order_and_modulations[condition]
    return Impacts(0.1, ring, order, jitter=0.004, scatter=0.15, modulations=modulations)
