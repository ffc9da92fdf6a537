"""What the daemon is told about a machine, and when its sensors report."""

from dataclasses import dataclass, replace

import numpy as np

from pipelines.bearings.orders import Bearing
from pipelines.machines.drive_train import DriveTrain
from pipelines.machines.parts import Belt
from pipelines.simulation.chance import log_uniform, pick
from pipelines.simulation.plant.duty import DAY_S, START_S
from pipelines.simulation.plant.equipment import Equipment

INTERVALS_H = {1: 25, 2: 25, 3: 15, 4: 25, 6: 10}
FIXED_SPEED_SOURCES = {"nameplate": 65, "tachometer": 20, "none": 15}
VARIABLE_SPEED_SOURCES = {"tachometer": 40, "drive": 45, "none": 15}  # a drive states no slip
MEAN_DAYS_BETWEEN_OUTAGES = 120


@dataclass(frozen=True, slots=True)
class Sensor:
    """A sensor as the config gives it."""

    name: str
    bearings: tuple[Bearing, ...]
    shaft_ratio: float

    @property
    def shaft(self) -> str:
        """The name of its shaft."""
        return self.name.partition("-")[0]


@dataclass(frozen=True, slots=True)
class Reporting:
    """A machine's config, and which of its signals are wired to the broker."""

    sensors: tuple[Sensor, ...]
    machine_class: str | None
    speed_source: str
    nameplate_rpm: float
    has_load: bool
    has_running: bool
    interval_s: float
    together: bool  # whether its sensors are read at the same instant, or each on its own timer
    offset_g: float  # gravity, on a sensor that hears it
    described: bool  # whether its blades, its belt's length and the mains are given, besides its shafts

    def drive(self, equipment: Equipment) -> DriveTrain:
        """Return its shafts as the config gives them."""
        if self.described:
            return equipment.drive
        motor, driven = equipment.drive.shafts
        between = driven.transmission
        between = replace(between, length_mm=None) if isinstance(between, Belt) else between
        return DriveTrain((motor, replace(driven, transmission=between, blades=None)))

    def stated(
        self, rng: np.random.Generator, equipment: Equipment, speed: float, load: float
    ) -> tuple[float | None, float | None, bool | None]:
        """Return the motor's speed, its current in amperes, and whether it runs, each None if untold."""
        measured = {
            "tachometer": equipment.rpm(speed, load) * rng.normal(1, 0.001),
            "drive": equipment.rpm(speed, 0),
        }
        rpm = (measured | {"nameplate": self.nameplate_rpm}).get(self.speed_source)
        current_a = (14 + 26 * load) * rng.normal(1, 0.02) if speed else 0.0
        running = speed > 0 if self.has_running or self.speed_source in measured else None
        return rpm, current_a if self.has_load else None, running


def random_reporting(rng: np.random.Generator, equipment: Equipment) -> Reporting:
    """Return how well one machine happens to be described and wired."""
    train, numbered = equipment.train, rng.random() < 0.88
    return Reporting(
        tuple(Sensor(point.name, (point.bearing,) * numbered, point.shaft_ratio) for point in train.points),
        equipment.machine_class if rng.random() < 0.5 else None,
        pick(rng, VARIABLE_SPEED_SOURCES if equipment.variable_speed else FIXED_SPEED_SOURCES),
        5.0 * round(train.rpm * rng.uniform(0.995, 1.005) / 5),
        has_load=rng.random() < 0.35,
        has_running=rng.random() < 0.35,
        interval_s=3600.0 * pick(rng, INTERVALS_H),
        together=rng.random() < 0.5,
        offset_g=float(rng.random() < 0.3),
        described=rng.random() < 0.75,
    )


def random_reports(
    rng: np.random.Generator, reporting: Reporting, days: float
) -> list[tuple[float, list[str]]]:
    """Return the times of the bursts that arrive, in order, each with the sensors that are read then."""
    reports: dict[float, list[str]] = {}
    times_s = np.empty(0)
    for sensor in reporting.sensors:
        if not (reporting.together and len(times_s)):
            interval_s = reporting.interval_s * rng.normal(1, 0.002)
            times_s = np.arange(rng.uniform(10, interval_s), days * DAY_S - 10, interval_s)
            times_s += rng.uniform(-5, 5, len(times_s))
        arrives = rng.random(len(times_s)) > log_uniform(rng, 0.002, 0.05)
        for first_s in rng.uniform(0, days * DAY_S, rng.poisson(days / MEAN_DAYS_BETWEEN_OUTAGES)):
            arrives &= (times_s < first_s) | (times_s > first_s + log_uniform(rng, 0.25, 7) * DAY_S)
        for time_s in times_s[arrives].tolist():
            reports.setdefault(START_S + time_s, []).append(sensor.name)
    return sorted(reports.items())
