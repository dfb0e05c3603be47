"""The unit on the page: its games, its sounds, its launcher, and why a duel went as it did."""

import signal

from playwright.sync_api import expect

from engine.table import Player, Store
from engine.table.entries import Scored
from tests.browser.house import run_aside
from tests.browser.plays import LONG_NAMES, score_total, start_match
from tests.engine.tables import real
from unit import State

# Counts the notes that the page really starts.
LISTEN = """() => {
    const start = OscillatorNode.prototype.start;
    window.notes = [];
    OscillatorNode.prototype.start = function () {
        notes.push(this.frequency.value);
        start.call(this);
    };
}"""
WATCH_CAPTION = """() => {
    window.captions = [];
    new MutationObserver(() => captions.push(document.querySelector(".caption")?.textContent))
        .observe(document, { subtree: true, childList: true, characterData: true });
}"""


def pitches(phone):
    return [each["hz"] for each in phone.received if each["is"] == "sound" and each["hz"]]


def test_a_game_is_chosen_and_played_on_the_page_with_its_beeps(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.page.evaluate(LISTEN)
    phone.tap("Games and times", "Best of five")
    expect(phone.button("Best of five")).to_have_attribute("aria-pressed", "true")
    phone.fill("Right paddle", 600)
    phone.tap("Set the head starts")
    phone.was_told("The head starts are set.")
    status = run_aside(house.client.status())
    assert (status.game, status.handicap_us["right"]) == ("best-of-five", 600_000)
    phone.tap("Back")
    phone.sees("The timer button starts: Best of five")

    phone.tap("Full screen")
    phone.sees("600 ms head start")
    phone.look("unit")
    phone.tap("timer")
    for won in (1, 2, 3):
        phone.page.wait_for_selector(".arena.go")
        phone.page.wait_for_timeout(150)  # Any quicker is a guess, and sets no best time.
        phone.page.keyboard.press("l")
        phone.sees("Right beats Left!")
        if won < 3:
            phone.sees(f"Left 0, Right {won}.")
            phone.page.wait_for_selector(".arena.countdown")
    phone.wait_for(lambda: not phone.snapshot["unit"]["status"]["playing"])
    phone.sees("Right wins the game!")
    phone.sees("Left 0, Right 3.")
    phone.look("series-won")
    best_ms = (run_aside(house.client.status()).best_us + 500) // 1000
    phone.sees(f"Best since switch-on: {best_ms} ms.")
    heard = phone.page.evaluate("notes")
    assert len(set(heard)) > 1
    assert heard == pitches(phone)[: len(heard)]

    phone.tap("Mute", "Games and times", "Just a duel")
    expect(phone.page.locator(".log li")).to_have_count(3)
    phone.look("games")
    phone.fill("Left paddle", 250)
    phone.page.locator(".log button").first.click()
    phone.tap("Show me why", "Back")
    expect(phone.page.get_by_label("Left paddle")).to_have_value("250")
    phone.tap("Back", "Throw it away")
    heard, sent = phone.page.evaluate("notes"), len(pitches(phone))
    house.duel(begin=State.IDLE, early="left")
    phone.sees("False start by Left!")
    assert len(pitches(phone)) > sent
    assert phone.page.evaluate("notes") == heard


def test_after_a_match_is_won_the_unit_s_duels_are_shown_live(house, scan):
    with Store(house.state_dir) as store:
        table = real(store)
        table.enter(Scored(0, 500))
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.is_at("Match over")
    phone.wait_for(lambda: phone.snapshot["unit"]["status"])

    # A busy table hears the whole duel at once, so its phones are sent no countdown.
    house.signal("table", signal.SIGSTOP)
    house.duel(begin=State.IDLE, early="left")
    house.signal("table", signal.SIGCONT)

    phone.is_at("Just a duel")
    phone.tap("Back")
    phone.is_at("Match over")
    phone.tap("Menu", "On the unit alone")
    expect(phone.button("left paddle")).to_be_visible()


def test_a_program_that_holds_the_panel_is_played_on_the_page(house, scan):
    house.start_unit()
    house.start_table()
    phone, malay = scan(), scan(locale="ms-MY")
    phone.sees("Press the timer button to duel")

    async def light_go_until_a_press():
        async with house.client.hold() as panel:
            await panel.show("go")
            return await panel.next_press()

    with house.meanwhile(light_go_until_a_press()) as stroke:
        phone.is_at("A program's game")
        expect(phone.page.locator(".lamp.go.lit")).to_have_text("GO")
        expect(malay.page.locator(".lamp.go.lit")).to_have_text("TEKAN")
        phone.tap("right paddle")
    assert stroke.result().button == "right"


def test_a_match_says_when_the_unit_is_playing_a_game_and_keeps_it_off_the_sheet(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan()
    start_match(phone, "Dad", "Mia")
    run_aside(house.client.set(game="best-of-five"))
    phone.sees("The timer button starts: Best of five")
    house.duel(begin=State.IDLE, early="left")
    phone.sees("The unit is playing: Best of five")
    phone.is_at("Round 1")
    assert phone.match["duels"] == []


def launcher_is_on(house):
    return run_aside(house.client.status()).launcher


def test_only_a_person_s_yes_switches_the_launcher_on_and_every_phone_is_told(house, scan):
    house.start_unit()
    house.start_table()
    phone, other = scan(), scan()
    phone.tap("Menu", "Switch the launcher off")
    phone.sees("The launcher is off.")
    start_match(phone, "Dad", "Mia")
    other.is_at("Round 1")
    house.duel(begin=State.IDLE, left=0.2, right=0.3)
    phone.sees("No throw: the launcher was off.")
    score_total(phone, "Dad", 500)
    phone.tap("Play again")
    phone.page.get_by_label("Name of player 1").fill("Mum")
    phone.tap("Switch the launcher on")
    phone.look("launcher-on")
    phone.tap("No", exact=True)
    assert not launcher_is_on(house)

    other.page.goto("about:blank")
    phone.tap("Switch the launcher on", "Yes, switch it on")
    phone.sees("The launcher is on.")
    expect(phone.page.get_by_label("Name of player 1")).to_have_value("Mum")
    assert launcher_is_on(house)
    other.page.goto(house.address)
    other.was_told("The launcher was switched on.")


def test_the_launcher_is_called_off_only_when_it_is(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.tap("Menu")
    phone.sees("The launcher is on.")

    house.signal("unit", signal.SIGSTOP)
    phone.tap("Switch the launcher off")
    phone.sees("may still throw")
    house.signal("unit", signal.SIGCONT)
    phone.sees("The launcher is off.")
    assert not launcher_is_on(house)


def test_a_unit_with_no_body_says_what_to_do(house, scan):
    house.start_unit("gpiozero")
    house.start_table()
    phone = scan()
    phone.sees("until the unit knows what it is built in")
    expect(phone.page.get_by_role("link", name="Workshop")).to_be_visible()
    start_match(phone, "Dad", "Mia")
    phone.tap("Showdown", "Dad", "Mia", exact=True)
    phone.sees("No cards will fly. Go by the arrows.")
    phone.look("no-body")
    house.duel(left=0.2, right=0.3)
    phone.sees("No throw: the unit does not know what it is built in.")


def test_a_throw_that_is_still_to_come_is_shown(house, scan):
    with Store(house.state_dir) as store:
        real(store, (Player("Dad"), Player("Mia", handicap_ms=1000)))
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.tap("Showdown", exact=True)
    phone.tap("Dad", "Mia", exact=True)
    phone.page.evaluate(WATCH_CAPTION)

    assert house.duel(left=0.2).thrown

    phone.sees("Dad beats Mia!")
    assert "Stay back: the cards will fly!" in phone.page.evaluate("captions")


def test_a_pair_named_after_the_timer_press_is_shown_no_head_start(house, scan):
    with Store(house.state_dir) as store:
        real(store, (Player("Dad"), Player("Mia", handicap_ms=150)))
    house.start_unit(countdown_ms=30_000)
    house.start_table()
    phone = scan()
    phone.tap("Showdown", "Dad", exact=True)
    run_aside(house.press("timer"))
    phone.wait_for(lambda: phone.snapshot["unit"]["status"]["state"] == "countdown")

    phone.tap("Mia", exact=True)

    expect(phone.page.locator(".fighter .name")).to_have_text(["Dad", "Mia"])
    expect(phone.page.locator(".fighter small")).to_have_text(["", ""])


def test_a_tie_can_be_counted_and_a_duel_opened_as_its_trace(house, scan):
    house.start_unit("gpiozero", "[referee]\ntie_us = 100000\n")
    house.start_table()
    phone = scan()
    left, right = LONG_NAMES[:2]
    start_match(phone, left, right)
    phone.tap("Showdown", left, right)
    phone.look("armed-long")
    report = house.duel(both=0.2)
    assert report.outcome == "tie"
    phone.sees("A dead heat! Press the timer again!")
    expect(phone.button("Count the cards")).to_be_enabled()
    phone.look("tie")

    with phone.time_stopped():
        report = house.duel(left=0.2, right=0.6)
        phone.page.wait_for_selector(".result")
        phone.look("result-long")
    phone.tap("Show me why")
    phone.sees(f"{left} beats {right}!")
    phone.page.get_by_text("How the switches bounced").click()
    phone.sees(f"{left}: the switch bounced once.")
    phone.look("why-long")


def test_who_was_that_stays_where_it_first_appears(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan(viewport={"width": 568, "height": 320})
    start_match(phone, "Dad", "Mia")
    ask = phone.button("Who was that?")
    with phone.time_stopped():
        house.duel(begin=State.IDLE, left=0.2, right=0.6)
        phone.page.wait_for_selector(".result")
        expect(ask).to_have_count(0)
        phone.page.evaluate("finger.pass(2400)")
        place = ask.bounding_box()
        phone.wait_for(lambda: phone.snapshot["unit"]["status"]["state"] == "idle")
        phone.page.evaluate("finger.pass(3000)")
        assert ask.bounding_box() == place
    phone.look("after-duel", ".verdict .row button, .race .score")
