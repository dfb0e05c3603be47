"""A match's "Launcher throws" switch, and its end, as the unit's servo feels them."""

import pytest

from engine.table import Runner
from tests.engine.tables import ANN, BEN, at_showdown
from tests.web.night import Phone
from unit import State


@pytest.fixture(params=["real", "dealt"])
def armed(request, night):
    """The host's phone, in a match whose showdown waits for the timer button."""
    if request.param == "dealt":
        night.kill_table()
        at_showdown(night.store)
        night.start_table()
    phone = Phone(night)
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
    phone = Phone(night)
    players = [{"name": "Ann"}, {"name": "Ben"}]
    # With no pause after the answer: the unit must have heard by then.
    assert phone.tries("start", mode=mode, players=players, launcher=False) is None
    assert night.unit.status().launcher_held_by == ("page",)
    if "table" in down:
        night.kill_table()
    if "unit" in down:
        night.kill_unit()
        night.start_unit()

    assert night.duel().winner
    assert night.throws == []


def test_a_switch_turned_off_while_the_unit_is_down_reaches_it(night):
    phone = Phone(night)
    phone.starts(ANN, BEN)
    night.kill_unit()
    phone.does("setlauncher", on=False)

    night.start_unit()

    assert not night.duel().thrown


def test_off_holds_on_a_full_disk_and_is_saved_once_there_is_room(night, armed):
    night.store._rows("PRAGMA query_only = 1")
    night.count_down()
    armed.look()

    assert "Cannot use" in armed.tries("setlauncher", on=False)
    assert "Cannot use" in armed.tries("setlauncher", on=True)

    assert not night.finish().thrown
    night.store._rows("PRAGMA query_only = 0")
    night.wait()
    assert (armed.match.launcher, armed.snapshot.warnings) == (False, ())
    armed.does("setlauncher", on=True)
    night.wait()
    assert night.unit.status().launcher


def test_the_switch_is_let_go_when_the_match_ends_and_held_again_if_that_is_undone(night):
    phone = Phone(night)
    phone.starts(ANN, BEN, launcher=False)

    phone.does("scoreround", winner=0, points=550)
    assert night.duel().thrown
    phone.does("undo", entry=phone.match.last_entry)
    assert not night.duel().thrown
    phone.does("end")
    assert night.duel().thrown


def test_between_two_matches_with_the_switch_off_it_is_never_on(night):
    phone = Phone(night)
    phone.starts(ANN, BEN, launcher=False)
    unit, seen = night.unit, []
    unit.events.watch(lambda _: seen.append(unit.status().launcher))

    phone.starts(ANN, BEN, launcher=False)

    assert not night.duel().thrown
    assert set(seen) == {False}


def test_a_server_whose_match_is_gone_lets_go_of_the_switch(night):
    Phone(night).starts(ANN, BEN, launcher=False)
    night.kill_table()
    night.store._rows("DELETE FROM matches")

    night.start_table()

    assert night.duel().thrown


def test_a_terminal_game_holds_the_switch_while_it_runs(night):
    table = at_showdown(night.store, origin="terminal")
    running = night.spawn(Runner(table, night.client).run())
    night.reach(State.ARMED)
    night.count_down()

    table.set_launcher(False)

    assert not night.finish().thrown
    night.kill_unit()
    night.start_unit()
    assert not night.duel().thrown
    night.stop(running)
    assert night.duel().thrown
