"""The workshop on a phone, as `make serve` offers it: from the password to a first duel."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.house import run_aside
from tests.browser.slow_link import SlowLink
from tests.web.served import PASSWORD, give_password
from unit import Client
from unit.config.load import load_config

SCREENS = Path(__file__).parents[2] / ".build" / "screens"
# What a person at the simulated unit answers, by what it says that they see or hear.
SIGHTS = {
    r"you see the (.+) blink": lambda found: found[1],
    r"you see no light on": lambda found: "No",
    r"you hear (.+)\.": lambda found: found[1],
    r"Simulated: it is\.": lambda found: "Yes",
    r"it moved (left|right)": lambda found: found[1],
    r"Begin$": lambda found: "Begin",
    r"Done$": lambda found: "Done",
    r"Yes, move it": lambda found: "Yes, move it",
    r"Yes, throw": lambda found: "No, leave it out",
    r"Press the unit's TIMER": lambda found: "Timer button",
}


class Maker:
    def __init__(self, page):
        self.page = page

    def tap(self, name):
        exactly = re.compile(f"^{re.escape(name)}$", re.IGNORECASE)
        self.page.get_by_role("button", name=exactly).tap()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def open(self, title):
        back = self.page.get_by_role("link", name="Back to the workshop")
        if back.count():
            back.tap()
        self.page.get_by_role("link", name=re.compile(f"^{title}")).tap()

    def log_in(self, state_dir):
        self.sees("it has no password")
        give_password(state_dir)
        self.tap("Try again")
        self.page.get_by_label("password").fill(PASSWORD)
        self.tap("Open the workshop")
        self.sees("This is a simulated unit")

    def answer_until(self, text):
        question, end = self.page.locator(".question"), self.page.get_by_text(text)
        while True:
            expect(question.or_(end).first).to_be_visible()
            if end.count():
                return
            asked = question.element_handle()
            words = asked.inner_text()
            answers = [say(m) for sight, say in SIGHTS.items() if (m := re.search(sight, words))]
            assert answers, words
            self.tap(answers[0])
            asked.wait_for_element_state("hidden")

    def hide_page(self, hidden):
        """As when the phone sleeps, or shows its print dialog."""
        script = """value => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }"""
        self.page.evaluate(script, hidden)

    def look(self, name):
        """Keeps a screenshot, and checks that the screen fits the phone and passes axe."""
        self.page.screenshot(path=SCREENS / f"workshop-{name}.png", full_page=True)
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 320
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(Path(os.environ["AXE"]).read_text())
        violations = self.page.evaluate("axe.run()")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []


def free_pair_of_ports():
    while True:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", 0)) as first:
            port = first.getsockname()[1]
            with socket.create_server(("127.0.0.1", port + 1)):
                return port


@pytest.fixture
def maker(browser, tmp_path):
    port = free_pair_of_ports()
    program = Path(sys.executable).with_name("showdown")
    command = [program, "serve", "--workshop", f"--port={port}", f"--state-dir={tmp_path}"]
    environment = os.environ | {"XDG_RUNTIME_DIR": str(tmp_path), "TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    context = browser.new_context(
        viewport={"width": 320, "height": 460}, is_mobile=True, has_touch=True
    )
    errors = []
    with subprocess.Popen(command, env=environment, **pipes) as server, context:
        try:
            address = next(line for line in server.stdout if "workshop is at" in line).split()[-1]
            page = context.new_page()
            page.on("pageerror", lambda error: errors.append(error))
            page.goto(address)
            yield Maker(page)
        finally:
            server.terminate()
        said = server.stdout.read()
        assert (errors, "Traceback" in said) == ([], False), said


def test_from_the_password_through_a_miswired_selftest_to_a_first_duel(maker, tmp_path):
    page, config = maker.page, tmp_path / "workshop" / "unit.toml"
    maker.sees("it has no password")
    give_password(tmp_path)
    maker.tap("Try again")
    for typed in ("wrong horse", PASSWORD):
        page.get_by_label("password").fill(typed)
        maker.tap("Open the workshop")
        maker.sees("This is a simulated unit" if typed == PASSWORD else "That is not")
    maker.look("home")

    maker.open("Simulated wiring")
    page.get_by_label("Reversed servo").check()
    maker.open("Body")
    page.get_by_role("button", name="The fan").tap()
    maker.sees("Yes, move it")
    maker.answer_until("direction is confirmed")
    maker.look("body")
    left_us = load_config(config).launcher.left_us

    maker.open("Settings")
    page.get_by_text("Launcher", exact=True).tap()
    page.get_by_label("Max (µs)").fill("2000")
    expect(page.get_by_label("Max (µs)")).to_have_attribute("aria-invalid", "true")
    maker.look("settings")
    page.get_by_role("button", name="Save").tap()
    maker.sees("Nothing was saved")
    page.get_by_role("link", name="Back to the workshop").tap()
    maker.sees("Leave without saving?")
    maker.look("leave")
    maker.tap("Cancel")
    expect(page.get_by_label("Max (µs)")).to_have_value("2000")
    page.get_by_label("Max (µs)").fill(str(load_config(config).launcher.max_us))
    page.get_by_label("Hold (ms)").fill("280")
    page.get_by_role("button", name="Save").tap()
    maker.sees("Saved.")

    maker.open("Simulated wiring")
    page.get_by_label("Swapped paddles").check()
    maker.open("Self-test")
    maker.tap("Start")
    maker.answer_until("Save it")
    maker.sees("Swapped: the left paddle is on GPIO 24")
    maker.look("selftest")
    maker.tap("Save it")
    maker.tap("Start again")
    maker.sees("Take your hands off")
    maker.answer_until("Rest a hand on each paddle")
    expect(page.locator(".checks li")).to_have_class(["panel ok"] * 3)
    maker.tap("Stop")
    maker.sees("Every output is off")

    maker.open("Calibration")
    maker.tap("Start")
    maker.answer_until("Ready.")
    # The second mistake did not undo the cure of the first.
    assert load_config(config).launcher.left_us == left_us
    moved_us = left_us + (50 if left_us < 1500 else -50)
    page.get_by_role("button", name="Left throw").tap()
    expect(page.get_by_role("button", name="Left throw", pressed=True)).to_be_enabled()
    maker.tap("50 →")
    maker.sees(f"{moved_us} µs")
    maker.tap("Try this throw")
    maker.sees("Thrown, and back at rest.")
    maker.look("calibrate")
    page.get_by_role("link", name="Back to the workshop").tap()
    maker.tap("Cancel")
    expect(page.get_by_role("button", name="Try this throw")).to_be_enabled()
    # What was reached outlasts a phone that sleeps.
    maker.hide_page(True)
    maker.hide_page(False)
    maker.tap("Save the positions that you reached")
    maker.sees("Saved.")
    assert load_config(config).launcher.left_us == moved_us

    maker.open("First duel")
    expect(page.locator(".state.idle")).to_be_visible()
    maker.tap("Timer button")
    maker.sees("Go!")
    maker.tap("Right paddle")
    maker.sees("Right beats Left!")
    maker.look("duel")


def test_the_picture_the_card_a_backup_and_a_phone_that_sleeps(maker, tmp_path):
    page = maker.page
    give_password(tmp_path)
    page.reload()
    page.get_by_label("password").fill(PASSWORD)
    maker.look("door")
    maker.tap("Open the workshop")

    maker.open("Simulated wiring")
    page.get_by_label("Stuck switch").check()
    maker.look("simulated")
    maker.open("Fairness")
    maker.sees("A spare pin")
    maker.look("fairness")
    maker.open("Wiring")
    maker.sees("Left paddle: pressed")
    expect(page.locator(".drawing .down")).to_have_count(1)
    maker.sees("need no resistor or transistor")
    maker.look("wiring")

    maker.open("Self-test")
    maker.tap("Start")
    maker.sees("Take your hands off")
    maker.look("question")
    maker.hide_page(True)
    maker.hide_page(False)
    maker.sees("this phone lost the unit")
    expect(page.get_by_role("button", name="Start again")).to_be_enabled()

    maker.open("Check-up")
    maker.sees("It answers: idle")
    maker.look("doctor")

    (tmp_path / "join-key.json").write_text("damaged")
    maker.open("Invite card")
    maker.sees("Tap New key")
    maker.tap("New key")
    maker.tap("Change the key")
    card = page.get_by_role("img", name="The card")
    old = card.get_attribute("alt")
    maker.tap("New key")
    maker.tap("Change the key")
    expect(card).not_to_have_attribute("alt", old)
    maker.look("invite")
    with page.expect_download() as downloading:
        maker.tap("Download")
    assert downloading.value.path().read_bytes().startswith(b"\x89PNG")
    downloading.value.save_as(SCREENS / "workshop-card.png")
    maker.hide_page(True)
    maker.sees("Connecting")
    expect(card).to_be_visible()
    maker.hide_page(False)

    maker.open("Backup")
    with page.expect_download() as downloading:
        maker.tap("Download a backup")
    downloading.value.save_as(backup := tmp_path / downloading.value.suggested_filename)
    for file, said in ((Path(__file__), "not a whole Showdown backup"), (backup, "Restored 0")):
        page.locator("input[type=file]").set_input_files(file)
        maker.tap("Restore")
        maker.sees(said)
    maker.look("backup")
    maker.tap("Put back")
    maker.tap("Replace all matches")
    maker.sees("Kept backup 2")


def test_paddles_shows_each_press_and_finds_a_late_one(maker, tmp_path):
    maker.log_in(tmp_path)
    maker.open("Simulated wiring")
    maker.page.get_by_label("Late paddle").check()
    maker.open("Paddles")
    maker.tap("Start")
    maker.answer_until("Fix:")

    expect(maker.page.locator(".checks .fail")).to_contain_text("left")
    assert maker.page.locator(".dots i").count() >= 20
    maker.look("paddles")


def test_settings_show_the_units_own_mute_and_clear_it(maker, tmp_path):
    maker.log_in(tmp_path)
    unit = Client(*tmp_path.glob("showdown-*/unit.sock"))
    run_aside(unit.set(quiet=True))
    maker.open("Settings")
    maker.page.locator("details", has_text="muted at its own buttons").locator("summary").tap()
    maker.sees("muted at its own buttons")
    maker.look("muted")

    maker.tap("Unmute")

    expect(maker.page.get_by_text("muted at its own buttons")).to_have_count(0)
    assert not run_aside(unit.status()).quiet


def test_the_first_screen_leads_from_an_unknown_body_to_its_question(maker, tmp_path):
    def as_on_a_real_unit(route):
        """A simulated unit never waits for its body."""
        server = route.connect_to_server()
        server.on_message(lambda text: route.send(text.replace('_body":false', '_body":true')))

    maker.page.route_web_socket("**/socket", as_on_a_real_unit)
    maker.page.reload()
    maker.log_in(tmp_path)
    maker.sees("The launcher keeps still")
    maker.look("no-body")
    maker.page.get_by_role("link", name="Choose the body").tap()
    maker.sees("What is the unit built in?")


def test_when_the_wifi_fades_the_question_goes_within_five_seconds(maker, tmp_path):
    page = maker.page
    page.clock.install()
    with contextlib.closing(SlowLink(urlsplit(page.url).port)) as link:
        page.goto(link.address)
        maker.log_in(tmp_path)
        maker.open("Calibration")
        maker.tap("Start")
        maker.tap("Yes, move it")
        maker.sees("TIMER BUTTON")
        with link.answers_held():
            page.clock.run_for(5000)
            assert page.locator(".question").count() == 0
            maker.sees("Do not press anything")


def test_a_socket_that_never_opens_is_given_up_and_the_page_says_what_to_try(maker, tmp_path):
    page = maker.page
    give_password(tmp_path)
    page.add_init_script("window.WebSocket = class { close() {} };")
    page.clock.install()
    page.reload()
    page.get_by_label("password").fill(PASSWORD)
    maker.tap("Open the workshop")

    page.clock.run_for(22_000)
    maker.sees("Private Relay")


def test_a_login_outlasts_a_reload_and_is_stored_nowhere_meanwhile(maker, tmp_path):
    maker.log_in(tmp_path)
    with maker.page.expect_websocket():
        maker.page.reload()
    maker.sees("This is a simulated unit")
    assert maker.page.evaluate("sessionStorage.length + localStorage.length") == 0


@pytest.mark.parametrize("hotspot", [False, True])
def test_a_slow_picture_neither_holds_the_cards_buttons_nor_moves_them(maker, tmp_path, hotspot):
    page, held = maker.page, []
    if hotspot:
        wifi = {"version": 1, "ssid": "Cabin", "password": "pinecones", "address": "10.42.0.1"}
        (tmp_path / "hotspot.json").write_text(json.dumps(wifi))
    maker.log_in(tmp_path)
    page.route("**/card.svg*", lambda route: held.append(route))

    with page.expect_request("**/card.svg*"):
        maker.open("Invite card")
    button = page.get_by_role("button", name="Print")
    expect(button).to_be_enabled()
    top = button.bounding_box()["y"]
    held.pop().continue_()
    page.get_by_role("img", name="The card").evaluate("(card) => card.decode()")

    assert button.bounding_box()["y"] == pytest.approx(top, abs=1)


def test_a_card_that_cannot_be_drawn_says_why_and_no_old_one_stands_in(maker, tmp_path):
    page, card = maker.page, maker.page.get_by_role("img", name="The card")
    maker.log_in(tmp_path)
    (tmp_path / "hotspot.json").write_text("damaged")

    maker.open("Invite card")
    maker.sees("Set up the hotspot again")
    expect(page.get_by_role("link", name="Open the table")).to_be_visible()
    expect(card.or_(page.get_by_role("button", name="Print"))).to_have_count(0)
    maker.look("no-card")

    (tmp_path / "hotspot.json").unlink()
    maker.tap("New key")
    # In one step, so that the answer comes after the screen was left.
    change = page.get_by_role("button", name="Change the key")
    change.evaluate("(button) => { location.hash = ''; button.click(); }")
    maker.sees("The key is new")
    (tmp_path / "join-key.json").write_text("damaged")
    maker.open("Invite card")
    maker.sees("Tap New key")
    expect(card).to_have_count(0)
