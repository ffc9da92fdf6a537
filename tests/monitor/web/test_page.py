"""The page in headless Chromium."""

import signal
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.support.browser import confirm, opened, update
from tests.support.scene import staged
from tests.support.waiting import wait_for

MARKUP = "<img src=x onerror=\"document.title='markup'\"><b>bold</b>"
TOKEN = "0123456789abcdef"


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("page"), sensors={"pump 7": {"machine": MARKUP}}) as scene:
        yield scene


# The pixels of a chart that are in the trace's colour
TRACE_PIXELS = """canvas => {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.filter((red, i) => i % 4 === 0 && data[i + 2] > red + 100 && data[i + 3] > 100).length;
}"""


def test_a_fault_appears_is_opened_and_is_acknowledged(browser, scene):
    scene.play("fan", "healthy")
    scene.play("pump 7", "healthy")
    with opened(browser, scene.daemon.url) as page:
        first = page.locator("tbody tr").first
        expect(first).to_contain_text("Healthy")
        alarm = scene.fault("pump 7")
        expect(first).to_contain_text("Alarm raised")
        expect(first).to_contain_text("Outer-race damage")
        expect(first).to_contain_text(MARKUP)
        expect(page).to_have_title("(1) Fleet · bearingd")

        first.get_by_role("link", name="pump 7").click()
        expect(page.locator(".sentence")).to_contain_text("Outer-race damage")
        expect(page.get_by_text("▼ found")).to_be_visible()
        expect(page.get_by_text("The denoiser keeps")).to_be_visible()
        for chart in (
            "Envelope spectrum",
            "Trend",
            "Velocity spectrum",
            "Acceleration spectrum",
            "Waveform",
            "Waterfall",
        ):
            assert (
                page.get_by_role("img", name=chart, exact=True).locator("canvas").evaluate(TRACE_PIXELS) > 200
            )

        page.get_by_role("button", name="Acknowledge").click()
        page.get_by_label("Note").fill(MARKUP)
        confirm(page, "Acknowledge")
        expect(page.locator(".alarm")).to_contain_text("Alarm acknowledged")
        expect(page.locator(".alarm .note")).to_have_text(MARKUP)
        expect(page.locator("main img, main b")).to_have_count(0)
        assert scene.get(f"history?alarm={alarm}")["events"][0]["note"] == MARKUP

        page.get_by_role("link", name="Alarms").click()
        page.get_by_role("button", name="Shelve", exact=True).click()
        confirm(page, "Shelve")
        expect(page.locator(".alarm")).to_contain_text("shelved until")

        page.get_by_role("link", name="Fleet").click()
        expect(page.get_by_role("link", name="1 shelved alarm")).to_be_visible()
        expect(first).to_contain_text("Warning")
        first.get_by_role("button", name="Unshelve").click()
        confirm(page, "Unshelve")
        expect(first).to_contain_text("Alarm raised")
        expect(page.get_by_role("link", name="1 shelved alarm")).to_have_count(0)


def test_a_zoom_outlasts_new_data(browser, scene):
    scene.play("mill", "healthy")
    with opened(browser, scene.daemon.url) as page:
        page.evaluate("location.hash = '#/sensor/mill'")
        expect(page.get_by_text("The denoiser keeps")).to_be_visible()
        chart = page.get_by_role("img", name="Waveform").locator(".u-over")
        chart.drag_to(
            chart, source_position={"x": 100, "y": 50}, target_position={"x": 200, "y": 50}, steps=5
        )
        expect(page.get_by_role("button", name="Zoom out")).to_have_count(1)
        scene.play("mill", "inner_race", 2)
        expect(page.locator(".sentence")).to_contain_text("Inner-race")
        page.get_by_role("button", name="Zoom out").click()
        expect(page.get_by_role("button", name="Zoom out")).to_have_count(0)


def test_no_view_is_wider_than_a_phone(browser, scene):
    scene.play("pump 7", "outer_race")
    with opened(browser, scene.daemon.url, viewport={"width": 360, "height": 740}) as page:
        for view, text in (
            ("", "pump 7"),
            ("sensor/pump 7", "The denoiser keeps"),
            ("alarms", "Open alarms"),
            ("machine/pump 7", "1 sensor"),
        ):
            page.evaluate("view => location.hash = `#/${view}`", view)
            expect(page.get_by_text(text).first).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_a_page_of_another_origin_can_neither_read_nor_change(browser, scene, tmp_path):
    alarm = scene.fault("press")
    api = f"{scene.daemon.url}/api/v1"
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other, browser.new_context() as context:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        ask = "([url, options]) => fetch(url, options).then(answer => answer.text(), () => '')"
        assert "Directory listing" in page.evaluate(ask, ["/", {}])
        assert page.evaluate(ask, [f"{api}/sensors", {}]) == ""
        for options in ({"mode": "no-cors"}, {"headers": {"Content-Type": "application/json"}}):
            page.evaluate(ask, [f"{api}/alarms/{alarm}/ack", {"method": "POST", "body": "{}", **options}])
        assert scene.get("alarms?sensor=press")["alarms"][0]["state"] == "active"

        page.evaluate("url => location = url", scene.daemon.url)  # but it may link to the page
        expect(page.get_by_role("link", name="press")).to_be_visible()
        other.shutdown()


def test_it_asks_for_the_token_and_never_looks_well_without_the_broker_or_the_daemon(browser, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    with (
        staged(tmp_path, http={"token": {"file": "token"}}) as scene,
        opened(browser, scene.daemon.url, viewport={"width": 360, "height": 740}) as page,
    ):
        scene.fault("pump")
        page.get_by_role("button", name="Acknowledge").click()
        confirm(page, "Acknowledge")
        expect(page.get_by_text("changes need the daemon's token")).to_be_visible()
        for wrong in ("a wrong one", "“no header can hold this”"):
            page.get_by_label("token").fill(wrong)
            confirm(page, "Acknowledge")
            expect(page.get_by_text("that is not the daemon's token")).to_be_visible()
        page.get_by_label("token").fill(TOKEN)
        confirm(page, "Acknowledge")
        expect(page.get_by_text("Alarm acknowledged")).to_be_visible()

        scene.play("fan", "healthy")
        update(page)
        fan = page.get_by_role("row").filter(has_text="fan")
        expect(fan).to_contain_text("Healthy")
        expect(page.locator("#link")).to_contain_text("· live")
        scene.broker.stop()
        wait_for(scene.daemon.problems)
        update(page)
        expect(page.locator("#link")).to_contain_text("not listening")
        expect(page).to_have_title("[not listening] Fleet · bearingd")
        expect(fan).to_contain_text("No signal")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        expect(page.get_by_role("button", name="0 Healthy")).to_be_visible()
        expect(page.get_by_role("row").filter(has_text="pump")).to_contain_text("Warning")
        assert scene.daemon.metric("bearingd_machine_standing", standing="blind") == 1

        page.get_by_role("link", name="pump").click()
        page.get_by_role("button", name="Shelve").click()
        scene.daemon.kill()
        confirm(page, "Shelve")
        expect(page.get_by_role("dialog")).to_contain_text("it is not known whether this was done")
        expect(page.locator("#trouble")).to_contain_text("The daemon does not answer")
        expect(page.locator("#link")).to_contain_text("not live")


def test_a_sensor_is_forgotten_and_a_refused_reload_is_shown(browser, scene):
    scene.play("one-off", "healthy")
    with opened(browser, scene.daemon.url) as page:
        page.get_by_role("link", name="one-off").click()
        page.get_by_role("button", name="Forget").click()
        confirm(page, "Forget")
        expect(page.get_by_role("link", name="pump 7")).to_be_visible()
        expect(page.get_by_role("link", name="one-off")).to_have_count(0)
        for address, name in (("sensor/one-off", "one-off"), ("machine/100%", "100%")):
            page.evaluate("view => location.hash = `#/${view}`", address)
            expect(page.locator("main")).to_contain_text(f"“{name}”")
            expect(page.locator("#link")).to_contain_text("· live")
        scene.daemon.configure(sensros={})
        scene.daemon.process.send_signal(signal.SIGHUP)
        expect(page.locator("#trouble")).to_contain_text("did you mean 'sensors'")
