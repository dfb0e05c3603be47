"""Bots, and `showdown simulate`."""

import json
import statistics
from random import Random

import pytest
from click.testing import CliRunner

from engine._cli import main
from engine.bots import choose_move, reaction_us
from engine.rules import Draw, Play, Round, Rules, Wins
from tests.engine.positions import play, position


def choice(game, seed=0):
    return choose_move(game.view(game.turn), [game.turn], Rules(), Random(seed))


def simulate(*options):
    result = CliRunner().invoke(main, ["simulate", "--json", *options], catch_exceptions=False)
    totals = json.loads(result.stdout)
    assert totals.pop("seconds") > 0
    return totals


@pytest.mark.parametrize(
    ("hands", "move"),
    [
        (["W R1 G2", "Y1 Y2 Y3"], "0 play R1"),
        (["R1 G3 G4 G5", "Y1 Y2 Y3"], "0 play G3"),
        (["R1 R2 R4 W+4", "Y1"], "0 play W+4 red"),
        (["WS G1 G2 B4", "Y1 Y2 Y3", "Y4"], "0 play WS green vs 2 for 3"),
        (["WS G1 G2", "Y1 Y2 Y3 Y4"], "0 play WS green vs 1 for 1"),
        (["G1 G2", "Y1"], "0 draw"),
    ],
    ids=["keeps wilds", "long colour", "stops a rival", "behind", "ahead", "nothing fits"],
)
def test_a_bot_plays_sensibly(hands, move):
    assert str(choice(position(*hands))) == move


def test_a_bot_beats_random_play():
    wins = 0
    for seed in range(200):
        game, chance = Round.deal(Rules(), players=2, dealer=seed, seed=seed), Random(seed)
        while (view := game.view(game.turn)).winner is None:
            if view.showdown:
                game.apply(Wins(chance.randrange(2)))
            elif view.turn == 0:
                game.apply(choose_move(view, [0], Rules(), chance))
            else:
                plays = [move for move in game.legal_moves(1) if isinstance(move, Play)]
                game.apply(chance.choice(plays or [Draw(1)]))
        wins += view.winner == 0

    assert wins > 120


def test_bots_usually_call_uno_and_usually_catch():
    calling, catching = position("R1 R2", "Y1 Y2"), position("R1 R2", "Y1 Y2")
    play(catching, "0 play R1")

    assert 70 < sum(choice(calling, seed).uno for seed in range(100)) < 95
    assert 60 < sum(str(choice(catching, seed)) == "1 catch 0" for seed in range(100)) < 90


def test_bots_react_like_adults():
    chance = Random(1)
    reactions = [reaction_us(chance) for _ in range(2000)]
    in_time = [reaction for reaction in reactions if reaction >= 0]

    assert 0.94 < len(in_time) / len(reactions) < 0.98
    assert min(in_time) > 160_000
    assert 230_000 < statistics.median(in_time) < 300_000


@pytest.mark.parametrize("mode", [(), ("--rules-only",)], ids=["unit", "coin"])
def test_a_simulation_follows_from_its_seed(mode):
    options = (*mode, "--players", "5", "--matches", "2", "--rule", "target_score=100", "--seed")
    totals = simulate(*options, "7")

    assert totals == simulate(*options, "7") != simulate(*options, "8")
    assert totals["matches"] == sum(totals["wins"]) == 2
    assert totals["moves"] > totals["showdowns"] > totals["rounds"] >= 2
    assert totals["launches"] == (0 if mode else totals["showdowns"])
    assert (totals["false_starts"] > 0) == (not mode)


def test_a_misspelt_house_rule_is_refused():
    result = CliRunner().invoke(main, ["simulate", "--rule", "stackin"])

    assert result.exit_code == 1
    assert "Did you mean 'stacking'?" in result.stderr


@pytest.mark.parametrize(
    ("setting", "cure"),
    [
        ("target_score", "target_score=300"),
        ("wild_showdown_max=lots", "wild_showdown_max=5"),
        ("stacking=maybe", "stacking=false"),
    ],
)
def test_a_rule_with_the_wrong_kind_of_value_is_shown_how(setting, cure):
    result = CliRunner().invoke(main, ["simulate", "--rule", setting])

    assert result.exit_code == 1
    assert cure in result.stderr
