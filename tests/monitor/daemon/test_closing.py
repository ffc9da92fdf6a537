"""What follows from each thing that a person may have found."""

from dataclasses import replace

import pytest

from monitor.store.history import Subject
from pipelines.errors import InputError
from pipelines.simulation.machine import example_machine
from pipelines.simulation.simulator import Simulator
from tests.support.bursts import HOUR_S, Signals
from tests.support.scene import TWO_BEARINGS, two_damaged_bearings
from tests.support.stepped import SteppedDaemon

BURST = 12_288
SENSORS = {"defaults": {"bearing": "6205", "alarms": {"silent_after_s": 1e9}}}


@pytest.fixture
def daemon(tmp_path):
    with SteppedDaemon(tmp_path, **SENSORS) as daemon:
        daemon.sound, daemon.blows = (
            Signals(),
            Simulator(replace(example_machine("outer_race"), background=())),
        )
        yield daemon


def hourly(daemon, count, gain=1.0, fault=0.0, **fields):
    """Return the names of the events that these bursts bring about."""
    before = len(daemon.history())
    for _ in range(count):
        daemon.wait(HOUR_S)
        samples = gain * daemon.sound(length=BURST) + fault * daemon.blows.read(BURST)
        daemon.send("pump", samples, time=daemon.date_s - 2, **fields)
        daemon.wait(30)
    return [event.name for event in daemon.history()[before:]]


def close(daemon, found, **options):
    (alarm,) = daemon.ask("alarms")
    return daemon.ask("close", alarm.id, found, **options)


def test_a_confirmed_fault_is_checked_as_a_repair_and_keeps_its_outcome(daemon):
    assert hourly(daemon, 8) + hourly(daemon, 4, fault=0.7) == ["raised"]
    alarm, _ = close(daemon, "confirmed", note="spalled", work_order="WO-7")
    assert hourly(daemon, 4) == ["checked"]
    daemon.restart()
    stored = daemon.ask("alarm", alarm.id)
    assert (stored.state, stored.found, stored.work_order, stored.note) == (
        "cleared",
        "confirmed",
        "WO-7",
        "spalled",
    )


def test_nothing_found_is_quiet_and_never_healthy_until_the_fault_grows(daemon):
    assert hourly(daemon, 8) + hourly(daemon, 6, fault=0.7) == ["raised"]
    first, _ = close(daemon, "nothing")
    daemon.restart()
    assert hourly(daemon, 12, fault=0.7) == []
    verdict = daemon.verdict("pump")
    assert (verdict.condition, verdict.findings) == ("unknown", ()) and "nothing was found" in verdict.summary
    assert hourly(daemon, 4, fault=1.5) == ["raised"]
    (again,) = daemon.ask("alarms")
    assert again.fault == "outer_race" and again.id != first.id


@pytest.mark.parametrize("loud", [{}, {"load": 9.0}], ids=["unsaid load", "known load"])
def test_normal_running_is_learnt_beside_the_old_state_and_hides_no_fault(daemon, loud):
    quiet = {"load": 8.0} if loud else {}
    assert hourly(daemon, 8, **quiet) + hourly(daemon, 4, 4.5, **loud) == ["raised"]
    assert "now normal" in close(daemon, "normal_running")[1]
    daemon.restart()
    for gain, fields in ((4.5, loud), (1.0, quiet)):
        assert hourly(daemon, 14, gain, **fields) == []
        assert daemon.verdict("pump").condition == "healthy"
    assert hourly(daemon, 4, fault=0.7, **quiet) == ["raised"]


def test_fault_lines_cannot_be_taught_away(daemon):
    assert hourly(daemon, 8) + hourly(daemon, 4, fault=4) == ["raised"]
    first, effect = close(daemon, "normal_running")
    assert "cannot be taught" in effect and hourly(daemon, 4, fault=4) == ["raised"]
    assert daemon.ask("alarms")[0].severity == first.severity == "critical"


def test_closing_one_bearing_leaves_the_other_standing(tmp_path):
    with SteppedDaemon(tmp_path, sensors={"pump": TWO_BEARINGS}) as daemon:
        daemon.send("pump", two_damaged_bearings(5))
        first, second = daemon.ask("alarms")
        daemon.ask("close", first.id, "confirmed")
        assert [each.id for each in daemon.verdict("pump").findings] == [second.id]


def test_a_silence_cannot_be_closed_and_an_overlong_note_changes_nothing(daemon):
    hourly(daemon, 4, fault=1)
    with pytest.raises(InputError, match="limit is 2000"):
        close(daemon, "nothing", note="x" * 2001)
    assert len(daemon.verdict("pump").findings) == 1
    close(daemon, "confirmed")
    daemon.wait(2e9)
    with pytest.raises(InputError, match="silence"):
        close(daemon, "nothing")


def test_a_repair_and_a_removal_with_no_alarm_keep_their_notes(daemon):
    hourly(daemon, 1)
    daemon.ask("repaired", "pump", "new seals", work_order="7")
    daemon.ask("forget", "pump", "scrapped")
    daemon.restart()
    told = [entry for _, entry in daemon.ask("history", Subject(("pump",)))]
    assert [(e.kind, e.note, e.work_order) for e in told] == [
        ("forgotten", "scrapped", ""),
        ("repaired", "new seals", "7"),
    ]


def test_a_neighbour_that_hears_a_dismissed_fault_raises_nothing_either(tmp_path):
    on_fan = {"machine": "fan", "bearing": "6205"}
    with SteppedDaemon(tmp_path, machines={"fan": {}}, sensors={"de": on_fan, "nde": on_fan}) as daemon:
        signals = Signals()
        for number in range(12):
            daemon.wait(HOUR_S)
            for name, gain in (("de", 1.0), ("nde", 0.3)):
                daemon.send(name, gain * signals("outer_race", BURST), time=daemon.date_s - 2)
            daemon.wait(30)
            if number == 5:
                assert close(daemon, "nothing")[0].heard_at == ("de", "nde")
        assert daemon.ask("alarms") == []
        assert {daemon.verdict(name).condition for name in ("de", "nde")} == {"unknown"}
