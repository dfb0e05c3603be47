"""“Show me why”: one picture on one time axis, measured as it is drawn."""

import pytest
from playwright.sync_api import expect

from tests.browser.house import run_aside
from unit import DuelRequest, Side

SMALLEST = {"width": 320, "height": 460}


@pytest.fixture
def why(house, scan):
    """Opens the picture of a duel on a simulated unit, with these times in ms."""

    def why(left, right, head_start=0):
        house.start_table(unit=False)
        phone = scan(viewport=SMALLEST)
        phone.tap("Use a simulated unit")
        phone.tap("Games and times")
        presses = {Side.LEFT: left, Side.RIGHT: right}
        request = DuelRequest(
            id="why",
            start=True,
            countdown_ms=500,
            ghost_us={side: round(ms * 1000) for side, ms in presses.items() if ms},
            handicap_us={Side.RIGHT: head_start * 1000} if head_start else {},
        )
        run_aside(house.simulated_unit().duel(request))
        phone.page.locator(".log button").click()
        phone.tap("Show me why")
        return phone

    return why


def spans(phone, selector):
    """From where to where each is drawn."""
    boxes = [each.bounding_box() for each in phone.page.locator(f".picture {selector}").all()]
    return [(box["x"], box["x"] + box["width"]) for box in boxes]


def test_a_win_by_a_head_start_has_the_shorter_bar(why):
    phone = why(266, 410, head_start=150)

    phone.sees("The striped 150 ms head start comes off, so it counts as 260 ms.")
    phone.sees("The shorter bar wins.")
    phone.sees("6 ms apart")
    said = phone.page.locator(".why").inner_text().split()
    assert (said.count("6"), said.count("150")) == (1, 1)
    (go, mum), (also_go, tim) = spans(phone, ".bar")
    ((_, pressed),) = spans(phone, ".head-start")
    ms = (pressed - go) / 410
    assert go == also_go
    assert [(mum - go) / ms, (tim - go) / ms] == pytest.approx([266, 260], abs=1)
    assert spans(phone, ".gap")[0] == pytest.approx((tim, mum), abs=0.5)
    expect(phone.page.locator(".lane", has=phone.page.locator(".icon"))).to_contain_text("Right")
    phone.look("why-head-start")


def test_both_presses_are_on_one_scale(why):
    (go, left), (_, right) = spans(why(200, 285), ".bar")

    assert (left - go) / (right - go) == pytest.approx(200 / 285, abs=0.01)


def test_an_empty_bar_is_not_called_the_winner(why):
    phone = why(250, None)

    phone.sees("no press")
    assert "shorter bar" not in phone.page.locator(".why").inner_text()


def test_a_dead_heat_has_no_winner_s_crown_and_both_presses_in_the_window(why):
    phone = why(250, 250.05)

    phone.sees("Too close to tell")
    phone.sees("Within 0.1 ms is a dead heat.")
    expect(phone.page.locator(".picture .icon, .picture .gap")).to_have_count(0)
    for (_, press), (start, end) in zip(*(spans(phone, s) for s in (".bar", ".tied")), strict=True):
        assert start < press < end
    phone.look("why-tie")


def test_a_false_start_lies_before_go(why):
    phone = why(-80, 300)

    assert spans(phone, ".bar")[0] < spans(phone, ".go")[0]
    phone.look("why-false-start")
