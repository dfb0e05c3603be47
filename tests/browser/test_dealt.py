"""Phones as hands: whole rounds, big tables, and seats that change phones."""

import json
import re

import msgspec
import pytest
from playwright.sync_api import expect

from engine.rules import MAX_WILD_SHOWDOWN, Draw, Pass, Play, Rules, parse_card, parse_move
from engine.table import Mode, Player, Setup, Store, Table
from engine.table.entries import Moved, Settled
from tests.browser.phone import TABLET, Phone
from tests.browser.plays import LONG_NAMES, plan_turn, take_turn
from tests.engine.tables import at_showdown

NAMES = ("Ann", "Ben", "Cleo")
MUM, DAD, MIA = LONG_NAMES[:3]
# Playing the first card that fits, this deal is over in 26 turns, with two showdowns.
SHORT_ROUND = 121
# Played the same way by ten, this one passes through each of MOMENTS with a small hand in seat 0.
TEN_PLAY = 7
TURN = ".strip li, .pile, .discard, .prompt, .held"
# Found and measured in one step: a hand that a duel replaces in between would measure 0.
HAND_TOPS = "[...document.querySelectorAll('.hand')].map((hand) => hand.offsetTop)"


def test_three_phones_play_a_round(house, scan):
    house.start_unit()
    house.start_table(seed=SHORT_ROUND)
    host = scan()
    host.tap("Deal on our phones")
    host.enter_names(*NAMES)
    host.page.get_by_text("House rules: none").click()
    host.page.get_by_label("Stacking").check()
    host.tap("Switch the launcher off")
    host.sees("The launcher is off.")
    host.tap("Start the match")
    host.is_at("Who are you?")
    host.look("join")
    phones = [host, scan(), scan()]
    for phone, name in zip(phones, NAMES, strict=True):
        phone.tap(name)
        expect(phone.page.locator(".held")).to_have_count(7)
    assert host.match["rules"]["stacking"]
    host.look("hand", TURN)
    expect(phones[1].page.locator(".strip li").first.get_by_label("host")).to_be_visible()
    shared = scan(viewport=TABLET)
    shared.tap("Be the shared screen")

    def fight(view, *, early):
        seats, stake = view["showdown"]["seats"], view["showdown"]["cards"]
        for side, seat in seats.items():
            phones[seat].sees(f"Take the {side} paddle")
            expect(phones[seat].button("UNO!")).to_be_in_viewport()
        shared.sees(f"Showdown for {stake} card")
        expected = list(view["round"]["sizes"])
        expected[seats["right"]] += stake
        if early:
            with shared.time_stopped():
                report = house.duel(early="right")
                shared.sees(f"False start by {NAMES[seats['right']]}!")
                shared.is_at(re.compile(f"{NAMES[seats['right']]} takes {stake} card"))
                shared.look("result")
        else:
            phones[seats["left"]].look("showdown")
            shared.look("shared-showdown")
            report = house.duel(left=0.2, right=0.3)
            shared.sees(f"{NAMES[seats['left']]} beats {NAMES[seats['right']]}!")
        expect(shared.page.locator(".size")).to_have_text([f"{n} in hand:" for n in expected])
        assert not report.thrown

    def reload_and_hand_over():
        hand = phones[1].page.locator(".held").evaluate_all("all => all.map(e => e.ariaLabel)")
        phones[1].page.reload()
        expect(phones[1].page.locator(".held")).to_have_count(len(hand))
        old, new = phones[1], scan()
        new.tap("Ben")
        new.is_at("Asking the host…")
        new.look("asking")
        host.look("hand-asked", "button.alert")
        host.tap("A phone asks for a seat")
        host.look("request")
        host.tap("Hand it over")
        expect(new.page.locator(".held")).to_have_count(len(hand))
        assert new.page.locator(".held").evaluate_all("all => all.map(e => e.ariaLabel)") == hand
        old.is_at("Who are you?")
        phones[1] = new
        return old, len(old.received)

    def all_catch_up(revision):
        for phone in (*phones, shared):
            phone.until(lambda view: view["revision"] >= revision)

    showdowns, caught, replaced = 0, False, None
    hand_tops = set()
    while (view := host.match)["round"]["phase"] != "over":
        game = view["round"]
        all_catch_up(view["revision"])
        if view["showdown"]:
            fight(view, early=showdowns == 1)
            showdowns += 1
            host.until(lambda view: view["showdown"] is None)
            replaced = replaced or reload_and_hand_over()
        elif game["exposed"] is not None:
            assert not caught, "A call made with the card must cover it."
            catcher = phones[(game["exposed"] + 1) % 3]
            catcher.look("catch", TURN)
            catcher.tap(f"Catch! {NAMES[game['exposed']]}")
            expect(phones[game["exposed"]].page.locator(".held")).to_have_count(3)
            caught = True
        else:
            take_turn(phones[game["turn"]], call_uno=caught)
            hand_tops.update(host.page.evaluate(HAND_TOPS))
        host.until(lambda now, before=view["revision"]: now["revision"] > before)

    assert (showdowns, caught) == (2, True)
    assert len(hand_tops) == 1, "Nothing that happens may move the hand."
    old, since = replaced
    later = [each["match"]["round"] for each in old.received[since:] if each["is"] == "snapshot"]
    assert later
    assert all(game["hand"] == [] for game in later)
    assert shared.page.locator(".held").count() == 0
    winner = view["round"]["winner"]
    shared.sees(f"{NAMES[winner]} wins the round!")
    host.has_scores(*(view["round"]["points"] * (seat == winner) for seat in range(3)))
    left = [hand for hand in view["round"]["hands_left"] if hand]
    expect(host.page.locator(".left-over li")).to_have_count(sum(map(len, left)))
    sums = [sum(parse_card(card["text"]).points for card in hand) for hand in left]
    host.sees(f"{NAMES[winner]} scores {sums[0]} + {sums[1]} = {view['round']['points']}")
    host.look("round-over", ".went-out .button, .went-out .card")
    shared.look("shared-round-over")
    phones[2].tap("Deal the next round")
    host.is_at("Round 2")


def deal_big_hand(house):
    """Ten players. Seat 0 only ever draws, until it has 25 cards and a Wild Showdown to play."""
    rules = Rules(wild_showdown_max=MAX_WILD_SHOWDOWN)
    setup = Setup(mode=Mode.DEALT, players=tuple(map(Player, LONG_NAMES)), rules=rules)
    with Store(None) as trial:
        for seed in range(1000):
            if moves := hoard(Table.start(trial, setup, seed)):
                break
    with Store(house.state_dir) as store:
        assert hoard(Table.start(store, setup, seed)) == moves


def hoard(table):
    while (view := table.view(0)).round.phase != "over" and len(view.round.hand) <= 25:
        seat = view.round.turn
        game = table.view(seat).round
        plain = [card for card in game.playable if card.color and not card.symbol]
        if seat == 0 and game.can_draw and len(game.hand) == 25:
            return view.revision if any(card.text == "WS" for card in game.hand) else None
        if seat != 0 and plain and len(game.hand) > 2:
            table.enter(Moved(str(Play(seat, plain[0]))), view.revision)
        else:
            table.enter(Moved(str(Pass(seat) if game.can_pass else Draw(seat))), view.revision)
        if view.revision > 400:
            break
    return None


def test_ten_players_a_25_card_hand_and_a_seat_handed_to_a_bot(house, scan):
    deal_big_hand(house)
    house.start_unit()
    house.start_table(seed=0)
    phone, other = scan(), scan()
    phone.tap("take over")
    expect(phone.page.get_by_role("img", name="QR code")).to_be_visible()
    phone.look("join-10")
    phone.tap(MUM)
    other.tap(MIA)
    other.is_at("Round 1")
    other.tap("Menu", f"I am not {MIA}")
    other.is_at("Who are you?")
    other.tap(DAD)
    expect(phone.page.locator(".held")).to_have_count(25)
    phone.look("hand-25")
    shared = scan(viewport=TABLET)
    shared.tap("Be the shared screen")
    shared.look("shared-10")

    phone.tap("Wild Showdown, playable")
    phone.look("choose-colour")
    phone.double_tap("green", exact=True)
    phone.sees("Against whom?")
    phone.look("choose-opponent")
    phone.tap(DAD)
    phone.look("choose-stake")
    phone.tap("3 cards", exact=True)
    other.is_at("Showdown for 3 cards!")
    other.sees("Take the right paddle.")
    phone.look("showdown-10")
    phone.tap("Enter the result by hand")
    phone.look("settle")
    phone.tap("Back")

    phone.tap("Menu", "Players")
    expect(phone.button("Catch")).to_be_in_viewport()
    phone.look("seats-10")
    phone.tap(f"To a bot: {DAD}")
    phone.look("confirm-bot")
    phone.tap("Yes, let a bot play")
    other.is_at("Who are you?")
    phone.until(lambda view: view["players"][1]["bot"])
    expect(phone.button("left paddle")).to_be_visible()
    expect(phone.button("right paddle")).to_have_count(0)
    report = house.duel(early="left")
    assert report.loser == "left"
    expect(phone.page.locator(".held")).to_have_count(27)

    for mode in ("Deal on our phones", "We have real cards"):
        phone.tap("Menu", mode)
        expect(phone.page.get_by_label("Name of player 2", exact=True)).to_have_value(DAD)
        expect(phone.page.get_by_label("Child (player 2)")).to_be_visible()
        phone.look(f"setup-long-{mode.split()[-1]}")
        phone.tap("Back")


def test_a_bot_takes_no_name_that_a_person_has_in_any_letter_case(house, scan):
    house.start_table(seed=1, unit=False)
    phone = scan()
    phone.tap("Deal on our phones")
    phone.enter_names("bolt")
    phone.tap("Add bot")

    expect(phone.page.get_by_label("Name of player 2", exact=True)).to_have_value("Pixel")


def test_one_person_and_a_bot(house, scan):
    house.start_table(seed=1, unit=False)
    phone = scan()
    phone.tap("Deal on our phones")
    phone.enter_names("Ann")
    phone.tap("Add bot")
    expect(phone.page.locator(".seat .tag")).to_have_text(["bot"])
    phone.page.get_by_text("House rules: none").click()
    phone.fill("symbol cards", "R5*2 Gskip")
    phone.tap("Start the match")
    phone.sees("'Gskip' has no showdown symbol")
    expect(phone.page.locator(".toast")).to_be_in_viewport(ratio=1)
    phone.fill("symbol cards", "r5*2; 0*3")
    phone.fill("Play to", 200)
    phone.sees("House rules: Play to 200 points, Symbol cards: r5*2; 0*3")
    phone.tap("Start the match", "Ann")
    phone.is_at("Round 1")
    phone.tap("Rules")
    phone.sees("Play to 200 points")
    phone.sees("Symbol cards:")
    phone.tap("Back")
    seated_at = phone.match["revision"]
    assert sorted(phone.match["rules"]["symbols"]) == ["B0*3", "G0*3", "R0*3", "R5*2", "Y0*3"]
    phone.look("hand-2", TURN)
    phone.tap("Draw 1")
    if phone.until(lambda view: view["revision"] > seated_at)["round"]["can_pass"]:
        phone.tap("Keep it")
    phone.sees(re.compile("Bolt (plays|draws)"))


def test_a_showdown_between_bots_has_no_button_to_press(house, scan):
    with Store(house.state_dir) as store:
        at_showdown(store, (Player("Bolt", bot=True), Player("Pixel", bot=True), Player("Ann")))
    house.start_unit(countdown_ms=30_000)
    house.start_table()
    phone = scan()
    phone.tap("Ann")

    expect(phone.page.locator(".arena .timer")).to_be_visible()
    expect(phone.page.locator(".arena button")).to_have_count(0)


def test_a_flat_host_phone_is_replaced(house, scan):
    house.start_table(seed=SHORT_ROUND, unit=False)
    host, ben, spare = scan(), scan(), scan()
    host.tap("Deal on our phones")
    host.enter_names("Ann", "Ben")
    host.tap("Start the match", "Ann")
    ben.tap("Ben")
    host.is_at("Round 1")
    spare.tap("Ann")
    host.tap("A phone asks for a seat")
    host.tap("No", exact=True)
    spare.sees("The host said no")

    hand_before = ben.page.locator(".hand").bounding_box()
    host.page.goto("about:blank")
    spare.tap("Ann")
    spare.sees("Ask a player to take over as host")
    spare.look("asking-host-away")
    ben.sees("The host is away")
    assert ben.page.locator(".hand").bounding_box() == hand_before
    ben.look("host-away", TURN)
    ben.tap("take over", "A phone asks for a seat", "Hand it over")
    expect(spare.page.locator(".held")).to_have_count(7)

    host.page.goto(house.address)
    host.was_told("Another phone is the host now.")
    host.was_told("This phone no longer has a seat.")
    ben.tap("Menu", "End the match", "Yes, end it")
    spare.was_told("The match was ended.")


def test_requests_for_a_seat_outlast_a_reload_and_can_be_told_apart(house, scan):
    house.start_table(seed=SHORT_ROUND, unit=False)
    host, one, other = scan(), scan(), scan()
    host.tap("Deal on our phones")
    host.enter_names("Ann", "Ben")
    host.tap("Add bot", "Start the match", "Ann")
    for phone in (one, other):
        phone.tap("Bolt")
        phone.is_at("Asking the host…")
    other.page.reload()
    number = other.page.locator(".own-number").inner_text()

    host.tap("2 phones ask for seats")
    host.page.locator(".request", has_text=f"{number} asks").get_by_text("Hand it over").click()

    expect(other.page.locator(".held")).to_have_count(7)
    one.is_at("Asking the host…")


def test_a_second_tab_follows_the_first_into_its_seat_and_a_rematch(house, scan):
    house.start_table(seed=SHORT_ROUND, unit=False)
    host, ben = scan(), scan()
    host.tap("Deal on our phones")
    host.enter_names("Ann", "Ben")
    host.tap("Start the match", "Ann")
    tab = Phone(ben.page.context, house.address)
    tab.is_at("Who are you?")
    ben.tap("Ben")
    tab.is_at("Round 1")

    host.tap("Menu", "Deal on our phones", "Move player 2 up", "Start the match")
    for each in (ben, tab):
        each.until(lambda match: match["round"]["seat"] == 0)
    ben.page.reload()
    ben.sees("Round 1")


def test_someone_sits_out_and_someone_comes_late(house, scan):
    house.start_table(seed=SHORT_ROUND, unit=False)
    host, late = scan(), scan()
    host.tap("Deal on our phones")
    host.enter_names(*NAMES)
    host.tap("Start the match", "Ann")
    host.tap("Menu", "Players", "Add player")
    host.fill("Name", "Dev")
    host.tap("Save")
    late.tap("Dev")
    late.sees("You are dealt in next round.")
    host.tap("Menu")
    host.look("menu-dealt")
    host.tap("Sit out", "Yes, sit out")
    host.sees("You are sitting out.")
    host.look("sitting-out")


@pytest.mark.parametrize(("players", "cards"), [(4, 7), (10, 7), (8, 12)])
def test_a_turn_needs_no_scrolling(house, scan, players, cards):
    setup = Setup(mode=Mode.DEALT, players=tuple(map(Player, LONG_NAMES[:players])))
    with Store(house.state_dir) as store:
        table = Table.start(store, setup, SHORT_ROUND)
        while not ((game := table.view(0).round).can_draw and len(game.hand) == cards):
            drawn = table.view(game.turn).round.can_pass
            table.enter(Moved(str(Pass(game.turn) if drawn else Draw(game.turn))))
    house.start_table(unit=False)
    phone = scan()
    phone.tap("take over", MUM)
    expect(phone.page.locator(".held")).to_have_count(cards)
    phone.look(f"turn-{players}-{cards}", TURN)


# Each is known by seat 0's view of the round, and has something that must then be in view.
MOMENTS = {
    "drawn": (lambda game: game.can_pass, f"{TURN}, .prompt button"),
    "catch": (lambda game: game.exposed not in (None, 0), f"{TURN}, .catch .name"),
    "match-won": (lambda game: game.phase == "over", ".champion h2"),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_ten_long_names_fit_each_moment_of_a_round(house, scan, moment):
    has_come, in_view = MOMENTS[moment]
    players = tuple(map(Player, LONG_NAMES))
    setup = Setup(mode=Mode.DEALT, players=players, rules=Rules(target_score=1))
    with Store(house.state_dir) as store:
        table = Table.start(store, setup, TEN_PLAY)
        while not has_come(game := table.view(0).round):
            if game.showdown:
                table.enter(Settled(game.turn))
            else:
                move, _ = plan_turn(json.loads(msgspec.json.encode(table.view(game.turn))))
                table.enter(Moved(str(parse_move(move))))
    house.start_table(unit=False)
    phone = scan()
    if moment != "match-won":
        phone.tap(MUM)
    phone.page.wait_for_selector(in_view)
    phone.look(f"{moment}-10", in_view)
