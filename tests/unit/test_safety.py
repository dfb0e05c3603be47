"""The launcher's limits, and what every fault leaves behind."""

from types import SimpleNamespace

import pytest

from hw import Complete
from tests.unit.open_unit import PINS, OpenUnit
from unit import (
    BusyError,
    DuelRequest,
    FaultError,
    Finished,
    Outcome,
    Side,
    State,
    StatusChanged,
    UnitError,
)
from unit.config.load import parse_config
from unit.daemon.supervisor import Profile

LEFT, RIGHT = Side
LEFT_WINS = {LEFT: 200_000, RIGHT: 210_000}


def test_start_and_stop_send_no_pulse_to_launcher_or_buzzer():
    with OpenUnit() as unit:
        unit.advance(5000)

    assert unit.outputs(PINS.servo) == unit.outputs(PINS.buzzer) == []
    assert unit.is_dark()


def test_pulses_stop_once_the_tray_is_back_at_rest(unit):
    unit.duel(DuelRequest(id="a", ghost_us=LEFT_WINS))
    unit.advance(3000)

    throw = next(pulse for pulse in unit.moves() if pulse.high_us == 1850)
    eased = [pulse.high_us for pulse in unit.moves() if pulse.at_us >= throw.at_us]
    assert eased == sorted(eased, reverse=True)
    assert (len(set(eased)) > 10, eased[-1]) == (True, 1500)
    assert unit.outputs(PINS.servo)[-1].at_us - throw.at_us == 700_000
    assert unit.is_dark()


def test_the_tray_is_centred_at_every_timer_press_and_not_before(unit):
    unit.arm()
    unit.advance(5000)
    assert unit.moves() == []

    unit.press("timer")
    unit.wait_for_report()
    homing = unit.moves()
    unit.press("timer")
    unit.wait_for_report()

    assert {pulse.high_us for pulse in homing} == {1500}
    assert [pulse.high_us for pulse in unit.moves()] == [1500] * 2 * len(homing)


def test_the_next_countdown_waits_for_the_cool_down(unit):
    unit.duel(DuelRequest(id="a", ghost_us=LEFT_WINS))
    unit.start(until=State.COUNTDOWN)

    (thrown_us,) = [pulse.at_us for pulse in unit.moves() if pulse.high_us == 1850]
    after_us = [pulse.at_us - thrown_us for pulse in unit.outputs(PINS.servo)]
    assert after_us[after_us.index(700_000) + 1] == 1_200_000 < unit.now_us() - thrown_us


@pytest.mark.parametrize(("late_ms", "thrown"), [(240, True), (260, False)])
def test_a_late_verdict_stands_but_throws_nothing(unit, late_ms, thrown):
    unit.start()
    unit.backend.delay_us = lambda edge: late_ms * 1000 if edge.pin == PINS.left_paddle else 0
    unit.press(LEFT, after_ms=200)

    report = unit.wait_for_report()

    assert (report.loser, report.thrown) == (RIGHT, thrown)
    assert any(pulse.high_us == 1850 for pulse in unit.moves()) == thrown


def test_a_daemon_frozen_for_a_minute_gives_the_same_verdict_and_no_throw(unit):
    unit.start()
    unit.press(RIGHT, after_ms=200)
    unit.press(LEFT, after_ms=201)
    unit.stall(60)

    report = unit.wait_for_report()

    assert (report.winner, report.thrown) == (RIGHT, False)


@pytest.mark.parametrize(
    ("config", "start", "thrown"),
    [("", True, False), ("", False, True), ("[launcher]\nthrow_unattended = true", True, True)],
)
def test_real_hardware_throws_only_after_the_timer_button(config, start, thrown):
    with OpenUnit(config, real=True) as unit:
        unit.advance(1000)
        unit.arm(DuelRequest(id="a", start=start, ghost_us=LEFT_WINS))
        if not start:
            unit.press("timer")

        report = unit.wait_for_report()

        assert report.thrown == bool(unit.moves()) == thrown
        assert [each.code for each in report.notices] == ([] if thrown else ["withheld_unattended"])


@pytest.mark.parametrize("state", [State.ARMED, State.COUNTDOWN, State.GO])
def test_a_fault_voids_the_duel_and_the_unit_comes_back(unit, state):
    unit.start(until=state)
    unit.backend.open_error = "still unplugged"
    unit.do(unit.backend.fail, "unplugged")
    unit.press(LEFT, after_ms=1)

    report = unit.wait_for_report()
    assert (report.outcome, report.reason, unit.throws) == (Outcome.VOID, "fault", [])
    assert (unit.status().state, unit.status().fault) == (State.FAULT, "unplugged")
    assert unit.is_dark()
    unit.advance(3000)
    with pytest.raises(FaultError, match="still unplugged"):
        unit.arm(DuelRequest(id="next"))

    unit.backend.open_error = None
    unit.wait_for(State.IDLE)
    assert unit.duel(DuelRequest(id="next", ghost_us=LEFT_WINS)).thrown


def test_a_fault_mid_throw_stops_the_servo_and_the_verdict_stands(unit):
    duel_id = unit.start(until=State.RESULT, ghost_us={LEFT: 200_000})
    unit.do(unit.backend.fail)
    unit.advance(1)

    assert unit.is_dark()
    assert unit.wait_for_report().winner is unit.rejudged(duel_id).winner is LEFT


@pytest.mark.parametrize("state", [State.ARMED, State.COUNTDOWN, State.GO])
def test_cancel_goes_safe_and_uses_up_the_id(unit, state):
    duel_id = unit.start(until=state)
    unit.do(unit.supervisor.scheduler.cancel, duel_id)

    assert unit.wait_for_report().reason == "cancelled"
    assert unit.is_dark()
    assert unit.duel(DuelRequest(id=duel_id)).reason == "cancelled"


def test_cancelling_another_id_does_nothing(unit):
    unit.start(ghost_us=LEFT_WINS)
    unit.do(unit.supervisor.scheduler.cancel, "another")

    assert unit.wait_for_report().winner is LEFT


def test_safe_stops_a_throw_and_the_tray_is_homed_again(unit):
    unit.start(until=State.RESULT, ghost_us=LEFT_WINS)
    unit.do(unit.supervisor.make_safe)
    assert unit.is_dark()
    unit.wait_for_report()
    unit.advance(5000)
    assert unit.moves()[-1].high_us == 1850

    unit.start()

    assert unit.moves()[-1].high_us == 1500


def test_lost_edges_void_a_pending_duel(unit):
    duel_id = unit.start(ghost_us={LEFT: 200_000})
    unit.do(unit.backend.lose_edges)

    assert (unit.wait_for_report().reason, unit.throws) == ("lost_edges", [])
    assert unit.rejudged(duel_id).outcome is Outcome.VOID


@pytest.mark.parametrize(("after_ms", "flags"), [(50, 1), (5000, 0)])
def test_lost_edges_flag_a_duel_that_has_just_finished(unit, after_ms, flags):
    request = DuelRequest(id="a", ghost_us=LEFT_WINS)
    unit.duel(request)
    unit.advance(after_ms)
    unit.do(unit.backend.lose_edges)
    unit.advance(1)

    assert len(unit.duel(request).flags) == flags


def test_a_flag_that_comes_after_the_report_is_published_and_the_report_is_not_repeated(unit):
    heard = unit.watch()
    unit.duel(DuelRequest(id="a", ghost_us=LEFT_WINS))
    unit.do(unit.backend.lose_edges)
    unit.advance(1)

    status = [event.status for _, event in heard if isinstance(event, StatusChanged)][-1]
    assert (status.doubted, "Edges were lost" in status.warnings[0]) == ("a", True)
    assert sum(isinstance(event, Finished) for _, event in heard) == 1

    unit.start()
    assert (unit.status().doubted, unit.status().warnings) == (None, ())


def test_an_edge_older_than_what_was_judged_voids_a_pending_duel(unit):
    unit.start(handicap_us={RIGHT: 900_000})
    unit.press(LEFT, after_ms=200)
    unit.press(RIGHT, after_ms=250, hold_ms=0.02)
    unit.advance(300)
    unit.edge(PINS.right_paddle, True, after_us=-150_000)

    assert (unit.wait_for_report().reason, unit.throws) == ("late_edge", [])


@pytest.mark.parametrize("after_ms", [300, 3000])
def test_a_late_edge_flags_a_finished_duel(unit, after_ms):
    duel_id = unit.start()
    unit.press(LEFT, after_ms=200)
    unit.advance(after_ms)
    unit.edge(PINS.right_paddle, True, after_us=(100 - after_ms) * 1000)
    unit.advance(2000)

    report = unit.duel(DuelRequest(id=duel_id))

    assert report.winner is unit.rejudged(duel_id).winner is LEFT
    assert "right paddle, at 2100000 µs" in report.flags[0]


@pytest.mark.parametrize("state", [State.ARMED, State.GO])
def test_a_backend_that_falls_silent_is_a_fault(unit, state):
    if state is State.GO:
        unit.start()
    unit.backend.sync = lambda up_to_us: None
    if state is State.ARMED:
        unit.arm(DuelRequest(id="a", start=True))

    assert "stopped answering" in unit.wait_for_report().detail
    assert (unit.status().state, unit.is_dark()) == (State.FAULT, True)


def chatter(unit, pin, period_us, seconds):
    """Each edge plans the next, as a whole second of them would swamp the mock's queue."""
    end_us = unit.now_us() + seconds * 1_000_000

    def flip(level):
        unit.backend.set_input(pin, level)
        if level or unit.backend.now_us() < end_us:
            unit._loop.call_later(period_us / 2e6, flip, not level)

    unit.do(flip, True)


def test_a_paddle_that_chatters_at_10_khz_voids_the_duel_and_no_more(unit):
    unit.start()
    chatter(unit, PINS.left_paddle, 100, seconds=1)

    report = unit.wait_for_report()

    assert (report.reason, unit.throws) == ("paddle_noisy", [])
    assert unit.trace(report.id).count("\n") < 2100
    assert unit.duel(DuelRequest(id="next", ghost_us={RIGHT: 1})).winner is RIGHT


@pytest.mark.parametrize("in_a_duel", [False, True])
def test_a_chattering_paddle_gives_at_most_50_statuses_a_second(unit, in_a_duel):
    heard = unit.watch()
    chatter(unit, PINS.left_paddle, 4545, seconds=3)
    if in_a_duel:
        unit.press("timer")
    unit.advance(4000)

    told = [(at, event.status) for at, event in heard if isinstance(event, StatusChanged)]
    assert 20 < max(sum(at <= other < at + 1 for other, _ in told) for at, _ in told) <= 50
    assert told[-1][1] == unit.status()


def test_a_paddle_that_never_settles_is_named(unit):
    chatter(unit, PINS.right_paddle, 100_000, seconds=20)

    assert unit.duel(DuelRequest(id="a", start=True)).reason == "paddle_noisy"


def reload_with(unit, config):
    unit._environment.reload = lambda setup: Profile("mock", parse_config(config))
    unit.supervisor.reload()


@pytest.mark.parametrize(
    "interrupt",
    [lambda unit: reload_with(unit, "buzzer.quiet = true"), lambda unit: unit.supervisor.lend()],
)
def test_a_reload_or_a_loan_waits_for_the_throw_and_its_cool_down(unit, interrupt):
    unit.duel(DuelRequest(id="a", ghost_us={LEFT: -500_000}))
    thrown_us = unit.now_us()
    unit.do(interrupt, unit)
    unit.wait_for(State.MAINTENANCE)

    assert unit.moves()[-1].high_us == 1500
    assert unit.now_us() - thrown_us == 1_200_000


def test_a_reload_that_changes_nothing_leaves_the_losers_arrow(unit):
    unit.duel(DuelRequest(id="a", ghost_us={LEFT: -500_000}))
    unit.do(unit.supervisor.reload)
    unit.advance(5000)

    assert unit.status().lit == ("left_arrow",)


def test_safe_does_not_claim_pins_that_a_tool_has(unit):
    unit.do(unit.supervisor.lend)
    unit.wait_for(State.MAINTENANCE)

    with pytest.raises(BusyError, match="Ctrl-C"):
        unit.do(unit.supervisor.make_safe)


def test_safe_drops_a_timer_press_that_is_still_held(unit):
    unit.press(LEFT, hold_ms=1000)
    unit.press("timer", after_ms=100, hold_ms=900)
    unit.advance(500)
    unit.do(unit.supervisor.make_safe)
    unit.advance(3000)

    assert (unit.status().state, unit.moves()) == (State.IDLE, [])


def test_a_tray_stopped_mid_throw_is_homed_even_if_the_timer_comes_in_the_cool_down(unit):
    unit.duel(DuelRequest(id="a", ghost_us=LEFT_WINS))
    unit.do(unit.supervisor.make_safe)
    unit.advance(100)

    unit.start()

    assert unit.moves()[-1].high_us == 1500


def test_a_go_that_came_after_a_false_start_was_judged_is_not_in_its_report(unit):
    unit.start(until=State.COUNTDOWN, id="a")
    unit.press(LEFT, after_ms=1990)
    unit.press(RIGHT, after_ms=1995)
    unit.backend.sync = lambda up_to_us: unit._loop.call_later(
        0.02, unit.backend._emit, Complete(up_to_us)
    )

    assert unit.wait_for_report().reaction_us == unit.rejudged("a").reaction_us


def test_press_is_refused_on_real_pins(unit):
    unit.supervisor.panel.backend = SimpleNamespace(
        timing=unit.backend.timing, close=unit.backend.close
    )

    with pytest.raises(UnitError, match="only on a simulated unit"):
        unit.run(unit.client.press("timer"))
