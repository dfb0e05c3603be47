"""Rounds written the way that players would describe them."""

import copy

import pytest

from engine.rules import IllegalMoveError, Round, Rules, parse_card, parse_move

DRAW = "B9 B8 Y4 Y6 G1 G2 G4 G6 Y7 Y8 Y9 B7"


def cards(text):
    return [parse_card(name) for name in text.split()]


def position(*hands, discard="R3", draw=DRAW, direction=1, **rules):
    hands = [cards(hand) for hand in hands]
    return Round(Rules(**rules), hands, cards(discard), cards(draw), direction=direction)


def play(game, *moves):
    """The onlooker's view afterwards."""
    for move in moves:
        game.apply(parse_move(move))
    return game.view(None)


def hand(game, seat):
    return " ".join(card.text for card in game.view(seat).hand)


def snapshot(game):
    """Everything in the round, hidden or not."""
    state = dict(vars(game._state))
    piles = state.pop("piles")
    state["hands"] = [list(held) for held in state["hands"]]
    state["stake"] = copy.copy(state["stake"])
    return state, list(piles.draw), list(piles.discard), game.events


def refuses(game, move, why):
    before = snapshot(game)
    with pytest.raises(IllegalMoveError, match=why):
        game.apply(parse_move(move))
    assert snapshot(game) == before
