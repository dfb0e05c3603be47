"""The gate before the servo: its switches, its deadline, and reports that say what happened."""

import shutil
from pathlib import Path

import pytest

from tests.unit.bench import PINS, Bench
from unit import Side, State, UnitError
from unit.daemon.supervisor import TRANSITIONS, Cause, Life

LEFT, RIGHT = Side
THROW_RIGHT_US = 1850


def free_duel_throws(unit):
    unit.advance(3000)
    unit.press("timer")
    unit.wait_for(State.GO)
    unit.press(LEFT, after_ms=200)
    return unit.wait_for_report().thrown


def switch_off(unit, holder):
    if holder == "unit":
        return unit.set(launcher=False)
    return unit.begin(unit.client.keep_launcher(False, holder))


@pytest.mark.parametrize("holder", ["unit", "page", "terminal"])
def test_with_any_switch_off_a_timer_duel_moves_nothing_and_keeps_the_arrow(unit, holder):
    switch_off(unit, holder)

    assert not free_duel_throws(unit)
    unit.advance(10_000)
    assert (unit.pulses, unit.status().lit) == ([], ("right_arrow",))
    assert (unit.status().launcher, unit.status().launcher_held_by) == (False, (holder,))


@pytest.mark.parametrize("holder", ["unit", "page", "terminal"])
@pytest.mark.parametrize("state", [State.COUNTDOWN, State.GO])
def test_a_switch_turned_off_in_mid_duel_withholds_the_throw(unit, holder, state):
    unit.start(until=state, ghost_us={LEFT: 200_000})
    switch_off(unit, holder)

    report = unit.wait_for_report()

    assert (report.winner, report.thrown, unit.throws) == (LEFT, False, [])
    assert {pulse.high_us for pulse in unit.moves()} == {1500}


def test_a_switch_turned_on_in_mid_duel_counts_from_the_next(unit):
    unit.set(launcher=False)
    unit.start(ghost_us={LEFT: 200_000})
    unit.set(launcher=True)

    assert not unit.wait_for_report().thrown
    assert free_duel_throws(unit)


def test_a_terminals_switch_ends_with_its_connection_and_a_pages_does_not(unit):
    for holder in ("terminal", "page"):
        unit.end(switch_off(unit, holder))

    assert unit.status().launcher_held_by == ("page",)


def test_set_launcher_on_frees_it_from_a_page_only_once_that_page_is_gone(unit):
    page = switch_off(unit, "page")
    assert unit.set(launcher=True).launcher_held_by == ("page",)

    unit.end(page)

    assert unit.set(launcher=True).launcher


def test_a_page_that_says_on_before_its_old_connection_has_closed_is_heard(unit):
    old = switch_off(unit, "page")
    unit.begin(unit.client.keep_launcher(True, "page"))
    assert not unit.status().launcher

    unit.end(old)

    assert unit.status().launcher


def test_a_page_cannot_undo_the_units_own_switch(unit):
    unit.set(launcher=False)
    unit.begin(unit.client.keep_launcher(True, "page"))

    assert not free_duel_throws(unit)


def test_version_1_of_the_switches_opens(tmp_path):
    shutil.copy(Path(__file__).parent / "samples/switches-v1.json", tmp_path / "switches.json")

    with Bench(folder=tmp_path) as unit:
        assert (unit.status().launcher_held_by, unit.status().quiet) == (("page",), True)


@pytest.mark.parametrize("damage", [b"", b"\0" * 40, b'{"launcher": tr', b"{}", b"[" * 4000])
def test_switches_that_cannot_be_read_leave_the_launcher_off_until_it_is_set(tmp_path, damage):
    (tmp_path / "switches.json").write_bytes(damage)

    with Bench(folder=tmp_path) as unit:
        assert not free_duel_throws(unit)
        assert "set launcher on" in unit.status().warnings[0]

        assert unit.set(launcher=True).warnings == ()
        assert free_duel_throws(unit)


def test_switches_that_the_disk_will_not_even_list_leave_the_launcher_off(tmp_path):
    (tmp_path / "switches.json").symlink_to("switches.json")

    with Bench(folder=tmp_path) as unit:
        assert unit.status().launcher_held_by == ("unit",)


def test_quiet_silences_the_buzzer_at_once_and_the_duel_goes_on(unit):
    unit.start()
    unit.set(quiet=True)
    assert PINS.buzzer not in unit.backend.active
    heard = unit.sounds
    unit.press(LEFT, after_ms=200)

    assert unit.wait_for_report().reaction_us[LEFT] == 200_000
    assert unit.sounds == heard


def test_the_config_keeps_it_quiet_whatever_is_set():
    with Bench("buzzer.quiet = true") as unit:
        assert unit.set(quiet=False).quiet


def test_a_buzzer_that_alone_says_go_cannot_be_silenced():
    with Bench("pins.go_light = 'none'") as unit, pytest.raises(UnitError, match="no go light"):
        unit.set(quiet=True)


def press_with_lag(unit, lag_s):
    unit.start()
    unit.backend.lag_s = lag_s
    unit.press(LEFT, after_ms=200)
    pressed_us = unit.now_us() + 200_000
    report = unit.wait_for_report()
    unit.advance(5000)
    return report, [pulse for pulse in unit.moves() if pulse.at_us > pressed_us]


@pytest.mark.parametrize("lag_s", [0.26, 0.7, 1.5])
def test_a_throw_held_up_past_its_deadline_never_moves_the_tray(unit, lag_s):
    report, moves = press_with_lag(unit, lag_s)

    assert (report.winner, report.thrown, report.flags, moves) == (LEFT, False, (), [])
    assert (unit.throws, unit.status().launches, unit.status().lit) == ([], 0, ("right_arrow",))


def test_a_throw_held_up_within_its_deadline_is_whole(unit):
    report, moves = press_with_lag(unit, 0.2)

    assert (report.thrown, report.flags, moves[-1].high_us) == (True, (), 1500)
    assert 300_000 <= moves[1].at_us - moves[0].at_us <= 1_000_000


def test_a_backend_that_never_answers_a_throw_is_a_fault_and_the_report_says_so(unit):
    report, moves = press_with_lag(unit, 60)

    assert (report.winner, report.thrown, moves) == (LEFT, False, [])
    assert "never said whether" in report.flags[0]


def test_a_backend_written_to_the_released_protocol_still_throws():
    with Bench(own=True) as unit:
        report, moves = press_with_lag(unit, 0)

        assert (report.thrown, report.flags, unit.throws) == (True, (), [RIGHT])
        assert (moves[0].high_us, moves[-1].high_us) == (THROW_RIGHT_US, 1500)


def test_such_a_backend_cannot_be_stopped_from_throwing_late_but_the_report_says_so():
    with Bench(own=True) as unit:
        report, moves = press_with_lag(unit, 0.7)

        assert (report.thrown, len(moves)) == (True, 1)
        assert "threw late, 700 ms" in report.flags[0]


def test_a_backends_advice_is_in_the_status():
    unit = Bench()
    unit.backend.advice = "Upload the new firmware."

    with unit:
        assert unit.status().warnings == ("Upload the new firmware.",)


def test_a_real_launcher_cools_down_after_a_start():
    with Bench("launcher.cooldown_ms = 5000", real=True) as unit:
        unit.start()

        assert unit.moves()[0].at_us == 5_000_000


def test_every_state_can_be_reached_and_none_is_a_trap():
    def reachable(life):
        found = {life}
        for _ in Life:
            found |= {after for (before, _), after in TRANSITIONS.items() if before in found}
        return found

    assert all(reachable(life) == set(Life) for life in Life if life is not Life.STOPPING)
    assert {cause for _, cause in TRANSITIONS} == set(Cause)
