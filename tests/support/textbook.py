"""Textbook faults as plain sums of sines and noise. They share nothing with the project's simulator."""

import numpy as np
from scipy import signal

from pipelines.machines.drive_train import DriveTrain
from pipelines.machines.parts import Belt, Gears, Shaft

MOTOR = Shaft("motor")
FAN = DriveTrain((MOTOR, Shaft("fan", MOTOR, Belt(160, 250, 1800), blades=8)), 50)
GEARBOX = DriveTrain((MOTOR, Shaft("output", MOTOR, Gears(23, 61))), 50)
PUMP = DriveTrain((Shaft("motor", blades=5),), 50)
BELT = np.pi * 160 / 1800

SOUND = {1: 0.9, 2: 0.3, 3: 0.15}  # mm/s by order
FAULTS = {
    "imbalance": {1: 9, 2: 0.6},
    "misalignment": {1: 4, 2: 7, 3: 2.5},
    "looseness": {k: 6 / k**0.7 for k in range(1, 11)},
    "belt": {BELT: 3, 2 * BELT: 8, 3 * BELT: 3, 4 * BELT: 1.5},
    "flow": {5: 8, 10: 2},
    "gear": {23: 6, 22: 3, 24: 3.5, 21: 1.5, 25: 1.5, 46: 1.5},
}


class Textbook:
    """Each call gives a function that returns a new burst, in g."""

    def __init__(self, rpm=1480.0, rate_hz=6400.0, seconds=1.28, seed=0):
        self.rpm, self.rate_hz = rpm, rate_hz
        self._time_s, self._rng = np.arange(round(seconds * rate_hz)) / rate_hz, np.random.default_rng(seed)

    def __call__(self, orders=None, *, hz=None, hiss=None, knocks=None, gain=1.0):
        """`orders` and `hz` give mm/s. `hiss` is (g, from Hz, to Hz). `knocks` is (g, order)."""
        rng, time_s = self._rng, self._time_s

        def burst():
            shaft_hz = self.rpm / 60 * rng.normal(1, 0.001)
            lines = {order * shaft_hz: size for order, size in (SOUND | (orders or {})).items()} | (hz or {})
            samples = rng.normal(0, 0.05, len(time_s))
            for at_hz, mm_s in lines.items():
                peak_g = mm_s * rng.normal(1, 0.03) * 2**0.5 * 2 * np.pi * at_hz / 9806.65
                samples += peak_g * np.sin(2 * np.pi * (at_hz * time_s + rng.random()))
            if hiss:
                band = signal.butter(4, hiss[1:], "bandpass", fs=self.rate_hz, output="sos")
                noise = signal.sosfilt(band, rng.normal(size=len(time_s)))
                samples += hiss[0] * noise / noise.std()
            if knocks:
                since_s = (time_s + rng.random()) % (1 / (knocks[1] * shaft_hz))
                samples += knocks[0] * np.exp(-600 * since_s) * np.sin(0.6 * np.pi * self.rate_hz * since_s)
            return gain * samples

        return burst

    def play(self, story, count, *signals, **stated):
        """Send bursts six hours apart, so that 14 make a mature baseline."""
        options = {"every_s": 6 * 3600.0, "rate_hz": self.rate_hz, "rpm": self.rpm} | stated
        return story.play(count, *signals, **options)
