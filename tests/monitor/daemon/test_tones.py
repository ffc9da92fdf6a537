"""The tones of a stream, from its messages to the stored trend."""

import pytest

from tests.support.stepped import SteppedDaemon
from tests.support.textbook import Textbook


def test_a_quiet_streams_tones_are_trended_and_a_rise_under_10_hz_is_found(tmp_path):
    book = Textbook(480, 1024.0, 2)

    def send(daemon, count, burst):
        for _ in range(count):
            daemon.send("fan", burst(), sample_rate=1024, rpm=480)
            daemon.wait(2)

    with SteppedDaemon(tmp_path) as daemon:
        send(daemon, 40, book())
        send(daemon, 40, book({1: 6}))
        daemon.restart()
        assert [(alarm.fault, alarm.component) for alarm in daemon.ask("alarms")] == [("imbalance", "rotor")]
        assert daemon.ask("trend", "fan")[-1].shaft_1x_mm_s == pytest.approx(6, rel=0.15)
