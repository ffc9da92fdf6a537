import asyncio
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from dataclasses import asdict, replace

import numpy as np
import orjson
import pytest

from monitor.alarms.alarm import Alarm, Event
from monitor.health import Health
from monitor.store import history, rows, thinning
from monitor.store.schema import connect
from monitor.store.store import Store
from monitor.store.trend import Trend, TrendPoint
from pipelines.diagnosis.verdict import Levels, Verdict
from pipelines.errors import InputError
from pipelines.signals.block import Block
from pipelines.signals.frame import Frame

ALARM = Alarm("a1", "pump'; --", "damage", "ball", "warning", "Look.", 100.0, note='"quoted"\n\0')


def point(time_s, damage=0.0):
    return TrendPoint(time_s, "healthy", damage, 0.1, 0.3, 3.0, 3.0, None, 1797.0)


def session(folder, work=None):
    """Open a store, let `work` use it, and close it. Return what it loaded, its problems and the result."""

    async def run():
        health = Health(Counter())
        store = Store(folder, health)
        stored = await store.load()
        result = await work(store) if work else None
        await store.close()
        return stored, health.problems, result

    return asyncio.run(run())


async def events_in(store):
    return await store.ask(lambda db: history.history(db, history.PLANT, None, history.END, 10))


async def raise_alarm(store):
    store.changes.alarms[ALARM.id] = ALARM
    store.changes.events.append((1, Event("raised", 100.0, ALARM), ["broker", "mail"]))
    store.changes.delivered.append(("mail", 1))
    store.add_waveform(
        ALARM.id, Frame(np.arange(12, dtype=np.float32).reshape(3, 4), 100.0, axes=tuple("xyz")), b"{}"
    )
    await store.flush()
    return await events_in(store)


def test_alarms_unsent_alerts_and_waveforms_outlive_the_process(tmp_path):
    session(tmp_path, raise_alarm)
    stored, problems, frame = session(tmp_path, lambda store: store.waveform("a1"))
    assert (stored.alarms, stored.last_seq, problems) == ([ALARM], 1, {})
    assert stored.outbox == [("broker", 1, Event("raised", 100.0, ALARM))]
    assert (frame.samples.tolist()[1], frame.axes) == ([4, 5, 6, 7], ("x", "y", "z"))


def test_a_newer_database_is_left_alone(tmp_path):
    session(tmp_path, raise_alarm)
    path = tmp_path / "bearingd.db"
    with sqlite3.connect(path) as db:
        db.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    _, problems, events = session(tmp_path, raise_alarm)
    assert "newer bearingd" in problems["store"]
    assert len(events) == 1
    assert path.read_bytes() == before


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_database_is_kept_and_what_can_be_read_is_used(tmp_path, seed):
    session(tmp_path, raise_alarm)
    path, rng = tmp_path / "bearingd.db", np.random.default_rng(seed)
    content = bytearray(path.read_bytes())
    start = 4096 * seed
    content[start : start + 4096] = rng.bytes(4096)
    path.write_bytes(content)

    async def work(store):
        with suppress(InputError):  # a question may be the first to meet the damage
            await raise_alarm(store)
        await raise_alarm(store)
        return await events_in(store)

    _, problems, events = session(tmp_path, work)
    assert len(events) == 1
    if problems or not seed:  # the later pages may be free, or go unread
        (kept,) = tmp_path.glob("damaged-*/bearingd.db")
        assert kept.read_bytes()[start : start + 4096] == content[start : start + 4096]


@pytest.mark.parametrize("table", ["events", "alarms", "sensors", None])
def test_damage_to_one_table_or_row_costs_no_other_and_the_rest_is_stored_anew(tmp_path, table):
    sensor, path = rows.SensorRow("pump", b"learnt", b"clock", 60.0, 1.0), tmp_path / "bearingd.db"

    async def fill(store):
        store.changes.sensors["pump"] = sensor
        store.changes.alarms["a0"] = replace(ALARM, id="a0")
        await raise_alarm(store)

    session(tmp_path, fill)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE alarms SET alarm = x'7b' WHERE id = 'a0'")
        pages = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchall()
    with path.open("r+b") as file:
        for (page,) in pages:
            file.seek(4096 * (page - 1))
            file.write(b"\xff" * 4096)
    for expected in (["database"], []):
        stored, problems, _ = session(tmp_path)
        assert list(problems) == (expected if table else ["database"])  # an unreadable row stays
        assert stored.alarms == ([] if table == "alarms" else [ALARM])
        assert stored.sensors == ([] if table == "sensors" else [sensor])
        assert stored.outbox == ([] if table == "events" else [("broker", 1, Event("raised", 100.0, ALARM))])


@pytest.mark.parametrize("change", [{"colour": "red"}, {"heard_at": 5}])
def test_an_odd_stored_alarm_is_no_damage_to_the_file(tmp_path, change):
    session(tmp_path, raise_alarm)
    with closing(sqlite3.connect(tmp_path / "bearingd.db")) as db, db:
        odd = orjson.dumps(asdict(replace(ALARM, id="a2")) | change)
        db.execute("INSERT INTO alarms VALUES ('a2', 'pump', NULL, NULL, ?)", (odd,))
    stored, problems, events = session(tmp_path, events_in)
    readable = "colour" in change
    assert [alarm.id for alarm in stored.alarms] == ["a1", "a2"][: 1 + readable]
    assert (list(problems), len(events)) == (["database"] * (not readable), 1)
    assert not list(tmp_path.glob("damaged-*"))


def test_changes_wait_while_another_program_holds_the_file(tmp_path):
    async def work(store):
        other = sqlite3.connect(tmp_path / "bearingd.db")
        other.execute("BEGIN IMMEDIATE")
        assert await raise_alarm(store) == []
        other.close()

    _, problems, _ = session(tmp_path, work)
    assert problems == {}
    assert session(tmp_path)[0].alarms == [ALARM]


def test_a_trend_thins_with_age_and_keeps_its_worst_points():
    db, end_s = connect(":memory:"), 120 * 86_400
    points = [point(time_s, 0.9 if time_s == 60_600 else 0.0) for time_s in range(0, end_s, 600)]
    rows.write_bulk(db, rows.Bulk([("pump", p) for p in points] + [("fan", p) for p in points[:2000]]))
    thinning.thin(db, "pump")
    kept = rows.trend(db, "pump", 0)
    assert kept[-1440:] == points[-1440:]
    assert len(kept) == 1440 + 2160 + 20
    assert kept[0] == point(60_600, 0.9)
    assert len(rows.trend(db, "fan", 0)) == 2000


def test_a_short_rise_in_level_outlasts_all_thinning():
    trend, db, points = Trend(), connect(":memory:"), []
    for time_s in range(0, 600, 2):
        levels = Levels(0.8 if 130 <= time_s < 150 else 0.1)
        verdict = Verdict("healthy", "", damage=0.01 * (time_s % 60 == 0), levels=levels)
        points += trend.add(verdict, Block(np.zeros((1, 1)), 1.0, time_s=time_s, streaming=True))
    points += [point(time_s) for time_s in range(600, 200 * 86_400, 3600)]
    rows.write_bulk(db, rows.Bulk([("pump", each) for each in points]))
    thinning.thin(db, "pump")
    assert [each.rms_g for each in rows.trend(db, "pump", 0) if each.time_s < 86_400] == [0.8, 0.1]


def test_the_size_cap_takes_the_oldest_history_and_spares_open_alarms():
    db = connect(":memory:")
    alarms = [replace(ALARM, id=f"a{n}", cleared_s=n or None) for n in range(40)]
    rows.write_changes(db, rows.Changes(alarms={alarm.id: alarm for alarm in alarms}))
    frame = Frame(np.zeros((1, 25_000), np.float32), 12000.0)
    bulk = rows.Bulk(
        [("pump", point(n)) for n in range(30_000)], [(alarm.id, frame, b"{}") for alarm in alarms]
    )
    rows.write_bulk(db, bulk)
    thinning.shrink(db, 2_000_000)
    assert 1_500_000 < thinning.used_bytes(db) <= 2_000_000
    assert [rows.waveform(db, name) is not None for name in ("a0", "a1", "a39")] == [True, False, True]
    kept = rows.trend(db, "pump", 0)
    assert kept[0].time_s > 0
    assert kept[-1].time_s == 29_999
