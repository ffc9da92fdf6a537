import json
import os
import re
import shutil
import signal
import subprocess
import sys
import urllib.request

import pytest

from monitor.cli.demo_plant import config_of, simulated_plant
from pipelines.bearings.catalogue import find_bearing
from pipelines.diagnosis.setup import Setup
from pipelines.models.loading import load_model
from tests.support.waiting import wait_for


def test_one_simulated_bearing_goes_bad_and_ctrl_c_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "monitor", "demo", "--duration", "120"]
    options = {"cwd": tmp_path, "env": {**os.environ, "TMPDIR": str(tmp_path)}, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as demo:
        try:
            text = ""
            while "ALERT" not in text and (line := demo.stdout.readline()):
                text += line
            assert "simulated" in text and "ALERT raised for sim-pump: outer_race" in text
            page = re.search(r"The page: (http://127\.0\.0\.1:\d+/)", text)[1]

            def ask(path):
                with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(page + path) as got:
                    return json.load(got)

            # By then its neighbours have heard the fault for long enough to raise alarms of their own.
            past = ask("api/v1/sensors/sim-pump-motor-nde")["windows"]
            wait_for(lambda: ask("api/v1/sensors/sim-pump-motor-nde")["windows"] >= past + 3 * 12)
            machines = ask("api/v1/machines")["machines"]
            found = {m["name"]: m["findings"] for m in machines if m["alarms"]}
            assert {name: [f["fault"] for f in findings] for name, findings in found.items()} == {
                "mixer": ["outer_race"],
                "feed pump": ["inner_race"],
                "dryer fan": ["imbalance"],
                "cooling pump": ["outer_race"],
            }
            assert found["feed pump"][0]["forecast"] and "1. mixer: Outer-race damage" in text
            assert [machine["standing"] for machine in machines[4:]] == ["healthy"] * 3
            demo.send_signal(signal.SIGINT)
            table, errors = demo.communicate(timeout=60)
        finally:
            demo.kill()
    assert (demo.returncode, errors) == (0, "")
    assert (text + table).count("ALERT raised") == 1
    assert re.search(r"sim-pump +outer_race .* warning, active", table)
    assert not list(tmp_path.glob("bearingd*")) and not (tmp_path / "state").exists()


@pytest.mark.parametrize(("options", "on_cwru"), [((), True), (("--bearing", "6205"), False)])
def test_a_file_is_played_and_its_contents_choose_the_model(bearingd, data, tmp_path, options, on_cwru):
    file = shutil.copy(data / "cwru" / "105.mat", tmp_path / "motor.mat")
    result = bearingd("demo", file, tmp_path / "missing.csv", "--duration", 5, *options)
    assert "motor: inner_race" in result.stdout, result.stderr
    assert ("Using the cwru model" in result.stdout) == on_cwru
    assert "missing.csv" in result.stderr


def test_nothing_to_play_is_bad_input(bearingd, tmp_path):
    result = bearingd("demo", tmp_path / "missing.csv")
    assert result.returncode == 2 and result.stderr.count("\n") == 1


def test_a_bearing_whose_orders_are_an_estimate_is_still_called_one():
    bearing = find_bearing("22216 E")
    plant = simulated_plant(Setup(load_model(), (bearing,)), None)
    assert bearing.estimated and config_of(plant.keys).setup("sim-pump").bearings == (bearing,)
