"""With real cards, every duel reaches the score sheet exactly once, whatever was down."""

import pytest

from engine.table import Player
from tests.engine.tables import ANN, BEN, BOT, at_showdown, real
from tests.web.night import VirtualPhone
from unit import DuelRequest, Side, State


@pytest.fixture
def phone(night):
    """Ben has a head start of 150 ms. The unit remembers a duel from before the match."""
    night.duel()
    phone = VirtualPhone(night)
    phone.starts(ANN, BEN)
    return phone


def test_the_timer_pressed_just_before_the_second_name_counts_for_those_two(night, phone):
    night.count_down()

    phone.does("arm", left=0, right=1)

    night.wait(0.6)
    assert phone.warnings == ()
    report = night.finish(left=208, right=297)
    (duel,) = phone.match.duels
    assert (duel.report.id, duel.winner, phone.match.showdown) == (report.id, 0, None)
    assert duel.missed_head_start.winner is Side.RIGHT
    assert night.unit.status().state is State.IDLE


def test_the_duel_booked_behind_such_a_duel_is_listed_too_if_it_is_fought(night, phone):
    night.count_down()
    phone.does("arm", left=0, right=1)
    night.store._rows("PRAGMA query_only = 1")
    fought = [night.finish()]
    # As if the table's request had been on its way when the first duel ended.
    night.spawn(night.client.duel(DuelRequest(id=phone.match.showdown.duel_id)))
    night.reach(State.ARMED)
    fought.append(night.duel())

    night.store._rows("PRAGMA query_only = 0")

    night.wait()
    assert [report.free for report in fought] == [True, False]
    assert phone.duel_ids() == [report.id for report in fought]
    assert [duel.winner for duel in phone.match.duels] == [0, None]


def test_such_a_duel_settled_by_hand_in_its_countdown_is_listed_once(night, phone):
    night.count_down()
    phone.does("arm", left=0, right=1)

    phone.does("settle", winner=1)

    night.finish()
    assert [duel.winner for duel in phone.match.duels] == [1]


def test_the_timer_pressed_while_the_server_is_down_counts_for_the_waiting_two(night, phone):
    phone.does("arm", left=1, right=0)
    night.kill_table()
    first, second = night.duel(), night.duel()

    night.start_table()

    assert phone.duel_ids() == [first.id, second.id]
    assert [duel.winner for duel in phone.match.duels] == [1, None]


@pytest.mark.parametrize("trouble", ["server down", "disk full"])
def test_so_does_the_rematch_of_a_dead_heat(night, phone, trouble):
    phone.does("arm", left=0, right=1)
    phone.does("editplayer", seat=1, name="Ben", handicap_ms=0)
    night.wait()
    if trouble == "server down":
        night.kill_table()
    else:
        night.store._rows("PRAGMA query_only = 1")
    night.duel(left=200, right=200)
    night.duel(left=300, right=200)

    night.store._rows("PRAGMA query_only = 0")
    night.wait() if night.shared else night.start_table()

    assert [duel.winner for duel in phone.match.duels] == [None, 1]
    assert phone.match.showdown is None


def test_a_duel_fought_before_the_two_were_named_is_not_theirs(night, phone):
    night.kill_table()
    night.duel()
    night.kill_unit()
    night.start_table()
    phone.does("arm", left=0, right=1)

    night.start_unit()

    assert [duel.seats for duel in phone.match.duels] == [{}]
    assert night.unit.status().state is State.ARMED


@pytest.mark.parametrize("count", [1, 20, 45])
def test_duels_fought_while_the_server_is_down_all_arrive(night, phone, count, monkeypatch):
    monkeypatch.setattr("engine.table._follower._LONG_PAGE", 10)
    night.kill_table()
    fought = [night.duel().id for _ in range(count)]

    night.start_table()

    assert phone.duel_ids() == fought


def test_so_does_the_first_duel_that_a_unit_ever_fights(night):
    phone = VirtualPhone(night)
    phone.starts(ANN, BEN)
    night.kill_table()
    report = night.duel()

    night.start_table()

    assert phone.duel_ids() == [report.id]


def test_a_match_begun_while_the_unit_was_down_gets_only_its_own_duels(night, phone):
    night.duel()
    night.kill_unit()
    phone.starts(ANN, BEN)
    night.kill_table()
    night.start_unit()
    report = night.duel()

    night.start_table()

    assert phone.duel_ids() == [report.id]


def test_a_match_saved_by_the_first_release_goes_on_from_its_last_duel(night):
    night.kill_table()
    night.duel()
    last = night.duel()
    real(night.store).record(last)
    missed = night.duel()

    night.start_table()

    assert VirtualPhone(night).duel_ids() == [last.id, missed.id]


def test_a_duel_on_a_full_disk_is_saved_once_there_is_room(night, phone):
    night.store._rows("PRAGMA query_only = 1")
    fought = [night.duel().id, night.duel().id]
    assert (phone.duel_ids(), "Cannot use" in phone.warnings[0]) == ([], True)

    night.store._rows("PRAGMA query_only = 0")

    night.wait()
    assert (phone.duel_ids(), phone.warnings) == (fought, ())


def test_a_new_match_that_cannot_be_saved_leaves_the_old_one_in_play(night, phone):
    night.store._rows("CREATE TRIGGER t BEFORE INSERT ON matches BEGIN SELECT * FROM no_room; END")
    phone.look()

    assert "Cannot use" in phone.tries("start", mode="real", players=[{"name": n} for n in "AB"])

    assert not phone.match.abandoned
    assert [night.duel().id] == phone.duel_ids()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("way", ["enterduel", "settle"])
def test_a_result_entered_while_the_unit_is_dead_is_listed_once(night, phone, way, restart):
    night.count_down()
    night.press_paddles(left=200, right=900)
    night.wait(0.4)
    night.kill_unit()
    if restart:
        night.restart_table()
    if way == "settle":
        phone.does("arm", left=0, right=1)
    phone.does(way, winner=0, loser=1)

    night.start_unit()

    assert night.record.recent(1)[0].winner is Side.LEFT
    assert [(duel.winner, duel.by_hand) for duel in phone.match.duels] == [(0, True)]


@pytest.mark.parametrize(("way", "details"), [("settle", {"winner": 0}), ("disarm", {})])
def test_no_warning_outlasts_a_showdown_that_ended_while_the_unit_was_dead(
    night, phone, way, details
):
    phone.does("arm", left=0, right=1)
    night.reach(State.ARMED)
    night.kill_unit()
    night.wait()
    phone.does(way, **details)

    night.start_unit()

    assert phone.warnings == ()


def test_with_no_result_entered_the_dead_units_own_stands(night, phone):
    night.count_down()
    night.press_paddles(left=200, right=900)
    night.wait(0.4)
    night.kill_unit()
    phone.does("scoreround", winner=0, points=5)
    phone.does("enterduel", winner=1, loser=0)

    night.start_unit()

    assert phone.duel_ids() == [None, night.record.recent(1)[0].id]


@pytest.mark.parametrize("watching", [True, False])
def test_duels_after_a_mistaken_win_stay_off_the_sheet_through_a_restart(night, phone, watching):
    kept = night.duel()
    phone.does("scoreround", winner=0, points=550)
    if not watching:
        night.kill_table()
    night.duel()
    night.duel()
    if not watching:
        night.start_table()
    phone.does("undo", entry=phone.match.rounds[0].entry)
    before = phone.match

    night.restart_table()

    assert (phone.match, phone.duel_ids()) == (before, [kept.id])


@pytest.mark.parametrize("watching", [True, False])
def test_a_flag_added_after_the_verdict_reaches_the_sheet(night, phone, watching):
    night.count_down()
    night.press_paddles(left=200, right=300)
    night.wait(0.4)
    assert phone.match.duels[0].report.flags == ()
    if not watching:
        night.kill_table()

    night.run(lose_edges(night))

    night.wait()
    if not watching:
        night.start_table()
    (duel,) = phone.match.duels
    assert "Edges were lost" in duel.report.flags[0]
    assert "missed a press" in str(phone.snapshot.stories[duel.entry].remarks[-1])
    assert night.store.latest("page").duels == (duel,)


async def lose_edges(night):
    night.pins.lose_edges()


@pytest.mark.parametrize("game", ["best-of-five", "solo", "fake-out"])
@pytest.mark.parametrize("watching", [True, False])
def test_rounds_of_the_units_own_games_never_reach_the_sheet(night, phone, game, watching):
    night.run(night.client.set(game=game))
    if not watching:
        night.kill_table()

    report = night.duel()

    if not watching:
        night.start_table()
    assert (report.game, phone.duel_ids()) == (game, [])


def test_a_bot_given_a_seat_in_the_countdown_presses(night):
    night.kill_table()
    at_showdown(night.store, (ANN, Player("Ben"), BOT))
    night.start_table()
    phone = VirtualPhone(night)
    phone.does("takehost")
    night.count_down()

    phone.does("tobot", seat=1)

    night.wait()
    night.count_down()
    night.wait(4)
    (duel,) = night.store.latest("page").duels
    assert (duel.report.ghosts, duel.winner is not None) == ((Side.RIGHT,), True)


def test_no_symbol_cards_has_a_value_of_its_own(night):
    phone, found = VirtualPhone(night), []
    for fields in ({}, {"symbols": None}, {"symbols": " None "}):
        phone.starts(ANN, BEN, **fields)
        found.append(len(phone.match.rules.symbols))

    assert found == [20, 0, 0]
