from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.denoise.vme import Vme
from pipelines.diagnosis.picture import picture_of
from pipelines.diagnosis.snapshot import Snapshot
from pipelines.diagnosis.verdict import Verdict
from pipelines.machines.drive_train import DriveTrain
from pipelines.machines.parts import Belt, Shaft
from pipelines.measuring.amplitudes import true_amplitudes
from pipelines.signals.block import Block
from pipelines.signals.spectrum import transform_length
from pipelines.signals.units import STANDARD_GRAVITY_M_S2
from tests.support.judging import general


@given(st.integers(512, 9000), st.floats(0.02, 0.48), st.floats(0, 2 * np.pi))
def test_a_tone_reads_true_wherever_it_falls(length, cycles_per_sample, phase):
    bins = transform_length(length) // 2 + 1
    tone = 0.1 * np.sin(2 * np.pi * cycles_per_sample * np.arange(length) + phase)
    amplitudes = true_amplitudes(tone.astype(np.float32), bins)
    assert len(amplitudes) == bins
    assert amplitudes.max() == pytest.approx(0.1, rel=0.011)
    assert amplitudes.argmax() == pytest.approx(cycles_per_sample * 2 * (bins - 1), abs=0.7)


RATE_HZ = 12_800.0
TIME_S = np.arange(12_800) / RATE_HZ
FAN = DriveTrain((motor := Shaft("motor"), Shaft("fan", motor, Belt(160, 250, 1800), blades=8)), mains_hz=50)


def tone(hz):
    return np.sin(2 * np.pi * hz * TIME_S)


def drawn(samples, unit="g"):
    """Return the picture of a sensor on the fan's shaft."""
    samples = samples + np.random.default_rng(0).normal(0, 1e-4, len(samples))
    block = Block(samples[None].astype(np.float32), RATE_HZ, unit, 960.0)
    setup = replace(general(), train=FAN, shaft="fan", shaft_ratio=0.64)
    return picture_of(Snapshot(block, Verdict("unknown", "", rpm=960.0), (Vme(),)), setup)


@given(st.floats(10, 1000))
def test_velocity_and_envelope_read_true_too(hz):
    shown = drawn(STANDARD_GRAVITY_M_S2 * 0.1 * (tone(hz) + (1 + 0.5 * tone(hz / 2)) * tone(4000)), "m/s2")
    assert shown.velocity[:1100].max() == pytest.approx(
        100 * STANDARD_GRAVITY_M_S2 / (2 * np.pi * hz), rel=0.03
    )
    assert shown.envelope_amplitudes.max() == pytest.approx(0.05 * STANDARD_GRAVITY_M_S2, rel=0.03)


def test_the_drive_trains_lines_are_named_and_only_a_strangers_is_unexplained():
    own = 0.01 * tone(16) + 0.02 * tone(50) + 0.03 * tone(100) + 0.05 * tone(256) + 0.005 * tone(13.96)
    named = {line.component: line.frequency_hz for line in drawn(own).machine_lines}
    parts = {"motor shaft": 25, "belt from motor to fan": 6.98, "fan shaft": 16, "blades on fan": 128}
    assert named == pytest.approx(parts | {"motor": 100}, abs=0.01)
    assert drawn(own).unexplained_hz is None and drawn(0 * own).unexplained_hz is None
    assert drawn(own + 0.02 * tone(68)).unexplained_hz == 68
    assert not len(drawn(own, None).velocity)
