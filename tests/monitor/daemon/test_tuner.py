import asyncio
import threading
import time

import pytest

from monitor.config.schema import Config
from monitor.daemon.daemon import Daemon
from monitor.daemon.tuner import BEHIND_SENSORS, QUICK_S
from pipelines.denoise.vme import Vme
from pipelines.diagnosis.tuning import Tuned, TuningJob
from pipelines.signals.block import Block
from tests.support.judging import simulated


def judged(daemon, sensor):
    """Have a block of a stream judged, which puts its sensor in line for a tuning."""
    block = Block(simulated()[None], 12000.0, streaming=True)
    daemon.backlog.put(sensor, block, 0.0)
    daemon._judging.judge_some()
    return block


def test_tuning_waits_while_many_sensors_wait_for_a_verdict(tmp_path):
    async def run():
        daemon = Daemon(Config.model_validate({"state_dir": str(tmp_path)}))
        sensors = [daemon.fleet.add(f"s{number}", 0.0) for number in range(BEHIND_SENSORS + 1)]
        block = judged(daemon, sensors[0])
        for sensor in sensors:
            daemon.backlog.put(sensor, block, 0.0)
        task = asyncio.create_task(daemon.tuner.run())
        await asyncio.sleep(0.5)
        assert daemon.tuner.waiting == 1
        daemon.backlog.take(1, 1)
        async with asyncio.timeout(60):
            while daemon.tuner.waiting:
                await asyncio.sleep(0.01)
        task.cancel()
        assert sum(daemon.counters.tuning.counts) == 1

    asyncio.run(run())


@pytest.mark.parametrize(("cpu_s", "on_the_loop"), [(0, True), (2 * QUICK_S, False)])
def test_only_a_tuning_that_has_proved_quick_runs_on_the_loop(tmp_path, monkeypatch, cpu_s, on_the_loop):
    threads = []

    def search(job):
        threads.append(threading.current_thread() is threading.main_thread())
        until_s = time.thread_time() + cpu_s
        while time.thread_time() < until_s:
            pass
        return Tuned([Vme()], job.axes, job.shapes_db, job.rate_hz, job.time_s)

    async def run():
        daemon = Daemon(Config.model_validate({"state_dir": str(tmp_path)}))
        for sensor in [daemon.fleet.add(name, 0.0) for name in "ab"]:
            judged(daemon, sensor)
        task = asyncio.create_task(daemon.tuner.run())
        async with asyncio.timeout(60):
            while daemon.tuner.waiting:
                await asyncio.sleep(0.01)
        task.cancel()

    monkeypatch.setattr(TuningJob, "run", search)
    asyncio.run(run())
    assert threads == [False, on_the_loop]
