"""What a phone must not hide, lose or garble in a dealt match."""

import pytest
from playwright.sync_api import expect

from engine.messages import say
from engine.present.language import choose_language
from engine.table import Mode, Player, Setup, Store, Table
from engine.table.entries import Moved, Settled
from tests.browser.plays import LONG_NAMES, start_match

SMALLEST = {"width": 320, "height": 460}
# In this deal, these moves leave Ann on turn with two cards, a Wild Draw Four among them.
TWO_LEFT = 3020
TO_SHOWDOWN = ("0 play R2", "1 play R4", "0 play R5", "1 draw", "0 play R5*2")
TO_TWO_LEFT = (*TO_SHOWDOWN, "0 wins", "1 draw", "0 play R8", "1 play B8", "0 play B+2")
_WIDTHS = """(names) => names.map((name) => {
    const plain = Object.assign(name.cloneNode(), { textContent: name.textContent });
    name.after(plain);
    const widths = [name, plain].map((each) => each.getBoundingClientRect().width);
    plain.remove();
    return widths;
})"""


def dealt(house, moves=(), names=("Ann", "Ben"), seed=TWO_LEFT):
    with Store(house.state_dir) as store:
        table = Table.start(store, Setup(mode=Mode.DEALT, players=tuple(map(Player, names))), seed)
        for move in moves:
            if move == "0 wins":
                table.enter(Settled(0))
            else:
                table.enter(Moved(move))
    house.start_table(seed=0, unit=False)


def seated(scan, name, **options):
    phone = scan(**options)
    phone.tap(name)
    phone.until(lambda match: match["round"]["seat"] is not None)
    return phone


def test_a_name_that_fits_is_drawn_as_it_is_written(house, scan):
    names = ("Ali", "Alia", "Ben", "Benji", "محمد", "محمود", "محمدين")
    house.start_table(unit=False)
    phone = scan()
    start_match(phone, *names)

    drawn = phone.page.locator(".race .name")

    expect(drawn).to_have_text(names)
    for width, as_plain_text in drawn.evaluate_all(_WIDTHS):
        assert width == pytest.approx(as_plain_text, abs=0.1)


def test_with_no_unit_and_no_host_a_showdown_can_still_be_settled(house, scan):
    dealt(house, TO_SHOWDOWN)
    ann = seated(scan, "Ann")
    ann.sees("The host enters who won.")
    ann.look("showdown-no-host")
    ann.tap("take over")
    ann.tap("Menu", "I am not Ann")
    ann.until(lambda match: match["round"]["seat"] is None)

    ann.tap("Ben won")

    ann.is_at("Who are you?")
    assert ann.match["duels"][-1]["winner"] == 1


def test_being_caught_is_told_on_the_smallest_phone(house, scan):
    dealt(house, TO_TWO_LEFT)
    ann, ben = seated(scan, "Ann", viewport=SMALLEST), seated(scan, "Ben")
    ann.tap("Wild Draw Four, playable", "green")
    ben.was_told("Ben draws 4 cards and misses a turn.")

    ben.tap("Catch! Ann")

    ann.was_told("Ben catches Ann without an UNO call: 2 cards.")


def test_a_phone_that_is_away_is_marked_at_every_size(house, scan):
    dealt(house, names=LONG_NAMES)
    phone, gone = seated(scan, LONG_NAMES[0]), seated(scan, LONG_NAMES[1])
    mark = ".strip li:nth-child(2) small"
    expect(phone.page.locator(mark)).to_have_text("")

    gone.page.goto("about:blank")

    expect(phone.page.locator(mark)).to_have_text("away")
    phone.look("away-10", mark)


def test_uno_stays_ready_through_a_reload(house, scan):
    dealt(house, TO_TWO_LEFT)
    ann = seated(scan, "Ann")
    ann.tap("UNO!")
    ann.page.reload()
    ann.sees("UNO! ready")

    ann.tap("Wild Draw Four, playable", "green")

    assert ann.until(lambda match: len(match["round"]["hand"]) == 1)["round"]["exposed"] is None


@pytest.mark.parametrize(("color", "fits"), [("blue", True), ("red", False)])
def test_uno_tapped_just_after_drawing_is_kept_or_answered(house, scan, slow_link, color, fits):
    dealt(house, (*TO_TWO_LEFT, f"0 play W+4 {color} uno"))
    link = slow_link()
    ann = seated(scan, "Ann", through=link)
    with link.answers_held():
        ann.tap("Draw 1", "UNO!")

    ann.until(lambda match: len(match["round"]["hand"]) == 2)
    if fits:
        ann.tap(", playable")
        assert ann.until(lambda match: len(match["round"]["hand"]) == 1)["round"]["exposed"] is None
    else:
        ann.was_told("Call UNO as you play your second-to-last card.")


def test_whoever_asks_for_a_seat_gets_it_once_it_is_free(house, scan):
    dealt(house)
    ann, ben, spare = seated(scan, "Ann"), seated(scan, "Ben"), scan()
    ann.tap("take over")
    spare.tap("Ben")
    ann.sees("A phone asks for a seat")

    ben.tap("Menu", "I am not Ben")

    expect(spare.page.locator(".held")).to_have_count(7)
    expect(ann.button("A phone asks for a seat")).to_have_count(0)


def test_the_words_are_asked_for_until_they_come(house, scan):
    house.start_table(unit=False)
    phone = scan(locale="ms-MY")
    phone.page.route("**/words.json*", lambda route: route.abort(), times=1)
    phone.page.reload()
    phone.is_at("Game night")

    phone.is_at(choose_language(["ms"])(say("Game night")))
