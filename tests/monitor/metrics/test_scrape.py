import asyncio
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from monitor.config.schema import Config
from monitor.daemon.daemon import Daemon
from monitor.metrics.scrape import SLICE_SENSORS, scrape
from tests.support.scene import TWO_BEARINGS, staged, two_damaged_bearings
from tests.support.waiting import wait_for

AWKWARD = 'line "1" \\ é\n{B}'


def samples_in(text):
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def lint(text):
    result = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    sensors = {
        "gearbox": TWO_BEARINGS,
        "pump": {"machine": AWKWARD},
        "quiet": {"alarms": {"silent_after_s": 2}},
    }
    with staged(tmp_path_factory.mktemp("metrics"), sensors=sensors) as scene:
        scene.fault("pump")
        yield scene


def test_promtool_finds_no_fault(scene):
    lint(scene.daemon.request("/metrics")[1])


def test_readings_are_the_verdicts_in_base_units(scene):
    verdict = scene.get("sensors/pump")

    def value(name, **labels):
        return scene.daemon.metric(f"bearingd_{name}", sensor="pump", site="north", machine=AWKWARD, **labels)

    assert value("sensor_condition", condition="outer_race") == value("sensor_alarm_severity") == 1
    assert value("alarm_open", state="active", severity="warning", kind="damage") == 1
    assert value("sensor_fault_score_ratio", fault="outer_race") == verdict["scores"]["outer_race"] > 0.5
    assert value("sensor_acceleration_rms_meters_per_second_squared") == pytest.approx(
        verdict["rms_g"] * 9.80665
    )
    assert value("sensor_velocity_rms_meters_per_second") == pytest.approx(verdict["velocity_mm_s"] / 1000)
    once_a_turn = value("sensor_tone_velocity_meters_per_second", tone="shaft_1x")
    assert once_a_turn == pytest.approx(verdict["tones"]["shaft_1x_mm_s"] / 1000) and once_a_turn > 0
    assert value("sensor_shaft_speed_hertz") == pytest.approx(1797 / 60, rel=0.02)
    assert 100 < value("sensor_vme_centre_hertz") < 6000


def test_a_silent_sensors_readings_disappear(scene):
    scene.play("quiet", "healthy")
    wait_for(lambda: scene.daemon.metric("bearingd_sensor_condition", sensor="quiet", condition="silent"))
    samples = samples_in(scene.daemon.request("/metrics")[1])
    assert {sample.name for sample in samples if sample.labels.get("sensor") == "quiet"} == {
        "bearingd_alarm_open",
        "bearingd_machine_alarm_severity",
        "bearingd_machine_rank",
        "bearingd_machine_standing",
        "bearingd_sensor_alarm_severity",
        "bearingd_sensor_condition",
        "bearingd_sensor_info",
        "bearingd_sensor_last_seen_timestamp_seconds",
    }


def test_two_alarms_of_one_kind_on_one_sensor_are_two_series(scene):
    scene.plant.send("gearbox", two_damaged_bearings(6))
    wait_for(lambda: scene.daemon.metric("bearingd_alarm_open", sensor="gearbox", kind="damage") == 2)
    samples = samples_in(scene.daemon.request("/metrics")[1])
    assert max(Counter((each.name, *sorted(each.labels.items())) for each in samples).values()) == 1
    parts = {each.labels["component"] for each in samples if each.name == "bearingd_alarm_open"}
    assert {"bearing 1 at gearbox", "bearing 2 at gearbox"} <= parts


def test_every_metric_is_documented(scene):
    manual = (Path(__file__).parents[3] / "docs" / "metrics.md").read_text()
    lines = scene.daemon.request("/metrics")[1].splitlines()
    names = [line.split()[2] for line in lines if line.startswith("# TYPE bearingd_")]
    assert names and [name for name in names if f"`{name}`" not in manual] == []


def test_a_large_scrape_is_whole_and_lets_other_work_in(tmp_path):
    count = SLICE_SENSORS + 1

    async def scrape_counting_turns():
        config = Config.model_validate(
            {"state_dir": tmp_path, "sensors": {f"s{n}": {} for n in range(count)}}
        )
        daemon = Daemon(config)  # never run, so it opens no socket
        daemon.fleet.restore(await daemon.store.load())
        scraping, turns = asyncio.create_task(scrape(daemon.facade)), 0
        while not scraping.done():
            turns += 1
            await asyncio.sleep(0)
        await daemon.store.close()
        return scraping.result().decode(), turns

    text, turns = asyncio.run(scrape_counting_turns())
    lint(text)
    assert sum(sample.name == "bearingd_sensor_condition" for sample in samples_in(text)) == count
    assert turns > text.count("\n") / SLICE_SENSORS
