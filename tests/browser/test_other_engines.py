"""A whole round of each kind, with a duel, in WebKit (Safari's engine) and in Firefox."""

import contextlib
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import TimeoutException, WebDriverException
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser.phone import SCREENS
from tests.browser.plays import plan_turn

# Whoever plays the first card that fits loses one showdown to the bot, and goes out in eight moves.
SHORT_ROUND = 21
# Firefox gives these scripts their own globals and modules, so they leave their notes on the body.
_LISTEN = """const { parse } = window.JSON;
    window.JSON.parse = (text, ...rest) => {
        const heard = parse(text, ...rest);
        if (heard?.is === "snapshot") document.body.dataset.snapshot = text;
        return heard;
    };"""
_BUTTON = """const first = [...document.querySelectorAll("button:enabled")].find(
        (each) => (each.getAttribute("aria-label") ?? each.textContent).includes(arguments[0]));
    return first?.matches("[data-settling]") ? null : first;"""
_AIM = """const { dataset } = document.body;
    dataset.taken = "";
    arguments[0].addEventListener("click", () => (dataset.taken = "yes"));
    arguments[0].scrollIntoView({ block: "center" });"""


@contextlib.contextmanager
def virtual_display():
    with subprocess.Popen(["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


@contextlib.contextmanager
def webkit():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    with virtual_display() as display:
        environment = os.environ | {"DISPLAY": display}
        service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"), env=environment)
        with webdriver.WebKitGTK(options, service) as browser:
            yield browser


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


@pytest.fixture(scope="module", params=[webkit, firefox])
def engine(request):
    with request.param() as browser:
        browser.set_window_size(500, 800)
        yield browser


class Window:
    """What `Phone` is to Playwright, as far as these two games need it."""

    def __init__(self, browser, link):
        self._browser = browser
        browser.get(link)
        browser.execute_script(_LISTEN)

    def until(self, condition, what):
        # A redraw can take an element away between finding it and using it.
        wait = WebDriverWait(self._browser, 60, 0.05, ignored_exceptions=[WebDriverException])
        try:
            return wait.until(lambda _: condition())
        except TimeoutException:
            pytest.fail(f"Waited for {what!r}. The page shows:\n{self._text()}")

    def _noted(self, name):
        return self._browser.execute_script(f"return document.body.dataset.{name}")

    def _text(self):
        return self._browser.execute_script("return app.innerText")

    def match(self):
        return json.loads(self._noted("snapshot"))["match"]

    def sees(self, text):
        self.until(lambda: text in self._text(), text)

    def tap(self, *names):
        for name in names:
            self.until(lambda name=name: self._click(name), name)

    def fill(self, selector, text):
        self.until(
            lambda: self._browser.find_element("css selector", selector), selector
        ).send_keys(text)

    def keep_picture(self, name):
        SCREENS.mkdir(parents=True, exist_ok=True)
        self._browser.save_screenshot(SCREENS / f"{self._browser.name}-{name}.png")

    def _click(self, name):
        """True once the page has taken the click, and not dropped it as half of a double tap."""
        if button := self._browser.execute_script(_BUTTON, name):
            self._browser.execute_script(_AIM, button)
            button.click()
        return button and self._noted("taken")


@pytest.mark.parametrize("backend", ["mock", "gpiozero"])
def test_a_round_of_each_kind_with_a_duel(engine, house, backend):
    house.start_unit(backend, "[referee]\ntimeout_ms = 60000\n")
    house.start_table(seed=SHORT_ROUND)
    window = Window(engine, f"{house.address}#{house.key}")
    window.tap("We have real cards")
    window.fill(".seat:nth-child(1) > input", "Ann")
    window.fill(".seat:nth-child(2) > input", "Ben")
    window.tap("Start the match", "Showdown", "Ann", "Ben")
    window.sees("Press the timer button!")
    paddles = engine.find_elements("css selector", "button.paddle")
    assert len(paddles) == (2 if backend == "mock" else 0)
    window.keep_picture(f"duel-{backend}")
    if paddles:
        window.tap("timer")
        window.sees("GO!")
        paddles[0].click()
    else:
        house.duel(left=0.2, right=0.6)
    window.sees("Ann beats Ben!")
    window.tap("End of round", "Ann", "Add 7", "Add Skip", "Score the round")
    window.sees("Round 2")
    assert window.match()["scores"] == [27, 0]

    window.tap("Menu", "Deal on our phones", "Add bot", "Remove player 2", "Start the match", "Ann")
    duels = 0

    def my_move():
        match = window.match()
        game = match["round"]
        due = match["showdown"] or game["can_draw"] or game["can_pass"] or game["phase"] == "over"
        return due and match["revision"] > seen and match

    seen = 0
    while (match := window.until(my_move, "Ann's turn"))["round"]["phase"] != "over":
        seen = match["revision"]
        if match["showdown"]:
            window.sees("Take the left paddle.")
            # Slower than the bot, so that a busy machine does not change the round.
            house.duel(left=0.6)
            window.until(lambda: not window.match()["showdown"], "the verdict")
            duels += 1
            continue
        if len(match["round"]["hand"]) == 2 and match["round"]["playable"]:
            window.tap("UNO!")
        window.tap(*plan_turn(match)[1])

    assert duels
    window.sees("wins the round!")
    window.sees("Cards left over")
    window.keep_picture(f"round-over-{backend}")
