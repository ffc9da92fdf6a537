"""Stories in which a fault must not be lost, learnt or called healthy."""

from dataclasses import replace

import numpy as np
import pytest

from pipelines.bearings.catalogue import find_bearing
from pipelines.bearings.orders import Bearing, Orders
from pipelines.diagnosis.offline import diagnose
from pipelines.diagnosis.setup import Limit
from pipelines.recordings.reading import open_recording
from pipelines.simulation.machine import example_machine
from pipelines.simulation.sources import Impacts, Resonance
from tests.support.judging import general
from tests.support.story import BURST, Story, axes, conditions, cuts, cwru, in_turn, mix, noise, sim

ELSEWHERE = {
    "5 rpm slower": (1.0, {"rpm": 1765.0}, {"rpm": 1765}),
    "far slower": (1.0, {"rpm": 1315.0}, {"rpm": 1315}),
    "another unit": (9.80665, {"rpm": 1770.0, "unit": "m/s2"}, {"rpm": 1770}),
    "no unit": (1.0, {"rpm": 1770.0, "unit": None}, {"rpm": 1770}),
    "a higher rate": (1.0, {"rpm": 1770.0, "rate_hz": 25600.0}, {"rpm": 1770, "rate_hz": 25600}),
    "a lower rate": (1.0, {"rpm": 1770.0, "rate_hz": 6400.0}, {"rpm": 1770, "rate_hz": 6400}),
}


@pytest.mark.parametrize("change", ELSEWHERE)
def test_another_speed_unit_or_rate_neither_clears_a_rise_nor_learns_it(change):
    gain, stated, true = ELSEWHERE[change]
    story = Story()
    story.play(35, sim(rpm=1770), rpm=1770.0)
    story.play(4, sim(gain=4, rpm=1770, seed=1), rpm=1770.0)
    later = story.play(60, sim(gain=4 * gain, seed=2, **true), **stated)
    assert story.told() == ["raised"] and "healthy" not in conditions(later)
    assert conditions(story.play(3, sim(gain=4, rpm=1770, seed=3), rpm=1770.0)) == {"abnormal"}


@pytest.mark.parametrize("change", ["5 rpm slower", "far slower", "another unit", "a lower rate"])
def test_a_rise_that_comes_with_such_a_change_is_raised(change):
    gain, stated, true = ELSEWHERE[change]
    story = Story()
    story.play(35, sim(rpm=1770), rpm=1770.0)
    story.play(5, sim(gain=4.2 * gain, seed=2, **true), **stated)
    assert story.told() == ["raised"]


@pytest.mark.parametrize(("gain", "condition"), [(1, "stopped"), (30, "unknown")])
def test_standby_clears_nothing(data, gain, condition):
    story, sound = Story(), cwru(data, 97)
    story.play(35, cuts(sound, gain))
    story.play(6, cuts(cwru(data, 105), gain))
    standby = story.play(80, cuts(sound, 0.15 * gain))
    assert [alarm.condition for alarm in story.open()] == ["inner_race"] and "cleared" not in story.told()
    assert "healthy" not in conditions(standby) and (gain > 1 or conditions(standby) == {condition})


def test_a_fault_that_has_really_gone_clears_after_four_times_as_much_like_running(data):
    story, sound = Story(), cuts(cwru(data, 97))
    story.play(35, sound), story.play(8, cuts(cwru(data, 105)))
    assert "healthy" not in conditions(story.play(28, sound))
    assert story.play(8, sound)[-1].condition == "healthy" and story.told()[-1] == "cleared"


@pytest.mark.parametrize(
    "loads", [{}, {"low": {"load": 10.0}, "high": {"load": 90.0}}], ids=["unsaid", "said"]
)
def test_a_fault_that_shows_only_under_load_outlasts_a_light_weekend(loads):
    story, low, high = Story(), loads.get("low", {}), loads.get("high", {})
    for day in range(4):
        story.play(12, sim(seed=day), **low), story.play(12, sim(gain=2.5, seed=10 + day), **high)
    story.play(8, sim("outer_race", 2.5), **high)
    story.play(64, sim(seed=20), **low)
    assert story.told() == ["raised"]


def test_hard_impacts_from_the_first_day_are_a_finding_and_are_never_learnt(data):
    story = Story()
    verdicts = story.play(60, cuts(cwru(data, 185), length=24_576))
    assert "healthy" not in conditions(verdicts) and [alarm.fault for alarm in story.open()] == ["bearing"]
    assert story.told().count("raised") == 1


@pytest.mark.parametrize("bearings", [(Bearing("wrong", Orders(4.05, 5.95)),), ()], ids=["wrong", "none"])
def test_strong_impacts_at_no_stated_order_are_a_finding(bearings):
    blows = Impacts(0.15, (Resonance(3000, 800),), 3.62, jitter=0.004, scatter=0.15)
    story = Story(s=replace(general(), bearings=bearings))
    verdicts = story.play(40, sim(machine=replace(example_machine(), faults=(blows,))))
    assert conditions(verdicts) == {"abnormal"}
    assert [alarm.fault for alarm in story.open()] == ["bearing"] and "3.6" in story.open()[0].summary


def test_a_repair_that_changed_nothing_is_no_better_and_alarms_again():
    story = Story()
    story.play(35, sim()), story.play(4, sim(gain=11, seed=1))
    story.repair()
    assert "healthy" not in conditions(story.play(4, sim(gain=11, seed=2)))
    assert [alarm.severity for alarm in story.open()] == ["critical"]
    assert [(each.better, "no better" in each.summary) for each in story.outcomes] == [(False, True)]


@pytest.mark.parametrize("sound_first", [True, False])
def test_a_critical_fault_comes_back_critical(sound_first):
    story = Story()
    story.play(35 * sound_first, sim()), story.play(4, sim("outer_race")), story.play(4, sim("outer_race", 5))
    assert story.told() == ["raised", "escalated"]
    story.repair(), story.restart()
    story.play(3, sim("outer_race", 5, seed=1))
    assert [(alarm.condition, alarm.severity) for alarm in story.open()] == [("outer_race", "critical")]


@pytest.mark.parametrize("sound_first", [True, False])
def test_a_good_repair_is_better_but_standby_does_not_show_it(sound_first):
    story = Story()
    story.play(35 * sound_first, sim()), story.play(4, sim("outer_race", 5))
    story.repair()
    story.play(10, sim(gain=0.15, seed=1) if sound_first else noise(0.004))
    assert not story.outcomes
    assert conditions(story.play(4, sim(seed=2))) == {"healthy"}
    assert [each.better for each in story.outcomes] == [True] and not story.open()


def test_a_machine_that_was_learnt_shaking_is_running_once_it_is_repaired():
    story = Story(s=general(limits={"rms_g": Limit(0.3)}))
    story.play(35, sim(gain=8))
    story.repair()
    assert conditions(story.play(6, sim(seed=1))) == {"healthy"}
    assert [each.better for each in story.outcomes] == [True]


def test_the_worst_axis_speaks(data):
    story, sound = Story(s=general(("6203",))), cwru(data, 97)
    signal = axes(cuts(cwru(data, 105)), cuts(sound), cuts(sound, seed=1))
    verdicts = story.play(6, signal, axes=("x", "y", "z"))
    assert "healthy" not in conditions(verdicts) and [alarm.axis for alarm in story.open()] == ["x"]


@pytest.mark.parametrize("bursts", [30, 100])
@pytest.mark.parametrize("gains", [(1, 2), (2, 1), (1, 1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2)], ids=str)
def test_two_loads_do_not_hide_five_times_the_vibration(bursts, gains):
    story = Story()
    story.play(bursts, in_turn(*(sim(gain=gain, seed=n) for n, gain in enumerate(gains))))
    assert not story.events
    story.play(4, sim(gain=5, seed=99))
    assert story.told() == ["raised"]


@pytest.mark.parametrize("pattern", ["FF.", "F."])
def test_a_fault_that_comes_and_goes_is_one_alarm(pattern):
    story, signals = Story(), {"F": sim("outer_race"), ".": sim()}
    story.play(60, in_turn(*(signals[mark] for mark in pattern)))
    assert story.told() == ["raised"]


def test_an_odd_reading_now_and_then_is_nothing():
    story, sound = Story(), sim()
    story.play(100, in_turn(*[sound] * 9, sim("outer_race")))
    assert not story.events


def test_a_lost_speed_is_an_alarm_and_the_fault_is_not_learnt_meanwhile():
    story = Story()
    story.play(35, sim()), story.play(4, sim("outer_race"))
    blind = story.play(60, sim("outer_race", seed=1), rpm=None)
    assert (story.told(), story.told("sensor_fault")) == (["raised"], ["raised"])
    assert "speed" in story.open("sensor_fault")[0].summary and "healthy" not in conditions(blind)
    assert any("speed" in note for note in blind[-1].not_watched)
    story.play(4, sim("outer_race", seed=2))
    assert (story.told(), story.told("sensor_fault")) == (["raised"], ["raised", "cleared"])


@pytest.mark.parametrize("scale", [0.1, 0.2, 10])
@pytest.mark.parametrize("corrected", [True, False], ids=["a mistake corrected", "another range"])
def test_a_new_scale_carries_the_baseline_over(scale, corrected):
    story, before = Story(s=general(machine_class="large_flexible")), 5 if scale < 1 else 0.5
    story.play(35, sim(gain=before))
    story.reconfigure(scale=scale), story.restart()
    gain = before * (scale if corrected else 1)
    after = story.play(5, sim(gain=gain, seed=1))
    assert conditions(after) == {"healthy"} and any("scale" in note for note in after[0].not_watched)
    story.play(4, sim(gain=5 * gain, seed=2))
    assert story.told() == ["raised"]


def test_correcting_the_bearing_places_the_same_alarm(data):
    story, signal = Story(s=general(("6203",))), cuts(cwru(data, 169), length=24_576)
    story.play(35, signal)
    story.reconfigure(bearings=(find_bearing("6205"),))
    assert story.play(5, signal)[-1].condition == "inner_race"
    assert story.told() == ["raised", "escalated"] and story.open()[0].component == "6205 at s"


def test_taking_the_bearing_out_of_the_config_clears_nothing():
    story = Story()
    story.play(35, sim()), story.play(4, sim("outer_race", 0.7))
    story.reconfigure(bearings=(find_bearing("6309"),))
    story.play(60, sim(seed=1))
    assert story.told() == ["raised"]


@pytest.mark.parametrize("quiet", [noise(0.015), sim(gain=0.28)], ids=["white", "with lines"])
def test_a_quiet_machine_that_gains_a_tone_keeps_its_baseline(quiet):
    story, phases = Story(), np.random.default_rng(0)
    story.play(35, quiet)
    tone = lambda: 0.3 * np.sin(2 * np.pi * (0.0371 * np.arange(BURST) + phases.random()))  # noqa: E731
    assert "healthy" not in conditions(story.play(40, mix(quiet, tone))) and story.told() == ["raised"]


@pytest.mark.parametrize("learnt", [True, False])
def test_shaking_at_a_stated_speed_of_zero_is_no_stop(learnt):
    story = Story()
    story.play(35 * learnt, sim())
    assert "stopped" not in conditions(story.play(4, sim("outer_race", 40), rpm=0.0))
    assert "said to be stopped" in story.open("sensor_fault")[0].summary
    assert bool(story.open()) == learnt


@pytest.mark.parametrize("learnt", [True, False])
def test_a_sensor_that_feels_nothing_of_a_driven_machine_has_fallen_off(learnt):
    story = Story()
    story.play(35 * learnt, sim(), running=True)
    assert conditions(story.play(4, noise(0.003), running=True)) == {"sensor_fault"}
    assert "mounted" in story.open("sensor_fault")[0].summary


def test_a_frozen_buffer_is_a_sensor_fault_and_clears_nothing():
    story, frozen = Story(), sim()()
    story.play(4, sim("outer_race"))
    assert conditions(story.play(60, lambda: frozen)[1:]) == {"sensor_fault"}
    assert story.told() == story.told("sensor_fault") == ["raised"]


@pytest.mark.parametrize(("gain", "severity"), [(1.5, "warning"), (50, "critical")])
def test_a_violent_fault_is_critical_from_its_first_day(gain, severity):
    story = Story()
    story.play(3, sim("outer_race", gain))
    assert [alarm.severity for alarm in story.open() if alarm.bearing] == [severity]


def test_a_slow_rise_is_not_learnt_as_a_load():
    story, sound, gains = Story(), sim(), iter(np.geomspace(1, 4.5, 66))
    story.play(66, lambda: next(gains) * sound())
    assert story.told() == ["raised"]


def test_a_mature_baseline_raises_a_doubling_that_stays_but_not_one_that_goes_down_again():
    story = Story()
    story.play(80, sim())
    for day in range(3):
        assert "healthy" not in conditions(story.play(8, sim(gain=2.5, seed=day + 1)))
        story.play(16, sim(seed=day + 10))
    assert not story.events
    story.play(14, sim(gain=2.5, seed=20))
    assert [alarm.fault for alarm in story.open()] == ["change"]


def test_healthy_says_what_it_has_not_seen_and_is_surer_with_a_mature_baseline():
    verdicts = Story().play(80, sim(rate_hz=2000, length=4096), rate_hz=2000.0, unit=None)
    assert [note.partition(":")[0] for note in verdicts[-1].not_watched] == [
        "early bearing damage",
        "velocity",
    ]
    assert len(verdicts[10].not_watched) == 3
    assert verdicts[10].confidence < 0.9 < verdicts[-1].confidence


@pytest.mark.parametrize(
    "instead", [lambda: sim(rpm=1500, seed=2), lambda: noise(0.05)], ids=["slower", "standby"]
)
def test_a_nameplate_speed_that_no_longer_holds_clears_nothing(instead):
    story = Story()
    story.play(35, sim()), story.play(8, sim("outer_race", seed=1))
    later = story.play(40, instead())
    assert story.told() == ["raised"] and "healthy" not in conditions(later)
    story.repair()
    assert conditions(story.play(10, instead())) == {"unknown"} and not story.outcomes
    story.play(10, sim(seed=3))
    assert [outcome.better for outcome in story.outcomes] == [True]


def test_a_race_fault_is_not_healthy_for_a_wrong_bearing(data):
    recording = open_recording(data / "mfpt" / "OuterRaceFault_vload_1.mat")
    verdict = diagnose(recording.frames(), general(["6208"]))
    assert verdict.condition == "abnormal" and "check the bearing's number" in verdict.summary


def test_a_fault_outlasts_two_days_of_a_light_load_that_no_level_shows():
    story = Story()
    story.play(35, sim()), story.play(20, sim("outer_race", seed=1))
    assert "healthy" not in conditions(story.play(50, sim(seed=2)))
    assert story.told() == ["raised"]
    story.play(34, sim(seed=3))
    assert story.told() == ["raised", "cleared"]


def test_a_level_that_is_still_climbing_after_three_days_is_not_learnt_as_a_load():
    story, signal = Story(), sim()
    for hour in range(120):
        story.play(1, lambda hour=hour: 10 ** (hour / 9 / 20) * signal())
    assert story.told() == ["raised"]
