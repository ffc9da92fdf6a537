import numpy as np
import pytest

from pipelines.diagnosis.watch import Watch
from pipelines.errors import InputError
from tests.support.judging import BLOCK, conditions, general, judged, simulated

NO_BEARING = {"setup": general(bearings=()), "rpm": None}


@pytest.fixture(scope="module")
def healthy():
    return simulated(blocks=35)


def at_rest(blocks, level=0.004):
    return level * np.random.default_rng(1).standard_normal(int(blocks * BLOCK))


def test_with_no_speed_or_bearing_a_change_is_abnormal_and_the_state_says_what_to_add(healthy):
    verdicts = judged(healthy, simulated("outer_race", blocks=4), **NO_BEARING)
    assert {verdict.condition for verdict in verdicts[:35]} == {"unknown"}
    assert "rpm" in verdicts[34].summary and "bearing" in verdicts[34].summary
    assert [(verdict.condition, verdict.severity) for verdict in verdicts[-2:]] == [
        ("abnormal", "warning")
    ] * 2


def test_one_knock_is_not_a_change(healthy):
    knocked = simulated(blocks=3, seed=1)
    knocked[BLOCK // 2 : BLOCK // 2 + 20] += 5
    assert conditions(healthy, knocked)[35:] == ["unknown", "healthy", "healthy"]


def test_a_higher_speed_explains_a_rise_that_is_a_change_at_the_old_speed(healthy):
    watch = Watch(general())
    judged(healthy, watch=watch)
    assert set(conditions(4 * simulated(blocks=3, rpm=3000), watch=watch, rpm=3000.0)) == {"healthy"}
    assert conditions(4 * simulated(blocks=3), watch=watch)[-1] == "abnormal"


def test_severity_follows_growth(healthy):
    fault = simulated("outer_race", blocks=3)
    assert [verdict.severity for verdict in judged(healthy, fault, 3 * fault)[36::3]] == [
        "warning",
        "critical",
    ]
    assert [verdict.severity for verdict in judged(fault, 4 * fault)[1::3]] == ["warning", "critical"]


def test_a_bearing_that_is_bad_from_the_start_stays_reported():
    assert set(conditions(simulated("inner_race", blocks=40))) == {"inner_race"}


@pytest.mark.parametrize("unit", ["g", None])
def test_starts_and_stops_raise_nothing(healthy, unit):
    seen = conditions(healthy, simulated(blocks=0.5), at_rest(5), simulated(blocks=4.5, seed=2), unit=unit)
    assert seen[35:] == ["unknown", *["stopped"] * 4, "unknown", *["healthy"] * 4]


def test_a_baseline_that_was_learnt_at_rest_is_dropped_at_the_first_start(healthy):
    seen = conditions(at_rest(35), healthy, at_rest(2), unit=None)
    assert "abnormal" not in seen and seen[-1] == "stopped"


def test_stopped_needs_a_speed_of_zero_or_a_level_that_no_running_machine_has():
    assert conditions(np.zeros(BLOCK), rpm=0.0) == ["stopped"]
    assert conditions(at_rest(1, 0.001)) == ["stopped"]
    assert conditions(0.05 * simulated("outer_race")) == ["outer_race"]


def test_baseline_and_tuning_survive_a_restart_and_can_be_reset(healthy):
    old, new = Watch(general()), Watch(general())
    judged(healthy, watch=old)
    new.restore(old.dump())
    assert new.denoisers == old.denoisers != Watch(general()).denoisers
    assert new.dump() == old.dump()
    assert conditions(4 * simulated(blocks=3), watch=new)[-1] == "abnormal"
    new.reset_baseline()
    assert conditions(4 * simulated(blocks=3), watch=new)[-1] == "healthy"


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"[]",
        b'{"format": 2}',
        b'{"format": 3, "model": "x"}',
        b'{"format": 1, "model": "x", "axes": [{}]}',
    ],
)
def test_damaged_memory_is_refused(data):
    with pytest.raises(InputError, match="stored tuning and baseline"):
        Watch(general()).restore(data)
