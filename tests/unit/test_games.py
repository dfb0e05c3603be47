"""The unit's own games, and the gestures that choose them."""

import json
from itertools import dropwhile, takewhile

import pytest

from tests.unit.open_unit import OpenUnit
from tests.unit.process import cli
from unit import BusyError, DuelRequest, Outcome, Side, Sounded, State, StatusChanged
from unit.daemon import signals
from unit.trace import parse_trace

LEFT, RIGHT = Side
THREE_TAPS = [(300, 80), (600, 80), (900, 80)]


def start(unit, game):
    unit.set(game=game)
    unit.press("timer")


def play_round(unit, **after_ms):
    unit.wait_for(State.COUNTDOWN)
    unit.wait_for(State.GO)
    for side, ms in after_ms.items():
        unit.press(side, after_ms=ms)
    return unit.wait_for_report()


def test_best_of_five_plays_on_by_itself_and_throws_once_at_whoever_loses_the_series(unit):
    start(unit, "best-of-five")
    reports = [play_round(unit, **{side: 200}) for side in (RIGHT, LEFT, RIGHT, LEFT)]
    assert (unit.throws, unit.status().score) == ([], {LEFT: 2, RIGHT: 2})

    reports.append(play_round(unit, left=200))
    unit.wait_for(State.IDLE)

    assert [report.thrown for report in reports] == [False] * 4 + [True]
    assert {(report.game, report.free) for report in reports} == {("best-of-five", False)}
    assert (unit.throws, unit.status().playing) == ([RIGHT], None)


def test_in_a_series_a_tie_is_played_again_and_a_false_start_loses_the_round(unit):
    start(unit, "best-of-five")
    assert play_round(unit, left=200, right=200).outcome is Outcome.TIE
    for _ in range(3):
        unit.wait_for(State.COUNTDOWN)
        unit.press(LEFT, after_ms=100)
        unit.wait_for_report()

    assert unit.throws == [LEFT]


def test_a_round_with_no_press_ends_the_series_with_no_throw(unit):
    start(unit, "best-of-five")
    play_round(unit, left=200)
    play_round(unit, left=200)

    assert play_round(unit).outcome is Outcome.NO_PRESS
    unit.advance(30_000)
    assert (unit.status().state, unit.throws) == (State.IDLE, [])


def test_the_score_can_be_counted_by_the_arrows_or_by_the_beeps(unit):
    start(unit, "best-of-five")
    for side in (LEFT, RIGHT, LEFT):
        play_round(unit, **{side: 200})
    unit.advance(1100)
    lights, sounds = len(unit.lights), len(unit.sounds)

    unit.wait_for(State.ARMED)

    assert unit.lights[lights:][:3] == ["left_arrow", "left_arrow", "right_arrow"]
    assert unit.sounds[sounds:][:3] == [800, 800, 1600]


def test_with_the_launcher_off_the_arrow_stays_on_whoever_lost_the_series(unit):
    unit.set(launcher=False)
    start(unit, "best-of-five")
    for _ in range(3):
        play_round(unit, right=200)
    unit.advance(30_000)

    assert (unit.status().lit, unit.pulses) == (("left_arrow",), [])


@pytest.mark.parametrize("game", ["best-of-five", "fake-out"])
def test_a_head_start_of_any_length_counts_in_a_game(unit, game):
    unit.set(handicap_us={RIGHT: 600_000})
    start(unit, game)

    assert play_round(unit, left=200, right=790).winner is RIGHT


@pytest.mark.parametrize("player", Side)
def test_solo_meets_ever_faster_ghosts_until_one_wins_and_never_moves_the_tray(unit, player):
    start(unit, "solo")
    reports = [play_round(unit, **{player: 400}) for _ in range(5)]
    unit.advance(30_000)

    ghosts_us = [report.reaction_us[player.other] for report in reports]
    assert ghosts_us == sorted(set(ghosts_us), reverse=True)
    assert [report.winner for report in reports] == [player] * 4 + [player.other]
    assert {report.ghosts for report in reports} == {(player.other,)}
    assert all(unit.rejudged(report.id).winner is report.winner for report in reports)
    assert (unit.status().state, unit.pulses) == (State.IDLE, [])


def test_in_solo_the_player_may_change_paddles_and_the_ghost_gets_no_head_start(unit):
    unit.set(handicap_us={LEFT: 500_000})
    start(unit, "solo")

    first, second = play_round(unit, left=1200), play_round(unit, right=600)

    assert (first.winner, first.handicap_us) == (LEFT, {LEFT: 500_000})
    assert (second.winner, second.ghosts, second.handicap_us) == (RIGHT, (LEFT,), {})


@pytest.mark.parametrize("early", [False, True])
def test_solo_ends_with_no_press_or_an_early_one(unit, early):
    start(unit, "solo")
    unit.wait_for(State.COUNTDOWN)
    if early:
        unit.press(RIGHT, after_ms=100)

    report = unit.wait_for_report()

    assert report.ghosts == (report.winner,) == ((LEFT,) if early else (RIGHT,))
    assert unit.status().playing is None


def test_solo_sounds_a_fanfare_for_the_units_best_time_and_only_for_that(unit):
    fanfare = [frame.hz for frame in signals.FANFARE if frame.hz][:12]
    unit.duel(DuelRequest(id="a-ghost-sets-no-record", ghost_us={LEFT: 1}))
    start(unit, "solo")
    heard = []
    for ms in (300, 320, 280):
        play_round(unit, left=ms)
        before = len(unit.sounds)
        unit.wait_for(State.ARMED)
        heard.append(unit.sounds[before:][:12] == fanfare)

    assert (heard, unit.status().best_us) == ([True, False, True], 280_000)


def fake_out_round(unit, jumpy):
    """A jumpy player presses on any signal, and a steady one on go alone."""
    unit.advance(4000)
    start(unit, "fake-out")
    unit.wait_for(State.COUNTDOWN)
    unit.advance(2000.5)
    signal = unit.status().lit, unit.sounds[-1]
    if not jumpy:
        unit.wait_for(State.GO)
    unit.press(LEFT, after_ms=250)
    return signal, unit.wait_for_report()


def test_a_press_on_the_wrong_signal_loses_and_the_trace_shows_it(unit, tmp_path):
    rounds = dict(fake_out_round(unit, jumpy=True) for _ in range(12))

    assert rounds.keys() == {(("go",), 2000), (("left_arrow", "right_arrow"), 250)}
    assert rounds[("go",), 2000].winner is LEFT
    fooled = rounds[("left_arrow", "right_arrow"), 250]
    assert (fooled.outcome, fooled.loser, fooled.thrown) == (Outcome.FALSE_START, LEFT, True)
    (tmp_path / "trace.csv").write_text(unit.trace(fooled.id))
    assert "wrong signal at 2000.000 ms" in cli("judge", tmp_path / "trace.csv").stdout
    assert json.loads(cli("judge", tmp_path / "trace.csv", "--json").stdout)["loser"] == "left"


def sounds_of_a_result(game, until, **after_ms):
    with OpenUnit() as unit:
        # A best time that stands, so that no fanfare follows.
        unit.start()
        unit.press(LEFT, after_ms=100)
        unit.advance(5000)
        start(unit, game)
        unit.wait_for(until)
        for side, ms in after_ms.items():
            unit.press(side, after_ms=ms)
        heard = unit.watch()
        unit.advance(10_000)
    events = [event for _, event in heard]
    states = [isinstance(event, StatusChanged) and event.status.state for event in events]
    result = takewhile(
        lambda pair: pair[0] != State.COUNTDOWN,
        dropwhile(lambda pair: pair[0] != State.RESULT, zip(states, events, strict=True)),
    )
    return [event.hz for _, event in result if isinstance(event, Sounded) and event.hz]


@pytest.mark.parametrize(
    ("game", "until", "after_ms", "sounds"),
    [
        ("fake-out", State.GO, {LEFT: 200}, [800, 1000, 1600] + [1600] * 4),
        ("fake-out", State.GO, {RIGHT: 200}, [800, 1000, 1600] + [800] * 4),
        ("fake-out", State.GO, {LEFT: 200, RIGHT: 200}, [800, 1600] * 3),
        ("fake-out", State.COUNTDOWN, {LEFT: 200}, [250] + [800] * 4),
        ("fake-out", State.COUNTDOWN, {RIGHT: 200}, [250] + [1600] * 4),
        ("solo", State.GO, {LEFT: 200}, [800, 1000, 1600]),
        ("solo", State.GO, {LEFT: 900}, [1600, 1000, 800]),
        ("solo", State.COUNTDOWN, {LEFT: 200}, [250]),
    ],
)
def test_a_game_with_no_score_says_by_sound_alone_who_lost(game, until, after_ms, sounds):
    assert sounds_of_a_result(game, until, **after_ms) == sounds


@pytest.mark.parametrize("config", ["", "[pins]\ngo_light = 'none'\nleft_arrow = 'none'"])
def test_whoever_waits_out_the_wrong_signal_is_timed_from_go(config):
    with OpenUnit(config) as unit:
        fakes = 0
        for _ in range(8):
            _, report = fake_out_round(unit, jumpy=False)
            faked = parse_trace(unit.trace(report.id)).fake_us is not None
            fakes += faked

            assert report.reaction_us[LEFT] == (250_000 if faked else 250_500)
        assert 0 < fakes < 8


@pytest.mark.parametrize("game", ["best-of-five", "solo", "fake-out"])
@pytest.mark.parametrize("state", [State.ARMED, State.COUNTDOWN, State.GO])
def test_a_duel_that_is_asked_for_ends_a_game_and_still_waits_for_the_timer(unit, game, state):
    unit.press(LEFT, hold_ms=10)
    unit.advance(20)
    start(unit, game)
    unit.wait_for(state)

    unit.arm(DuelRequest(id="table", ghost_us={LEFT: 1}))
    assert unit.wait_for_report().reason == "cancelled"
    unit.advance(10_000)
    status = unit.status()
    assert (status.state, status.duel, status.playing) == (State.ARMED, "table", None)

    unit.press("timer")
    report = unit.wait_for_report()
    assert (report.id, report.game, unit.throws) == ("table", "duel", [RIGHT])


@pytest.mark.parametrize("end", [lambda c: c.safe(), lambda c: c.set(game="duel")])
def test_safe_or_another_choice_ends_a_game_between_its_rounds(unit, end):
    start(unit, "best-of-five")
    play_round(unit, left=200)
    unit.run(end(unit.client))
    unit.advance(1)

    assert (unit.status().state, unit.is_dark()) == (State.IDLE, True)


def test_a_tool_cannot_take_the_pins_from_a_game(unit):
    start(unit, "best-of-five")
    play_round(unit, left=200)

    with pytest.raises(BusyError, match="plays best-of-five"):
        unit.do(unit.supervisor.lend)


def test_each_round_shows_as_countdown_go_and_result(unit):
    heard = unit.watch()
    start(unit, "best-of-five")
    for _ in range(3):
        play_round(unit, left=200)
    unit.advance(10_000)

    states = [event.status.state for _, event in heard if isinstance(event, StatusChanged)]
    changes = [state for state, last in zip(states[1:], states, strict=False) if state != last]
    assert changes == ["armed", "countdown", "go", "result"] * 3 + ["idle"]


def test_five_minutes_after_the_last_game_it_is_back_to_duels(unit):
    unit.set(game="solo")
    unit.advance(299_000)
    unit.press("timer")
    unit.wait_for_report()
    unit.advance(299_000)
    assert unit.status().game == "solo"

    unit.advance(2000)

    assert unit.status().game == "duel"


def test_three_taps_of_right_choose_the_next_game_and_each_further_tap_the_next_again(unit):
    unit.chord(LEFT, *THREE_TAPS)
    assert unit.status().game == "best-of-five"
    unit.advance(2000)
    assert (unit.lights[-3:], unit.sounds) == (["right_arrow", "go", "go"], [1000, 1000])

    unit.chord(LEFT, *THREE_TAPS, (1200, 80))

    assert (unit.status().game, unit.status().state, unit.pulses) == ("fake-out", State.IDLE, [])


def test_three_taps_of_left_turn_quiet_on_and_off(unit):
    seen = []
    for _ in range(2):
        unit.chord(RIGHT, *THREE_TAPS)
        seen.append(unit.status().quiet)

    assert (seen, unit.status().handicap_us) == ([True, False], {})


@pytest.mark.parametrize("presses", [THREE_TAPS[:2], [(300, 2000)]])
def test_less_than_a_gesture_is_a_plain_press(unit, presses):
    unit.chord(LEFT, *presses)
    unit.wait_for(State.COUNTDOWN)

    assert (unit.status().game, unit.status().launcher) == ("duel", True)


@pytest.mark.parametrize(
    ("answer", "on"),
    [
        (["left", "left", "right", "right"], True),
        (["left", "right", "left", "left", "right", "right"], False),
        (["timer"], False),
        ([], False),
    ],
)
def test_one_gesture_turns_the_launcher_off_and_turning_it_on_takes_an_answer(unit, answer, on):
    unit.chord(LEFT, (300, 3200))
    assert not unit.status().launcher

    unit.chord(RIGHT, (300, 3200))
    unit.tap(*answer)
    unit.advance(20_000)

    assert (unit.status().launcher, unit.status().state, unit.pulses) == (on, State.IDLE, [])


def test_choosing_the_game_again_during_play_does_not_end_it(unit):
    unit.set(game="best-of-five")
    unit.press("timer")
    unit.wait_for(State.GO)
    unit.set(game="best-of-five")

    while unit.now_us() < 400_000_000:
        unit.wait_for(State.GO)
        unit.press(LEFT, after_ms=200)
        unit.press(RIGHT, after_ms=200)
        assert unit.wait_for_report().outcome is Outcome.TIE

    assert unit.status().playing == "best-of-five"


@pytest.mark.parametrize(("reaction_ms", "best_us"), [(20, None), (100, 100_000)])
def test_a_guess_is_no_best_time(unit, reaction_ms, best_us):
    unit.start()
    unit.press(LEFT, after_ms=reaction_ms)

    assert (unit.wait_for_report().winner, unit.status().best_us) == (LEFT, best_us)


def test_in_a_match_the_units_own_head_start_does_not_count(unit):
    def winner():
        unit.press("timer")
        unit.wait_for(State.GO)
        unit.press(LEFT, after_ms=210)
        unit.press(RIGHT, after_ms=435)
        return unit.wait_for_report().winner

    unit.set(handicap_us={RIGHT: 350_000})
    unit.run(unit.client.set_match([0, 0]))
    assert (unit.status().duel_handicap_us, winner()) == ({}, LEFT)

    unit.run(unit.client.set_match(None))
    assert (unit.status().duel_handicap_us, winner()) == ({RIGHT: 350_000}, RIGHT)


def test_the_head_start_gesture_steps_on_from_one_that_was_set(unit):
    unit.set(handicap_us={LEFT: 450_000})
    unit.press(LEFT, hold_ms=3500)
    unit.press("timer", after_ms=200, hold_ms=3100)
    unit.advance(4000)

    assert unit.status().handicap_us == {}
