"""`workers: N`, on real processes."""

import os
import re
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pipelines.simulation.train import example_train
from pipelines.simulation.train_simulator import TrainSimulator
from tests.support.bursts import BLOCK, BLOCK_S, Signals, message
from tests.support.daemon import Daemon, Plant, Rig
from tests.support.waiting import wait_for

NAMES = [f"pump-{number}" for number in range(4)]


@pytest.fixture
def plant(broker):
    with Plant(broker) as listening:
        yield listening


def workers_of(daemon):
    pid = daemon.process.pid
    return sorted(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def alarms_of(daemon):
    return sorted(daemon.api("alarms")["alarms"], key=lambda alarm: alarm["sensor"])


def raise_alarms(daemon, plant, healthy_blocks=0):
    rigs = [Rig(plant, name) for name in NAMES]
    for rig in rigs:
        rig.play("healthy", healthy_blocks, length=12 * 2048) if healthy_blocks else None
        rig.play("outer_race", 6, length=12 * 2048)
    daemon.wait_for_windows(sum(rig.windows for rig in rigs))
    daemon.settle(plant)
    assert [alarm["sensor"] for alarm in alarms_of(daemon)] == NAMES
    return rigs


def test_one_page_shows_all_and_changing_their_number_loses_nothing(tmp_path, broker, plant):
    with Daemon(tmp_path, broker, defaults=Rig.CONFIG, workers=2) as daemon:
        rigs = raise_alarms(daemon, plant, healthy_blocks=40)
        assert daemon.metric("bearingd_messages_total") == 4 * 46
        assert daemon.metric("bearingd_sensors") == daemon.api("sensors")["total"] == 4
        assert set(re.findall(r"worker (\d): pump-\d: alarm", daemon.log)) == {"1", "2"}
        for alarm in alarms_of(daemon):
            daemon.api(f"alarms/{alarm['id']}/ack", {"note": alarm["sensor"]})
            assert daemon.request(f"/api/v1/alarms/{alarm['id']}/waveform.npz", text=False)[0] == 200
            assert daemon.api(f"sensors/{alarm['sensor']}/picture")
        assert daemon.request("/api/v1/alarms/none/ack", {})[0] == 404
        assert daemon.request("/api/v1/sensors/none")[0] == 404
        alarms, history = alarms_of(daemon), daemon.api("history")
        assert [(e["event"], e["sensor"]) for e in history["events"][:4]] == [
            ("acknowledged", name) for name in reversed(NAMES)
        ]
        daemon.settle(plant)
        heard = [plant.events(name) for name in NAMES]
        for workers in (3, 1):
            assert daemon.stop() == 0
            daemon.configure(defaults=Rig.CONFIG, workers=workers)
            daemon.start()
            assert (alarms_of(daemon), daemon.api("history")) == (alarms, history)
            assert all(daemon.api(f"sensors/{name}/trend")["time_s"] for name in NAMES)
            for rig in rigs:
                rig.play("outer_race", 1)
            daemon.wait_for_windows(4 * 12)
            daemon.settle(plant)
            assert [plant.states(name)[-1]["evidence"]["baseline"]["learnt"] for name in NAMES] == [1] * 4
            assert [plant.events(name) for name in NAMES] == heard
        assert "Traceback" not in daemon.log


def test_a_worker_that_returns_does_not_judge_what_its_session_gathered_meanwhile(tmp_path, broker, plant):
    """Without stamps or numbers, nothing else would show that those messages are old."""
    signals = Signals()

    def play(condition, blocks):
        before = daemon.metric("bearingd_windows_total")
        for name in NAMES * blocks:
            plant.publish(name, message(signals(condition)))
        daemon.wait_for_windows(before + 4 * 12 * blocks)

    def restart(workers):
        assert daemon.stop() == 0
        daemon.configure(defaults=Rig.CONFIG, workers=workers)
        daemon.start()

    with Daemon(tmp_path, broker, defaults=Rig.CONFIG, workers=2) as daemon:
        restart(1)
        play("healthy", 10)
        play("outer_race", 4)
        alarms = alarms_of(daemon)
        restart(2)
        play("outer_race", 1)
        assert daemon.metric("bearingd_messages_total") == len(alarms) == 4
        assert alarms_of(daemon) == alarms


@pytest.mark.parametrize("workers", [1, 2])
def test_a_gearbox_with_a_fault_on_each_shaft_has_two_alarms(tmp_path, broker, plant, workers):
    shafts = {"in": {}, "out": {"from": "in", "teeth": [23, 61]}}
    sensors = {name: {"machine": "box", "shaft": "in", **Rig.CONFIG} for name in ("motor-nde", "motor-de")}
    sensors["driven"] = {"machine": "box", "shaft": "out", "bearing": "6309"}
    keys = {"machines": {"box": {"rpm": 1797, "shafts": shafts}}, "sensors": sensors, "workers": workers}
    faults = {"motor-de": "inner_race", "driven": "outer_race"}
    simulator = TrainSimulator(example_train(faults, teeth=(23, 61)))
    with Daemon(tmp_path, broker, **keys) as daemon:
        for number in range(24):
            for name, samples in simulator.read(BLOCK, faults=2.0 * (number >= 12)).items():
                plant.publish(name, message(samples, rpm=None, time=1e9 + number * BLOCK_S))
        daemon.wait_for_windows(24 * 3 * 12)
        daemon.settle(plant)
        raised = [alert for name in sensors for alert in plant.alerts(name) if alert["event"] == "raised"]
        assert len(raised) == 2
        assert {alarm["sensor"]: alarm["fault"] for alarm in alarms_of(daemon)} == faults
        assert {alarm["machine"] for alarm in alarms_of(daemon)} == {"box"}
        closed = daemon.api(f"alarms/{raised[0]['id']}/close", {"found": "confirmed"})
        assert daemon.api(f"alarms/{closed['id']}")["found"] == "confirmed"
        assert daemon.api("machines/box/journal", {"event": "greased"})["machine"] == "box"
        assert "Greased" in daemon.request("/api/v1/report.html")[1]
        assert len(daemon.api("machines/box/repaired", {})["cleared"]) == 1


def test_a_dead_worker_is_shown_and_restarted_and_none_outlives_its_parent(tmp_path, broker, plant):
    listed = {"sensors": dict.fromkeys(NAMES, Rig.CONFIG), "max_unlisted_sensors": 0}
    with Daemon(tmp_path, broker, workers=2, **listed) as daemon:
        rigs = raise_alarms(daemon, plant)
        assert daemon.metric("bearingd_messages_of_others_total") == 0
        alarms = alarms_of(daemon)
        os.kill(workers_of(daemon)[1], signal.SIGKILL)
        wait_for(lambda: "signal 9" in str(daemon.problems()))
        assert daemon.request("/healthz")[0] == 503
        assert daemon.metric("bearingd_windows_total") == 4 * 6 * 12
        daemon.wait_for_windows(sum(rig.play("outer_race", 1) for rig in rigs))  # the broker has kept them
        assert alarms_of(daemon) == alarms
        assert daemon.metric("bearingd_errors_total") == 1
        assert len(daemon.api(f"sensors/{NAMES[0]}/repaired", {})["cleared"]) == 1
        assert [a["state"] for a in daemon.api("alarms?cleared=9")["alarms"]] == ["active"] * 3 + ["cleared"]
        workers = workers_of(daemon)
        daemon.kill()
        wait_for(lambda: not any(map(is_running, workers)))


IMPATIENT = "from monitor.workers import worker; worker.ANSWER_S, worker.HUNG_S = 1, 12"


def test_a_hung_worker_is_named_and_replaced(tmp_path, broker):
    with Daemon(tmp_path, broker, workers=2, prelude=IMPATIENT) as daemon:
        hung = workers_of(daemon)[0]
        os.kill(hung, signal.SIGSTOP)
        assert "does not answer" in str(daemon.problems())
        wait_for(lambda: not is_running(hung) and daemon.metric("bearingd_broker_connected"))


def test_a_reload_reaches_the_workers_and_a_sensor_that_moves_keeps_its_alarm(tmp_path, broker, plant):
    with Daemon(tmp_path, broker, defaults=Rig.CONFIG, workers=2) as daemon:
        raise_alarms(daemon, plant)
        alarms, workers = alarms_of(daemon), workers_of(daemon)
        daemon.configure(defaults=Rig.CONFIG | {"site": "mill"}, workers=2)
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: {sensor["site"] for sensor in daemon.api("sensors")["sensors"]} == {"mill"})
        assert workers_of(daemon) == workers
        daemon.configure(defaults=Rig.CONFIG, sensors={"pump-0": {"id": "pump-1b"}}, workers=2)
        daemon.process.send_signal(signal.SIGHUP)
        wait_for(lambda: daemon.metric("bearingd_reloads_total", result="ok") == 2 and not daemon.problems())
        assert set(workers_of(daemon)).isdisjoint(workers)
        assert alarms_of(daemon) == alarms


def test_alarms_outlive_a_database_that_is_damaged_under_the_workers_or_before_them(tmp_path, broker, plant):
    with Daemon(tmp_path, broker, defaults=Rig.CONFIG, workers=2) as daemon:
        raise_alarms(daemon, plant)
        with (daemon.state_dir / "bearingd.db").open("r+b") as file:
            file.write(bytes(4096))
        for alarm in alarms_of(daemon):
            daemon.api(f"alarms/{alarm['id']}/ack", {})
        wait_for(lambda: "database" in daemon.problems())
        alarms = alarms_of(daemon)
        daemon.stop()
        daemon.start()
        assert alarms_of(daemon) == alarms
        assert len(list(daemon.state_dir.glob("damaged-*"))) == 1
        daemon.stop()
        with closing(sqlite3.connect(daemon.state_dir / "bearingd.db")) as db:
            (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'sensors'").fetchone()
        with (daemon.state_dir / "bearingd.db").open("r+b") as file:
            file.seek(4096 * (page - 1))  # that table is read after the alarms
            file.write(bytes(4096))
        daemon.start()
        assert alarms_of(daemon) == alarms
        assert len(list(daemon.state_dir.glob("damaged-*"))) == 2
