"""Machines drawn at random, most of them with vibration that only looks like a bearing fault."""

import math
from dataclasses import replace

import numpy as np

from pipelines.bearings.orders import Orders, orders_from_geometry
from pipelines.simulation.chance import log_uniform
from pipelines.simulation.machine import Machine
from pipelines.simulation.sources import Hiss, Impacts, Modulation, Resonance, Source, Tones

RATES_HZ = (1000, 1600, 2000, 3200, 4000, 6400, 8000, 10000, 12000, 12800, 16000, 20000, 25600, 48000, 97656)
RATE_SHARES = np.array((3, 2, 2, 4, 4, 7, 6, 8, 16, 8, 8, 10, 8, 10, 2)) / 98
DAMAGE_SHARES = {
    (): 0.33,
    ("outer",): 0.2,
    ("inner",): 0.2,
    ("ball",): 0.13,
    ("cage",): 0.04,
    ("outer", "inner"): 0.07,
    ("outer", "ball"): 0.015,
    ("inner", "ball"): 0.015,
}
CONDITION_OF_PLACE = {"outer": "outer_race", "inner": "inner_race", "ball": "ball", "cage": "cage"}
NOISE_G = 0.02


def random_orders(rng: np.random.Generator) -> Orders:
    """Return a small ball bearing more often than not, and otherwise one with up to 24 rollers."""
    if rng.random() < 0.2:
        # Eight balls, as in many small motors, put the races' orders next to 3 and 5, or right on them.
        ratio = 0.25 if rng.random() < 0.2 else rng.uniform(0.22, 0.255)
        return orders_from_geometry(balls=8, ball_mm=ratio, pitch_mm=1.0)
    balls = int(rng.integers(7, 11) if rng.random() < 0.6 else rng.integers(11, 25))
    ratio = rng.uniform(0.5, 0.68 if balls < 11 else 0.85) * math.pi / balls
    angle_deg = 0.0 if rng.random() < 0.7 else rng.uniform(0, 40)
    return orders_from_geometry(balls=balls, ball_mm=ratio, pitch_mm=1.0, angle_deg=angle_deg)


def random_machine(rng: np.random.Generator) -> Machine:
    """Return a machine whose faults range from invisible to severe. Its `orders` are the true ones."""
    orders = random_orders(rng)
    rate_hz = float(rng.choice(RATES_HZ, p=RATE_SHARES))
    slowest, fastest = (500, 3600) if rng.random() < 0.9 else (200, 7200)
    rpm = min(log_uniform(rng, slowest, fastest), 60 * rate_hz / (orders.inner * rng.uniform(4.5, 8)))
    draw = _Draw(rng, rate_hz, rpm, orders)
    damaged = list(DAMAGE_SHARES)[rng.choice(len(DAMAGE_SHARES), p=list(DAMAGE_SHARES.values()))]
    background = (*draw.noise(), *draw.tones(), *draw.look_alikes())
    faults = tuple(source for place in damaged for source in draw.fault(place))
    condition = "combined" if len(damaged) > 1 else CONDITION_OF_PLACE[damaged[0]] if damaged else "healthy"
    machine = Machine(rate_hz, rpm, orders, background, faults, condition, damaged=damaged)
    if rng.random() < 0.6:
        return replace(machine, drift=log_uniform(rng, 3e-4, 0.02), drift_period_s=log_uniform(rng, 5, 40))
    return machine


class _Draw:
    """Draws the sources of one machine."""

    def __init__(self, rng: np.random.Generator, rate_hz: float, rpm: float, orders: Orders) -> None:
        self.rng, self.rate_hz, self.shaft_hz, self.orders = rng, rate_hz, rpm / 60, orders
        self.mains_hz = float(rng.choice((50, 60))) * rng.uniform(0.999, 1.001)
        # Twice the supply frequency of an induction motor, in orders: its pole count, plus the motor's slip.
        self.pole_order = float(rng.choice((2, 4, 6, 8), p=(0.35, 0.35, 0.22, 0.08))) * rng.uniform(
            1.003, 1.06
        )
        self.structure = self.resonances(int(rng.integers(1, 4)))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def level(self, low_db: float, high_db: float) -> float:
        return NOISE_G * 10 ** (self.rng.uniform(low_db, high_db) / 20)

    def resonances(self, count: int) -> tuple[Resonance, ...]:
        modes = []
        for _ in range(count):
            frequency_hz = self.rate_hz * self.rng.uniform(0.03, 0.47)
            decay_per_s = 2 * math.pi * frequency_hz * log_uniform(self.rng, 0.012, 0.2)
            modes.append(Resonance(frequency_hz, decay_per_s, log_uniform(self.rng, 0.3, 1)))
        return tuple(modes)

    def path(self) -> tuple[Resonance, ...]:
        """The machine's own structure, or the way from some other spot to the sensor."""
        return self.structure if self.chance(0.5) else self.resonances(int(self.rng.integers(1, 3)))

    def swing(self, order: float, probability: float, least: float = 0.2) -> tuple[Modulation, ...]:
        if not self.chance(probability):
            return ()
        return (Modulation(order, depth=self.rng.uniform(least, 1), sharpness=log_uniform(self.rng, 0.7, 8)),)

    def ripple(self, order: float, probability: float) -> tuple[Modulation, ...]:
        """A swing of a few percent, as sound parts give."""
        if not self.chance(probability):
            return ()
        depth = log_uniform(self.rng, 0.04, 0.3)
        return (Modulation(order, depth=depth, sharpness=log_uniform(self.rng, 0.7, 4)),)

    def noise(self) -> list[Source]:
        """The sensor's noise and the bearing's rolling noise.

        A sound bearing's stiffness changes as its balls pass the load, and no ring is quite round, so that
        its noise ripples at the very rates of its faults.
        """
        assert self.orders.cage is not None
        rates = (self.orders.outer, self.orders.inner, self.orders.cage)
        ripples = tuple(swing for order in rates for swing in self.ripple(order, 0.3))
        return [Hiss(self.level(-12, 0)), Hiss(self.level(-6, 8), self.structure, ripples)]

    def tones(self) -> list[Source]:
        rng = self.rng
        sources: list[Source] = []
        if self.chance(0.85):
            fall = rng.uniform(0.3, 2)
            shaft = [(k, rng.lognormal(0, 1) / k**fall) for k in range(1, int(rng.integers(2, 25)))]
            sources.append(Tones(self.level(-25, 15), tuple(shaft), order=1))
        if self.chance(0.35):
            teeth, reach = int(rng.integers(11, 70)), int(rng.integers(1, 7))
            mesh = [
                (k * teeth + side, rng.lognormal(0, 0.6) / k * (0.25 / abs(side) if side else 1))
                for k in range(1, 5)
                for side in range(-reach, reach + 1)
            ]
            sources.append(
                Tones(
                    self.level(-10, 22),
                    tuple(mesh),
                    order=1 if self.chance(0.7) else log_uniform(rng, 0.2, 3),
                )
            )
        if self.chance(0.35):
            hum = [(k, rng.lognormal(0, 1) / k**0.7) for k in range(1, int(rng.integers(3, 20)))]
            sources.append(Tones(self.level(-20, 8), tuple(hum), frequency_hz=self.mains_hz))
        if self.chance(0.3):  # an inverter's carrier, or rotor slots
            pull = Modulation(self.pole_order) if self.chance(0.6) else Modulation(0, 2 * self.mains_hz)
            carrier_hz = self.rate_hz * rng.uniform(0.05, 0.45)
            sources.append(Tones(self.level(-10, 15), ((1, 1), (2, 0.4)), 0, carrier_hz, (pull,)))
        return sources

    def periodic(self, level_g: float, order: float, jitter: float, swings: tuple[Modulation, ...]) -> Source:
        """Blows or, one time in four, a rush of noise at that order."""
        if self.chance(0.25):
            return Hiss(2 * level_g, self.path(), (*self.swing(order, 1, 0.4), *swings))
        echo = self.rng.uniform(0.04, 0.3) if self.chance(0.25) else 0.0
        scatter = log_uniform(self.rng, 0.05, 0.7)
        return Impacts(
            level_g, self.path(), order, jitter=jitter, scatter=scatter, echo=echo, modulations=swings
        )

    def look_alikes(self) -> list[Source]:
        rng = self.rng
        sources: list[Source] = []
        if self.chance(0.3):  # looseness, a rub, a coupling, a chipped tooth
            order = float(rng.choice((0.5, 1, 2), p=(0.08, 0.62, 0.3)))
            sources.append(self.periodic(self.level(-16, 10), order, 1e-4, self.swing(1, 0.3 * (order == 2))))
        if self.chance(0.1):  # a belt's joint, or oil whirl
            sources.append(Hiss(self.level(-8, 6), self.path(), self.swing(rng.uniform(0.15, 0.9), 1)))
        beside_race = float(round(self.orders.outer if self.chance(0.6) else self.orders.inner))
        if self.chance(0.06):  # a compressor's lobes, or pistons
            lobes = beside_race if self.chance(0.7) else float(rng.integers(3, 10))
            sources.append(self.periodic(self.level(-12, 10), lobes, 1e-4, self.swing(1, 0.4)))
        if self.chance(0.22):  # vanes or blades
            vanes = beside_race if self.chance(0.35) else float(rng.integers(3, 13))
            rush = (*self.swing(vanes, 1), *self.swing(1, 0.4))
            sources.append(Tones(self.level(-5, 15), ((1, 1), (2, 0.4), (3, 0.2)), order=vanes))
            sources.append(Hiss(self.level(-8, 10), self.path(), rush))
        if self.chance(0.08):  # gear teeth that strike as they meet
            teeth = float(rng.integers(9, 40))
            if teeth * self.shaft_hz < self.rate_hz / 4:
                sources.append(self.periodic(self.level(-12, 8), teeth, 1e-4, self.swing(1, 0.7)))
        if self.chance(0.22):  # the mains, through iron or a rectifier
            order = self.mains_hz * float(rng.choice((1, 2, 6), p=(0.1, 0.75, 0.15))) / self.shaft_hz
            if order * self.shaft_hz < self.rate_hz / 4:
                hum = Modulation(0, order * self.shaft_hz, rng.uniform(0.3, 1), log_uniform(rng, 1, 20))
                sources.append(Hiss(self.level(-10, 10), self.path(), (hum,)))
        if self.chance(0.2):  # an inverter's switching
            swings = self.swing(self.pole_order / float(rng.choice((2, 3))), 0.4)
            sources.append(self.periodic(self.level(-14, 10), self.pole_order, 1e-4, swings))
        if self.chance(0.25):  # random knocks
            rate_hz, scatter = log_uniform(rng, 0.5, 150), rng.uniform(0.2, 1)
            swings = self.swing(1, 0.3)
            sources.append(
                Impacts(self.level(-10, 10), self.path(), 0, rate_hz, 1, scatter, modulations=swings)
            )
        return sources

    def fault(self, place: str) -> list[Source]:
        rng, orders = self.rng, self.orders
        assert orders.ball is not None and orders.cage is not None
        level_g = self.level(-13, 8) if self.chance(0.6) else self.level(5, 28)
        jitter = log_uniform(rng, 3e-4, 0.015)
        if place == "outer":  # unbalance or a loose fit makes the load on the defect swing
            swings = (*self.swing(1, 0.5), *self.swing(2, 0.2), *self.swing(orders.cage, 0.2))
            return [self.periodic(level_g, orders.outer, jitter, swings)]
        if place == "inner":  # the defect passes through the load zone once a turn
            swings = (*self.swing(1, 0.85, 0.4), *self.swing(2, 0.25), *self.swing(orders.cage, 0.12))
            return [self.periodic(level_g, orders.inner, jitter, swings)]
        if place == "cage":
            return [self.periodic(level_g, orders.cage, jitter, self.swing(1, 0.2))]
        # A ball goes round with the cage, strikes the two races unequally, and may turn its defect away.
        wander = log_uniform(rng, 0.01, 0.1)
        swings = (*self.swing(orders.cage, 0.8), *self.swing(orders.ball / 2, 0.5), *self.swing(wander, 0.3))
        sources = [self.periodic(level_g, orders.ball, jitter, swings)]
        if self.chance(0.4):
            sources.append(self.periodic(level_g * log_uniform(rng, 0.2, 1), orders.cage, jitter, ()))
        for race in (orders.outer, orders.inner):  # and it marks the races
            if self.chance(0.3):
                sources.append(self.periodic(min(level_g * 0.4, self.level(-12, -2)), race, jitter, ()))
        return sources
