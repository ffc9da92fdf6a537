"""Sixty days of a motor, a gearbox and a pump, in which one bearing's fault begins and grows."""

import time

import numpy as np

from pipelines.simulation.train import example_train
from pipelines.simulation.train_simulator import TrainSimulator
from tests.support.bursts import DAY_S, message

DAYS, ONSET_DAY = 60, 22
RATE_HZ, SAMPLES = 6400, 8192
POINTS = {"pump-motor": "motor-de", "pump-de": "driven"}  # by sensor
CONFIG = {
    "machines": {
        "pump": {"shafts": {"motor": {}, "pump": {"from": "motor", "teeth": [21, 34], "blades": 5}}}
    },
    "sensors": {
        "pump-motor": {"machine": "pump", "shaft": "motor", "bearing": "6205"},
        "pump-de": {"machine": "pump", "shaft": "pump", "bearing": "6309"},
    },
}
START_S = time.time() - DAYS * DAY_S - 60


def messages(per_day=2):
    """Yield each sensor's name and burst, oldest first. The pump stands from the 10th day to the 13th."""
    train = example_train({"motor-de": "outer_race"}, teeth=(21, 34), rate_hz=RATE_HZ)
    simulator = TrainSimulator(train)
    for day in np.arange(per_day * DAYS + 1) / per_day:
        level, speed = (day >= ONSET_DAY) * 0.3 * 2 ** ((day - ONSET_DAY) / 21), float(not 10 <= day < 13)
        heard = simulator.read(SAMPLES, rpm=speed * train.rpm, faults=[level], points=list(POINTS.values()))
        for sensor, point in POINTS.items():
            rpm = speed * train.rpm * train.point(point).shaft_ratio
            yield sensor, message(heard[point], sample_rate=RATE_HZ, rpm=rpm, time=START_S + day * DAY_S)
