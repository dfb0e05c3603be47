"""The "Launcher throws" switch, and a match's end, as the unit's servo feels them."""

import pytest

from engine.table import Table
from engine.table.entries import LauncherSet
from tests.engine.tables import ANN, BEN, at_showdown, dealt, run_for_ever
from tests.web.night import VirtualPhone
from unit import State, UnreachableError


@pytest.fixture(params=["real", "dealt"])
def armed(request, night):
    """The host's phone, in a match whose showdown waits for the timer button."""
    if request.param == "dealt":
        night.kill_table()
        at_showdown(night.store)
        night.start_table()
    phone = VirtualPhone(night)
    if request.param == "dealt":
        phone.does("takehost")
    else:
        phone.starts(ANN, BEN)
        phone.does("arm", left=0, right=1)
    night.reach(State.ARMED)
    return phone


def test_with_the_switch_on_it_throws(night, armed):
    assert night.duel().thrown


def test_switched_off_in_the_countdown_nothing_is_thrown_and_the_duel_counts(night, armed):
    night.count_down()

    armed.does("setlauncher", on=False)

    report = night.finish()
    assert (night.throws, armed.duel_ids()) == ([], [report.id])


@pytest.mark.parametrize("command", ["start", "end"])
def test_a_new_match_or_an_end_voids_the_countdown(night, armed, command):
    night.count_down()

    armed.starts(ANN, BEN) if command == "start" else armed.does("end")

    night.press("left", after_ms=1200)
    night.wait(3)
    assert ([each.reason for each in night.record.recent(9)], night.throws) == (["cancelled"], [])
    assert armed.duel_ids() == []


def test_a_new_match_that_is_refused_leaves_the_countdown_alone(night, armed):
    night.count_down()
    twins = [{"name": "Ann"}, {"name": "Ann\u200d"}]

    armed.look()
    assert "Two players" in armed.tries("start", mode="real", players=twins)

    assert [night.finish().id] == armed.duel_ids()


@pytest.mark.parametrize("mode", ["real", "dealt"])
@pytest.mark.parametrize("down", ["", "table", "unit", "table unit"])
def test_a_timer_button_duel_obeys_the_switch_whatever_has_died_since(night, mode, down):
    phone = VirtualPhone(night)
    players = [{"name": "Ann"}, {"name": "Ben"}]
    # With no pause after the answer: the unit must have heard by then.
    assert phone.tries("start", mode=mode, players=players, launcher=False) is None
    assert not night.unit.status().launcher
    if "table" in down:
        night.kill_table()
    if "unit" in down:
        night.kill_unit()
        night.start_unit()

    assert night.duel().winner
    assert night.throws == []


def test_a_phone_that_cannot_reach_the_unit_is_told_so(night):
    phone = VirtualPhone(night)
    night.kill_unit()

    with pytest.raises(UnreachableError):
        phone.tries("setlauncher", on=False)


def test_off_needs_no_match_and_no_room_on_the_tables_disk(night):
    night.store._rows("PRAGMA query_only = 1")

    VirtualPhone(night).does("setlauncher", on=False)

    assert not night.duel().thrown


@pytest.mark.parametrize("event", ["win", "end", "new match", "matches lost"])
def test_only_a_person_turns_it_on_again(night, event):
    phone = VirtualPhone(night)
    phone.starts(ANN, BEN)
    phone.does("setlauncher", on=False)

    if event == "win":
        phone.does("scoreround", winner=0, points=550)
    elif event == "end":
        phone.does("end")
    elif event == "new match":
        phone.starts(ANN, BEN, launcher=True)
    else:
        night.store._rows("DELETE FROM matches")
    night.restart_table()

    assert not night.duel().thrown
    phone.does("setlauncher", on=True)
    assert night.duel().thrown


@pytest.mark.parametrize("origin", ["page", "terminal"])
def test_a_stored_matchs_off_carries_over_to_the_unit_once(night, origin):
    night.kill_table()
    table = dealt(night.store, origin=origin)
    table.enter(LauncherSet(False))

    def launcher_after_resuming():
        running = night.spawn(run_for_ever(Table.resume(night.store, table.id), night.client))
        night.wait()
        night.stop(running)
        return night.unit.status().launcher

    assert not launcher_after_resuming()
    night.run(night.client.set(launcher=True))
    assert launcher_after_resuming()
