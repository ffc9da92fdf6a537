import json
import os
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.cli.dates import parse_duration_s, parse_time
from pipelines.errors import InputError
from tests.support.scene import staged
from tests.support.waiting import free_port

TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("control")
    (folder / "token").write_text(TOKEN)
    with staged(folder, http={"token": {"file": "token"}}, sensors={"a": {}, "b": {}}) as scene:
        scene.play("fan", "healthy")
        scene.alarm = scene.fault("pump")
        yield scene


@pytest.fixture
def control(scene, bearingd):
    def run(*arguments):
        result = bearingd(*arguments, "--url", scene.daemon.url, env={**os.environ, "BEARINGD_TOKEN": TOKEN})
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_status_lists_the_worst_first(control):
    text = control("status")
    assert "is healthy" in text and text.index("outer_race") < text.index("fan")
    assert "a and 1 more: No signal has come" in text
    assert json.loads(control("status", "--json").splitlines()[-1])["sensor"] == "fan"


def test_an_alarm_through_its_life(scene, control, bearingd):
    alarm = scene.fault("press", "inner_race")
    refused = bearingd("ack", alarm, "--url", scene.daemon.url)
    assert refused.returncode == 2 and "BEARINGD_TOKEN" in refused.stderr

    done = bearingd("ack", "press", "--config", scene.daemon.config, "--note", "[red]loud\x1b[2J\nagain")
    assert "acknowledged" in done.stdout, done.stderr
    assert r"Note: [red]loud\x1b[2J\nagain" in control("alarms", "press")

    until = f"{datetime.now() + timedelta(days=2):%Y-%m-%d %H:%M}"
    assert f"shelved until {until}" in control("shelve", alarm, "--until", until)
    assert f"shelved until {until}" in control("status")
    assert "active" in control("shelve", alarm, "--undo")
    assert "shelved until" in control("shelve", alarm, "--for", "8h")
    assert "cleared" in (said := control("repaired", "press")) and "keeps its baseline" in said
    assert control("alarms", "press") == "No alarm is open.\n"
    assert json.loads(control("alarms", "press", "--all", "--json"))["id"] == alarm


@pytest.mark.parametrize("suffix", [".npz", ".csv"])
def test_diagnose_reads_an_export(scene, control, bearingd, tmp_path, suffix):
    file = tmp_path / f"alarm{suffix}"
    control("export", scene.alarm, file)
    result = bearingd("diagnose", file, *["--bearing", "6205"] * (suffix != ".npz"), "--json")
    assert json.loads(result.stdout)["condition"] == "outer_race"
    assert "exists" in bearingd("export", scene.alarm, file, "--url", scene.daemon.url).stderr


def test_an_absent_daemon_is_one_message(bearingd):
    result = bearingd("status", "--url", f"127.0.0.1:{free_port()}")
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and "no daemon answers" in result.stderr


@pytest.mark.parametrize(
    ("text", "hours"), [("8h", 8), ("90 min", 1.5), ("1,5 Days", 36), ("1d 12h", 36), ("2W", 336)]
)
def test_durations_as_people_type_them(text, hours):
    assert parse_duration_s(text) == hours * 3600


@pytest.mark.parametrize("text", ["8", "", "-1h", "0h", "1 month", "1,000h"])
def test_a_duration_is_never_guessed(text):
    with pytest.raises(InputError, match="duration"):
        parse_duration_s(text)


def test_a_time_needs_its_year_first():
    assert parse_time("2027/01/05 08:00") == parse_time("2027-01-05t08:00")
    with pytest.raises(InputError, match="year first"):
        parse_time("01/02/2027")


@given(st.text("0123456789dhmTZ:-+., ", max_size=20))
def test_any_text_is_read_or_refused(text):
    for parse in (parse_duration_s, parse_time):
        try:
            assert parse(text)
        except InputError as error:
            assert repr(text) in str(error)
