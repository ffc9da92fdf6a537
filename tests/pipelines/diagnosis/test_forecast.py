from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.diagnosis.forecast import WIDEST, outlook_of
from pipelines.diagnosis.level_history import LevelHistory
from pipelines.diagnosis.outlook import Forecast
from pipelines.simulation.machine import example_machine
from tests.support.story import HOUR_S, Story, sim

DAY_S = 24 * HOUR_S
RISE = np.linspace(-10, -5, 121)  # a decibel a day


def outlook(levels_db, *, noise_db=0.2, severity="warning", running=lambda hour: True):
    """That of hourly readings. The machine does not wear while it stands."""
    history, rng = LevelHistory(0.0), np.random.default_rng(0)
    hours = (hour for hour in range(1, 10**6) if running(hour))
    for hour, level_db in zip(hours, levels_db, strict=False):
        history.add(level_db + rng.normal(0, noise_db), hour * HOUR_S, HOUR_S)
    return outlook_of(history, severity, history.time_s)


def test_steady_growth_has_its_rate_and_a_range_around_the_truth():
    said = outlook(RISE)
    assert (said.stage, said.growth) == ("developing", "doubling every 6 days")
    assert said.forecast.earliest_s < said.forecast.likely_s < 5 * DAY_S < said.forecast.latest_s


def test_a_machine_that_stops_takes_longer_though_the_near_end_counts_less_on_it():
    always, days_only = outlook(RISE), outlook(RISE, running=lambda hour: hour % 24 < 12)
    assert days_only.doubling_s == pytest.approx(2 * always.doubling_s, rel=0.1)
    assert days_only.forecast.likely_s == pytest.approx(2 * always.forecast.likely_s, rel=0.1)
    assert days_only.forecast.earliest_s < 1.5 * always.forecast.earliest_s


@pytest.mark.parametrize(
    ("levels_db", "growth"),
    [
        ([-10] * 500, "not growing"),
        ([-10] * 50 + [10] + [-10] * 3, "not growing"),
        ([-10] * 50 + [-4] * 4, "rising unevenly"),
        ([-10] * 50 + [-4] * 50, "not growing"),
        (([-10] * 12 + [-4] * 12) * 5, "not growing"),
        ([*RISE, *[-5] * 72], "not growing"),
        ([*RISE, *[-10] * 6], "falling"),
    ],
    ids=["flat", "knock", "step", "old step", "shifts", "plateau", "healing"],
)
def test_there_is_no_forecast_without_steady_growth(levels_db, growth):
    said = outlook(levels_db)
    assert (said.growth, said.forecast) == (growth, None)


def test_a_critical_finding_has_a_rate_and_no_forecast():
    said = outlook(RISE + 8, severity="critical")
    assert (said.stage, said.pace, said.forecast) == ("advanced", "doubling", None)


@given(st.lists(st.floats(-1, 2), min_size=1, max_size=60), st.integers(1, 24))
def test_a_range_is_always_in_order_and_never_too_wide(steps_db, hours):
    forecast = outlook(np.cumsum(steps_db) - 20, running=lambda hour: hour % 24 < hours).forecast
    assert forecast is None or 0 < forecast[0] <= forecast[1] <= forecast[2] <= WIDEST * forecast[0]


def test_a_range_is_put_in_words():
    assert Forecast(4 * DAY_S, 11 * DAY_S, 30 * DAY_S).sentence == "Critical in 4 to 30 days, most likely 11."
    assert (
        Forecast(DAY_S, 3 * DAY_S, 9 * DAY_S).sentence
        == "Critical in 24 hours to 9 days, most likely 3 days."
    )


def test_a_growing_fault_is_forecast_across_a_restart_and_a_repair_forgets_its_growth():
    story, sound, said = Story(), sim(), []
    blows = sim(machine=replace(example_machine("outer_race"), background=()))
    story.play(8, sound)
    assert not story.watches["s"].level_histories
    for step in range(60):
        (verdict,) = story.play(1, lambda: sound() + 0.25 * 1.04**step * blows(), every_s=6 * HOUR_S)  # noqa: B023
        said += [(verdict.measured_s, finding) for finding in verdict.findings]
        if step == 30:
            story.restart()
    critical_s = next(time_s for time_s, finding in said if finding.severity == "critical")
    forecasts = [(critical_s - time_s, f.outlook.forecast) for time_s, f in said if f.outlook.forecast]
    assert (
        len(forecasts) >= 15 and np.mean([each[0] <= true_s <= each[2] for true_s, each in forecasts]) > 0.85
    )
    assert list(dict.fromkeys(f.outlook.stage for _, f in said)) == ["early", "developing", "advanced"]
    story.repair()
    assert story.play(4, lambda: sound() + blows())[-1].findings[0].outlook.pace is None
