"""The history, the journal and closing, through the API of a real daemon."""

from urllib.parse import urlencode

import pytest

from tests.support.scene import staged

FAN = {"machines": {"fan": {"rpm": 1797}}, "sensors": {"de": {"machine": "fan"}, "nde": {"machine": "fan"}}}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("history"), **FAN) as scene:
        yield scene


def pages(scene, **query):
    page = scene.get(f"history?{urlencode(query)}")
    yield page["events"]
    if page["next"]:
        yield from pages(scene, **query | {"before": page["next"]})


def test_each_note_stays_with_its_own_event_and_an_ended_alarm_takes_its_outcome(scene):
    alarm = scene.fault("de")
    assert scene.post(f"alarms/{alarm}/ack", {"note": "heard"})[1]["site"] == "north"
    assert scene.post(f"alarms/{alarm}/note", {"note": "spare ordered"})[1]["state"] == "acknowledged"
    scene.post("machines/fan/repaired", {"work_order": "WO-12"})
    closed = scene.post(f"alarms/{alarm}/close", {"found": "confirmed"})[1]
    assert (closed["found"], closed["work_order"], closed["machine_label"]) == ("confirmed", "WO-12", "fan")
    assert [(e["event"], e["note"], e["found"]) for e in scene.get(f"history?alarm={alarm}")["events"]] == [
        ("closed", "", "confirmed"),
        ("cleared", "", None),
        ("noted", "spare ordered", None),
        ("acknowledged", "heard", None),
        ("raised", "", None),
    ]
    assert [a["id"] for a in scene.get("alarms?machine=fan&cleared=1&found=confirmed&q=wo-12")["alarms"]] == [
        alarm
    ]
    assert [e["title"] for e in scene.get("journal?sensor=de")["entries"]][-2:] == [
        "Repaired",
        "Closed: fault confirmed",
    ]


def test_the_history_is_searched_and_paged_to_its_end(scene):
    notes = [f"Tür {number}" for number in range(7)]
    for note in notes:  # all at one instant, so that no page can end by the time alone
        entry = {"event": "greased", "note": note, "time": "2020-01-01T00:00:00Z"}
        assert scene.post("machines/fan/journal", entry)[0] == 200
    found = list(pages(scene, sensor="nde", q="greased tur", limit=3))
    assert [len(page) for page in found] == [3, 3, 1]
    assert [event["note"] for page in found for event in page] == notes[::-1]
    assert [event for page in pages(scene, limit=2) for event in page] == scene.get("history")["events"]


def test_a_removed_sensor_keeps_its_history_and_its_waveform(scene):
    alarm = scene.fault("old")
    scene.post("sensors/old/forget", {"note": "scrapped"})
    for scope in ("sensor", "machine"):
        assert [e["note"] for e in scene.get(f"history?{scope}=old")["events"]] == ["scrapped", ""]
        assert [a["id"] for a in scene.get(f"alarms?{scope}=old&cleared=5")["alarms"]] == [alarm]
    assert scene.daemon.request(f"/api/v1/alarms/{alarm}/waveform.npz", text=False)[0] == 200


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("history?sensor=never", None, 404, "no sensor 'never'"),
        ("report.html?tz=Europe", None, 400, "tz"),
        ("trend.csv?tz=/etc/hostname", None, 400, "tz"),
        ("report.html?since=9999-12-31T23:00:00-12:00", None, 400, "future"),
        ("alarms/0/work-order.html", None, 404, "no alarm"),
        ("history?before=soon", None, 400, "before"),
        ("alarms?since=2027-01-02T00:00:00Z&until=2026-01-02T00:00:00Z", None, 400, "later than"),
        ("alarms/0/close", {"found": "nothing"}, 404, "no alarm '0'"),
        ("alarms/0/close", {"found": "maybe"}, 400, "normal_running"),
        ("machines/fan/journal", {"note": " "}, 400, "empty"),
        ("machines/fan/journal", {"note": "x", "time": "2999-01-01T00:00:00Z"}, 400, "in the future"),
        ("machines/fan/journal", {"note": "x", "work_order": "1" * 101}, 400, "limit is 100"),
    ],
)
def test_bad_input_is_named(scene, path, body, status, cause):
    got, answer = scene.post(path, body)
    assert got == status and cause in answer["error"]
