"""The unit carries the evening: head starts claimed at the paddles, and celebrations."""

import contextlib

import pytest

from engine.present.duels import duel_story
from engine.records import history_of
from engine.table import Player, Table
from engine.table.entries import Credited, Undone
from tests.engine.tables import ANN, BEN, CAT, real, report
from tests.web.night import Night, VirtualPhone
from unit import Client, Side

TIM = Player("Tim", handicap_ms=150)
ZOE = Player("Zoe", handicap_ms=250)


@pytest.mark.parametrize(
    ("players", "head_starts_ms", "seats", "claimed"),
    [
        ((ANN, BEN, CAT), {Side.RIGHT: 150}, {}, {Side.RIGHT: 1}),
        ((ANN, BEN), {Side.RIGHT: 150}, {Side.LEFT: 0, Side.RIGHT: 1}, {}),
        ((ANN, BEN, ZOE), {Side.LEFT: 250, Side.RIGHT: 150}, {Side.LEFT: 2, Side.RIGHT: 1}, {}),
        ((ANN, BEN, TIM), {Side.RIGHT: 150}, {}, {}),
        ((ANN, BEN, CAT), {Side.LEFT: 150, Side.RIGHT: 150}, {}, {}),
        ((ANN, BEN), {Side.LEFT: 0}, {}, {}),
    ],
)
def test_a_head_start_that_one_player_alone_has_names_them(
    store, players, head_starts_ms, seats, claimed
):
    table = real(store, players)

    table.record(report(handicap_us={side: ms * 1000 for side, ms in head_starts_ms.items()}))

    (duel,) = Table.resume(store, table.id).view(None).duels
    assert (duel.seats, duel.claimed, duel.missed_head_start) == (seats, claimed, None)


def test_a_duel_with_one_known_player_is_theirs_until_both_are_named(store):
    def duels_won():
        return {each.name: each.duels_won for each in history_of(store.summaries()).players}

    table = real(store)
    table.record(report(handicap_us={Side.LEFT: 150_000}))
    view = table.view(None)
    assert str(duel_story(view.duels[0], view.names).headline) == "Ben beats Right!"
    assert duels_won() == {"Ann": 0, "Ben": 1, "Cat": 0}

    table.enter(Credited(1, 2, 0))
    assert duels_won() == {"Ann": 0, "Ben": 0, "Cat": 1}
    table.enter(Undone(2))
    assert table.view(None).duels == view.duels


def test_the_unit_celebrates_a_round_a_personal_best_and_the_match_once_each(mocker):
    celebrate = mocker.spy(Client, "celebrate")

    def occasions():
        night.wait(5)
        heard = [call.args[1] for call in celebrate.call_args_list]
        celebrate.reset_mock()
        return heard

    def duel(anns_ms):
        night.duel(anns_ms, 400)
        phone.does("credit", entry=phone.match.last_entry, left=0, right=1)

    with contextlib.closing(Night()) as night:
        phone = VirtualPhone(night)
        phone.starts(ANN, CAT)
        for ms in (250, 240, 230, 220, 210):
            duel(ms)
        assert occasions() == []
        phone.starts(ANN, CAT)
        for ms in (215, 50, 205):
            duel(ms)
        assert occasions() == ["best"]

        phone.does("scoreround", winner=0, points=5)
        phone.does("scoreround", winner=0, points=500)
        night.restart_table()

        assert (occasions(), len(night.throws)) == (["round", "match"], 8)
