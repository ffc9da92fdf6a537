"""Simulates a declared machine: every sensor hears the same sources, and the far ones hear them faintly."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pipelines.arrays import Floats
from pipelines.bearings.catalogue import find_bearing
from pipelines.conditions import FAMILIES
from pipelines.diagnosis.setup import Setup
from pipelines.errors import InputError
from pipelines.recordings.recording import Piece, Recording
from pipelines.signals.frame import WINDOW
from pipelines.simulation.machine import EXAMPLE_BEARING, example_family, example_fault, example_resonances
from pipelines.simulation.sources import Hiss, Impacts, Tones
from pipelines.simulation.train import Excitation, Point, Train
from pipelines.simulation.train_simulator import TrainSimulator
from replay.sources import Source

STEP_LOSS_DB = 9.0  # from one sensor to the next

# What a sound part gives: its level in g, and its harmonics. At 1500 rpm, all of them stay in zone A.
_TONES = {
    "shaft": (0.008, ((1, 1.0), (2, 0.4), (3, 0.2), (4, 0.1))),
    "blade pass": (0.008, ((1, 1.0), (2, 0.3))),
    "gear mesh": (0.03, ((1, 1.0), (2, 0.4))),
    "belt": (0.0005, ((1, 0.5), (2, 1.0))),
    "twice mains": (0.004, ((1, 1.0), (2, 0.3))),
}


@dataclass(frozen=True, slots=True)
class Faults:
    """A fault at each of some sensors. They begin at `onset_s` of signal, and grow over `growth_s`."""

    conditions: Mapping[str, str]
    onset_s: float = 0.0
    growth_s: float = 0.0
    size: float = 1.0  # that they grow to

    def level(self, time_s: float) -> float:
        """Return their size."""
        since_s = time_s - self.onset_s
        return self.size * (
            0.0 if since_s < 0 else 1.0 if since_s >= self.growth_s else since_s / self.growth_s
        )


def simulated_machine(
    setups: Sequence[Setup], faults: Faults, *, rpm: float = 1797, rate_hz: float = 12000, seed: int = 0
) -> list[Source]:
    """Return a source without end for each sensor of one machine. `rpm` is its first shaft's.

    The sensors stand in a row, in the order given. Each is on its first bearing, or else on a 6205.
    """
    train = _train(setups, faults, rpm, rate_hz)

    def pieces(point: Point) -> Iterator[Piece]:
        simulator, time_s = TrainSimulator(train, seed), 0.0  # one seed gives every sensor the same machine
        while True:
            samples = simulator.read(WINDOW, faults=faults.level(time_s))[point.name]
            yield Piece(samples[None], None, rpm * point.shaft_ratio)
            time_s += WINDOW / rate_hz

    sources = []
    for point in train.points:
        its_rpm, orders = rpm * point.shaft_ratio, point.bearing.orders
        recording = Recording(
            Path(point.name), rate_hz, "g", its_rpm, (), orders, None, partial(pieces, point)
        )
        sources.append(Source((point.name,), (recording,)))
    return sources


def simulated_bursts(
    setups: Sequence[Setup],
    conditions: Mapping[str, str],
    sizes: Iterable[float],
    length: int,
    *,
    rpm: float,
    rate_hz: float,
    seed: int,
) -> Iterator[Mapping[str, Floats]]:
    """Yield a burst from each sensor of the same machine, for each size of its faults."""
    simulator = TrainSimulator(_train(setups, Faults(conditions), rpm, rate_hz), seed)
    for size in sizes:
        simulator.pause()
        yield simulator.read(length, faults=size)


def _train(setups: Sequence[Setup], faults: Faults, rpm: float, rate_hz: float) -> Train:
    points = {
        setup.sensor: Point(
            setup.sensor,
            setup.bearings[0] if setup.bearings else find_bearing(EXAMPLE_BEARING),
            example_resonances(rate_hz),
            setup.shaft_ratio,
            number * STEP_LOSS_DB,
        )
        for number, setup in enumerate(setups)
    }
    background = [Excitation(name, Hiss(0.04)) for name in points]
    for frequency in setups[0].train.frequencies(rpm):
        level_g, harmonics = _TONES[frequency.kind]
        if frequency.kind == "shaft":  # a slow shaft's acceleration is slight
            level_g *= min(frequency.order * rpm / 1500, 1) ** 2
        if frequency.order * rpm / 60 < rate_hz / 2:
            near = next((setup for setup in setups if setup.shaft in frequency.shafts), setups[0])
            tones = Tones(level_g, harmonics, frequency.order / near.shaft_ratio)
            background.append(Excitation(near.sensor, tones))
    blows = [
        Excitation(
            name,
            example_family(condition, setups[0].train, points[name].shaft_ratio, rpm, rate_hz)
            if condition in FAMILIES
            else _blows(condition, points[name]),
        )
        for name, condition in faults.conditions.items()
        if condition != "healthy"
    ]
    return Train(rate_hz, rpm, tuple(points.values()), tuple(background), tuple(blows))


def _blows(condition: str, point: Point) -> Impacts:
    orders = point.bearing.orders
    if condition in ("ball", "cage") and None in (orders.ball, orders.cage):
        raise InputError(f"cannot simulate {condition} at {point.name}: expected its ball and cage orders")
    # A race's fault uses neither of them.
    return example_fault(condition, replace(orders, ball=orders.ball or 1, cage=orders.cage or 0.4))
