"""With real cards: head starts, repeats, corrections, and people who come and go."""

import re
from random import Random

import msgspec
from playwright.sync_api import expect

from engine.table import Player, Store, Table
from engine.table.entries import Credited, Scored
from tests.bench.sides import reactions
from tests.browser.plays import LONG_NAMES, score_total, start_match
from tests.engine.tables import real, report
from unit import Side, State


def saved_match(house, players, **rules):
    with Store(house.state_dir) as store:
        real(store, players, **rules)


def score_hands(phone, winner, *hands):
    phone.tap("End of round", winner)
    for points in hands[:-1]:
        phone.fill("Points", points)
        phone.tap("Next hand")
    phone.fill("Points", hands[-1])
    phone.tap("Score the round")


def test_a_child_plays_a_match_in_which_no_phone_is_touched_during_a_round(house, scan):
    house.start_unit("gpiozero")
    house.start_table()
    phone = scan()
    phone.tap("We have real cards")
    phone.enter_names("Mum", "Dad", "Tim")
    phone.page.get_by_label("Child (player 3)").check()
    phone.fill("Head start", 1000)
    phone.tap("Start the match")
    phone.sees("Head start for Tim: before the timer button, hold your paddle, tap it once")
    phone.look("claim")

    # Tim's side in each showdown, or None where the adults meet.
    for sides in (("right", None), ("left",)):
        phone.is_at(re.compile("Round"))
        phone.catch_up()
        answers = phone.answers
        for tim in sides:
            if tim:
                house.claim(tim)
                phone.sees("claimed")
            quick, slow = ("right", "left") if tim == "left" else ("left", "right")
            report = house.duel(begin=State.IDLE, **{quick: 0.2, slow: 0.5})
            helped = {side: us for side, us in report.handicap_us.items() if us}
            assert (report.winner, helped) == (tim or quick, {tim: 1_000_000} if tim else {})
            phone.until(lambda match, report=report: report.id in str(match["duels"]))
        assert phone.answers == answers
        score_total(phone, "Tim", 250 + len(sides))

    phone.sees("Tim wins the match!")
    expect(phone.page.locator(".sheet .link")).to_have_text(
        ["Tim beats Right!", "Left beats Right!", "Tim beats Left!"]
    )
    phone.tap("Tim beats Left!", "Who was that?", "Dad", exact=True)
    phone.sees("Tim beats Dad!")


def test_a_duel_fought_without_its_head_start_says_what_that_changed(house, scan):
    saved_match(house, (Player("Dad"), Player("Mia", handicap_ms=1000)))
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.sees("Head start for Mia: tap Showdown")
    house.duel(begin=State.IDLE, left=0.2, right=0.3)
    phone.tap("Who was that?")
    phone.tap("Dad", "Mia", exact=True)
    phone.sees("Dad beats Mia!")
    phone.sees("Mia would have won")
    phone.look("missed-head-start")


def test_a_round_entered_again_a_moment_later_is_asked_about(house, scan):
    house.start_table(unit=False)
    one, other = scan(), scan()
    start_match(one, "Dad", "Mia")
    score_total(one, "Dad", 30)
    other.has_scores(30, 0)

    other.tap("End of round")
    other.is_at("Round 2: who went out?")
    other.sees("Last: Round 1: Dad went out, 30 points.")
    other.tap("Dad")
    other.fill("Points", 30)
    other.tap("Score the round")
    other.is_at("The same again?")
    other.look("repeat")
    other.tap("No, it is there")
    other.has_scores(30, 0)

    score_total(other, "Dad", 30)
    other.tap("Yes, add it")
    one.has_scores(60, 0)


def test_a_round_is_corrected_in_place_while_another_phone_enters_the_next(house, scan):
    house.start_table(unit=False)
    one, other = scan(), scan()
    start_match(one, "Dad", "Mia")
    for winner, points in (("Dad", 10), ("Mia", 200), ("Dad", 30)):
        score_total(one, winner, points)
    other.has_scores(40, 200)
    other.tap("End of round", "Mia")
    other.fill("Points", 4)

    one.tap("Correct: Round 2", "Mia")
    expect(one.page.get_by_label("Points")).to_have_value("200")
    one.fill("Points", 20)
    one.look("correct", ".field input, .keypad .pick:first-child")
    one.tap("Correct the round")
    one.has_scores(40, 20)
    other.tap("Score the round")

    expect(one.page.locator(".sheet b")).to_have_text(
        [
            "Round 4: Mia went out, 4 points.",
            "Round 3: Dad went out, 30 points.",
            "Round 2: Mia went out, 20 points.",
            "Round 1: Dad went out, 10 points.",
        ]
    )


def test_lowest_wins_lists_each_hand_and_plays_on_without_the_one_who_left(house, scan):
    players = tuple(map(Player, ("Gran", "Dad", "Mia", "Sam")))
    saved_match(house, players, lowest_score_wins=True, target_score=100)
    house.start_table(unit=False)
    phone = scan()
    score_hands(phone, "Gran", 5, 10, 20)
    phone.has_scores(0, 5, 10, 20)
    phone.tap("Menu", "Players", "Sit out: Gran", "Yes, sit out")
    phone.until(lambda match: match["out"] == [0])
    phone.page.reload()

    score_hands(phone, "Mia", 5, 90)

    phone.has_scores(0, 10, 10, 110)
    phone.sees("The best score is shared")
    hands = phone.page.locator(".sheet small").first.inner_text()
    assert "".join(filter(str.isalnum, hands)) == "Dad5Sam90"
    phone.look("lowest")
    score_hands(phone, "Dad", 1, 1)
    phone.sees("Dad wins the match!")


def test_ten_with_head_starts_fit_the_screen(house, scan):
    players = tuple(Player(name, handicap_ms=50) for name in LONG_NAMES)
    saved_match(house, players, lowest_score_wins=True)
    with Store(house.state_dir) as store:
        Table.resume(store, 1).enter(Scored(3, (99, 99, 99, 0, 99, 99, 99, 99, 99, 99)), 0)
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.sees("Head start for")
    phone.look("head-start-10", ".actions button")
    phone.tap("End of round")
    phone.look("next-winner-10")
    phone.tap(LONG_NAMES[3])
    phone.look("hands-10")
    phone.tap("Back", "Showdown", LONG_NAMES[0], LONG_NAMES[1])
    phone.look("armed-head-starts")


def test_records_reach_past_twenty_matches(house, scan):
    for _ in range(25):
        saved_match(house, (Player("Dad"), Player("Mia")))
    house.start_table(unit=False)
    phone = scan()

    phone.tap("Menu", "Records", "Show older matches (5)")

    expect(phone.page.locator(".log li")).to_have_count(25)


def test_a_correction_that_wins_the_match_earlier_strikes_the_later_round(house, scan):
    house.start_table(unit=False)
    phone = scan()
    start_match(phone, "Ann", "Ben")
    for winner, points in (("Ann", 250), ("Ben", 300), ("Ann", 160), ("Ben", 240)):
        score_total(phone, winner, points)
    phone.tap("Correct: Round 3", "Ann")
    phone.fill("Points", 260)
    phone.tap("Correct the round")

    phone.sees("Ann wins the match!")
    phone.sees("Round 4 no longer counts.")
    expect(phone.page.locator(".sheet s")).to_contain_text("Round 4")
    phone.look("struck")


def test_a_duel_gets_its_names_after_the_match_and_a_rematch_leaves_out_who_left(house, scan):
    house.start_unit()
    house.start_table()
    phone = scan()
    start_match(phone, "Ann", "Ben", "Gran")
    house.duel(begin=State.IDLE, early="left")
    phone.tap("Menu", "Players", "Sit out: Gran", "Yes, sit out")
    score_total(phone, "Ann", 500)

    phone.tap("False start by Left!", "Who was that?", "Ann", "Ben")

    phone.sees("False start by Ann!")
    phone.tap("Play again")
    expect(phone.page.locator(".seat")).to_have_count(2)


def test_a_person_is_renamed_and_joined_to_another_only_when_someone_says_so(house, scan):
    for name in ("Zoë B", "Zoe", "Zoe"):
        saved_match(house, (Player("Dad"), Player(name)))
    house.start_table(unit=False)
    phone = scan()
    people = phone.page.locator(".record h2")
    phone.tap("Menu", "Players", "Edit: Zoe")
    phone.fill("Name", "Zoey")
    phone.tap("Save")
    phone.is_at("The same person?")
    phone.look("same-person")
    phone.tap("Yes, the same", "Menu", "Records")
    expect(people).to_have_count(3)

    phone.tap("Rename or join: Dad")
    phone.look("person")
    phone.fill("Name", "Papa")
    phone.tap("Rename", exact=True)
    phone.tap("Rename or join: Zoë B")
    phone.fill("Name", "ZOEY")
    phone.tap("Rename", exact=True)
    phone.is_at("Join the two?")
    phone.look("join")
    phone.tap("Yes, join them")

    expect(people).to_have_count(2)
    assert sorted(people.all_inner_texts()) == ["Papa", "Zoey"]
    expect(phone.page.locator(".log li", has_text="Zoey")).to_have_count(3)


def test_the_same_two_and_swapped_sides_are_one_tap_each(house, scan):
    saved_match(house, tuple(map(Player, LONG_NAMES[:4])))
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.tap("Showdown", LONG_NAMES[1], LONG_NAMES[0])
    for button, seats in (("The same two", (1, 0)), ("Swap sides", (0, 1))):
        house.duel(early="left")
        phone.tap(button)
        showdown = phone.until(lambda match: match["showdown"])["showdown"]
        assert (showdown["seats"]["left"], showdown["seats"]["right"]) == seats
    phone.tap("Cancel this showdown")
    phone.sees("Swap sides")
    phone.look("rematches", ".race .score, .actions button, .rematches button")


def test_a_plain_deck_is_offered_at_set_up_and_heads_the_rules(house, scan):
    house.start_table(unit=False)
    phone = scan()
    phone.tap("We have real cards")
    phone.enter_names("Ann", "Ben")
    phone.page.get_by_label("We have a plain UNO deck").check()
    phone.tap("Start the match", "Rules")
    phone.sees("every 5 is a showdown for one card")
    phone.look("rules-plain")
    phone.tap("Back", "Menu", "We have real cards")
    expect(phone.page.get_by_label("We have a plain UNO deck")).to_be_checked()
    phone.tap("Back", "Menu", "Deal on our phones")
    phone.sees("House rules: none")


def test_records_say_when_one_paddle_is_slower(house, scan):
    with Store(house.state_dir) as store:
        table = real(store, tuple(map(Player, "ABCD")))
        pressed = reactions(Random(1), 40, 80)
        for (left, _, left_us), (right, _, right_us) in zip(pressed, pressed, strict=True):
            table.record(report(reaction_us={Side.LEFT: left_us, Side.RIGHT: right_us}))
            table.enter(Credited(table.revision, left, right))
    house.start_table(unit=False)
    phone = scan()

    phone.tap("Menu", "Records")

    phone.sees(re.compile(r"The left paddle is slower than the right, by \d\d ms"))
    phone.look("records-uneven")


def test_duels_that_the_table_cannot_place_are_asked_about(house, scan):
    # Stored by hand, since it takes two restarts of the machine to bring this about.
    with Store(house.state_dir) as store:
        place = {"match": real(store).id, "unplaced": [report(), report()]}
        store.put("table.cursor.page", msgspec.json.encode(place).decode())
    house.start_unit()
    house.start_table()
    phone = scan()
    phone.sees("2 duels were fought while the table was off.")
    phone.look("unplaced", ".unplaced button")

    phone.tap("Yes", exact=True)

    expect(phone.page.locator(".sheet .link")).to_have_text(["Left beats Right!"] * 2)
    expect(phone.page.locator(".unplaced, .toast")).to_have_count(0)
