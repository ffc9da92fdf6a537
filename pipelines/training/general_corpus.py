"""Simulated blocks for training the `general` model, taken through the same steps as live ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from pipelines.arrays import Floats
from pipelines.bearings.orders import PLACES
from pipelines.denoise.vme import Vme
from pipelines.measuring.envelope import envelope_heights, plan_of
from pipelines.measuring.levels import measure
from pipelines.measuring.shaft_speed import MIN_TURNS
from pipelines.models.general_input import on_log_axis, place_orders
from pipelines.signals.block import block_length
from pipelines.signals.frame import WINDOW
from pipelines.signals.spectrum import bin_width_hz, transform_length
from pipelines.simulation.machine import Machine
from pipelines.simulation.population import random_machine
from pipelines.simulation.simulator import Simulator
from pipelines.tuning.vme_search import tune_vme, vme_bounds


@dataclass(frozen=True, slots=True)
class Corpus:
    """One row for each simulated block."""

    views: Floats  # float16 (rows, 4, AXIS): see on_log_axis
    places: Floats  # (rows, 4): the true orders
    shaft_bins: Floats  # the true mean speed
    damaged: Floats  # (rows, 4): 1 where that place has a fault, visible or not
    kurtosis: Floats  # of the waveform

    @classmethod
    def join(cls, parts: Sequence[Corpus]) -> Corpus:
        """Put corpora end to end."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def pick(self, rows: NDArray[np.bool_]) -> Corpus:
        """Return some of its rows."""
        return Corpus(*(getattr(self, field.name)[rows] for field in fields(self)))


def simulate_corpus(count: int, seed: int) -> Corpus:
    """Simulate `count` machines, one block each."""
    rng = np.random.default_rng(seed)
    rows = [_simulate(random_machine(rng), rng) for _ in range(count)]
    return Corpus(*map(np.array, zip(*rows, strict=True)))


def _simulate(machine: Machine, rng: np.random.Generator) -> tuple[Floats, Floats, float, Floats, float]:
    rate_hz, shaft_hz = machine.rate_hz, machine.rpm / 60
    length = block_length(rate_hz, machine.rpm)
    if rng.random() < 0.4:  # a burst
        shortest = min(max(MIN_TURNS / shaft_hz * rate_hz, length / 6, 512), length)
        length = transform_length(int(rng.uniform(shortest, length)))
    simulator = Simulator(machine, int(rng.integers(1 << 32)))
    signal = simulator.read(length)
    places = place_orders(machine.orders)
    fault_hz = [order * shaft_hz for order in places[:3]]

    # Live, a block meets parameters that are tuned, not yet tuned, or left from when all was well.
    denoiser, luck = Vme(), rng.random()
    if luck < 0.4 and length >= WINDOW:
        denoiser = tune_vme(signal, rate_hz, fault_hz=fault_hz)
    elif luck < 0.75:
        log_alpha, centre = rng.uniform(*vme_bounds(rate_hz, fault_hz))
        denoiser = Vme(math.exp(log_alpha), float(centre))

    (reading,), samples, spectrum = measure([signal], rate_hz)
    bin_hz = bin_width_hz(spectrum, rate_hz)
    heights = envelope_heights(samples, spectrum, plan_of(length, max(fault_hz) / bin_hz), [denoiser])
    shaft_bins = simulator.turns / length * rate_hz / bin_hz
    damaged = np.array([place in machine.damaged for place in PLACES], np.float32)
    views = on_log_axis(heights, bin_hz)[0].astype(np.float16)
    return views, np.array(places), shaft_bins, damaged, reading.kurtosis
