"""The gate before the servo: its switches, its deadline, and reports that say what happened."""

import asyncio
import contextlib
import json
import shutil
from pathlib import Path

import pytest

from tests.unit.open_unit import PINS, OpenUnit, bad_disk
from unit import Code, DuelRequest, Side, State, UnitError
from unit.daemon.supervisor import TRANSITIONS, Cause, Life

LEFT, RIGHT = Side


def free_duel(unit):
    unit.advance(3000)
    unit.press("timer")
    unit.wait_for(State.GO)
    unit.press(LEFT, after_ms=200)
    return unit.wait_for_report()


def free_duel_throws(unit):
    return free_duel(unit).thrown


def codes(report):
    assert report.flags == tuple(notice.text for notice in report.notices)
    return [notice.code for notice in report.notices]


def test_with_the_switch_off_a_timer_duel_moves_nothing_and_keeps_the_arrow(unit):
    unit.set(launcher=False)

    assert codes(free_duel(unit)) == [Code.WITHHELD_SWITCHED_OFF]
    unit.advance(10_000)
    assert (unit.pulses, unit.status().lit) == ([], ("right_arrow",))


@pytest.mark.parametrize("state", [State.COUNTDOWN, State.GO])
def test_the_switch_turned_off_in_mid_duel_withholds_the_throw(unit, state):
    unit.start(until=state, ghost_us={LEFT: 200_000})
    unit.set(launcher=False)

    report = unit.wait_for_report()

    assert (report.winner, report.thrown, unit.throws) == (LEFT, False, [])
    assert codes(report) == [Code.WITHHELD_SWITCHED_OFF]
    assert {pulse.high_us for pulse in unit.moves()} == {1500}


def test_the_switch_turned_on_in_mid_duel_counts_from_the_next(unit):
    unit.set(launcher=False)
    unit.start(ghost_us={LEFT: 200_000})
    unit.set(launcher=True)

    assert codes(unit.wait_for_report()) == [Code.WITHHELD_SWITCHED_OFF]
    assert free_duel_throws(unit)


def test_turning_it_on_is_signalled_once(unit):
    unit.set(launcher=False)
    for _ in range(2):
        unit.set(launcher=True)
        unit.advance(3000)

    assert (unit.sounds, unit.lights[-1]) == ([800, 1000, 1600], "go")


def test_that_signal_waits_for_the_result_since_in_a_countdown_it_would_mean_go(unit):
    unit.set(launcher=False)
    unit.start(until=State.COUNTDOWN, ghost_us={LEFT: 200_000})
    unit.set(launcher=True)
    unit.advance(1900)
    assert "go" not in unit.status().lit

    unit.advance(10_000)

    assert unit.lights[-9:] == ["go", *["right_arrow"] * 6, "go", "right_arrow"]


def test_a_real_servo_in_an_unknown_body_gets_no_pulse_and_the_unit_says_why():
    with OpenUnit(real=True, body=None) as unit:
        report = free_duel(unit)
        unit.advance(10_000)

        assert (report.loser, codes(report)) == (RIGHT, [Code.WITHHELD_NO_BODY])
        assert (unit.pulses, unit.status().lit) == ([], ("right_arrow",))
        assert [notice.code for notice in unit.status().notices] == [Code.NO_BODY]


@pytest.mark.parametrize(("config", "launch"), [("pins.servo = 'none'", True), ("", False)])
def test_no_flag_explains_a_throw_that_nobody_wanted(config, launch):
    with OpenUnit(config, real=True, body=None) as unit:
        report = unit.duel(DuelRequest(id="a", launch=launch, ghost_us={LEFT: 200_000}))

    assert (report.thrown, report.flags) == (False, ())


def borrow(unit, *, lost):
    async def tool():
        async with unit.client.lend() as loan:
            loan.lost = lost
            await asyncio.sleep(60)

    borrowing = unit.begin(tool())
    unit.advance(1000)
    unit.end(borrowing)


def test_a_tool_that_gave_the_pins_back_keeps_no_throw_back(unit):
    borrow(unit, lost=False)

    assert free_duel_throws(unit)


@pytest.mark.parametrize(("pause_s", "withheld"), [(0, 3), (3600, 1)])
def test_after_a_lost_tool_the_next_duel_throws_nothing_nor_any_within_a_minute(
    unit, pause_s, withheld
):
    borrow(unit, lost=True)
    unit.advance(pause_s * 1000)

    for _ in range(withheld):
        assert codes(free_duel(unit)) == [Code.WITHHELD_TOOL_LOST]
    assert unit.pulses == []
    unit.advance(60_000 - pause_s)
    assert free_duel_throws(unit)


def test_a_programs_duel_does_not_use_up_the_timer_press_that_follows_a_lost_tool(unit):
    borrow(unit, lost=True)
    unit.advance(120_000)
    unit.duel(DuelRequest(id="bots", start=True, ghost_us={LEFT: 200_000}))

    assert codes(free_duel(unit)) == [Code.WITHHELD_TOOL_LOST]


@pytest.mark.parametrize("launcher", [True, False])
def test_the_wait_for_a_head_start_is_shown_and_sounded(unit, launcher):
    unit.set(launcher=launcher)
    unit.start(handicap_us={RIGHT: 900_000})
    unit.press(LEFT, after_ms=500)
    unit.advance(499)
    assert unit.status().waiting_for is None
    lights, sounds = len(unit.lights), len(unit.sounds)

    unit.advance(850)

    status = unit.status()
    assert (status.waiting_for, status.throw_to_come, "go" in status.lit) == (RIGHT, launcher, True)
    assert (unit.lights[lights:], unit.sounds[sounds:]) == (["countdown"] * 9, [1600] * 9)
    unit.advance(60)
    assert (unit.status().waiting_for, unit.status().throw_to_come) == (None, False)
    assert unit.throws == [RIGHT] * launcher


def test_a_first_press_by_the_side_with_the_head_start_shows_no_wait(unit):
    heard = unit.watch()
    unit.start(handicap_us={RIGHT: 900_000})
    unit.press(RIGHT, after_ms=500)
    unit.wait_for_report()

    assert not any(event.status.waiting_for for _, event in heard if hasattr(event, "status"))


@pytest.mark.parametrize(("launcher", "thrown"), [(True, None), (False, False)])
def test_a_kill_at_the_throw_leaves_it_unknown(tmp_path, launcher, thrown):
    with OpenUnit(folder=tmp_path / "live") as unit:
        unit.set(launcher=launcher)
        unit.start(id="a")
        shutil.copytree(tmp_path / "live", tmp_path / "killed")

    with OpenUnit(folder=tmp_path / "killed") as unit:
        report = unit.duel(DuelRequest(id="a"))

    assert (report.reason, report.thrown) == ("interrupted", thrown)
    assert codes(report) == [Code.THROW_UNKNOWN] * launcher


@pytest.mark.parametrize("trouble", ["full", "copies on write", "read-only"])
def test_off_outlasts_a_restart_on_a_disk_that_takes_nothing(tmp_path, trouble):
    with contextlib.ExitStack() as disk:
        with OpenUnit(folder=tmp_path) as unit:
            disk.enter_context(bad_disk(trouble))
            unit.set(launcher=False)
        if trouble != "read-only":
            disk.close()

        with OpenUnit(folder=tmp_path) as unit:
            assert not free_duel_throws(unit)


def test_an_off_that_was_assumed_is_stored_once_the_disk_takes_it(tmp_path):
    with OpenUnit(folder=tmp_path):
        pass
    with contextlib.ExitStack() as disk:
        disk.enter_context(bad_disk("read-only"))
        with OpenUnit(folder=tmp_path) as unit:
            assert Code.SWITCH_UNKNOWN in [notice.code for notice in unit.status().notices]
            free_duel(unit)
            disk.close()
            unit.advance(6000)

    with OpenUnit(folder=tmp_path) as unit:
        assert not unit.status().launcher


def test_on_outlasts_a_restart_on_a_full_disk(tmp_path):
    with OpenUnit(folder=tmp_path):
        pass

    with bad_disk("full"), OpenUnit(folder=tmp_path) as unit:
        assert free_duel_throws(unit)


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_of_the_switches_opens(tmp_path, version):
    sample = Path(__file__).parent / f"samples/switches-v{version}.json"
    shutil.copy(sample, tmp_path / "switches.json")

    with OpenUnit(folder=tmp_path) as unit:
        assert (unit.status().launcher, unit.status().quiet) == (False, True)
        assert unit.set(launcher=True).warnings == ()
    with OpenUnit(folder=tmp_path) as unit:
        assert (unit.status().launcher, unit.status().quiet) == (True, True)


@pytest.mark.parametrize("own", [False, True])
def test_the_units_own_switch_of_version_1_carries_over(tmp_path, own):
    stored = {"launcher": own, "page_launcher": True, "quiet": False, "version": 1}
    (tmp_path / "switches.json").write_text(json.dumps(stored))

    with OpenUnit(folder=tmp_path) as unit:
        assert unit.status().launcher == own


@pytest.mark.parametrize("damage", [b"", b"\0" * 40, b'{"launcher": tr', b"{}", b"[" * 4000])
def test_switches_that_cannot_be_read_leave_the_launcher_off_until_it_is_set(tmp_path, damage):
    (tmp_path / "switches.json").write_bytes(damage)

    with OpenUnit(folder=tmp_path) as unit:
        assert not free_duel_throws(unit)
        assert "set launcher on" in unit.status().warnings[0]

        assert unit.set(launcher=True).warnings == ()
        assert free_duel_throws(unit)


def test_switches_that_the_disk_will_not_even_list_leave_the_launcher_off(tmp_path):
    (tmp_path / "switches.json").symlink_to("switches.json")

    with OpenUnit(folder=tmp_path) as unit:
        assert not unit.status().launcher


def test_quiet_silences_the_buzzer_at_once_and_the_duel_goes_on(unit):
    unit.start()
    unit.set(quiet=True)
    assert PINS.buzzer not in unit.backend.active
    heard = unit.sounds
    unit.press(LEFT, after_ms=200)

    assert unit.wait_for_report().reaction_us[LEFT] == 200_000
    assert unit.sounds == heard


def test_the_config_keeps_it_quiet_whatever_is_set():
    with OpenUnit("buzzer.quiet = true") as unit:
        assert unit.set(quiet=False).quiet


def test_a_buzzer_that_alone_says_go_cannot_be_silenced():
    with OpenUnit("pins.go_light = 'none'") as unit, pytest.raises(UnitError, match="no go light"):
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

    assert (report.winner, report.thrown, moves) == (LEFT, False, [])
    assert codes(report) == [Code.WITHHELD_TOO_LATE]
    assert (unit.throws, unit.status().launches, unit.status().lit) == ([], 0, ("right_arrow",))


def test_a_throw_held_up_within_its_deadline_is_whole(unit):
    report, moves = press_with_lag(unit, 0.2)

    assert (report.thrown, report.flags, moves[-1].high_us) == (True, (), 1500)
    assert 300_000 <= moves[1].at_us - moves[0].at_us <= 1_000_000


def test_a_backend_that_never_answers_a_throw_is_a_fault_and_the_report_says_so(unit):
    report, moves = press_with_lag(unit, 60)

    assert (report.winner, report.thrown, moves) == (LEFT, None, [])
    assert codes(report) == [Code.THROW_UNKNOWN]


def test_a_throw_that_the_backend_let_out_late_is_flagged(unit):
    unit.backend.pwm_by = lambda pin, period, high, deadline: unit.backend.pwm(pin, period, high)

    report, moves = press_with_lag(unit, 0.7)

    assert (report.thrown, len(moves), codes(report)) == (True, 1, [Code.THREW_LATE])
    assert report.notices[0].values == {"ms": 700}


def test_a_real_launcher_cools_down_after_a_start():
    with OpenUnit("launcher.cooldown_ms = 5000", real=True) as unit:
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
