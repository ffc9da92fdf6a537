import json
import time

import numpy as np
import pytest
from scipy.signal import hilbert

from pipelines.bearings.catalogue import find_bearing
from pipelines.conditions import FAMILIES
from pipelines.errors import InputError
from replay.machines import Faults, simulated_machine
from tests.replay.test_player import listening
from tests.support.judging import general
from tests.support.story import Story
from tests.support.textbook import FAN, GEARBOX
from tests.support.waiting import wait_for

CONFIG = """
machines:
  box:
    rpm: 1500
    mains_hz: 50
    shafts:
      in: {}
      out: {from: in, teeth: [30, 50]}
      fast: {from: in, teeth: [300, 100], blades: 50}
  other: {}
sensors:
  nde: {machine: box, shaft: in}
  de: {machine: box, shaft: in, orders: {outer: 3.3, inner: 4.7}}
  out: {machine: box, shaft: out, bearing: 6309}
  elsewhere: {machine: other, topic: elsewhere}
"""


@pytest.fixture
def replay(bearingd, broker, tmp_path):
    (tmp_path / "c.yaml").write_text(CONFIG)
    options = "--config", tmp_path / "c.yaml", "--broker", broker.url, "--speed", 0
    return lambda line: bearingd("replay", *options, *line.split())


def line_g(payload, frequency_hz):
    """Return the height of a line in the envelope's spectrum."""
    envelope = np.abs(hilbert(payload["samples"]))
    hertz = np.fft.rfftfreq(len(envelope), 1 / payload["sample_rate"])
    return np.abs(np.fft.rfft(envelope))[np.abs(hertz - frequency_hz) < 1].max() / len(envelope)


def test_a_fault_is_loudest_at_its_own_sensor_and_the_run_ends_now(replay, broker):
    with listening(broker.url) as messages:
        before_s = time.time()
        done = replay(
            "--machine box --simulate outer_race --at out --onset 2 --burst 2 --every 86400 --duration 6 "
            "--length 24000 --end-now"
        )
        assert done.returncode == 0, done.stderr
        wait_for(lambda: len(messages) == 9)
    sent = {
        name: [json.loads(m.payload) for m in messages if m.topic == f"bearingd/sensors/{name}/samples"]
        for name in ("out", "de", "nde")
    }
    assert [payloads[0]["rpm"] for payloads in sent.values()] == [900, 1500, 1500]
    assert len({tuple(payload["time"] for payload in payloads) for payloads in sent.values()}) == 1
    first, _, last = sent["out"]
    assert before_s <= last["time"] + 2 <= time.time() and last["time"] - first["time"] == pytest.approx(
        172_800
    )
    outer_hz = find_bearing("6309").orders.outer * 15
    own, near, far = (line_g(payloads[-1], outer_hz) for payloads in sent.values())
    assert (
        own > 2 * near > 4 * far and own > 10 * line_g(first, outer_hz) and near > 3 * line_g(first, outer_hz)
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--machine bx --simulate ball", "did you mean 'box'?"),
        ("--machine box --simulate ball --at elsewhere", "is not on box"),
        ("--machine box --simulate ball --at de", "expected its ball and cage orders"),
        ("--machine other --simulate ball", "elsewhere would not be read"),
        ("--simulate ball --end-now", "add --duration"),
    ],
)
def test_what_cannot_be_played_is_said(replay, line, words):
    done = replay(line)
    assert done.returncode == 2 and words in done.stderr


@pytest.mark.parametrize("fault", FAMILIES)
def test_each_simulated_fault_of_a_whole_machine_gets_its_name(fault):
    setup = general(sensor="s", train=GEARBOX if fault == "gear" else FAN)
    story = Story(s=setup)
    for faults, count in (({}, 7), ({"s": fault}, 4)):
        (source,) = simulated_machine([setup], Faults(faults), rpm=1480, rate_hz=6400)
        frames = source.recordings[0].frames(8192)
        story.play(count, lambda frames=frames: next(frames).samples, rate_hz=6400.0, rpm=1480.0)
    assert [alarm.fault for alarm in story.alarms.open.values()] == [fault]


def test_a_fault_of_a_part_that_the_machine_lacks_says_what_to_add():
    with pytest.raises(InputError, match=r"cannot simulate belt: .* length_mm"):
        simulated_machine([general(sensor="s")], Faults({"s": "belt"}))
