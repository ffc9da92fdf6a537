"""The charts of a sensor's view."""

import json
import re
import time
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import pytest
from playwright.sync_api import expect

from pipelines.simulation.machine import example_machine
from pipelines.simulation.simulator import Simulator
from tests.support.browser import card, opened, texts, update
from tests.support.scene import BLOCK, TWO_BEARINGS, staged, two_damaged_bearings
from tests.support.waiting import wait_for

RATE_HZ, DAY_S = 12_000, 86_400
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    sensors = {"gearbox": TWO_BEARINGS, "mislabelled": {"bearing": "6309"}}
    with staged(tmp_path_factory.mktemp("charts"), sensors=sensors) as scene:
        yield scene


def burst(scene, sensor, time_s, **axes):
    before = len(scene.plant.states(sensor))
    fields = {"sample_rate": RATE_HZ, "unit": "g", "rpm": 1797, "time": time_s}
    samples = {name: np.asarray(values, float).round(6).tolist() for name, values in axes.items()}
    scene.plant.publish(sensor, json.dumps(samples | fields))
    wait_for(lambda: len(scene.plant.states(sensor)) > before)


def healthy(seed):
    return Simulator(example_machine("healthy"), seed).read(BLOCK)


def test_a_tone_between_bins_is_found_by_pointer_and_keyboard_at_its_true_amplitude(browser, scene):
    tone_hz = 4000.5 * RATE_HZ / BLOCK
    tone = 0.1 * np.sin(2 * np.pi * tone_hz * np.arange(BLOCK) / RATE_HZ)
    burst(scene, "tone", time.time() - 5, samples=tone + np.random.default_rng(0).normal(0, 0.01, BLOCK))
    with opened(browser, scene.daemon.url, "sensor/tone") as page:
        spectrum = card(page, "Acceleration spectrum")

        def reading():
            found = re.match(r"([\d.]+) Hz.*: ([\d.e-]+) g", spectrum.locator(".caption").inner_text())
            return found and (float(found[1]), float(found[2]))

        true = (pytest.approx(tone_hz, abs=0.5), pytest.approx(0.1, rel=0.03))
        over = spectrum.locator(".u-over")
        over.hover(position={"x": over.bounding_box()["width"] * tone_hz / 6000 + 3, "y": 50})
        assert wait_for(reading) == true

        page.mouse.move(0, 0)
        spectrum.get_by_role("img").focus()
        readings = []
        for _ in range(20):
            page.keyboard.press("ArrowRight")
            readings.append(wait_for(reading))
        assert max(readings, key=lambda each: each[1]) == true
        page.keyboard.press("+")
        expect(spectrum.get_by_role("button", name="Zoom out")).to_be_visible()


def test_the_charts_stay_with_one_axis_and_a_held_signal_keeps_its_time(browser, scene):
    now_s = int(time.time())
    burst(scene, "triax", now_s - 600, x=healthy(1), y=2 * healthy(2), z=3 * healthy(3))
    with opened(browser, scene.daemon.url, "sensor/triax", timezone_id="UTC") as page:
        signal, chosen = (
            page.locator(".reading"),
            page.get_by_label("Axis").get_by_role("button", pressed=True),
        )
        first, other = chosen.inner_text(), "y" if chosen.inner_text() == "Axis x" else "x"
        before = signal.get_by_role("heading").inner_text()
        axes = {name: healthy(4 + number) for number, name in enumerate("xyz")}
        axes[other] = Simulator(example_machine("outer_race")).read(BLOCK)
        burst(scene, "triax", now_s - 300, **axes)
        assert scene.get("sensors/triax")["axis"] == other
        update(page)
        expect(signal.get_by_role("heading")).not_to_have_text(before)
        expect(chosen).to_have_text(first)
        expect(page.locator(".verdict")).to_contain_text("Each level is the highest of the axes x, y, z")
        expect(signal.locator("dd").first).to_have_text(f"{np.std(axes[first[-1]]):#.3g} g")
        expect(page.get_by_text("▼ found")).to_have_count(0)

        page.get_by_role("button", name=f"Axis {other}").click()
        expect(signal.locator("dd").first).to_have_text(f"{np.std(axes[other]):#.3g} g")
        expect(page.get_by_text("▼ found")).to_be_visible()

        page.get_by_label("Hold").check()
        burst(scene, "triax", now_s - 10, x=healthy(7), y=healthy(8), z=healthy(9))
        update(page)
        expect(page.locator(".sentence")).not_to_contain_text("Outer-race")
        minute = f"{datetime.fromtimestamp(now_s - 300 + BLOCK / RATE_HZ, UTC):%Y, %H:%M}"
        expect(signal.get_by_role("heading")).to_have_text(re.compile(f"Held signal of .*{minute}"))
        expect(page.get_by_text("▼ found")).to_be_visible()


def test_a_backlog_is_drawn_at_its_dates_on_an_axis_that_follows_the_span(browser, scene):
    now_s = time.time()
    for age_d in (5, 4, 3, 2):
        burst(scene, "late", now_s - age_d * DAY_S, samples=healthy(age_d))

    def days():
        written = texts(page, "Trend")
        dates = [f"{day} {year}" for day, year in pairwise(written) if year.isdigit()]
        dates += written
        found = [each.replace("Sept", "Sep") for each in dates if re.fullmatch(r"\d+ \w+ \d{4}", each)]
        return [(now_s - datetime.strptime(f"{each} Z", "%d %b %Y %z").timestamp()) / DAY_S for each in found]

    with opened(browser, scene.daemon.url, "sensor/late", timezone_id="UTC") as page:
        assert days() and 2 <= min(days()) <= max(days()) <= 6
        page.get_by_role("button", name="30 d").click()
        expect(page.get_by_label("Span").get_by_role("button", pressed=True)).to_have_text("30 d")
        assert 15 < wait_for(lambda: (oldest := max(days())) > 6 and oldest, 10) <= 30


def test_labels_stand_apart_on_a_phone_and_an_unexplained_line_is_marked(browser, scene):
    scene.plant.send("gearbox", two_damaged_bearings(6) / 4)
    wait_for(lambda: len(scene.plant.states("gearbox")) == 6 and len(scene.plant.alerts("gearbox")) == 2)
    scene.play("mislabelled", "outer_race")
    with opened(browser, scene.daemon.url, "sensor/gearbox", viewport=PHONE) as page:
        written = {text.lstrip("▼") for text in texts(page, "Envelope spectrum")}
        assert {"Outer, bearing 1", "Outer, bearing 2", "Inner"} <= written
        page.get_by_label("All harmonics").check()
        page.get_by_role("button", name="bearing 2").click()
        assert "Inner" in texts(page, "Envelope spectrum")
        for heading in ("Acceleration spectrum", "Waveform", "Trend"):
            assert texts(page, heading)
        expect(page.locator("main")).not_to_contain_text("bearing bearing")
        assert page.locator(".levels :is(dt, dd)").evaluate_all(
            "all => all.every(e => e.scrollWidth <= e.clientWidth)"
        )

        page.evaluate("location.hash = '#/sensor/mislabelled'")
        expect(page.get_by_text("◆ fits none of this")).to_be_visible()
        assert "◆Unexplained" in texts(page, "Envelope spectrum")
