"""The unit with no screen: its timer button, signals and gestures."""

import pytest

from tests.unit.open_unit import PINS, OpenUnit
from unit import Side, State

LEFT, RIGHT = Side


def lit_in_turn(unit, since_us=0):
    return [output.pin for output in unit.backend.outputs if output.on and output.at_us >= since_us]


def test_the_lights_sweep_once_when_it_is_ready():
    with OpenUnit() as unit:
        unit.advance(5000)

        sweep = [PINS.left_arrow, PINS.countdown_light, PINS.go_light, PINS.right_arrow]
        assert (lit_in_turn(unit), unit.is_dark()) == (sweep, True)


def test_the_arrows_alternate_after_a_fault(unit):
    since_us = unit.now_us()
    unit.do(unit.backend.fail)
    unit.advance(5000)

    assert lit_in_turn(unit, since_us)[:10] == [PINS.left_arrow, PINS.right_arrow] * 5


def test_a_paddle_that_is_let_go_during_a_fault_is_up_afterwards(unit):
    unit.press(LEFT)
    unit.advance(5)
    unit.do(unit.backend.fail)
    unit.advance(5000)

    assert (unit.status().state, unit.status().held) == (State.IDLE, ())


def test_noise_on_the_timer_button_starts_nothing(unit):
    unit.press("timer", hold_ms=0.9)
    unit.advance(1000)

    assert unit.status().state is State.IDLE


def test_letting_go_of_the_timer_button_starts_nothing(unit):
    unit.press("timer", hold_ms=20_000)
    unit.press("timer", after_ms=20_001, hold_ms=3)
    unit.wait_for_report()
    unit.advance(13_000)

    assert unit.status().state is State.IDLE


def test_a_lost_release_does_not_stop_the_next_press(unit):
    for _ in range(2):
        unit.edge(PINS.timer_button, True)

        assert unit.wait_for_report().free


def gesture(unit, sides, seconds):
    for side in sides:
        unit.press(side, hold_ms=seconds * 1000 + 300)
    unit.press("timer", after_ms=200, hold_ms=seconds * 1000, bounce_us=(1500, 2500))
    unit.advance(seconds * 1000 + 1000)


def test_one_paddle_and_the_timer_step_that_sides_handicap(unit):
    seen = []
    for side in (RIGHT, RIGHT, RIGHT, RIGHT, LEFT):
        gesture(unit, [side], 3.1)
        seen.append(unit.status().handicap_us)
    assert seen == [{RIGHT: 100_000}, {RIGHT: 200_000}, {}, {RIGHT: 100_000}, {LEFT: 100_000}]
    assert (unit.status().state, unit.moves()) == (State.IDLE, [])

    unit.press("timer")
    unit.wait_for(State.GO)
    unit.press(RIGHT, after_ms=200)
    unit.press(LEFT, after_ms=290)

    assert unit.wait_for_report().winner is LEFT


@pytest.mark.parametrize(("seconds", "powered_off"), [(5.9, False), (6.1, True)])
def test_both_paddles_and_the_timer_power_off(unit, seconds, powered_off):
    asked = []
    unit.supervisor.scheduler._power_off = lambda: asked.append(True) or True

    gesture(unit, Side, seconds)

    assert (bool(asked), unit.status().handicap_us) == (powered_off, {})


def test_a_shorter_hold_is_a_plain_press(unit):
    gesture(unit, [LEFT], 2.9)

    assert (unit.status().state, unit.status().handicap_us) == (State.COUNTDOWN, {})


def test_a_gesture_leaves_an_armed_duel_armed(unit):
    unit.arm()

    gesture(unit, [LEFT], 3.1)

    assert (unit.status().state, unit.status().starting) == (State.ARMED, False)
