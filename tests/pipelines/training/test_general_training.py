import numpy as np

from pipelines.denoise.vme import Vme
from pipelines.diagnosis.setup import Setup
from pipelines.measuring.measurement import Row, measure_rows
from pipelines.models.general import LABELS
from pipelines.models.general_input import on_log_axis, place_orders, stack_lines
from pipelines.models.general_lines import NOISE_STRENGTH, comb_strengths
from pipelines.models.loading import load_model
from pipelines.signals.block import Block
from pipelines.training.general_corpus import simulate_corpus
from pipelines.training.general_examples import targets
from tests.support.judging import BLOCK, general, judged, simulated


def test_targets_name_only_places_that_are_damaged_and_faint_faults_are_healthy():
    corpus = simulate_corpus(120, seed=0)
    wanted = targets(corpus)
    np.testing.assert_allclose(wanted.sum(axis=1), 1, atol=1e-5)
    assert not wanted[:, 1:5][corpus.damaged == 0].any()
    healthy = wanted[corpus.damaged.any(axis=1), LABELS.index("healthy")] > 0.5
    assert 0.1 < healthy.mean() < 0.6


def test_white_noise_seldom_has_a_comb_of_the_strength_from_which_faults_count():
    noise = np.random.default_rng(0).standard_normal((1, 400 * BLOCK), dtype=np.float32)
    blocks = [Block(row[None], 12000.0, rpm=1797.0) for row in noise.reshape(-1, BLOCK)]
    measured, batch = measure_rows([Row(block, 0, Vme(), 162.0) for block in blocks])
    ((rows, heights),), bin_hz = batch.envelopes, measured[0].bin_hz
    places = np.tile(place_orders(general().bearings[0].orders), (len(rows), 1))
    stack = stack_lines(on_log_axis(heights, bin_hz), rows, places, np.full(len(rows), 1797 / 60 / bin_hz))
    strongest = comb_strengths(stack).max(axis=(1, 2))
    assert np.mean(strongest > NOISE_STRENGTH) < 0.01 < np.mean(strongest > NOISE_STRENGTH / 2)


def test_a_short_training_gives_a_model_that_the_engine_runs(bearingd, tmp_path):
    assert bearingd("train", "--general", "--steps", 160, "-o", tmp_path / "own.onnx").returncode == 0
    model = load_model(tmp_path / "own.onnx")
    assert model.card.training["machines"] == 500
    assert all(0.3 < model.card.settings[key] <= 1 for key in ("min_damage", "min_damage_if_smooth"))
    setup = Setup(model, general().bearings)
    healthy, faulty = (
        judged(simulated(condition), setup=setup)[0] for condition in ("healthy", "outer_race")
    )
    assert faulty.damage > healthy.damage + 0.2
