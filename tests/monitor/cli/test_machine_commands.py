"""check, inspect and record, with machines in the config."""

import itertools
import re
from pathlib import Path

import pytest

from pipelines.recordings.reading import open_recording
from tests.monitor.cli.test_sensor_commands import sending
from tests.support.payloads import dumps

PAGE = (Path(__file__).parents[3] / "docs" / "commissioning.md").read_text()
GEARBOX = """
workers: 2
share: {parts: [0, 1], of: 8}
machines:
  box:
    speed: {topic: drive}
    shafts: {in: {}, out: {from: in, teeth: [20, 50]}}
defaults: {topic: gateway, format: {sensor: id}, sample_rate: 1000}
sensors:
  first: {machine: box, shaft: in}
  second: {machine: box, shaft: out}
"""


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "config.yaml").write_text(text)
        return "--config", tmp_path / "config.yaml"

    return write


def test_check_takes_the_examples_in_the_manual_and_prints_what_it_shows(bearingd, config):
    results = [
        bearingd("check", *config(text)) for text in re.findall(r"(?s)```yaml\n(machines:.*?)```", PAGE)
    ]
    assert [result.stderr for result in results] == [""] * 3
    (shown,) = re.findall(r"(?s)```text\n(.*?)```", PAGE)
    assert any(shown in result.stdout for result in results)
    assert not any("notes:" in result.stdout for result in results)


def test_check_points_out_labels_that_group_nothing(bearingd, config):
    sensors = "{a: {machine: mill}, b: {machine: mill}, c: {machine: Fan}, d: {machine: alone}, e: {}, f: {}}"
    result = bearingd("check", *config(f"machines: {{fan: {{}}}}\nsensors: {sensors}"))
    notes = result.stdout.partition("notes:\n")[2].splitlines()
    expected = ["a, b share the label 'mill'", "did you mean 'fan'", "no sensor is on the machine 'fan'"]
    assert result.returncode == 0 and all(text in note for text, note in zip(expected, notes, strict=True))


def test_record_and_inspect_read_one_sensor_of_a_machine(bearingd, broker, config, tmp_path):
    bursts = [
        ("gateway", dumps({"id": name, "samples": [n] * 100})) for n, name in enumerate(["first", "second"])
    ]
    options = (*config(GEARBOX), "--broker", broker.url)
    with sending(broker, itertools.cycle([("drive", b"1500"), *bursts])):
        recorded = bearingd(
            "record", "second", "--label", "healthy", "--duration", 1, "--out", tmp_path, *options
        )
        inspected = bearingd("inspect", "gateway", "--duration", 1, *options)
    frames = list(open_recording(Path(recorded.stdout.strip())).frames(100))
    assert all((frame.samples == 1).all() for frame in frames) and frames[-1].rpm == 600
    assert "with your config: first" in inspected.stdout and "with your config: second" in inspected.stdout
