"""Duels on the unit's real logic, over the mock backend in virtual time."""

import random
import statistics

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.open_unit import PINS, OpenUnit
from unit import BusyError, DuelRequest, Outcome, Side, State, UnitError
from unit.config.model import Countdown
from unit.daemon.activities.duel import draw_countdown_s
from unit.referee import Settings, Trace, judge

LEFT, RIGHT = Side


@pytest.mark.parametrize(("winner", "pulse_us"), [(LEFT, 1850), (RIGHT, 1150)])
def test_first_press_wins_and_the_cards_fly_at_the_loser(unit, winner, pulse_us):
    unit.start()
    assert unit.status().lit == ("go",)
    assert unit.backend.active[PINS.buzzer].period_us == 500
    unit.press(winner, after_ms=214)
    unit.press(winner.other, after_ms=230)

    unit.wait_for(State.RESULT)
    assert unit.status().lit == (f"{winner.other}_arrow",)
    assert unit.backend.active[PINS.servo].high_us == pulse_us
    assert unit.now_us() - unit.outputs(PINS.go_light)[-2].at_us == 215_000

    report = unit.wait_for_report()
    assert (report.outcome, report.winner, report.thrown) == (Outcome.WIN, winner, True)
    assert report.reaction_us == {winner: 214_000, winner.other: 230_000}
    assert (unit.throws, unit.status().launches) == ([winner.other], 1)


def test_early_press_ends_the_countdown_and_keeps_the_arrow(unit):
    unit.start(until=State.COUNTDOWN)
    go_lit = len([output for output in unit.outputs(PINS.go_light) if output.on])
    unit.press(RIGHT, after_ms=1960)

    report = unit.wait_for_report()
    unit.advance(5000)

    assert (report.outcome, report.loser) == (Outcome.FALSE_START, RIGHT)
    assert report.reaction_us == {LEFT: None, RIGHT: None}
    assert len([output for output in unit.outputs(PINS.go_light) if output.on]) == go_lit
    assert (unit.throws, unit.status().lit) == ([RIGHT], ("right_arrow",))


def test_tie_flashes_both_arrows_and_throws_nothing(unit):
    unit.start()
    unit.press(LEFT, after_ms=200)
    unit.press(RIGHT, after_ms=200.1)

    assert unit.wait_for_report().outcome is Outcome.TIE
    assert (unit.throws, unit.status().lit) == ([], ("left_arrow", "right_arrow"))


def test_nobody_presses(unit):
    unit.start()
    go_us = unit.now_us()

    assert unit.wait_for_report().outcome is Outcome.NO_PRESS
    assert unit.now_us() - go_us == 5_000_000
    assert unit.is_dark()


def test_the_report_waits_one_second_for_the_loser(unit):
    unit.start()
    go_us = unit.now_us()
    unit.press(LEFT, after_ms=200)

    assert unit.wait_for_report().reaction_us == {LEFT: 200_000, RIGHT: None}
    assert unit.now_us() - go_us == 1_201_000


def test_the_timer_button_alone_starts_one_free_duel(unit):
    unit.press("timer")
    unit.wait_for(State.GO)
    unit.press("timer", after_ms=100)
    unit.press(LEFT, after_ms=200)
    unit.press("timer", after_ms=400)

    assert unit.wait_for_report().free
    unit.advance(1000)
    assert (unit.status().state, unit.throws) == (State.IDLE, [RIGHT])


def test_an_id_is_fought_once(unit):
    request = DuelRequest(id="once", ghost_us={LEFT: 200_000})

    assert unit.duel(request) == unit.duel(request)
    assert unit.throws == [RIGHT]


def test_another_id_is_busy(unit):
    unit.arm(DuelRequest(id="first"))

    with pytest.raises(BusyError, match="first"):
        unit.arm(DuelRequest(id="second"))


def test_a_ghosts_paddle_is_ignored(unit):
    unit.press(LEFT, hold_ms=60_000)
    unit.start(ghost_us={LEFT: 300_000})
    unit.press(RIGHT, after_ms=250)

    assert unit.wait_for_report().reaction_us == {LEFT: 300_000, RIGHT: 250_000}


@pytest.mark.parametrize("reaction_us", [-1, -500, -40_000, -9_000_000])
def test_a_ghost_can_jump_the_gun(unit, reaction_us):
    report = unit.duel(DuelRequest(id="a", ghost_us={LEFT: reaction_us, RIGHT: 0}))

    assert (report.outcome, report.loser) == (Outcome.FALSE_START, LEFT)
    assert unit.rejudged("a").loser is LEFT


@pytest.mark.parametrize(("child_ms", "loser"), [(690, LEFT), (710, RIGHT)])
def test_a_handicap_gives_time_and_the_cards_still_fly(unit, child_ms, loser):
    unit.start(handicap_us={RIGHT: 500_000})
    unit.press(LEFT, after_ms=200)
    unit.press(RIGHT, after_ms=child_ms)

    assert unit.wait_for_report().margin_us == 10_000
    assert unit.throws == [loser]


def test_a_held_paddle_is_shown_and_waited_for(unit):
    unit.duel(DuelRequest(id="homes-the-tray", ghost_us={LEFT: 1}))
    unit.advance(3000)
    unit.press(LEFT, hold_ms=2000)
    pressed_us = unit.now_us()
    unit.start(until=State.ARMED)
    unit.advance(60)
    assert (unit.status().held, unit.status().lit) == ((LEFT,), ("left_arrow",))

    unit.wait_for(State.COUNTDOWN)

    assert 2_200_000 <= unit.now_us() - pressed_us <= 2_200_001


def test_a_paddle_that_stays_down_ends_in_a_named_void(unit):
    unit.press(RIGHT, hold_ms=60_000)

    report = unit.duel(DuelRequest(id="a"))

    assert (report.outcome, report.reason) == (Outcome.VOID, "paddle_held")
    assert "right paddle" in report.detail


def test_the_countdown_is_a_minimum_plus_a_bounded_exponential_wait():
    source = random.Random(1)
    extras = [draw_countdown_s(Countdown(), source) - 2 for _ in range(20_000)]

    assert min(extras) >= 0
    assert 3.9 < max(extras) < 4
    assert statistics.mean(extras) == pytest.approx(0.925, abs=0.02)


def test_a_request_can_name_its_own_countdown():
    with OpenUnit(countdown="") as unit:
        unit.start(until=State.COUNTDOWN, countdown_ms=600)
        began_us = unit.now_us()
        unit.wait_for(State.GO)

        assert unit.now_us() - began_us == 600_000


def test_the_throw_is_known_by_the_moment_of_the_result(unit):
    unit.start(until=State.RESULT, ghost_us={LEFT: 200_000})

    assert (unit.throws, unit.status().launches) == ([RIGHT], 1)


def test_the_beeps_do_not_give_away_the_end():
    beeps, lengths = set(), set()
    for seed in range(4):
        with OpenUnit(seed=seed, countdown="") as unit:
            unit.start(until=State.COUNTDOWN)
            began_us = unit.now_us()
            unit.wait_for(State.GO)
            beeps.add(tuple(o.at_us - began_us for o in unit.outputs(PINS.buzzer)[:-1]))
            lengths.add(unit.now_us() - began_us)

    assert (len(beeps), len(lengths)) == (1, 4)


@pytest.mark.parametrize(
    "config",
    [
        "[pins]\ngo_light = 'none'",
        "[pins]\ngo_light = 'none'\n[buzzer]\nkind = 'active'",
        "[pins]\nbuzzer = 'none'\ncountdown_light = 'none'\nleft_arrow = 'none'",
    ],
)
def test_light_alone_or_sound_alone_stamps_go(config):
    with OpenUnit(config) as unit:
        for _ in range(2):
            unit.start()
            unit.press(LEFT, after_ms=200)

            assert unit.wait_for_report().reaction_us[LEFT] == 200_000


def test_quiet_mode_never_sounds():
    with OpenUnit("[buzzer]\nquiet = true") as unit:
        assert unit.duel(DuelRequest(id="a", ghost_us={LEFT: 1})).thrown
        assert unit.outputs(PINS.buzzer) == []


@pytest.mark.parametrize(("config", "launch"), [("[pins]\nservo = 'none'", True), ("", False)])
def test_with_no_throw_the_arrow_stays_on_the_loser(config, launch):
    with OpenUnit(config) as unit:
        report = unit.duel(DuelRequest(id="a", ghost_us={LEFT: 1}, launch=launch))
        unit.advance(60_000)

        assert (report.thrown, unit.moves(), unit.status().lit) == (False, [], ("right_arrow",))


def test_a_spike_on_both_paddles_is_no_foul(unit):
    unit.start(until=State.COUNTDOWN)
    for side in Side:
        unit.press(side, after_ms=500, hold_ms=0.02)
    unit.press(RIGHT, after_ms=2200)

    assert unit.wait_for_report().reaction_us == {LEFT: None, RIGHT: 200_000}


def test_waiting_for_what_never_comes_is_an_error_and_no_hang(unit):
    with pytest.raises(UnitError, match="stays idle"):
        unit.wait_for_report()


@st.composite
def edges(draw):
    at_us = 2_000_000 + draw(st.sampled_from([-30_000, -150, 0, 200_000]))
    gaps = st.sampled_from([1, 60, 999, 1000, 3001]) | st.integers(1, 5000)
    count = draw(st.integers(0, 6))
    return [(at_us := at_us + draw(gaps), index % 2 == 0) for index in range(count)]


@settings(max_examples=150)
@given(
    st.fixed_dictionaries({LEFT: edges(), RIGHT: edges()}),
    st.sampled_from([0, 0, 2000]),
    st.sampled_from([0, 500, 40_000, 900_000]),
    st.randoms(use_true_random=True),
)
def test_delivery_never_changes_the_verdict_and_the_trace_gives_it_again(
    paddles, handicap_us, max_delay_us, source
):
    true = judge(
        Trace(settings=Settings(left_handicap_us=handicap_us), go_us=2_000_000, paddles=paddles)
    )
    with OpenUnit() as unit:
        unit.backend.delay_us = lambda edge: source.randint(0, max_delay_us)
        duel_id = unit.start(until=State.COUNTDOWN, handicap_us={LEFT: handicap_us})
        for side, pin in ((LEFT, PINS.left_paddle), (RIGHT, PINS.right_paddle)):
            for after_us, level in paddles[side]:
                unit.edge(pin, level, after_us)

        live = unit.wait_for_report()
        saved = unit.rejudged(duel_id)

    assert (live.outcome, live.loser) == (true.outcome, true.loser)
    assert (saved.outcome, saved.loser) == (live.outcome, live.loser)
    assert (saved.reaction_us, saved.margin_us) == (live.reaction_us, live.margin_us)
    assert unit.throws in ([], [true.loser])
