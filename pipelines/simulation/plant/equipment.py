"""Sound pumps, fans, gearboxes and compressors, drawn at random with their sensors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pipelines.bearings.catalogue import find_bearing
from pipelines.machines.drive_train import DriveTrain
from pipelines.machines.parts import Belt, Gears, Shaft
from pipelines.machines.zones import ZONE_BOUNDS_MM_S
from pipelines.measuring.levels import MM_S_PER_G_AT_1_HZ
from pipelines.simulation.chance import log_uniform, pick
from pipelines.simulation.plant.duty import LIGHT_LOAD
from pipelines.simulation.sources import Hiss, Impacts, Modulation, Resonance, Tones
from pipelines.simulation.train import Excitation, Point, Train
from pipelines.simulation.train_simulator import TrainSimulator

PULLEY_MM = 160.0  # the motor's
CALIBRATION_SAMPLES = 1 << 16
KINDS = {"pump": 40, "fan": 25, "gearbox": 25, "compressor": 10}
CLASSES = {"medium_rigid": 55, "medium_flexible": 25, "large_rigid": 15, "large_flexible": 5}
POLES = {2: 30, 4: 55, 6: 15}
BEARINGS = ("6205", "6206", "6208", "6210", "6212", "6306", "6308", "6309", "6311", "6313", "6316")
PLACES = ("motor-nde", "motor-de", "driven-de", "driven-nde")
SENSOR_COUNTS = {1: 35, 2: 38, 3: 22, 4: 5}
BURSTS = {(3200, 8192): 10, (6400, 8192): 35, (12800, 8192): 15, (12800, 16384): 30, (25600, 16384): 10}
MIN_TURNS = 10  # of the slowest shaft at full speed: whoever sets a sensor up chooses a burst that long
NOISE_G_PER_ROOT_HZ = {10e-6: 25, 30e-6: 25, 80e-6: 30, 300e-6: 20}  # from piezoelectric to cheap MEMS


@dataclass(frozen=True, slots=True)
class Equipment:
    """A sound machine. Its train's first sources are its bearings' rolling noise, point by point.

    The train's events are a knock at each point, and then the sources of a neighbour if it has one.
    """

    kind: str
    train: Train
    machine_class: str
    slip: float  # of the motor, at full load
    variable_speed: bool
    loads: int
    burst_samples: int
    drive: DriveTrain  # its shafts are "motor" and "driven"
    hum_order: float  # twice the supply's frequency over the motor's speed

    def rpm(self, speed: float, load: float) -> float:
        """Return the motor's speed at these shares of the drive's full frequency and of the full load."""
        return self.train.rpm * speed * (1 - self.slip * load) / (1 - self.slip)


def heard_g(train: Train, point: Point, sources: tuple[Excitation, ...]) -> float:
    """Return the RMS acceleration that some sources give at a point, at full speed and load."""
    points = tuple(replace(each, noise_g=0) for each in train.points)
    simulator = TrainSimulator(replace(train, points=points, background=sources, faults=(), events=()))
    return float(simulator.read(CALIBRATION_SAMPLES, points=[point.name])[point.name].std())


def tone_g(velocity_mm_s: float, frequency_hz: float) -> float:
    """Return the acceleration of a sine of that velocity."""
    return velocity_mm_s * frequency_hz / MM_S_PER_G_AT_1_HZ


def random_equipment(rng: np.random.Generator) -> Equipment:
    """Return a machine that runs in zone A or B of ISO 20816-3."""
    return _Builder(rng).build()


class _Builder:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.kind, self.machine_class = pick(rng, KINDS), pick(rng, CLASSES)
        self.mains_hz, self.slip = pick(rng, {50: 2, 60: 1}), rng.uniform(0.008, 0.03)
        self.poles = pick(rng, POLES)
        self.rpm = 120 * self.mains_hz / self.poles * (1 - self.slip)
        self.variable_speed = rng.random() < 0.35
        self.loads = pick(rng, {1: 25, 2: 40, 3: 35})
        self.load_ratio = rng.uniform(1.2, 3)  # of the vibration at full load to that at the lightest
        self.teeth = int(rng.integers(17, 36))
        ratios = {"fan": rng.uniform(0.5, 1.2), "gearbox": self.teeth / int(self.teeth * rng.uniform(1.5, 4))}
        self.ratio = ratios.get(self.kind, 1.0)
        least_s = MIN_TURNS * 60 / (self.rpm * min(self.ratio, 1))
        bursts = {(rate, count): weight for (rate, count), weight in BURSTS.items() if count / rate > least_s}
        self.rate_hz, self.burst_samples = pick(rng, bursts) if bursts else min(BURSTS)
        self.rolling_g = log_uniform(rng, 0.04, 0.4) * math.sqrt(self.rpm / 1500 * self.rate_hz / 12800)
        self.velocity_mm_s = rng.uniform(0.2, 0.55) * ZONE_BOUNDS_MM_S[self.machine_class][1]
        self.points = self._points()
        self.motor = Shaft("motor")
        self.driven = Shaft("driven", self.motor)

    def build(self) -> Equipment:
        rng = self.rng
        background = (*map(self._rolling, self.points), *self._motor(), *self._driven())
        drift, period_s = log_uniform(rng, 2e-4, 3e-3), rng.uniform(5, 40)
        train = Train(self.rate_hz, self.rpm, self.points, background, drift=drift, drift_period_s=period_s)
        knocks = (
            Excitation(point.name, Impacts(self.rolling_g, (), 0, 3, 1, 0.5), foreign=True)
            for point in self.points
        )
        train = replace(train, events=(*knocks, *(self._neighbour() if rng.random() < 0.4 else ())))
        return Equipment(
            self.kind,
            train,
            self.machine_class,
            self.slip,
            self.variable_speed,
            self.loads,
            self.burst_samples,
            DriveTrain((self.motor, self.driven), self.mains_hz),
            self.poles / (1 - self.slip),
        )

    def _points(self) -> tuple[Point, ...]:
        rng = self.rng
        noise_g = pick(rng, NOISE_G_PER_ROOT_HZ) * math.sqrt(self.rate_hz / 2)
        bearings = [*rng.choice(BEARINGS, 2).repeat(2)]
        for index in (0, 3):  # the two ends of a shaft often have the same bearing
            bearings[index] = bearings[index] if rng.random() < 0.5 else rng.choice(BEARINGS)
        losses_db = np.cumsum((0, rng.uniform(5, 14), rng.uniform(8, 22), rng.uniform(5, 14)))
        fitted = rng.choice(len(PLACES), pick(rng, SENSOR_COUNTS), replace=False, p=(0.15, 0.35, 0.35, 0.15))
        return tuple(
            Point(
                PLACES[index],
                find_bearing(str(bearings[index])),
                tuple(self._mode(0.08, 0.42, 0.015, 0.08) for _ in range(rng.integers(1, 4))),
                self.ratio if PLACES[index].startswith("driven") else 1.0,
                float(losses_db[index]),
                10 ** (rng.uniform(-2.5, 2.5) / 20),
                noise_g,
            )
            for index in sorted(fitted)
        )

    def _mode(self, low: float, high: float, least_damping: float, most_damping: float) -> Resonance:
        """Return a resonance between two shares of the sample rate."""
        frequency_hz = self.rate_hz * self.rng.uniform(low, high)
        damping = log_uniform(self.rng, least_damping, most_damping)
        return Resonance(
            frequency_hz, 2 * math.pi * frequency_hz * damping, self.rng.uniform(0.4, 1), band_pass=True
        )

    def _idle_share(self, least_power: float, most_power: float) -> float:
        """Return it for a source that follows the load by some power of the machine's `load_ratio`."""
        light: float = self.load_ratio ** -self.rng.uniform(least_power, most_power)
        return (light - LIGHT_LOAD) / (1 - LIGHT_LOAD)

    def _rolling(self, point: Point) -> Excitation:
        """A sound bearing's noise may ripple a little as its balls pass the load."""
        rng = self.rng
        ripple = (Modulation(point.bearing.orders.outer, depth=rng.uniform(0.03, 0.2)),)
        hiss = Hiss(self.rolling_g * log_uniform(rng, 0.6, 1.6), (), ripple if rng.random() < 0.25 else ())
        return Excitation(point.name, hiss, rng.uniform(0.8, 1.5), self._idle_share(0.6, 1))

    def _lines(
        self, point: Point, order: float, sizes: dict[int, float], level_g: float, *swings: Modulation
    ) -> Tones:
        """Return the harmonics of an order of the motor's shaft, as far as the sensor's band goes."""
        heard = tuple((k, size) for k, size in sizes.items() if k * order * self.rpm / 60 < self.rate_hz / 2)
        share = math.hypot(*(size for _, size in heard)) / math.hypot(*sizes.values())
        return Tones(level_g * share, heard, order / point.shaft_ratio, modulations=swings)

    def _shaft(self, point: Point, ratio: float, velocity_mm_s: float) -> Excitation:
        rng = self.rng
        velocities = {k: rng.lognormal(0, 0.6) / k**1.5 for k in range(1, rng.integers(4, 10))}
        sizes = {k: k * velocity for k, velocity in velocities.items()}
        level_g = tone_g(velocity_mm_s, ratio * self.rpm / 60) * math.hypot(*sizes.values())
        tones = self._lines(point, ratio, sizes, level_g / math.hypot(*velocities.values()))
        return Excitation(point.name, tones, rng.uniform(2, 3), self._idle_share(0, 0.5))

    def _motor(self) -> list[Excitation]:
        rng, point = self.rng, self.points[0]
        hum_g = tone_g(self.velocity_mm_s * rng.uniform(0.03, 0.25), 2 * self.mains_hz)
        hum = Tones(hum_g, ((1, 1.0), (2, 0.3)), frequency_hz=2 * self.mains_hz)
        if self.variable_speed:  # the supply's frequency goes with the speed
            hum = self._lines(point, self.poles / (1 - self.slip), dict(hum.harmonics), hum_g)
        sources = [self._shaft(point, 1, self.velocity_mm_s), Excitation(point.name, hum, 1, 0.8)]
        carrier_hz = pick(rng, {2000: 1, 2500: 1, 4000: 2, 8000: 1})
        if self.variable_speed and carrier_hz < self.rate_hz / 2:
            level_g = self.rolling_g * log_uniform(rng, 0.2, 1.5)
            carrier = Tones(level_g, ((1, 1.0),), 0, carrier_hz, (Modulation(hum.order),))
            sources.append(Excitation(point.name, carrier, speed_power=0))
        return sources

    def _driven(self) -> list[Excitation]:
        rng, point = self.rng, self.points[-1]
        sources = [] if self.ratio == 1 else [self._shaft(point, self.ratio, 0.6 * self.velocity_mm_s)]
        once_a_turn = 1 / point.shaft_ratio  # of the motor
        if self.kind == "gearbox":
            order, level_g = float(self.teeth), self.rolling_g * log_uniform(rng, 0.5, 2.5)
            level_g = min(level_g, tone_g(0.6 * self.velocity_mm_s, order * self.rpm / 60))
            swings = [
                Modulation(once_a_turn * ratio, depth=rng.uniform(0.05, 0.3)) for ratio in (1, self.ratio)
            ]
            self.driven = replace(self.driven, transmission=Gears(self.teeth, round(self.teeth / self.ratio)))
        else:  # vanes, blades or lobes
            blades = int(rng.integers(*(6, 13) if self.kind == "fan" else (3, 8)))
            order, swings, self.driven = self.ratio * blades, [], replace(self.driven, blades=blades)
            level_g = tone_g(self.velocity_mm_s * rng.uniform(0.15, 0.6), order * self.rpm / 60)
        sizes = {k: rng.lognormal(0, 0.4) / k for k in (1, 2, 3)}
        passing = self._lines(point, order, sizes, level_g, *swings)
        sources.append(Excitation(point.name, passing, 2, self._idle_share(0.8, 1)))
        level_g = self.rolling_g * log_uniform(rng, 0.3, 1.2)
        if self.kind == "pump":  # the flow pulses as vanes pass, and is often roughest when it is throttled
            pulse = Modulation(passing.order, depth=rng.uniform(0.05, 0.5))
            flow = Hiss(level_g, (self._mode(0.1, 0.3, 0.1, 0.3),), (pulse,))
            sources.append(Excitation(point.name, flow, 2, self._idle_share(-0.5, 1)))
        elif self.kind == "fan":
            belt = rng.uniform(0.2, 0.45) * min(self.ratio, 1)
            pulleys = Belt(PULLEY_MM, PULLEY_MM / self.ratio, math.pi * PULLEY_MM / belt)
            self.driven = replace(self.driven, transmission=pulleys)
            level_g = tone_g(self.velocity_mm_s * rng.uniform(0.1, 0.4), 2 * belt * self.rpm / 60)
            sources.append(
                Excitation(point.name, self._lines(point, belt, {1: 0.3, 2: 1, 3: 0.5}, level_g), 2)
            )
        elif self.kind == "compressor" or rng.random() < 0.5:  # lobes or teeth strike as they meet
            blows = Impacts(level_g, (), passing.order, jitter=1e-4, scatter=rng.uniform(0.2, 0.6))
            sources.append(Excitation(point.name, blows, 1, self._idle_share(0.5, 1)))
        return sources

    def _neighbour(self) -> list[Excitation]:
        rng, name = self.rng, self.points[self.rng.integers(len(self.points))].name
        shaft_hz = 2 * self.mains_hz / pick(rng, POLES) * rng.uniform(0.97, 0.995)
        harmonics = ((1, 1.0), (2, rng.uniform(0.2, 1)), (int(rng.integers(3, 9)), rng.uniform(0.3, 2)))
        level_g = tone_g(log_uniform(rng, 0.1, 0.6), shaft_hz) * math.hypot(*(size for _, size in harmonics))
        return [
            Excitation(name, Tones(level_g, harmonics, frequency_hz=shaft_hz), foreign=True),
            Excitation(name, Hiss(self.rolling_g * log_uniform(rng, 0.03, 0.3)), foreign=True),
        ]
