"""What holds in every round, under any set of house rules."""

from collections import Counter
from random import Random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.bots import choose_move
from engine.rules import (
    HOUSE_RULES,
    CallUno,
    Catch,
    Challenge,
    Color,
    Draw,
    IllegalMoveError,
    Pass,
    Play,
    Round,
    Rules,
    Wins,
    parse_card,
    parse_move,
    parse_symbols,
)
from tests.engine.positions import snapshot

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)
house_rules = st.builds(
    Rules,
    **{name: st.booleans() for name in HOUSE_RULES},
    wild_showdown_max=st.sampled_from([1, 3, 20]),
    symbols=st.sampled_from([Rules().symbols, (), parse_symbols("0*9 1*9 1*9 2*9 2*9")]),
)
rounds = given(rules=house_rules, players=st.integers(2, 10), seed=st.integers(0, 10**6))


def random_play(rules, players, seed, moves=250):
    """The round before each of some random moves, and after the last."""
    game = Round.deal(rules, players=players, dealer=0, seed=seed)
    chance = Random(seed)
    # Some tables hoard, so that the piles run out.
    hoarding = chance.random() < 0.25
    for _ in range(moves):
        yield game
        offered = [move for seat in range(players) for move in game.legal_moves(seat)]
        if not offered:
            return
        kinds = list(dict.fromkeys(map(type, offered)))
        weights = [20 if (kind in (Draw, Pass)) == hoarding else 1 for kind in kinds]
        (kind,) = chance.choices(kinds, weights)
        game.apply(chance.choice([move for move in offered if type(move) is kind]))


def conceivable_moves(game, players, chance):
    for seat in {game.turn, chance.randrange(players), players}:
        yield from (kind(seat) for kind in (Draw, Pass, CallUno, Challenge, Wins))
        yield from (Catch(seat, target) for target in range(-1, players + 1))
        held = game.view(seat % players).hand
        for card in {parse_card("G4"), *chance.sample(held, min(len(held), 8))}:
            for color in (None, Color.BLUE):
                yield Play(seat, card, color)
                yield Play(seat, card, color, chance.randint(-1, players), chance.randint(0, 4))


@seeded
@rounds
def test_the_same_112_cards_are_there_at_all_times(rules, players, seed):
    deck = Counter(rules.deck())
    assert deck.total() == 112
    for game in random_play(rules, players, seed):
        state = game._state
        places = [*state.hands, state.piles.draw, state.piles.discard, state.stake]
        assert Counter(card for place in places for card in place) == deck


@settings(seeded, max_examples=20)
@rounds
def test_every_move_not_offered_is_refused_and_changes_nothing(rules, players, seed):
    chance = Random(seed)
    for game in random_play(rules, players, seed, moves=120):
        offered = {move for seat in range(players) for move in game.legal_moves(seat)}
        before = snapshot(game)
        for move in conceivable_moves(game, players, chance):
            if move not in offered:
                with pytest.raises(IllegalMoveError):
                    game.apply(move)
        assert snapshot(game) == before


@settings(seeded, max_examples=20)
@rounds
def test_every_offered_move_is_accepted(rules, players, seed):
    for game in random_play(rules, players, seed, moves=80):
        offered = [move for seat in range(players) for move in game.legal_moves(seat)]
        assert bool(offered) == (game.scores() is None)
        for move in offered:
            assert parse_move(str(move)) == move
            twin(game).apply(move)


def twin(game):
    other = Round.__new__(Round)
    state, draw, discard, _ = snapshot(game)
    other._state = type(game._state).__new__(type(game._state))
    vars(other._state).update(state, piles=type(game._state.piles)(draw, discard, 0))
    return other


@seeded
@rounds
def test_a_view_names_no_card_but_the_seats_own_and_the_top_one(rules, players, seed):
    """Until the round is over. Then the hands left over are shown, and still no pile."""
    for game in random_play(rules, players, seed, moves=100):
        for seat in (None, game.turn, (game.turn + 1) % players):
            own = [] if seat is None else game._state.hands[seat]
            if game.scores() is not None:
                own = [card for hand in game._state.hands for card in hand]
            sent = msgspec.json.encode([game.view(seat), game.events]).decode()
            named = {part.split('"')[0] for part in sent.split('"text":"')[1:]}
            assert named == {card.text for card in [*own, game._state.piles.discard[-1]]}


@seeded
@rounds
def test_bots_make_only_legal_moves_and_finish_the_round(rules, players, seed):
    game = Round.deal(rules, players=players, dealer=0, seed=seed)
    chance = Random(seed)
    for _ in range(100_000):
        view = game.view(game.turn)
        if view.winner is not None:
            break
        move = choose_move(view, range(players), rules, chance)
        game.apply(move or Wins(chance.choice([view.showdown.player, view.showdown.opponent])))

    assert view.sizes[view.winner] == 0
