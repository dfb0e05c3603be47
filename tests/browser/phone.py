"""One device with the page open, used as a person would: by what things are called."""

import json
import os
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.house import ROOT

PHONE = {"width": 390, "height": 780}
SMALL_PHONE = {"width": 320, "height": 568}
TABLET = {"width": 1080, "height": 810}
SCREENS = ROOT / ".build" / "screens"

_AXE = """async () => (await axe.run()).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .map((found) => `${found.id}: ${found.nodes.map((node) => node.html).join(" ")}`)"""
_TOO_SMALL = """() => [...document.querySelectorAll("button, summary, label, input:not(label *)")]
    .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML.slice(0, 120))"""

# The finger keeps virtual time, so a double tap is one however busy the machine is, and other
# taps need not wait to be told from one.
_FINGER = """window.finger = { now: 0, gapMs: 1000 };
addEventListener("pointerdown", () => (finger.now += finger.gapMs), true);
addEventListener("click", (event) => {
    Object.defineProperty(event, "timeStamp", { value: finger.now });
}, true);
"""
DOUBLE_TAP_MS = 150


class Phone:
    def __init__(self, context, link):
        self.page = context.new_page()
        self.errors = []
        self.received = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_blocked)
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._note_frame))
        self.page.add_init_script(_FINGER)
        self.page.goto(link)

    def button(self, name, *, exact=False):
        return self.page.get_by_role("button", name=name, exact=exact)

    def tap(self, *names, exact=False):
        for name in names:
            self.button(name, exact=exact).first.click()

    def double_tap(self, name, *, exact=False):
        """The second tap lands on whatever the first one put there."""
        button = self.button(name, exact=exact).first
        button.scroll_into_view_if_needed()
        box = button.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.touchscreen.tap(x, y)
        self.page.evaluate(f"finger.gapMs = {DOUBLE_TAP_MS}")
        self.page.touchscreen.tap(x + 3, y + 3)
        self.page.evaluate("finger.gapMs = 1000")

    def fill(self, label, text):
        self.page.get_by_label(label).fill(str(text))

    def sees(self, text):
        expect(self.page.locator("#app").get_by_text(text).first).to_be_visible()

    def is_at(self, title):
        expect(self.page.locator("h1")).to_have_text(title)

    def has_scores(self, *scores):
        expect(self.page.locator(".race .score")).to_have_text([str(each) for each in scores])

    def enter_names(self, *names):
        for seat, name in enumerate(names):
            if seat >= 2:
                self.tap("Add player")
            self.page.get_by_label(f"Name of player {seat + 1}", exact=True).fill(name)

    def look(self, name):
        """Check this screen at three sizes, and keep pictures of it."""
        if not self.page.evaluate("Boolean(window.axe)"):
            self.page.evaluate(Path(ROOT, os.environ["AXE"]).read_text())
        own_size = self.page.viewport_size
        for kind, size in (("small", SMALL_PHONE), ("tablet", TABLET), ("phone", PHONE)):
            self.page.set_viewport_size(size)
            self.page.screenshot(path=SCREENS / f"{name}-{kind}.png")
            width = self.page.evaluate("document.documentElement.scrollWidth")
            assert width <= size["width"], f"{name} scrolls sideways on a {kind}"
            assert self.page.evaluate(_TOO_SMALL) == [], f"{name} on a {kind}"
        assert self.page.evaluate(_AXE) == [], name
        self.page.set_viewport_size(own_size)

    def _note_frame(self, text):
        self.received.append(json.loads(text))

    def _note_blocked(self, message):
        if "Content Security Policy" in message.text:
            self.errors.append(message.text)
