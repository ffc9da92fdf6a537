"""Early damage is found, and no sound bearing is blamed."""

from dataclasses import replace

import numpy as np
import pytest

from pipelines.bearings.catalogue import find_bearing
from pipelines.bearings.orders import Bearing, Orders, orders_from_geometry
from pipelines.diagnosis.offline import diagnose, verdicts
from pipelines.machines.drive_train import DriveTrain
from pipelines.machines.parts import Belt, Shaft
from pipelines.recordings.reading import open_recording
from pipelines.signals.frame import Frame
from pipelines.simulation.machine import example_fault, example_machine, example_resonances
from pipelines.simulation.simulator import Simulator
from pipelines.simulation.sources import Hiss, Impacts, Modulation, Resonance
from tests.support.judging import BLOCK, general, judged, simulated
from tests.support.story import Story, conditions, cwru, mix, sim

OF_BEARINGS = {"outer_race", "inner_race", "ball", "cage", "bearing"}
RING = example_resonances(12000)
OUTER = find_bearing("6205").orders.outer


def machine_with(*sources, rpm=1480):
    machine = example_machine(rpm=rpm)
    return replace(machine, background=(*machine.background, *sources))


def only(*sources, seed=1):
    return sim(machine=replace(example_machine(), background=sources), seed=seed)


def verdict_on(signal, setup, rpm, rate_hz=12000.0):
    return diagnose([Frame(np.atleast_2d(signal).astype(np.float32), rate_hz, "g", rpm)], setup)


def blamed(verdict):
    return {finding.fault for finding in verdict.findings} & OF_BEARINGS


@pytest.mark.parametrize("bearings", [("6205",), ()])
def test_a_line_that_was_always_there_is_nothing_and_its_growth_alarms_within_twelve_bursts(bearings):
    ripple = Hiss(0.05, (Resonance(900, 400),), (Modulation(OUTER, depth=0.3),))
    story, sound = Story(s=general(bearings)), mix(sim(), only(ripple))
    before = story.play(80, sound)
    assert not story.events and conditions(before[10:]) == {"healthy" if bearings else "unknown"}
    story.restart()
    level_g = 0.02 if bearings else 0.03
    story.play(12, mix(sound, only(Impacts(level_g, RING, OUTER, jitter=0.002), seed=2)))
    (finding,) = story.machine.findings
    assert finding.fault == ("outer_race" if bearings else "bearing") and "107." in finding.summary
    assert not blamed(verdict_on(mix(sound, only(Impacts(level_g, RING, OUTER)))(), general(()), 1797.0))


def test_one_burst_with_a_plain_line_adds_up_to_nothing():
    story = Story()
    story.play(30, sim())
    story.play(1, sim("outer_race", seed=1))
    assert conditions(story.play(6, sim(seed=2))[2:]) == {"healthy"} and not story.events


LOCKED = {
    "a blow in each turn": Impacts(0.2, RING, order=1),
    "a hard blow in each turn": Impacts(0.5, RING, order=1, scatter=0.2),
    "three vanes": Hiss(0.2, RING, (Modulation(3, depth=0.9),)),
    "three vanes and a blow": Hiss(0.2, RING, (Modulation(3, depth=0.9), Modulation(1, depth=0.4))),
    "five lobes": Impacts(0.06, RING, order=5),
    "a belt": Hiss(0.2, RING, (Modulation(0.39, depth=0.8, sharpness=4),)),
}


@pytest.mark.parametrize("name", LOCKED)
@pytest.mark.parametrize("bearings", [("6309",), ("6203",), ()])
def test_what_is_locked_to_the_shaft_or_a_belt_is_no_bearing(name, bearings):
    machine = machine_with(LOCKED[name])
    assert not blamed(verdict_on(Simulator(machine).read(2 * BLOCK), general(bearings), 1500.0))
    story = Story(s=general(bearings))
    story.play(22, sim(rpm=1480), rpm=1480.0)
    story.play(10, sim(machine=machine), rpm=1480.0)
    assert not {finding.fault for finding in story.machine.findings} & OF_BEARINGS


@pytest.mark.parametrize("part", ["blades", "belt"])
def test_a_declared_part_is_no_bearing_however_hard_it_strikes(part):
    motor = Shaft("motor", blades=3 if part == "blades" else None)
    train = DriveTrain((motor, Shaft("fan", motor, Belt(160, 250, 1310))))
    blows = Impacts(0.3, (Resonance(3000, 1500),), order=3 if part == "blades" else np.pi * 160 / 1310)
    signal = Simulator(machine_with(blows)).read(2 * BLOCK)
    assert blamed(verdict_on(signal, general(["6309"]), 1480.0))
    assert not blamed(verdict_on(signal, general(["6309"], train=train), 1480.0))


def test_where_a_burst_cannot_part_a_race_from_the_shaft_it_says_so():
    setup = replace(
        general(), bearings=(Bearing("it", orders_from_geometry(balls=8, ball_mm=1, pitch_mm=4)),)
    )
    verdict = judged(Simulator(machine_with(Impacts(0.04, RING, 3))).read(BLOCK), setup=setup, rpm=1480.0)[-1]
    assert (
        verdict.condition == "unknown" and "cannot part that from a harmonic of the shaft" in verdict.summary
    )


@pytest.mark.parametrize("stated", [1450.0, 1480.0, 1500.0])
def test_the_true_speed_is_good_to_a_thousandth_and_owes_nothing_to_a_race(stated):
    fault = example_fault("outer_race", find_bearing("6309").orders, RING)
    machine = replace(machine_with(replace(fault, modulations=(Modulation(1, depth=0.6),))), drift=0.0)
    verdict = verdict_on(Simulator(machine).read(BLOCK), general(["6309"]), stated)
    assert verdict.condition == "outer_race" and verdict.rpm == pytest.approx(1480, rel=0.001)


def test_a_wrong_bearing_or_speed_gives_no_place_and_says_what_would_fit(data):
    wrong_bearing = verdict_on(cwru(data, 130), general(["6215"]), 1796.0)
    assert blamed(wrong_bearing) == {"bearing"} and "107.7 Hz (3.6" in wrong_bearing.summary
    assert blamed(verdict_on(cwru(data, 130), general(), 1480.0)) == {"bearing"}
    wrong_speed = verdict_on(cwru(data, 105), general(), 2700.0)
    assert blamed(wrong_speed) == {"bearing"}
    assert wrong_speed.evidence["estimated_rpm"] == pytest.approx(1797, rel=0.01)


def test_another_count_of_balls_is_named_when_it_fits_better():
    stated = find_bearing("6205").orders
    real = Orders(*(order * 8 / 9 for order in (stated.outer, stated.inner)), stated.ball, stated.cage)
    machine = machine_with(example_fault("outer_race", real, RING))
    verdict = verdict_on(Simulator(machine).read(2 * BLOCK), general(), 1480.0)
    assert "outer race in 6205, if that has 8 balls" in verdict.summary


def test_with_only_a_speed_damage_is_found_with_its_order_and_the_counts_that_fit(data):
    verdict = verdict_on(cwru(data, 130), general(()), 1796.0)
    assert blamed(verdict) == {"bearing"}
    assert "107.7 Hz (3.6" in verdict.summary and "outer race of one with 9 balls" in verdict.summary


def test_with_no_speed_a_clear_one_is_offered_as_an_estimate(data):
    verdict = verdict_on(cwru(data, 105), general(), None)
    assert verdict.rpm is None and verdict.evidence["estimated_rpm"] == pytest.approx(1797, rel=0.01)
    assert "only an estimate" in verdict.summary
    noise = np.random.default_rng(0).normal(0, 0.1, BLOCK)
    assert "estimated_rpm" not in verdict_on(noise, general(), None).evidence


@pytest.mark.parametrize("condition", ["healthy", "outer_race", "inner_race"])
def test_bursts_of_a_tenth_of_a_second_are_judged_together(condition):
    seen = Story().play(12, sim(condition, rate_hz=25600, length=2560), rate_hz=25600.0, every_s=10.0)
    assert "too short to be judged alone" in seen[0].not_watched[0]
    assert seen[-1].condition == condition


def test_damage_in_two_places_quotes_two_lines_and_one_line_is_one_place():
    both = simulated("outer_race", 2) + simulated("inner_race", 2, seed=1)
    verdict = judged(both)[-1]
    assert verdict.condition == "combined" and verdict.summary.count("x shaft speed") == 2
    for seed in range(6):
        swings = (Modulation(1, depth=0.9, sharpness=3), Modulation(2, depth=0.7))
        machine = machine_with(Impacts(0.3, RING, OUTER, jitter=0.003, modulations=swings))
        assert judged(Simulator(machine, seed).read(BLOCK), rpm=1480.0)[-1].condition == "outer_race"


@pytest.mark.parametrize("condition", ["healthy", "outer_race"])
def test_a_fast_stream_from_a_shaft_at_20_rpm_is_judged(condition):
    simulator = Simulator(example_machine(condition, rate_hz=51200, rpm=20))
    frames = (Frame(simulator.read(1 << 20)[None], 51200.0, None, 20.0) for _ in range(4))
    *_, (_, last) = verdicts(frames, general())
    assert last.condition == condition or ("sensor's own noise" in last.summary and condition == "healthy")


@pytest.mark.parametrize("name", ["IntermediateSpeedBearing", "OilPumpBearing", "PlanetBearing"])
def test_a_slow_bearing_that_is_drowned_in_sensor_noise_is_not_called_healthy(data, name):
    recording = open_recording(data / "mfpt" / f"{name}.mat")
    verdict = diagnose(recording.frames(), general(()).or_orders(recording.orders))
    assert verdict.condition != "healthy" and not blamed(verdict)


def test_on_a_mems_rig_race_faults_are_placed_ball_faults_found_and_no_sound_bearing_is_blamed(data):
    setup = general(()).or_orders(Orders(3.052, 4.948, 3.984, 0.382))
    wanted = {"GoB": set(), "HOR": {"outer_race"}, "HIR": {"inner_race"}, "HBF": {"bearing"}}
    wrong = []
    for path in sorted((data / "adi").glob("*.npy")):
        rpm, kind, *_ = path.name.split("_")
        if blamed(verdict_on(np.load(path).T / 1000, setup, float(rpm), 20000.0)) != wanted[kind]:
            wrong.append(kind)
    assert "GoB" not in wrong and len(wrong) <= 2


@pytest.mark.parametrize("seed", range(3))
def test_a_race_beside_a_harmonic_is_placed_though_its_load_swings_deeply(seed):
    swing = (Modulation(1, depth=0.95, sharpness=3),)
    blows = Impacts(0.15, RING, find_bearing("6203").orders.outer, jitter=0.002, modulations=swing)
    signal = Simulator(machine_with(blows, rpm=1772), seed).read(2 * BLOCK)
    assert blamed(verdict_on(signal, general(["6203"]), 1772.0)) == {"outer_race"}
