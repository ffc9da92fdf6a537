"""Days of bursts, wrong clocks and restarts, on a daemon whose clocks are in the test's hands."""

from dataclasses import replace

import pytest

from pipelines.simulation.train import example_train
from pipelines.simulation.train_simulator import TrainSimulator
from tests.support.bursts import BLOCK, BLOCK_S, DAY_S, HOUR_S, Signals, message
from tests.support.stepped import START_S, SteppedDaemon

BEARING = {"bearing": "6205"}
SILENCE = [("raised", "silent"), ("cleared", "silent")]
ON_CHANGE = {"speed": {"topic": "drive", "stale_s": None}}


@pytest.fixture
def daemon(tmp_path):
    with SteppedDaemon(tmp_path, defaults=BEARING) as stepped:
        yield stepped


@pytest.fixture
def signals():
    return Signals()


def burst(daemon, samples, period_s, *, pieces=1, ahead_s=0.0, **fields):
    """Send what has just been measured, and wait for the next time."""
    began_s, length = daemon.date_s + ahead_s - len(samples) / 12000, len(samples) // pieces
    for start in range(0, len(samples), length):
        daemon.send("pump", samples[start : start + length], time=began_s + start / 12000, **fields)
    daemon.wait(min(period_s, 8.0))
    daemon.wait(max(period_s - 8.0, 0.0))


def stream(daemon, signals, condition, blocks, **fields):
    for _ in range(4 * blocks):
        burst(daemon, signals(condition, BLOCK // 4), BLOCK_S / 4, **fields)


def one_sensor():
    """Bursts of 3 s in two messages: two blocks, of which the second waits for the burst's end."""
    signals, conditions = Signals(), ["healthy"] * 17 + ["outer_race"] * 9 + ["healthy"] * 31
    return {"defaults": BEARING}, [{"pump": signals(condition, 36_000)} for condition in conditions]


def three_sensors():
    sensors = {name: {"machine": "train", **BEARING} for name in ("motor-nde", "motor-de")}
    sensors["driven"] = {"machine": "train", "bearing": "6309"}
    simulator = TrainSimulator(example_train({"motor-de": "outer_race"}))
    rounds = [simulator.read(18_000, faults=level) for level in [0.0] * 17 + [2.0] * 8]
    return {"machines": {"train": {}}, "sensors": sensors}, rounds


def outcome(folder, config, rounds, way):
    """Send a burst from each sensor every six hours, and return the events and the trends."""
    period_s = 6 * HOUR_S
    with SteppedDaemon(folder, START_S + len(rounds) * period_s * (way == "backlog"), **config) as daemon:
        for number, bursts in enumerate(rounds):
            for sensor, samples in bursts.items():
                half = len(samples) // 2
                for piece, start in enumerate((0, half)):
                    fields = {
                        "time": START_S + number * period_s - 4 + start / 12000,
                        "seq": 2 * number + piece,
                    }
                    payload = message(samples[start : start + half], **fields)
                    daemon.publish(f"bearingd/sensors/{sensor}/samples", payload)
            if way != "backlog":
                daemon.wait(10)
                if way == "restarts" and number % 10 == 9:
                    daemon.restart(down_s=0)
                daemon.wait(period_s - 10)
        daemon.wait(10)
        events = [(event.name, replace(event.alarm, id="")) for event in daemon.history()]
        return events, {sensor: daemon.ask("trend", sensor) for sensor in rounds[0]}


@pytest.mark.parametrize(
    ("story", "expected"),
    [(one_sensor, [("raised", "pump"), ("cleared", "pump")]), (three_sensors, [("raised", "motor-de")])],
)
def test_bursts_give_the_same_live_as_a_backlog_and_across_restarts(tmp_path, story, expected):
    config, rounds = story()
    events, trends = live = outcome(tmp_path / "live", config, rounds, "live")
    assert [(name, alarm.sensor) for name, alarm in events if name != "escalated"] == expected
    for points in trends.values():
        assert points[-1].time_s - points[0].time_s == pytest.approx((len(rounds) - 1) * 6 * HOUR_S, abs=2)
    for way in ("backlog", "restarts"):
        assert outcome(tmp_path / way, config, rounds, way) == live, way


@pytest.mark.parametrize("cleanly", [True, False])
def test_daily_faulty_bursts_are_counted_across_restarts(daemon, signals, cleanly):
    for day in range(4):
        burst(daemon, signals("outer_race"), DAY_S)
        assert daemon.events() == [("raised", "outer_race")] * (day >= 2)
        if day % 2:
            daemon.restart(cleanly=cleanly)


def test_one_long_faulty_burst_just_after_a_start_raises_nothing(daemon, signals):
    for _ in range(3):
        burst(daemon, signals("healthy", 4 * BLOCK), HOUR_S, pieces=8)
    daemon.restart()
    burst(daemon, signals("outer_race", 4 * BLOCK), HOUR_S, pieces=8)
    assert (daemon.verdict("pump").condition, daemon.events()) == ("outer_race", [])


@pytest.mark.parametrize("cleanly", [True, False])
def test_a_silence_goes_on_across_restarts(daemon, signals, cleanly):
    for _ in range(3):
        burst(daemon, signals(), 2 * HOUR_S)
    for hours in range(3, 8):
        daemon.restart(down_s=10 * HOUR_S, cleanly=cleanly)
        daemon.wait(1)
        daemon.wait(HOUR_S)
        assert daemon.events() == SILENCE[: hours >= 6], hours


@pytest.mark.parametrize("start", ["test shots", "backlog", "long bursts"])
def test_a_rhythm_is_learnt_anew_after_one_silence_at_most(daemon, signals, start):
    length, pieces = (10 * BLOCK, 20) if start == "long bursts" else (BLOCK, 1)
    for number in range(3 * (start != "long bursts")):
        if start == "test shots":
            burst(daemon, signals(), 8)
        else:
            daemon.send("pump", signals(), time=daemon.date_s - (3 - number) * HOUR_S)
    daemon.wait(HOUR_S * (start != "long bursts"))
    for _ in range(4):
        burst(daemon, signals(length=length), HOUR_S, pieces=pieces)
    assert daemon.events() == SILENCE * (start != "backlog")
    daemon.wait(2.1 * HOUR_S)
    assert daemon.events()[-1] == SILENCE[0]


@pytest.mark.parametrize("ahead_s", [20 * DAY_S, 2 * DAY_S, HOUR_S / 2])
def test_a_clock_that_steps_ahead_moves_neither_the_trend_nor_the_limit_on_silence(daemon, signals, ahead_s):
    for number in range(8):
        burst(daemon, signals(), HOUR_S, ahead_s=ahead_s * (3 <= number < 7))
    times_s = [point.time_s for point in daemon.ask("trend", "pump")]
    assert times_s == pytest.approx([START_S + number * HOUR_S for number in range(8)], abs=5)
    daemon.wait(2.1 * HOUR_S)
    assert daemon.events() == SILENCE[:1]


def test_a_sensor_that_streams_for_ten_seconds_and_dies_is_silent_in_a_minute(daemon, signals):
    stream(daemon, signals, "healthy", 5)
    assert daemon.verdict("pump").condition == "healthy"
    daemon.wait(5)
    daemon.wait(60)
    assert (daemon.verdict("pump").condition, daemon.events()) == ("silent", SILENCE[:1])


@pytest.mark.parametrize("end", ["silence", "stop"])
def test_a_trend_keeps_its_last_seconds(daemon, signals, end):
    stream(daemon, signals, "healthy", 12)
    stream(daemon, signals, "outer_race", 4)
    ended_s = daemon.date_s
    if end == "silence":
        daemon.wait(5)
        daemon.wait(60)
    daemon.restart(cleanly=end == "stop")
    last = daemon.ask("trend", "pump")[-1]
    assert (last.condition, last.time_s) == ("outer_race", pytest.approx(ended_s, abs=1))


def test_a_speed_that_goes_stale_is_an_alarm_and_the_fault_is_not_learnt_meanwhile(tmp_path, signals):
    with SteppedDaemon(tmp_path, defaults={**BEARING, "speed": {"topic": "drive"}}) as daemon:
        daemon.publish("drive", b"1797")
        stream(daemon, signals, "healthy", 35, rpm=None)
        (alarm,) = daemon.ask("alarms")
        assert alarm.kind == "sensor_fault" and "stale_s: null" in alarm.summary
        stream(daemon, signals, "outer_race", 35, rpm=None)
        assert daemon.verdict("pump").condition != "healthy"
        daemon.publish("drive", b"1797")
        stream(daemon, signals, "outer_race", 9, rpm=None)
        assert [alarm.condition for alarm in daemon.ask("alarms")] == ["outer_race"]


@pytest.mark.parametrize("cleanly", [True, False])
def test_a_speed_that_is_sent_on_change_outlives_a_restart_but_not_a_day(tmp_path, signals, cleanly):
    keys = {**BEARING, **ON_CHANGE, "load": {"topic": "amps"}}
    with SteppedDaemon(tmp_path, defaults=keys) as daemon:
        daemon.publish("drive", b"1797")
        daemon.publish("amps", b"12.5")
        for down_s, expected in ((5, 1797), (HOUR_S, 1797), (2 * DAY_S, None)):
            burst(daemon, signals(), 3 * DAY_S / 4, rpm=None)
            burst(daemon, signals(), 3 * DAY_S / 4, rpm=None)
            daemon.restart(down_s, cleanly=cleanly)
            daemon.wait(10)
            burst(daemon, signals(), 10, rpm=None)
            block = daemon.parts.signals.held("pump").block
            assert (block.rpm, block.load) == (expected, expected and 12.5)


def test_a_burst_from_before_a_restart_gets_the_speed_of_its_time_and_one_from_the_pause_none(
    tmp_path, signals
):
    with SteppedDaemon(tmp_path, sensors={"pump": {**BEARING, **ON_CHANGE}}) as daemon:
        for rpm in (b"900", b"1797"):
            daemon.publish("drive", rpm)
            daemon.wait(HOUR_S)
        daemon.restart(HOUR_S)
        daemon.wait(HOUR_S)
        for hours, expected in ((0.5, 900), (1.5, 1797), (2.5, None), (3.5, 1797)):
            daemon.send("pump", signals(), time=START_S + hours * HOUR_S, rpm=None)
            assert daemon.parts.signals.held("pump").block.rpm == expected


@pytest.mark.parametrize("outage", ["restart", "broker"])
def test_a_drive_is_given_its_time_to_speak_after_an_outage(tmp_path, signals, outage):
    with SteppedDaemon(tmp_path, defaults={**BEARING, "speed": {"topic": "drive"}}) as daemon:
        daemon.publish("drive", b"1797")
        stream(daemon, signals, "healthy", 10, rpm=None)
        if outage == "restart":
            daemon.restart(600)
        else:
            daemon.parts._intake.router.hear(False)
            daemon.wait(600, hearing=False)
            daemon.parts._intake.router.hear(True)
        stream(daemon, signals, "healthy", 25, rpm=None)
        assert daemon.events() == []
        stream(daemon, signals, "healthy", 8, rpm=None)
        assert daemon.events() == [("raised", "sensor_fault")]


@pytest.mark.parametrize("pieces", [1, 4])
@pytest.mark.parametrize("numbered", [True, False])
def test_firmware_that_boots_for_each_burst_is_an_ordinary_sensor(daemon, signals, pieces, numbered):
    uptimes_s = [3.1, 3.1, 2.4, 4.45, 3.3, 5.3, 3.0, 3.05, 3.6, 3.1, 2.2, 3.1]
    for number, uptime_s in enumerate(uptimes_s):
        samples = signals("healthy" if number < 9 else "inner_race").reshape(pieces, -1)
        for seq, piece in enumerate(samples):
            daemon.send("pump", piece, time=uptime_s + seq * BLOCK_S / pieces, seq=seq if numbered else None)
        daemon.wait(HOUR_S)
    assert (daemon.events(), daemon.parts.counters.dropped) == ([("raised", "inner_race")], {})
    times_s = [point.time_s for point in daemon.ask("trend", "pump")]
    assert times_s == pytest.approx([START_S + number * HOUR_S for number in range(12)], abs=5)


def test_a_sensor_that_leaves_the_share_takes_its_waiting_signal_along(tmp_path, signals):
    def holds(part):
        return {"share": {"of": 2, "parts": [part]}, "defaults": BEARING}

    with SteppedDaemon(tmp_path, **holds(0)) as daemon:
        fleet = daemon.parts.fleet
        sensor = next(name for name in "abcd" if fleet.share.holds(name))
        daemon.publish(f"bearingd/sensors/{sensor}/samples", message(signals()))
        daemon.reload(**holds(1))
        daemon.wait(10)
        assert (fleet.sensors, daemon.parts.counters.windows_lost) == ({}, {"forgotten": 12})


def test_bursts_from_before_a_repair_do_not_speak_against_it(daemon, signals):
    for _ in range(4):
        burst(daemon, signals("outer_race"), HOUR_S)
    daemon.wait(HOUR_S)
    daemon.ask("repaired", "pump")
    for minutes in (90, 60, 30):
        daemon.send("pump", signals("outer_race"), time=daemon.date_s - 60 * minutes)
    for _ in range(4):
        daemon.wait(HOUR_S)
        burst(daemon, signals(), 10)
    assert [name for name, _ in daemon.events()] == ["raised", "cleared", "checked"]
    assert "no better" not in daemon.history()[-1].alarm.summary


@pytest.mark.parametrize("order", [("motor-nde", "driven", "motor-de"), ("motor-de", "driven", "motor-nde")])
def test_a_backlog_that_comes_sensor_by_sensor_is_still_one_alarm_at_its_source(tmp_path, order):
    config, rounds = three_sensors()
    with SteppedDaemon(tmp_path, **config) as daemon:
        for sensor in order:
            for hours, bursts in enumerate(rounds, -len(rounds)):
                daemon.send(sensor, bursts[sensor], time=START_S + 6 * hours * HOUR_S)
        daemon.wait(10)
        assert [(alarm.sensor, alarm.fault) for alarm in daemon.ask("alarms")] == [("motor-de", "outer_race")]
        assert [name for name, _ in daemon.events()].count("raised") == 1


def test_an_alarm_is_kept_when_its_machine_is_declared_and_raised_anew_when_its_sensor_goes(tmp_path):
    config, rounds = three_sensors()

    def play(sensors, some):
        for bursts in some:
            for sensor in sensors:
                daemon.send(sensor, bursts[sensor], time=daemon.date_s - 2)
            daemon.wait(HOUR_S)

    with SteppedDaemon(tmp_path, defaults=BEARING) as daemon:
        play(["motor-de"], rounds[10:21])
        (before,) = daemon.ask("alarms")
        daemon.ask("acknowledge", before.id)
        daemon.reload(**config)
        play(config["sensors"], rounds[21:])
        (alarm,) = daemon.ask("alarms")
        assert (alarm.id, alarm.state, alarm.machine) == (before.id, "acknowledged", "train")
        del config["sensors"]["motor-de"]
        daemon.reload(**config)
        daemon.ask("forget", "motor-de")
        play(config["sensors"], rounds[17:21])
        assert [alarm.sensor for alarm in daemon.ask("alarms")] == ["motor-nde"]
