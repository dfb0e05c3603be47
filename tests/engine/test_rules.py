"""The default game, as docs/rules.md gives it."""

from collections import Counter

import pytest

from engine.rules import (
    Color,
    EventKind,
    GameError,
    Phase,
    Round,
    Rules,
    Showdown,
    parse_card,
    parse_symbols,
)
from tests.engine.positions import cards, hand, play, position, refuses


@pytest.mark.parametrize("players", [1, 11])
def test_two_to_ten_may_play(players):
    with pytest.raises(GameError, match="2 to 10"):
        Round.deal(Rules(), players=players, dealer=0, seed=1)


def test_the_deck_has_112_cards():
    deck = Counter((card.color, card.face) for card in Rules().deck())

    assert deck.total() == 112
    for color in Color:
        assert deck[color, "0"] == 1
        assert all(deck[color, face] == 2 for face in [*"123456789", "+2", "rev", "skip"])
    assert [deck[None, face] for face in ("W", "W+4", "WS")] == [4, 4, 4]


def test_twenty_cards_carry_a_symbol():
    marked = sorted(card.text for card in Rules().deck() if card.symbol)

    assert marked == [c + s for c in "BGRY" for s in ("1*1", "3*1", "5*2", "7*2", "9*3")]


def test_a_symbol_plays_no_part_in_matching():
    game = position("G5 B7*2", "Y1", discard="R5*2")

    assert game.view(0).playable == tuple(cards("G5"))


def test_owners_set_their_own_symbol_cards():
    deck = Rules(symbols=parse_symbols("r2*4, R2*1; 0*2")).deck()

    marked = sorted(card.text for card in deck if card.symbol)
    assert marked == ["B0*2", "G0*2", "R0*2", "R2*1", "R2*4", "Y0*2"]
    assert len(deck) == 112
    assert parse_card("R2") not in deck


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("R0*1 R0*2", "only 1 of R0"),
        ("5*1 5*2 G5*3", "only 2 of G5"),
        ("R5", "no showdown symbol"),
        ("Rskip*2", "not a card"),
        ("R5*0", "not a card"),
        ("R5*1 " * 999, "at most"),
    ],
    ids=range(6),
)
def test_symbols_that_no_deck_has_are_refused(text, why):
    with pytest.raises(GameError, match=why):
        parse_symbols(text)


@pytest.mark.parametrize("players", [2, 10])
def test_each_gets_seven_and_the_seat_after_the_dealer_starts(players):
    view = Round.deal(Rules(), players=players, dealer=players - 2, seed=1).view(None)

    assert view.sizes == (7,) * players
    assert view.draw_pile == 112 - 7 * players - 1
    assert view.turn == players - 1


def test_the_first_card_is_never_wild_and_does_nothing():
    views = [Round.deal(Rules(), players=3, dealer=2, seed=seed).view(None) for seed in range(200)]

    assert {"+2", "skip", "rev"} < {view.top.face for view in views}
    assert any(view.top.symbol for view in views)
    for view in views:
        assert view.color is view.top.color
        assert (view.turn, view.direction, view.sizes, view.phase) == (0, 1, (7, 7, 7), Phase.TURN)


def test_a_card_fits_by_colour_or_face_or_is_wild():
    game = position("R1 Gskip G1 Brev W W+4 WS", "Y1", discard="Rskip")

    assert game.view(0).playable == tuple(cards("R1 Gskip W W+4 WS"))
    refuses(game, "0 play G1", "G1 does not fit on Rskip")
    refuses(game, "0 play R2", "not in this player's hand")
    refuses(game, "1 draw", "not this player's turn")
    refuses(game, "2 draw", "no seat 2")


def test_one_may_draw_with_a_playable_card_in_hand():
    view = play(position("R1 R2", "Y1"), "0 draw")

    assert (view.sizes, view.turn) == ((3, 1), 1)


def test_only_the_card_just_drawn_may_be_played_or_kept():
    game = position("R1 R2", "Y1", draw="R9 B1")
    refuses(game, "0 pass", "just drawn")
    play(game, "0 draw")

    assert game.view(0).phase is Phase.DRAWN
    refuses(game, "0 play R1", "Only the card just drawn")
    assert play(game, "0 pass").turn == 1
    assert hand(game, 0) == "R1 R2 R9"


def test_others_cannot_tell_that_a_drawn_card_fits():
    kept, useless = (position("R1 R2", "Y1", draw=f"{card} B1") for card in ("R9", "B9"))
    before = kept.view(1)

    play(kept, "0 draw")
    assert (kept.view(1), kept.events) == (before, ())

    play(kept, "0 pass")
    play(useless, "0 draw")
    assert (kept.view(1), kept.events) == (useless.view(1), useless.events)


def test_skip_and_reverse():
    game = position("Rskip R1 R2", "Y1", "Rrev G1 G2", "B1")

    assert play(game, "0 play Rskip").turn == 2
    view = play(game, "2 play Rrev")
    assert (view.turn, view.direction) == (1, -1)


def test_reverse_does_not_skip_with_two_players():
    assert play(position("Rrev R1 R2", "Y1"), "0 play Rrev").turn == 1


def test_draw_cards_cost_the_next_player_cards_and_the_turn():
    game = position("R+2 R1 R2", "R+2 Y1", "W+4 R7 R8")

    assert play(game, "0 play R+2").sizes == (2, 4, 3)
    view = play(game, "2 play W+4 green")
    assert (view.sizes, view.turn) == ((6, 4, 2), 1)
    refuses(game, "1 challenge", "house rule")


def test_the_colour_belongs_to_the_round_and_not_the_wild():
    game = position("W R1 R2", "G1 R4")
    refuses(game, "0 play W", "needs a colour")
    refuses(game, "0 play R1 blue", "not a wild")

    view = play(game, "0 play W green")

    assert (view.color, view.top.color) == (Color.GREEN, None)
    assert game.view(1).playable == tuple(cards("G1"))


@pytest.mark.parametrize(("direction", "opponent"), [(1, 1), (-1, 2)])
def test_a_symbol_card_is_a_showdown_with_the_next_player(direction, opponent):
    game = position("R9*3 R1 R2", "Y1", "G1", direction=direction)

    assert play(game, "0 play R9*3").showdown == Showdown(0, opponent, 3)
    refuses(game, f"{3 - opponent} wins", "not in this showdown")
    refuses(game, "0 play R1", "settled first")
    refuses(game, f"{opponent} draw", "settled first")


def test_a_wild_showdown_names_colour_opponent_and_count():
    game = position("WS W R2", "Y1", "G1")
    refuses(game, "0 play WS red", "needs an opponent")
    refuses(game, "0 play WS red vs 0 for 1", "someone else")
    refuses(game, "0 play WS red vs 3 for 1", "no seat 3")
    refuses(game, "0 play W red vs 1 for 1", "Only a Wild Showdown")

    assert play(game, "0 play WS red vs 2 for 2").showdown == Showdown(0, 2, 2)


@pytest.mark.parametrize("count", [0, 4])
def test_a_wild_showdown_is_for_one_to_three_cards(count):
    refuses(position("WS R2", "Y1"), f"0 play WS red vs 1 for {count}", "1 to 3")


@pytest.mark.parametrize(("winner", "hands"), [(0, ["R1", "Y1 B8 B9"]), (1, ["R1 B8 B9", "Y1"])])
def test_the_loser_takes_the_stake_once(winner, hands):
    game = position("R5*2 R1", "Y1")

    assert play(game, "0 play R5*2").draw_pile == 10
    play(game, f"{winner} wins")

    assert [hand(game, 0), hand(game, 1)] == hands
    refuses(game, f"{winner} wins", "no showdown")


@pytest.mark.parametrize("winner", [0, 2])
def test_nobody_misses_a_turn_after_a_showdown(winner):
    game = position("WS R1 R2", "Y1", "G1")

    assert play(game, "0 play WS red vs 2 for 1", f"{winner} wins").turn == 1


def test_a_missed_uno_costs_two_cards():
    game = position("R1 R2", "Y1", "G1")

    view = play(game, "0 play R1", "2 catch 0")

    assert (view.sizes, view.turn) == ((3, 1, 1), 1)
    refuses(game, "1 catch 0", "not just missed")


@pytest.mark.parametrize(
    "moves",
    [
        ["0 play R1 uno"],
        ["0 play R1", "0 uno"],
        ["0 play R1", "1 draw"],
        ["0 play R1", "1 play R7"],
        ["0 play R5*2", "1 wins"],
    ],
    ids=["called", "called late", "next draws", "next plays", "holds more"],
)
def test_the_uno_window_closes(moves):
    game = position(f"{moves[0].split()[2]} R2", "R7 Y1 Y2", "G1")
    play(game, *moves)

    refuses(game, "2 catch 0", "not just missed")


@pytest.mark.parametrize("moves", [["0 play R+2"], ["0 play R5*2"], ["0 play R5*2", "0 wins"]])
def test_the_uno_window_outlasts_a_penalty_and_a_showdown(moves):
    game = position(f"{moves[0].split()[2]} R2", "Y1", "G1")

    assert play(game, *moves, "2 catch 0").sizes[0] == 3


def test_a_call_covers_one_time_only():
    game = position("R1 G2", "R7 R8 R9", draw="R4 B1 B2")

    play(game, "0 play R1 uno", "1 play R7", "0 draw", "0 play R4")

    assert play(game, "1 catch 0").sizes == (3, 2)


def test_wrong_calls_are_refused_without_penalty():
    game = position("R1 R2 R4", "R7 R8")
    refuses(game, "0 uno", "no UNO to call")
    refuses(game, "0 catch 1", "not just missed")

    play(game, "0 play R1 uno")
    assert [event.kind for event in game.events] == [EventKind.PLAYED]
    play(game, "1 play R7")
    refuses(game, "1 catch 1", "yourself")
    assert play(game, "0 play R2").exposed == 0


def test_a_last_draw_two_is_drawn_and_scores():
    game = position("R+2", "Y1")

    view = play(game, "0 play R+2")

    assert (view.phase, view.winner, view.points) == (Phase.OVER, 0, 1 + 9 + 8)
    refuses(game, "1 draw", "over")


def test_a_last_card_showdown_is_fought():
    won, lost = position("R5*2", "Y1"), position("R5*2", "Y1")

    assert play(won, "0 play R5*2").winner is None
    assert play(won, "0 wins").points == 1 + 9 + 8
    view = play(lost, "0 play R5*2", "1 wins")
    assert (view.winner, view.sizes, view.turn) == (None, (2, 1), 1)


def test_an_empty_draw_pile_is_refilled_from_the_discards():
    game = position("R+2 R1 R2", "Y1", discard="G7 R3", draw="B9")

    view = play(game, "0 play R+2")

    assert view.top.text == "R+2"
    assert "B9" in hand(game, 1)
    assert (view.sizes, view.draw_pile) == ((2, 3), 1)


def test_with_too_few_cards_one_takes_what_there_is():
    game = position("R9*3 R1 R2", "Y1", draw="")

    assert play(game, "0 play R9*3").showdown.cards == 1
    view = play(game, "0 wins", "1 draw")
    assert (view.sizes, view.turn) == ((2, 2), 0)


def test_the_winner_scores_the_other_hands():
    game = position("R1", "G0 B9*3 Y7", "R+2 Grev Bskip", "WS", "W W+4")

    play(game, "0 play R1")

    assert game.scores() == (16 + 60 + 40 + 100, 0, 0, 0, 0)


def test_the_first_to_500_wins():
    assert Rules().match_winner([499, 20]) is None
    assert Rules().match_winner([20, 500]) == 1
