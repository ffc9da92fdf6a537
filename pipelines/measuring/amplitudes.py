"""Spectra for people to read: a steady tone has its true peak amplitude, wherever it falls.

The spectrum that is judged has next to no window, so it reads a tone between two bins a third low.
Each of these has `bins` values from 0 Hz to half the rate: that of the strongest tone within the bin.
"""

import math

import numpy as np
from scipy import fft

from pipelines.arrays import Floats
from pipelines.signals.units import STANDARD_GRAVITY_M_S2

STEPS_PER_BIN = 4  # leaves a tone at most an eighth of a bin off, which a Hann window reads 1% low
LOWEST_VELOCITY_HZ = 2.0  # as in ISO 20816-3 for slow machines; below it, integration shows only drift
LOWEST_VELOCITY_BIN = 3  # the window spreads any drift over the bins below
ENVELOPE_FROM_HZ = 2000.0  # above the shafts' and most gears' tones, and below most bearings' ringing
ENVELOPE_FROM_SHARE = 1 / 8  # of the sample rate, where that is lower


def true_amplitudes(waveform: Floats, bins: int) -> Floats:
    """Return the spectrum of a waveform whose mean is 0, in its own unit."""
    return _strongest(_fine(waveform, bins))


def velocity_amplitudes(waveform_g: Floats, bins: int, *, rate_hz: float) -> Floats:
    """Return the spectrum of the velocity, in mm/s."""
    fine = _fine(waveform_g, bins)
    frequency_hz = np.linspace(0, rate_hz / 2, len(fine))
    lowest_hz = max(LOWEST_VELOCITY_HZ, LOWEST_VELOCITY_BIN * rate_hz / len(waveform_g))
    gains = 1000 * STANDARD_GRAVITY_M_S2 / (2 * math.pi * np.maximum(frequency_hz, lowest_hz))
    return _strongest(fine * gains * (frequency_hz >= lowest_hz))


def envelope_band_hz(rate_hz: float) -> tuple[float, float]:
    """Return the band of `envelope_amplitudes`. It goes by the rate alone, so that days can be compared."""
    return min(ENVELOPE_FROM_HZ, ENVELOPE_FROM_SHARE * rate_hz), rate_hz / 2


def envelope_amplitudes(waveform: Floats, bins: int, *, rate_hz: float) -> Floats:
    """Return the spectrum of the Hilbert envelope of that band, in the waveform's unit."""
    length = 2 * (bins - 1)
    spectrum = fft.rfft(waveform, length)
    spectrum[: math.ceil(envelope_band_hz(rate_hz)[0] / rate_hz * length)] = 0
    envelope = 2 * np.abs(fft.ifft(spectrum, length))[: len(waveform)]
    return true_amplitudes(envelope - envelope.mean(), bins)


def _fine(waveform: Floats, bins: int) -> Floats:
    window = np.hanning(len(waveform) + 2)[1:-1].astype(np.float32)
    return np.asarray(np.abs(fft.rfft(waveform * window, 2 * STEPS_PER_BIN * (bins - 1))) * 2 / window.sum())


def _strongest(fine: Floats) -> Floats:
    padded = np.pad(fine, STEPS_PER_BIN // 2)
    steps = [padded[step : step + len(fine) : STEPS_PER_BIN] for step in range(STEPS_PER_BIN + 1)]
    return np.asarray(np.max(steps, axis=0), np.float32)
