import csv
import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.plays import score_total, start_match
from unit import State

TEN = ("Mum", "Dad", "Mia", "Grandma Wilhelmina-Rose", "Zoë", "Sam", "Ola", "Ravi", "Jo", "Theo")


def shows_times(phone, report):
    left, right = ((report.reaction_us[side] + 500) // 1000 for side in ("left", "right"))
    expect(phone.page.locator(".screen:not(.duel) .lane b")).to_have_text(
        [f"{left} ms", f"{right} ms"]
    )
    head_start = report.handicap_us.get("right", 0) // 1000
    phone.sees(f"Margin: {abs(right - head_start - left)} ms")


def test_a_match_to_500(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.sees("Press the timer button to duel")
    phone.look("home")

    phone.tap("We have real cards")
    phone.enter_names("Dad", "Mia")
    phone.page.get_by_label("Child (player 2)").check()
    phone.fill("Head start", 1000)
    phone.look("setup-2")
    phone.tap("Start the match")
    phone.has_scores(0, 0)
    expect(phone.page.locator(".race li", has_text="deals")).to_contain_text("Mia")

    # A free duel, credited afterwards.
    report = house.duel(begin=State.IDLE, left=0.21, right=0.33)
    phone.sees("Left beats Right!")
    shows_times(phone, report)
    phone.tap("Who was that?")
    phone.look("pair-2")
    phone.tap("Dad", "Mia")
    phone.sees("Dad beats Mia!")

    # An armed duel, which the child's handicap turns.
    phone.tap("Showdown", "Dad", "Mia", exact=True)
    phone.sees("Press the timer button!")
    phone.look("armed")
    report = house.duel(left=0.22, right=0.24)
    assert report.handicap_us == {"right": 1_000_000}
    phone.sees("Mia beats Dad!")
    phone.sees("Mia had a 1000 ms head start.")
    shows_times(phone, report)

    phone.tap("End of round", "Mia", "Add 7", "Add Skip", "Add Wild Showdown", "Add 9")
    phone.tap("Take back 9")
    phone.look("keypad")
    phone.tap("Score the round")
    phone.has_scores(0, 67)
    expect(phone.page.locator(".race li", has_text="deals")).to_contain_text("Dad")

    phone.tap("Showdown", "Mia", "Dad", exact=True)
    house.duel(early="right")
    phone.sees("False start by Dad! Mia wins.")
    phone.outwaits_result()
    phone.look("false-start")

    # A slip of the finger, undone after a reload.
    score_total(phone, "Dad", 444)
    phone.has_scores(444, 67)
    phone.page.reload()
    phone.has_scores(444, 67)
    phone.tap("Undo: Round 2")
    phone.look("confirm")
    phone.tap("Yes, undo it")
    phone.has_scores(0, 67)

    # The server dies during the countdown. The unit judges the duel all the same.
    phone.tap("Showdown", "Dad", "Mia", exact=True)
    phone.page.wait_for_selector(".arena.armed")
    assert phone.page.locator(".arrow.lit").count() == 0, "That was the last duel's loser."
    report = house.duel(on_countdown=lambda: house.kill("table"), left=0.2, right=1.3)
    phone.sees("Reconnecting")
    house.start_table()
    shows_times(phone, report)
    expect(phone.page.locator(".sheet .link")).to_have_text(
        ["Dad beats Mia!", "False start by Dad! Mia wins.", "Mia beats Dad!", "Dad beats Mia!"]
    )

    phone.tap("Dad beats Mia!", exact=True)
    phone.look("duel")
    phone.tap("Count the cards")
    phone.fill("Cards on the left", 2)
    phone.fill("Cards on the right", 1)
    phone.look("count")
    phone.tap("Settle it")
    phone.sees("Settled by counting the cards.")
    expect(phone.page.locator(".sheet .link").first).to_have_text("Mia beats Dad!")

    score_total(phone, "Dad", 240)
    score_total(phone, "Mia", 432)
    phone.has_scores(240, 499)
    phone.is_at("Round 4")
    score_total(phone, "Mia", 1)
    phone.sees("Mia wins the match!")
    phone.look("champion")
    phone.tap("Show all")
    expect(phone.page.locator(".sheet li")).to_have_count(8)
    phone.look("sheet")
    phone.tap("Back")

    phone.tap("Menu", "Records")
    mia = phone.page.locator(".record", has_text="Mia")
    expect(mia.locator("dd").nth(0)).to_have_text("1 of 1")
    expect(mia.locator("dd").nth(1)).to_have_text("3 of 4")
    expect(mia.locator(".chart circle")).to_have_count(3)
    phone.look("records")

    phone.tap("Back", "Play again")
    expect(phone.page.get_by_label("Name of player 2")).to_have_value("Mia")
    expect(phone.page.get_by_label("Head start")).to_have_value("1000")


def test_ten_players_and_a_unit_that_fails(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.tap("We have real cards")
    phone.enter_names(*TEN)
    expect(phone.button("Add player")).to_be_disabled()
    phone.tap("Move player 3 up")
    phone.look("setup-10")
    phone.page.get_by_text("House rules: none").click()
    phone.page.get_by_label("Lowest score wins").check()
    phone.button("Start the match").scroll_into_view_if_needed()
    phone.look("house-rules")
    phone.tap("Start the match", "End of round")
    phone.look("winner-10")
    phone.tap("Mia")
    for points in range(10, 90, 10):
        phone.fill("Points", points)
        phone.tap("Next hand")
    phone.tap("Add Wild Draw Four")
    phone.look("keypad-10")
    phone.tap("Score the round")
    phone.has_scores(10, 0, 20, 30, 40, 50, 60, 70, 80, 50)

    phone.tap("Showdown", "Grandma", "Theo")
    house.duel(left=0.31, right=0.24)
    phone.sees("Theo beats Grandma")
    phone.outwaits_result()
    phone.look("scores-10")

    phone.tap("Showdown", "Sam", "Ola")
    phone.sees("Press the timer button!")
    house.kill("unit")
    phone.sees("The unit is not answering")
    expect(phone.button("Use a simulated unit")).to_have_count(0)
    phone.look("unit-down")
    phone.tap("Ola won")
    phone.sees("Ola beats Sam!")
    phone.tap("Showdown", "Ravi", "Zoë")
    phone.sees("Ravi beats Zoë!")
    house.start_unit()
    phone.sees("Press the timer button to duel")
    expect(phone.page.get_by_text("not answering")).to_have_count(0)

    phone.tap("Rules")
    phone.sees("House rules tonight")
    phone.look("rules")
    phone.page.go_back()
    phone.tap("Menu")
    phone.look("menu")
    phone.tap("Players", "Deals: Sam")
    phone.look("players-10")
    phone.tap("Edit: Jo")
    phone.fill("Name", "Joanna")
    phone.look("edit-player")
    phone.tap("Save")
    phone.sees("Joanna")
    expect(phone.page.locator(".race li", has_text="deals")).to_contain_text("Sam")
    phone.tap("Menu", "Records")
    phone.sees("Latest matches")
    phone.look("records-10")


def test_a_laptop_with_no_unit_plays_on_a_simulated_one_by_keyboard(house, scan):
    house.start_table(unit=False)
    laptop = scan()
    laptop.sees("No unit found")
    laptop.look("no-unit")
    laptop.button("Use a simulated unit").press("Enter")
    laptop.sees("Simulated unit")
    laptop.button("We have real cards").press("Enter")
    keys = laptop.page.keyboard
    for key in ("Tab", "A", "l", "Tab", "Tab", "B", "o", "Enter"):
        keys.press(key)
    laptop.is_at("Round 1")

    keys.press("t")
    laptop.page.wait_for_selector(".arena.go")
    keys.press("l")
    laptop.sees("Right beats Left!")
    expect(laptop.page.get_by_role("status")).to_contain_text("Right beats Left!")
    laptop.sees("Press the timer button to duel")
    laptop.button("timer", exact=True).tap()
    laptop.page.wait_for_selector(".arena.go")
    laptop.button("left paddle").tap()
    laptop.sees("Left beats Right!")
    laptop.outwaits_result()
    laptop.look("simulated")


def test_the_key_can_be_typed_and_a_wrong_one_shows_nothing(house, scan):
    house.start_table(unit=False)
    start_match(scan(), "Dad", "Mia")
    stranger = scan(key="0000-0000-0000-0000")
    stranger.sees("not this table's key")
    stranger.look("key")
    expect(stranger.page.locator("code"), "A phone has no terminal.").to_have_count(0)
    assert [message["is"] for message in stranger.received] == ["goodbye"]

    stranger.fill("type the key", house.key.upper().replace("-", " "))
    stranger.tap("Join")
    stranger.sees("Mia")
    stranger.tap("Menu", "Invite")
    stranger.sees("Only this machine can reach the table")
    stranger.look("invite")


def test_names_stay_text(house, scan):
    markup, formula = "<img src=x onerror=f()>", "=1+2"
    house.start_table(unit=False)
    phone = scan()
    start_match(phone, markup, formula)
    phone.tap("Showdown", markup, formula)
    phone.sees(f"{markup} beats {formula}!")
    assert phone.page.locator("img").count() == 0

    phone.tap("Menu", "Records")
    phone.sees(markup)
    assert phone.page.locator("img").count() == 0
    with phone.page.expect_download() as download:
        phone.tap("Download as CSV")
    rows = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert [row["name"] for row in rows] == [markup, "'=1+2"]


def test_a_line_that_dies_silently_is_noticed_and_mended(house, scan):
    house.start_table(unit=False)
    phone = scan()
    start_match(phone, "Dad", "Mia")
    house.signal("table", signal.SIGSTOP)
    phone.sees("Reconnecting")
    house.signal("table", signal.SIGCONT)
    expect(phone.page.get_by_text("Reconnecting")).to_have_count(0)
    score_total(phone, "Dad", 12)
    phone.has_scores(12, 0)


def test_a_round_entered_on_two_phones_counts_once(house, scan):
    house.start_table(unit=False)
    one, other = scan(), scan()
    start_match(one, "Dad", "Mia")
    for phone in (one, other):
        phone.tap("End of round", "Dad")
        phone.fill("Points", 30)
    one.button("Score the round").evaluate("(button) => [button.click(), button.click()]")
    for phone in (one, other):
        phone.is_at("Round 2")
        phone.has_scores(30, 0)
    other.sees("That round was scored on another phone")
    expect(one.page.locator(".toast")).to_have_count(0)


def test_a_unit_on_pins_has_no_paddles_on_the_screen(house, scan):
    house.start_unit("gpiozero")
    house.start_table()
    phone = scan()
    start_match(phone, "Dad", "Mia")
    phone.sees("Press the timer button to duel")
    phone.look("pins-idle")
    phone.tap("Showdown", "Dad", "Mia", exact=True)
    phone.sees("Press the timer button!")
    expect(phone.button("paddle")).to_have_count(0)
    expect(phone.page.get_by_text("Simulated")).to_have_count(0)
    phone.look("pins-armed")
    phone.tap("Cancel this showdown")
    phone.sees("Press the timer button to duel")

    phone.tap("Menu", "End the match", "Yes, end it")
    phone.is_at("Game night")
