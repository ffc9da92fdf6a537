"""The short form of benchmarks/plant.py."""

from itertools import count, islice

import pytest

from pipelines.evaluation.plant_run import run_plant
from pipelines.evaluation.plant_scoring import score, total
from pipelines.models.loading import load_model
from pipelines.simulation.plant.machine import PlantMachine


def is_cheap_and_described(machine):
    reporting = machine.reporting
    return (
        len(reporting.sensors) * 86400 / reporting.interval_s <= 16
        and reporting.speed_source != "none"
        and reporting.sensors[0].bearings
        and machine.truth.faults
        and all(fault.kind.endswith("race") for fault in machine.truth.faults)
    )


@pytest.fixture(scope="module")
def result():
    machines = list(islice(filter(is_cheap_and_described, (PlantMachine(0, n, 45) for n in count())), 4))
    histories = run_plant(machines, load_model())
    return total(score(machine.truth, history) for machine, history in zip(machines, histories, strict=True))


def test_sound_running_raises_nothing_and_reads_healthy(result):
    assert result.on_sound_machine == result.on_wrong_sensor == []
    assert result.when_sound["healthy"] > 0.9 * result.when_sound.total() > 300


def test_each_fault_has_one_alarm_in_time_which_stands_until_the_repair(result):
    assert len(result.outcomes) >= 4
    for outcome in result.outcomes:
        assert outcome.in_time and outcome.alarmed_once and not outcome.false_clears, outcome
    assert result.when_critical["healthy"] == 0 < result.when_critical.total()


def test_no_repair_is_misjudged(result):
    assert result.repairs[True, False] == result.repairs[False, True] == 0 < result.repairs[True, True]
