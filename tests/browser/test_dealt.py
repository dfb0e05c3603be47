import re
import time

import pytest
from playwright.sync_api import expect

from engine.rules import Draw, Pass, Play, Rules
from engine.table import Mode, Player, Setup, Store, Table
from tests.browser.phone import SCREENS, TABLET
from tests.browser.test_real_cards import TEN

NAMES = ("Ann", "Ben", "Cleo")
# Playing the first card that fits, this deal is over in 26 turns, with two showdowns.
SHORT_ROUND = 121


def view_of(phone):
    return next(each for each in reversed(phone.received) if each["is"] == "snapshot")["match"]


def sizes_shown(phone):
    return [
        int(re.match(r"\d+", text)[0]) for text in phone.page.locator(".size").all_inner_texts()
    ]


def until(phone, condition):
    """Wait for the snapshot that meets the condition."""
    deadline = time.monotonic() + 30
    while not condition(view_of(phone)):
        assert time.monotonic() < deadline, view_of(phone)
        phone.page.wait_for_timeout(20)
    return view_of(phone)


def take_turn(phone, *, call_uno):
    game = view_of(phone)["round"]
    expect(phone.page.locator(".held")).to_have_count(len(game["hand"]))
    if not game["playable"]:
        phone.tap(f"Draw {game['penalty'] or 1}", exact=True)
        return
    if call_uno and len(game["hand"]) == 2:
        phone.double_tap("UNO!")
    phone.tap(", playable")
    card = game["playable"][0]
    if card["color"] is None:
        expect(phone.button("UNO!")).to_be_in_viewport()
        expect(phone.button("Catch")).to_be_in_viewport()
        phone.tap(
            next((each["color"] for each in game["hand"] if each["color"]), "red"), exact=True
        )
    if card["text"] == "WS":
        phone.tap(NAMES[(game["seat"] + 1) % 3])
        phone.tap("2 cards", exact=True)


def test_three_phones_play_a_round(house, scan):
    house.start_unit()
    house.start_table(seed=SHORT_ROUND)
    host = scan()
    host.tap("Deal on our phones")
    host.enter_names(*NAMES)
    host.page.get_by_text("House rules: none").click()
    host.page.get_by_label("Stacking").check()
    host.page.get_by_label("Launcher throws").uncheck()
    host.tap("Start the match")
    host.is_at("Who are you?")
    host.look("join")
    phones = [host, scan(), scan()]
    for phone, name in zip(phones, NAMES, strict=True):
        phone.tap(name)
        expect(phone.page.locator(".held")).to_have_count(7)
    assert view_of(host)["rules"]["stacking"]
    host.look("hand")
    shared = scan(viewport=TABLET)
    shared.tap("Be the shared screen")

    def fight(view, *, early):
        seats, stake = view["showdown"]["seats"], view["showdown"]["cards"]
        for side, seat in seats.items():
            phones[seat].sees(f"Take the {side} paddle")
            expect(phones[seat].button("UNO!")).to_be_in_viewport()
        shared.sees(f"Showdown for {stake} card")
        expected = sizes_shown(shared)
        expected[seats["right"]] += stake
        if early:
            report = house.duel(early="right")
            shared.sees(f"False start by {NAMES[seats['right']]}!")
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
        host.sees("Another phone asks for")
        host.look("request")
        host.tap("Hand it over")
        expect(new.page.locator(".held")).to_have_count(len(hand))
        assert new.page.locator(".held").evaluate_all("all => all.map(e => e.ariaLabel)") == hand
        old.is_at("Who are you?")
        phones[1] = new
        return old, len(old.received)

    def all_catch_up(revision):
        for phone in (*phones, shared):
            until(phone, lambda view: view["revision"] >= revision)

    showdowns, caught, replaced = 0, False, None
    while (view := view_of(host))["round"]["phase"] != "over":
        game = view["round"]
        all_catch_up(view["revision"])
        if view["showdown"]:
            fight(view, early=showdowns == 1)
            showdowns += 1
            until(host, lambda view: view["showdown"] is None)
            replaced = replaced or reload_and_hand_over()
        elif game["exposed"] is not None:
            assert not caught, "A call made with the card must cover it."
            catcher = phones[(game["exposed"] + 1) % 3]
            catcher.look("catch")
            catcher.tap(f"Catch {NAMES[game['exposed']]}!")
            expect(phones[game["exposed"]].page.locator(".held")).to_have_count(3)
            caught = True
        else:
            take_turn(phones[game["turn"]], call_uno=caught)
        until(host, lambda now, before=view["revision"]: now["revision"] > before)

    assert (showdowns, caught) == (2, True)
    old, since = replaced
    later = [each["match"]["round"] for each in old.received[since:] if each["is"] == "snapshot"]
    assert later
    assert all(game["hand"] == [] for game in later)
    assert shared.page.locator(".held").count() == 0
    winner = view["round"]["winner"]
    shared.sees(f"{NAMES[winner]} wins the round!")
    host.has_scores(*(view["round"]["points"] * (seat == winner) for seat in range(3)))
    host.look("round-over")
    phones[2].tap("Deal the next round")
    host.is_at("Round 2")


def deal_big_hand(house):
    """Ten players. Seat 0 only ever draws, until it has 25 cards and a Wild Showdown to play."""
    setup = Setup(mode=Mode.DEALT, players=tuple(map(Player, TEN)), rules=Rules())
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
            table.move(view.revision, Play(seat, plain[0]))
        else:
            table.move(view.revision, Pass(seat) if game.can_pass else Draw(seat))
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
    phone.tap("Mum")
    other.tap("Mia")
    other.is_at("Round 1")
    other.tap("Menu", "I am not Mia")
    other.is_at("Who are you?")
    other.tap("Dad")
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
    phone.tap("Dad")
    phone.look("choose-stake")
    phone.tap("3 cards", exact=True)
    other.sees("Showdown for 3 cards! Take the right paddle.")

    phone.tap("Menu", "Players")
    expect(phone.button("Catch")).to_be_in_viewport()
    phone.look("seats-10")
    phone.tap("To a bot: Dad", "Yes, let a bot play")
    other.is_at("Who are you?")
    expect(phone.button("right paddle")).to_have_count(0)
    until(phone, lambda view: view["players"][1]["bot"])
    report = house.duel(early="left")
    assert report.loser == "left"
    expect(phone.page.locator(".held")).to_have_count(27)

    for mode in ("Deal on our phones", "We have real cards"):
        phone.tap("Menu", mode)
        expect(phone.page.get_by_label("Name of player 2", exact=True)).to_have_value("Dad")
        expect(phone.page.get_by_label("Child (player 2)")).to_be_visible()
        phone.tap("Back")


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
    phone.tap("Start the match", "Ann")
    phone.is_at("Round 1")
    assert sorted(view_of(phone)["rules"]["symbols"]) == ["B0*3", "G0*3", "R0*3", "R5*2", "Y0*3"]
    phone.look("hand-2")
    phone.tap("Draw 1")
    if until(phone, lambda view: view["revision"] > 0)["round"]["can_pass"]:
        phone.tap("Keep it")
    phone.sees(re.compile("Bolt (plays|draws)"))


def test_a_flat_host_phone_is_replaced(house, scan):
    house.start_table(seed=SHORT_ROUND, unit=False)
    host, ben, spare = scan(), scan(), scan()
    host.tap("Deal on our phones")
    host.enter_names("Ann", "Ben")
    host.tap("Start the match", "Ann")
    ben.tap("Ben")
    host.is_at("Round 1")
    spare.tap("Ann")
    host.tap("No", exact=True)
    spare.sees("The host said no")

    host.page.close()
    spare.tap("Ann")
    spare.sees("Ask a player to tap “Take over”")
    spare.look("asking-host-away")
    ben.sees("The host's phone is away")
    ben.look("host-away")
    ben.tap("Take over", "Hand it over", exact=True)
    expect(spare.page.locator(".held")).to_have_count(7)


_OUT_OF_SIGHT = """() => {
    const floor = document.querySelector(".calls").getBoundingClientRect().top;
    return [...document.querySelectorAll(".strip li, .pile, .discard, .prompt, .held")]
        .filter((each) => each.getBoundingClientRect().bottom > floor || each.offsetWidth < 44)
        .map((each) => each.className);
}"""
PHONE_SIZES = ((360, 600), (390, 664), (360, 745), (412, 780), (320, 460), (750, 330), (568, 320))


@pytest.mark.parametrize(("players", "cards"), [(4, 7), (10, 7), (8, 12)])
def test_a_turn_needs_no_scrolling(house, scan, players, cards):
    setup = Setup(mode=Mode.DEALT, players=tuple(map(Player, TEN[:players])))
    with Store(house.state_dir) as store:
        table = Table.start(store, setup, SHORT_ROUND)
        while not ((game := table.view(0).round).can_draw and len(game.hand) == cards):
            drawn = table.view(game.turn).round.can_pass
            table.move(table.revision, Pass(game.turn) if drawn else Draw(game.turn))
    house.start_table(unit=False)
    phone = scan()
    phone.tap("take over", "Mum")
    expect(phone.page.locator(".held")).to_have_count(cards)

    hidden = {}
    for width, height in PHONE_SIZES:
        phone.page.set_viewport_size({"width": width, "height": height})
        phone.page.screenshot(path=SCREENS / f"fit-{players}-{cards}-{width}x{height}.png")
        hidden[width, height] = phone.page.evaluate(_OUT_OF_SIGHT)
    assert {size: parts for size, parts in hidden.items() if parts} == {}
