"""What is said of duels, of the rules and of the unit."""

from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace

from engine.present.duels import _read, duel_line, duel_story, report_story
from engine.present.game import PLAIN_DECK, PLAIN_SYMBOLS, rules_in_force
from engine.present.unit import caption, trouble, unit_warnings
from engine.rules import Rules, parse_symbols
from engine.table import Duel, Player
from engine.table._model import MissedHeadStart
from unit import BusyError, Code, GameResult, Notice, Outcome, Report, Side, State, Status
from unit.referee import Settings, Trace, judge
from unit.trace import format_trace

NAMES = ["Ann", "Ben"]
GO_US = 2_000_000


def fought(left_us, right_us, right_handicap_us=0, **more):
    """Ann on the left against Ben, as the referee judges it."""
    presses = {Side.LEFT: left_us, Side.RIGHT: right_us}
    paddles = {side: [] if us is None else [(GO_US + us, True)] for side, us in presses.items()}
    settings = Settings(right_handicap_us=right_handicap_us)
    verdict = judge(Trace(settings=settings, go_us=GO_US, paddles=paddles))
    report = Report(
        id="d",
        tie_us=settings.tie_us,
        handicap_us={Side.RIGHT: right_handicap_us} if right_handicap_us else {},
        **{name: getattr(verdict, name) for name in verdict.__struct_fields__},
    )
    return Duel(
        entry=1,
        seats={Side.LEFT: 0, Side.RIGHT: 1},
        report=report,
        winner=None,
        loser=None,
        losing_side=report.loser,
        by_hand=False,
        **more,
    )


def told(duel):
    story = duel_story(duel, NAMES)
    return " ".join(map(str, (story.headline, *story.remarks)))


@pytest.mark.parametrize(
    ("duel", "line", "story"),
    [
        (fought(214_400, 230_500), "Ann (214 ms) beats Ben (231 ms).", "Margin: 17 ms."),
        (fought(214_100, 214_400), "Ann (214.100 ms) beats Ben (214.400 ms).", "Margin: 0.300 ms."),
        (fought(214_000, None), "Ann (214 ms) beats Ben (no press).", "Ann beats Ben!"),
        (fought(200_000, -40_000), "False start by Ben! Ann wins.", "False start by Ben!"),
        (fought(200_000, 200_050), "A dead heat!", "Closer than the unit can tell: 0.100 ms."),
        (fought(None, None), "Nobody pressed.", "Nobody pressed."),
        (
            fought(208_000, 297_000, 150_000),
            "Ben (297 ms) beats Ann (208 ms), with a head start.",
            "Margin: 61 ms. Ben had a 150 ms head start.",
        ),
    ],
)
def test_a_duel_is_told_alike_in_the_log_and_in_full(duel, line, story):
    assert str(duel_line(duel, NAMES)) == line
    assert story in told(duel)


@given(st.integers(100_000, 400_000), st.integers(-4000, 4000), st.sampled_from([0, 1000, 150_000]))
@example(214_100, 300, 150_000)
def test_different_times_never_read_the_same_and_the_margin_is_their_difference(us, gap, helped):
    duel = fought(us, us + gap, helped)
    if duel.report.outcome is not Outcome.WIN:
        return
    story = duel_story(duel, NAMES)

    left, right = (float(str(story.times[side]).split()[0]) for side in Side)
    margin = float(str(story.remarks[0]).split()[1])
    assert (left == right) == (gap == 0)
    assert margin == pytest.approx(abs(left - (right - helped / 1000)))
    assert margin > 0


@pytest.mark.parametrize(
    ("winner", "then"),
    [
        (Side.RIGHT, "With it, Ben would have won."),
        (Side.LEFT, "With it, Ann would still have won."),
        (None, "With it, it would have been a dead heat."),
    ],
)
def test_a_head_start_that_was_missed_is_told_with_what_it_would_have_changed(winner, then):
    duel = fought(208_000, 297_000, missed_head_start=MissedHeadStart({Side.RIGHT: 150}, winner))

    for text in (told(duel), str(duel_line(duel, NAMES))):
        assert text.endswith(f"Fought without Ben's 150 ms head start. {then}")


@pytest.mark.parametrize(
    ("ghost", "headline"), [(Side.RIGHT, "You beat the ghost!"), (Side.LEFT, "The ghost wins!")]
)
def test_a_round_of_solo_is_told_to_its_player(ghost, headline):
    report = replace(fought(200_000, 300_000).report, game="solo", ghosts=(ghost,))

    assert str(report_story(report).headline) == headline


def test_a_tie_that_a_bounce_forced_is_not_called_close():
    report = replace(fought(200_000, 200_050).report, order_unknown=True)

    assert str(*report_story(report).remarks) == "A switch bounced, and hid who was first."


@pytest.mark.parametrize(("span_us", "count"), [(10_000, 6), (20_000, 12)])
def test_bounces_are_counted_over_the_span_that_the_referee_had(span_us, count):
    edges = [(GO_US + 800 * n, n % 2 == 0) for n in range(25)]
    settings = Settings(bounce_span_us=span_us, contact_us=500)
    trace = Trace(settings=settings, go_us=GO_US, paddles={Side.LEFT: edges, Side.RIGHT: []})

    (bounce,) = _read(format_trace(trace)).bounces.values()

    assert str(bounce.words) == f"the switch bounced {count} times."


def test_a_press_on_the_wrong_signal_is_timed_from_it():
    paddles = {Side.LEFT: [(1_230_000, True)], Side.RIGHT: []}

    fooled = _read(format_trace(Trace(fake_us=1_000_000, paddles=paddles))).fooled

    assert str(fooled[Side.LEFT]) == "pressed 230 ms after the wrong signal."


def test_a_duel_of_nobodys_names_the_sides():
    assert str(report_story(fought(1000, 9000).report).headline) == "Left beats Right!"


@pytest.mark.parametrize("code", Code)
def test_every_code_has_players_words_whatever_the_maker_is_told(code):
    notice = Notice(code, "Run: doctor", {"why": "lost_edges"})
    status = Status(state=State.IDLE, backend="mock", launches=0, notices=(notice,))
    report = replace(fought(None, None).report, flags=(notice.text,), notices=(notice,))

    (warning,) = unit_warnings(status)

    assert report_story(report).remarks == (warning,)
    assert "doctor" not in str(warning)


def test_a_flag_that_was_stored_with_no_code_is_shown_as_it_is():
    report = replace(fought(None, None).report, flags=("Edges were lost",))

    assert str(*report_story(report).remarks) == "The unit reports: Edges were lost"


def test_the_makers_advice_is_kept_from_players_unless_it_is_all_there_is():
    void = replace(fought(None, None).report, outcome=Outcome.VOID, detail="Run: doctor")
    busy = BusyError("The unit is busy with duel 6fd2. Cancel it: showdown-unit safe")

    assert "doctor" not in str(report_story(replace(void, reason="late_edge")).remarks[0])
    assert "Run: doctor" in str(report_story(replace(void, reason="brand_new")).remarks[0])
    assert "6fd2" not in str(trouble(busy))


@pytest.mark.parametrize(
    ("status", "bots", "said"),
    [
        ({"state": State.FAULT}, False, "No unit. Enter the result by hand."),
        ({"state": State.ARMED}, False, "Press the timer button!"),
        ({"state": State.ARMED}, True, "The bots get ready…"),
        ({"state": State.ARMED, "starting": True, "held": (Side.LEFT,)}, False, "the left paddle"),
        ({"state": State.ARMED, "starting": True, "held": tuple(Side)}, False, "both paddles"),
        ({"state": State.GO}, False, "GO!"),
        ({"state": State.GO, "waiting_for": Side.LEFT}, False, "Waiting out the head start"),
        ({"state": State.GO, "waiting_for": Side.LEFT, "throw_to_come": True}, False, "will fly"),
    ],
)
def test_the_caption_says_what_to_do(status, bots, said):
    showdown = SimpleNamespace(seats={Side.LEFT: 0, Side.RIGHT: 1}, last=None)
    players = [Player(name, bots) for name in NAMES]

    assert said in str(caption(Status(backend="mock", launches=0, **status), showdown, players))


CHANGES = {"target_score": 200, "wild_showdown_max": 5, "symbols": parse_symbols("2*4")}


@pytest.mark.parametrize("field", Rules.__struct_fields__)
def test_every_rule_shows_once_it_is_changed(field):
    assert rules_in_force(Rules()) == ()
    assert len(rules_in_force(Rules(**{field: CHANGES.get(field, True)}))) == 1


def test_a_plain_deck_has_the_showdown_deck_s_twenty_symbols_and_its_own_sentence():
    plain = Rules(symbols=parse_symbols(PLAIN_SYMBOLS))
    stakes = {(card.face, card.symbol) for card in plain.deck() if card.face in "570"}

    assert stakes == {("5", 1), ("7", 2), ("0", 3)}
    assert sorted(card.symbol or 0 for card in plain.deck()) == sorted(
        card.symbol or 0 for card in Rules().deck()
    )
    assert rules_in_force(plain) == (PLAIN_DECK,)


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ({"game": "best-of-five", "winner": Side.RIGHT}, "Right wins the game!"),
        ({"game": "solo", "player": Side.RIGHT}, "Ghosts beaten: 3"),
        ({"game": "best-of-five"}, "Press the timer button to duel"),
    ],
)
def test_the_end_of_a_game_is_told_until_the_next(ending, said):
    game = GameResult(score={Side.LEFT: 1, Side.RIGHT: 3}, **ending)
    status = Status(state=State.IDLE, backend="mock", launches=0, last_game=game)

    assert str(caption(status, None, ())) == said
