"""Textbook sources of the faults that a whole machine hears. Their shapes are drawn at random."""

import math
from dataclasses import replace

import numpy as np

from pipelines.errors import InputError
from pipelines.machines.drive_train import DriveTrain
from pipelines.machines.parts import Frequency
from pipelines.measuring.levels import MM_S_PER_G_AT_1_HZ
from pipelines.simulation.sources import Hiss, Impacts, Modulation, Resonance, Tones

NEEDS = {"gear": "gear mesh", "belt": "belt", "flow": "blade pass"}  # the part that such a fault is of
_TO_ADD = {"gear": "teeth", "belt": "a belt with its length_mm", "flow": "blades"}


def part_for(fault: str, train: DriveTrain) -> Frequency:
    """Return the part that a fault of gears, belt or flow is of. Raises `InputError` if there is none."""
    for part in train.frequencies():
        if part.kind == NEEDS[fault]:
            return part
    raise InputError(
        f"cannot simulate {fault}: expected a declared machine whose shafts have {_TO_ADD[fault]}"
    )


def fault_tones(
    rng: np.random.Generator, fault: str, train: DriveTrain, *, shaft_ratio: float, rpm: float, rate_hz: float
) -> Tones:
    """Return 1 mm/s of a fault, as far as a sensor hears it. `rpm` is the first shaft's.

    Orders are of the shaft that turns at `shaft_ratio` times that, which a fault of a rotor is on too.
    """
    order = part_for(fault, train).order / shaft_ratio if fault in NEEDS else 1.0
    velocities = {1: 1.0}  # of each harmonic
    swings: tuple[Modulation, ...] = ()
    if fault == "misalignment":
        velocities = {1: rng.uniform(0.2, 1.5), 2: 1.0, 3: rng.uniform(0.1, 0.6)}
    elif fault == "looseness":  # counted in half turns
        order, fall, halves = 0.5, rng.uniform(0.3, 0.9), rng.uniform(0.2, 0.5) * (rng.random() < 0.5)
        velocities = {
            k: max(k / 2, 1) ** -fall * rng.lognormal(0, 0.25) * (halves if k % 2 else 1)
            for k in range(1, 2 * rng.integers(7, 12))
        }
    elif fault == "belt":
        velocities = {k: size * rng.lognormal(0, 0.3) for k, size in enumerate((0.5, 1, 0.5, 0.3), 1)}
    elif fault in ("gear", "flow", "electrical"):
        velocities = {k: rng.lognormal(0, 0.4) / k**2 for k in (1, 2, 3)[: 3 - (fault == "electrical")]}
    if fault == "gear":
        worn = train.shaft(rng.choice(part_for(fault, train).shafts)).ratio / shaft_ratio
        swings = (Modulation(worn, depth=rng.uniform(0.6, 1), sharpness=rng.uniform(1, 3)),)
    base_hz = 2 * (train.mains_hz or 50) if fault == "electrical" else order * shaft_ratio * rpm / 60
    heard = {k: size for k, size in velocities.items() if size and k * base_hz < rate_hz / 2}
    if not heard:
        raise InputError(
            f"cannot simulate {fault}: {base_hz:.0f} Hz is too high for a rate of {rate_hz:g} Hz"
        )
    sizes = {k: k * size for k, size in heard.items()}
    level_g = base_hz / MM_S_PER_G_AT_1_HZ * math.hypot(*sizes.values()) / math.hypot(*heard.values())
    tones = Tones(level_g, tuple(sizes.items()), order, modulations=swings)
    return replace(tones, order=0.0, frequency_hz=base_hz) if fault == "electrical" else tones


def broken_tooth(rng: np.random.Generator, train: DriveTrain, *, shaft_ratio: float) -> Impacts:
    """Return 1 g of blows, one in each turn of one of the gears."""
    broken = train.shaft(rng.choice(part_for("gear", train).shafts))
    return Impacts(1, (), broken.ratio / shaft_ratio, jitter=1e-4, scatter=rng.uniform(0.1, 0.3))


def cavitation(rng: np.random.Generator, train: DriveTrain, *, shaft_ratio: float, rate_hz: float) -> Hiss:
    """Return about 1 g of broad noise around a kilohertz, which may swell as the vanes pass."""
    centre_hz = min(rng.uniform(600, 2000), 0.3 * rate_hz)
    band = Resonance(centre_hz, 2 * math.pi * centre_hz * rng.uniform(0.15, 0.4), band_pass=True)
    return Hiss(
        1, (band,), (Modulation(part_for("flow", train).order / shaft_ratio, depth=rng.uniform(0, 0.7)),)
    )
