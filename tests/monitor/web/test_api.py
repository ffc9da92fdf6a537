import json
import re
from pathlib import Path

import numpy as np
import pytest

from monitor.web import api, downloads, history
from tests.support.daemon import Daemon
from tests.support.scene import BLOCK, staged
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    sensors = {"fan 2": {"machine": "Extractor"}, "listed": {}}
    with staged(tmp_path_factory.mktemp("api"), sensors=sensors) as scene:
        scene.play("fan 2", "healthy")
        scene.alarm = scene.fault("pump")
        yield scene


def names(scene, query=""):
    return [sensor["sensor"] for sensor in scene.get(f"sensors?{query}")["sensors"]]


def test_the_fleet_comes_worst_first_and_can_be_narrowed(scene):
    assert [name for name in names(scene) if name in ("fan 2", "listed", "pump")] == [
        "pump",
        "listed",
        "fan 2",
    ]
    assert names(scene, "q=EXTRACT+north") == names(scene, "standing=healthy") == ["fan 2"]
    assert names(scene, "q=outer+race+pump") == ["pump"]
    one = scene.get("sensors?limit=1")
    assert len(one["sensors"]) == 1 and one["total"] == sum(one["counts"].values()) >= 3


def test_a_damaged_machine_that_stops_is_still_a_warning(scene):
    scene.fault("mill", "inner_race")
    scene.plant.send("mill", np.random.default_rng(0).normal(0, 1e-4, 2 * BLOCK), rpm=0)
    wait_for(lambda: scene.get("sensors/mill")["condition"] == "stopped")
    mill = scene.get("sensors/mill")
    assert (mill["standing"], mill["damage"]) == ("warning", None)


def test_the_picture_shows_the_line_that_the_verdict_names(scene):
    picture = scene.get("sensors/pump/picture")
    line = next(line for line in picture["lines"] if line["found"])
    assert (line["place"], line["harmonic"]) == ("outer", 1)
    at = round(line["frequency_hz"] / picture["bin_hz"])
    assert max(picture["envelope"][at - 2 : at + 3]) > 5
    assert np.std(picture["waveform"]) == pytest.approx(scene.get("sensors/pump")["rms_g"], rel=0.01)


def test_the_trend_comes_in_columns(scene):
    trend = scene.get("sensors/pump/trend?span_s=3600")
    assert trend["condition"] == ["outer_race"] * 5
    assert len(trend["rms_g"]) == 5 and trend["time_s"] == sorted(trend["time_s"])
    assert len(scene.get("sensors/fan%202/trend")["time_s"]) == 1


def test_an_alarm_is_acknowledged_shelved_and_repaired(scene):
    alarm = scene.fault("press")
    assert scene.post(f"alarms/{alarm}/ack", {"note": "seen ✓"})[1]["state"] == "acknowledged"
    assert scene.post(f"alarms/{alarm}/shelve", {"duration_s": 60})[1]["state"] == "shelved"
    assert scene.post(f"alarms/{alarm}/shelve", {"duration_s": 0})[1]["state"] == "active"
    assert scene.post("sensors/press/repaired", {})[1]["cleared"][0]["id"] == alarm
    events = scene.get(f"history?alarm={alarm}")["events"]
    assert [e["event"] for e in events] == ["cleared", "unshelved", "shelved", "acknowledged", "raised"]
    assert scene.get("alarms?sensor=press")["alarms"] == []
    assert scene.get("alarms?sensor=press&cleared=5")["alarms"][0]["note"] == "seen ✓"


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("sensors/nobody", None, 404, "no sensor 'nobody'"),
        ("sensors/listed/picture", None, 404, "no recent signal"),
        ("sensors?limit=many", None, 400, "limit"),
        ("sensors/pump/trend?span_s=nan", None, 400, "span_s"),
        ("alarms/0/ack", {}, 404, "no open alarm"),
        ("alarms/{}/ack", None, 405, "Not Allowed"),
        ("alarms/{}/ack", [], 400, "object"),
        ("alarms/{}/ack", {"notes": "x"}, 400, "notes"),
        ("alarms/{}/ack", {"note": "x" * 2001}, 400, "limit is 2000"),
        ("alarms/{}/ack", {"note": "x" * 40_000}, 413, "size"),
        ("alarms/{}/shelve", {}, 400, "either until or duration_s"),
        ("alarms/{}/shelve", {"until": "2001-01-01T00:00:00Z"}, 400, "has passed"),
        ("alarms/{}/shelve", {"until": "2999-01-01T00:00:00"}, 400, "timezone"),
        ("alarms/{}/shelve", {"duration_s": 1e300}, 400, "a year at most"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(scene, path, body, status, cause):
    got, answer = scene.post(path.format(scene.alarm), body)
    assert got == status and cause in answer["error"]
    assert scene.get("sensors/pump")["alarms"][0]["state"] == "active"


def test_every_route_is_documented():
    manual = (Path(__file__).parents[3] / "docs" / "api.md").read_text()
    for route in (*api.routes, *downloads.routes, *history.routes):
        assert f"{route.method} {re.sub(r':[^}]+', '', route.path).removeprefix('/api/v1')}`" in manual


def test_a_taken_port_is_a_plain_error(scene, tmp_path, bearingd):
    second = Daemon(tmp_path, scene.broker, http={"listen": f"127.0.0.1:{scene.daemon.port}"})
    result = bearingd("run", "--config", second.config)
    assert result.returncode == 2 and "http.listen: cannot listen" in result.stderr


def test_health_says_why_it_is_bad(tmp_path):
    with staged(tmp_path) as scene:
        wait_for(lambda: scene.daemon.request("/healthz")[0] == 200)
        scene.broker.stop()
        wait_for(lambda: scene.daemon.request("/healthz")[0] == 503)
        assert scene.broker.url in json.loads(scene.daemon.request("/healthz")[1])["problems"]["broker"]
        assert scene.daemon.metric("bearingd_healthy") == 0
