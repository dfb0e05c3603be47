"""What the unit does for a match: claimed head starts, celebrations, and its games' results."""

from random import Random

import pytest

from tests.unit.open_unit import OpenUnit
from unit import DuelRequest, GameResult, Outcome, Side, State
from unit.daemon import signals
from unit.daemon.panel import claimed_taps

LEFT, RIGHT = Side
BOUNCE_US = (300, 900, 2000, 2400)


@pytest.fixture
def match(unit):
    unit.run(unit.client.set_match([300_000, 0, 150_000]))
    return unit


def claim(unit, side, taps=1):
    """Returns how long it took, in ms, until the unit had answered."""
    unit.advance(1000)
    at_ms = 0
    for hold_ms in (500, *[120] * taps, 500):
        unit.press(side, after_ms=at_ms, hold_ms=hold_ms, bounce_us=BOUNCE_US)
        at_ms += hold_ms + 180
    unit.advance(at_ms - 150)
    return at_ms - 150


def fight(unit, left=250, right=350):
    unit.press("timer")
    unit.wait_for(State.GO)
    unit.press(LEFT, after_ms=left)
    unit.press(RIGHT, after_ms=right)
    return unit.wait_for_report()


@pytest.mark.parametrize(("taps", "size_us"), [(1, 150_000), (2, 300_000)])
@pytest.mark.parametrize("side", Side)
def test_a_claim_takes_under_two_seconds_and_is_answered_on_its_side(match, side, taps, size_us):
    assert claim(match, side, taps) < 2000

    assert match.status().duel_handicap_us == {side: size_us}
    assert (set(match.status().lit), match.pulses) == ({f"{side}_arrow", "countdown"}, [])


def test_a_claim_counts_for_one_duel(match):
    claim(match, RIGHT)

    first, second = fight(match), fight(match)

    assert (first.winner, first.handicap_us) == (RIGHT, {RIGHT: 150_000})
    assert (second.winner, second.handicap_us) == (LEFT, {})


def test_a_claim_stays_for_the_duel_that_follows_a_tie(match):
    claim(match, RIGHT)

    assert fight(match, right=400).outcome is Outcome.TIE
    assert fight(match).winner is RIGHT


def test_two_children_each_claim_their_own(match):
    claim(match, LEFT, 2)
    claim(match, RIGHT, 1)

    assert fight(match).handicap_us == {LEFT: 300_000, RIGHT: 150_000}


def test_with_no_match_a_claim_moves_the_units_own_head_start_for_one_duel(unit):
    unit.set(handicap_us={LEFT: 350_000})
    claim(unit, RIGHT)

    assert [fight(unit).handicap_us for _ in range(2)] == [{RIGHT: 350_000}, {LEFT: 350_000}]


@pytest.mark.parametrize(
    "then",
    [
        lambda unit: unit.advance(31_000),
        lambda unit: unit.run(unit.client.safe()),
        lambda unit: unit.run(unit.client.set_match([])),
        lambda unit: unit.duel(DuelRequest(id="a", ghost_us={LEFT: 1})),
    ],
)
def test_a_claim_is_not_left_over_for_other_people(match, then):
    claim(match, RIGHT)
    then(match)

    assert fight(match).handicap_us == {}


def test_a_claim_that_cannot_be_met_gets_no_answer(match):
    lights = match.lights
    claim(match, RIGHT, taps=3)
    match.arm()
    claim(match, RIGHT)

    assert (match.lights, match.status().duel_handicap_us) == (lights, {})


def test_the_other_gestures_claim_nothing(match):
    for side in Side:
        match.chord(side, (300, 500), (1000, 120), (1300, 500))
        match.advance(2000)
        assert match.status().duel_handicap_us == {}
        match.set(game="duel")


def drumming(random):
    beat_ms = random.uniform(100, 700)
    for _ in range(random.randint(1, 20)):
        yield beat_ms * random.uniform(0.2, 0.6), beat_ms * random.uniform(0.4, 0.8)


def resting(random):
    """A hand that lies there, and now and then lifts for a moment."""
    for _ in range(random.randint(1, 4)):
        yield 300 + random.expovariate(1 / 4000), random.uniform(30, 600)


def false_claims(habits, bouts, seed=0):
    """Each bout is one habit or several in a row, after a pause of any length."""
    random, claims = Random(seed), 0
    for _ in range(bouts):
        edges, at_ms = [], 0
        for _ in range(random.randint(1, 3)):
            for down_ms, up_ms in random.choice(habits)(random):
                edges += [(round(at_ms * 1000), True), (round((at_ms + down_ms) * 1000), False)]
                claims += claimed_taps(edges) in (1, 2)
                at_ms += down_ms + up_ms
            at_ms += random.expovariate(1 / 2000)
    return claims


@pytest.mark.parametrize("habits", [[drumming], [resting], [drumming, resting]])
def test_fidgeting_claims_nothing(habits):
    assert false_claims(habits, 2000) == 0


@pytest.mark.parametrize("occasion", ["round", "match", "best"])
@pytest.mark.parametrize("quiet", [False, True])
def test_a_celebration_has_its_own_tune_and_throws_nothing(unit, occasion, quiet):
    tunes = {name: [p.hz for p in signal if p.hz] for name, signal in signals.CELEBRATIONS.items()}
    unit.set(quiet=quiet)
    lights = len(unit.lights)

    unit.run(unit.client.celebrate(occasion))
    unit.advance(10_000)

    assert unit.sounds[:4] == ([] if quiet else tunes.pop(occasion)[:4])
    assert all(unit.sounds[:4] != tune[:4] for tune in tunes.values())
    assert (len(unit.lights) - lights > 8, unit.pulses, unit.is_dark()) == (True, [], True)


def test_a_celebration_delays_no_duel_and_stays_out_of_it():
    def a_duel(celebrating):
        with OpenUnit() as unit:
            unit.advance(1000)
            if celebrating:
                unit.run(unit.client.celebrate("match"))
            unit.start(until=State.COUNTDOWN)
            lights = len(unit.lights)
            if celebrating:
                unit.run(unit.client.celebrate("round"))
            unit.wait_for(State.GO)
            return unit.now_us(), unit.lights[lights:]

    assert a_duel(celebrating=True) == a_duel(celebrating=False)


def test_a_celebration_lets_the_result_play_out_and_leaves_the_losers_arrow(unit):
    unit.set(launcher=False)
    fight(unit)
    lights = len(unit.lights)

    unit.run(unit.client.celebrate("best"))
    unit.advance(10_000)

    assert unit.lights[lights:][:6] == [*["right_arrow"] * 5, "left_arrow"]
    assert unit.status().lit == ("right_arrow",)


def test_a_series_winner_and_score_stay_until_the_next_countdown(unit):
    unit.set(game="best-of-five")
    unit.press("timer")
    for side in (LEFT, RIGHT, RIGHT, RIGHT):
        unit.wait_for(State.GO)
        assert unit.status().last_game is None
        unit.press(side, after_ms=200)
        unit.wait_for_report()
    unit.advance(60_000)

    score = {LEFT: 1, RIGHT: 3}
    assert unit.status().last_game == GameResult(game="best-of-five", score=score, winner=RIGHT)
    unit.start(until=State.COUNTDOWN)
    assert unit.status().last_game is None


def test_solo_leaves_its_players_side_and_how_many_ghosts_they_beat(unit):
    unit.set(game="solo")
    unit.press("timer")
    for after_ms in (300, 300, 900):
        unit.wait_for(State.GO)
        unit.press(RIGHT, after_ms=after_ms)
        unit.wait_for_report()
    unit.advance(60_000)

    assert unit.status().last_game == GameResult(
        game="solo", score={LEFT: 0, RIGHT: 2}, player=RIGHT
    )
