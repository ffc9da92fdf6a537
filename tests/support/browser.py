"""The page in headless Chromium."""

from contextlib import contextmanager
from itertools import combinations

from playwright.sync_api import expect

from tests.support.waiting import wait_for

expect.set_options(timeout=30_000)

# Keeps on each canvas the texts of its latest drawing, each with its left, right, top and bottom.
NOTE_TEXTS = """{
    const {fillText, clearRect} = CanvasRenderingContext2D.prototype;
    CanvasRenderingContext2D.prototype.clearRect = function (...all) {
        this.canvas.texts = [];
        clearRect.apply(this, all);
    };
    CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        const box = this.measureText(text);
        const at = this.getTransform().transformPoint({x, y});
        this.canvas.texts?.push([
            String(text), at.x - box.actualBoundingBoxLeft, at.x + box.actualBoundingBoxRight,
            at.y - box.actualBoundingBoxAscent, at.y + box.actualBoundingBoxDescent,
        ]);
        fillText.call(this, text, x, y);
    };
}"""


@contextmanager
def opened(browser, url, view="", **options):
    """A page that must throw nothing, break no policy and ask no one else for anything."""
    with browser.new_context(**{"locale": "en-GB", **options}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.add_init_script(NOTE_TEXTS)
        page.goto(f"{url}/#/{view}")
        yield page
        assert faults == []


def update(page):
    """Have the page ask the daemon now, as it does when its tab is shown."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def confirm(page, verb):
    page.get_by_role("dialog").get_by_role("button", name=verb).click()


def card(page, heading):
    return page.locator(".plot").filter(has=page.get_by_role("heading", name=heading, exact=True))


def texts(page, heading):
    """Return what is written on a chart, having checked that nothing is cut off or overprinted."""
    canvas = card(page, heading).locator("canvas")
    written, width = wait_for(lambda: canvas.evaluate("c => c.texts?.length && [c.texts, c.width]"))
    assert [each for each in written if each[1] < 0 or each[2] > width] == []
    pairs = combinations(written, 2)
    assert [(a, b) for a, b in pairs if a[1] < b[2] and b[1] < a[2] and a[3] < b[4] and b[3] < a[4]] == []
    return [each[0] for each in written]
