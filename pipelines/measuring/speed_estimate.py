"""The speed of a shaft of which nothing is stated. It is offered to people, and no verdict rests on it."""

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from pipelines.measuring.envelope import FLOOR_BINS, WIDE
from pipelines.measuring.measurement import AxisMeasurement
from pipelines.measuring.shaft_speed import HUMS_HZ, MIN_TURNS

SPEEDS_HZ = (5.0, 62.0)  # up to a two-pole motor's at 60 Hz
HARMONICS = 6
CLEAR_HEIGHT = 5.0  # times the floor
LEAST_LINES = 5  # of the twelve in both spectra
STEP_BINS = 1 / 8


def estimate_rpm(axis: AxisMeasurement) -> float | None:
    """Return the rate of the fullest run of harmonics, if it is clear and no lower line casts doubt on it."""
    if axis.envelope is None:
        return None
    wide = axis.envelope[WIDE]
    count = min(len(wide), round((HARMONICS + 1) * SPEEDS_HZ[1] / axis.bin_hz))
    plain = np.abs(axis.spectrum[:count])
    heights = np.array([wide[:count], plain / (median_filter(plain, FLOOR_BINS, mode="reflect") + 1e-30)])
    peaks = (heights > CLEAR_HEIGHT) & (heights == maximum_filter1d(heights, 3))
    lowest, highest = max(SPEEDS_HZ[0] / axis.bin_hz, MIN_TURNS), SPEEDS_HZ[1] / axis.bin_hz
    speeds = np.arange(lowest, min(highest, count / (HARMONICS + 1)), STEP_BINS)
    lines = peaks[:, np.rint(np.outer(speeds, np.arange(1, HARMONICS + 1))).astype(np.intp)]
    # Cages and gears make runs of harmonics too, but seldom with both first lines, one in the spectrum.
    counts = lines.sum(axis=(0, 2)) * lines[..., :2].any(axis=0).all(axis=-1) * lines[1, :, :2].any(axis=-1)
    if counts.max(initial=0) < LEAST_LINES:
        return None
    first = counts * (speeds < speeds[counts.argmax()] + 1)
    speed = float(speeds[first == first.max()].mean())
    # A race's comb is such a run, and so are a shaft's even harmonics: then the shaft turns slower.
    shares = np.flatnonzero(peaks.any(axis=0)) / speed
    slower = ((np.abs(shares - 0.5) * speed < 1) | ((shares > 0.1) & (shares < 1 / 2.9))).any()
    hum = np.abs(speed * axis.bin_hz - HUMS_HZ).min() < axis.bin_hz / 4
    return None if slower or hum else round(60 * speed * axis.bin_hz)
