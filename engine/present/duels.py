"""A finished duel as messages: who won, in what times, and what its trace adds to that."""

import asyncio
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from engine.messages import Message, say, say_n
from engine.present.unit import SIDES, flag_remarks, undecided, void_reason
from engine.table import Duel
from unit import Client, Outcome, Report, Side

# Closer than this, whole milliseconds would hide who was first, or by how much.
_CLOSE_US = 2000
_Names = dict[Side, str | Message]


class DuelStory(Struct, frozen=True, omit_defaults=True):
    """All the words of one duel's result."""

    headline: Message
    # A player's name, or "Left" and "Right" while nobody has been credited.
    names: _Names
    # Empty if the unit timed nothing.
    times: dict[Side, Message]
    # The margin and the head starts, which a labelled picture shows too.
    measures: tuple[Message, ...]
    notes: tuple[Message, ...]
    # What a side's time counts as, where a head start came off it.
    counted: dict[Side, Message] = {}
    # By how much the winner won, if both pressed.
    margin: Message | None = None

    @property
    def remarks(self) -> tuple[Message, ...]:
        return (*self.measures, *self.notes)


def duel_story(duel: Duel, names: Sequence[str]) -> DuelStory:
    story = _story(duel.report, duel.losing_side, duel.by_hand, _names(duel, names))
    return replace(story, notes=(*story.notes, *_missed_head_start(duel, story.names)))


def report_story(report: Report) -> DuelStory:
    """For a duel outside any match."""
    if report.game != "solo" or not report.ghosts:
        return _story(report, report.loser, False, {**SIDES})
    ghost = report.ghosts[0]
    story = _story(report, report.loser, False, {ghost: say("The ghost"), ghost.other: say("You")})
    if report.loser is None:
        return story
    won = say("You beat the ghost!") if report.loser is ghost else say("The ghost wins!")
    return replace(story, headline=won)


def duel_line(duel: Duel, names: Sequence[str]) -> Message:
    """The duel in one line, for the log."""
    who = _names(duel, names)
    line = _result(duel, who)
    for remark in _missed_head_start(duel, who):
        line = say("{sentence} {next}", sentence=line, next=remark)
    return line


def _missed_head_start(duel: Duel, who: _Names) -> list[Message]:
    missed = duel.missed_head_start
    if missed is None:
        return []
    due = [
        say("{name}'s {time} head start", name=who[side], time=milliseconds(ms * 1000))
        for side, ms in missed.ms.items()
        if ms
    ]
    if missed.winner is None:
        then = say("With it, it would have been a dead heat.")
    elif missed.winner.other is duel.losing_side:
        then = say("With it, {name} would still have won.", name=who[missed.winner])
    else:
        then = say("With it, {name} would have won.", name=who[missed.winner])
    return [say("Fought without {due}.", due=tuple(due)), then] if due else []


def _result(duel: Duel, who: _Names) -> Message:
    report, side = duel.report, duel.losing_side
    if side is None:
        assert report is not None
        if report.outcome is Outcome.VOID:
            return say("The duel is void. {why}", why=void_reason(report))
        return undecided(report)
    winner, loser = who[side.other], who[side]
    if report is None or duel.by_hand:
        return say("The table says that {winner} beats {loser}.", winner=winner, loser=loser)
    if report.outcome is Outcome.FALSE_START:
        return _headline(report, side, False, who)
    fast, slow = _time(report, side.other), _time(report, side)
    values = {"winner": winner, "loser": loser, "fast": fast, "slow": slow}
    if report.handicap_us.get(side.other):
        return say("{winner} ({fast}) beats {loser} ({slow}), with a head start.", **values)
    return say("{winner} ({fast}) beats {loser} ({slow}).", **values)


def milliseconds(us: int, *, exact: bool = False) -> Message:
    return say("{time} ms", time=f"{us / 1000:.3f}" if exact else _shown_us(us, exact) // 1000)


def _shown_us(us: int, exact: bool) -> int:
    return us if exact else (us + 500) // 1000 * 1000


def _is_close(report: Report) -> bool:
    """By the margin, or by the bare times, which a head start sets apart from it."""
    left, right = (report.reaction_us[side] for side in Side)
    gaps = [report.margin_us, None if left is None or right is None else abs(left - right)]
    return any(gap is not None and gap < _CLOSE_US for gap in gaps)


def _names(duel: Duel, names: Sequence[str]) -> _Names:
    known = duel.seats or duel.claimed
    return {side: names[known[side]] if side in known else SIDES[side] for side in Side}


def _story(report: Report | None, loser: Side | None, by_hand: bool, who: _Names) -> DuelStory:
    headline = _headline(report, loser, by_hand, who)
    if report is None:
        return DuelStory(headline, who, {}, (), (say("Entered by hand."),))
    timed = report.outcome is not Outcome.VOID
    times = {side: _time(report, side) for side in Side if timed}
    measures, notes = tuple(_measures(report, who)), tuple(_notes(report, by_hand))
    return DuelStory(headline, who, times, measures, notes, _counted(report), _margin(report))


def _headline(report: Report | None, side: Side | None, by_hand: bool, who: _Names) -> Message:
    if side is None:
        assert report is not None
        return undecided(report)
    winner, loser = who[side.other], who[side]
    if report and not by_hand and report.outcome is Outcome.FALSE_START:
        return say("False start by {loser}! {winner} wins.", winner=winner, loser=loser)
    return say("{winner} beats {loser}!", winner=winner, loser=loser)


def _time(report: Report, side: Side) -> Message:
    us = report.reaction_us[side]
    early = report.outcome is Outcome.FALSE_START and report.loser is side
    if us is None:
        # A countdown that was cut short has no go to measure from.
        return say("before go") if early else say("no press")
    time = milliseconds(abs(us), exact=_is_close(report))
    if us < 0:
        return say("{time} before go", time=time)
    return say("{time} (too soon)", time=time) if early else time


def _counted(report: Report) -> dict[Side, Message]:
    """A head start counts only where nobody pressed too soon."""
    pressed = {side: us for side, us in report.reaction_us.items() if us is not None}
    if report.outcome not in (Outcome.WIN, Outcome.TIE) or min(pressed.values(), default=0) < 0:
        return {}
    return {
        side: milliseconds(us - report.handicap_us[side], exact=_is_close(report))
        for side, us in pressed.items()
        if report.handicap_us.get(side)
    }


def _margin(report: Report) -> Message | None:
    left, right = (report.reaction_us[side] for side in Side)
    if report.outcome is not Outcome.WIN or left is None or right is None:
        return None
    # From the times as they are shown, so that whoever checks the sum agrees.
    exact, helps = _is_close(report), report.handicap_us
    lead = helps.get(Side.LEFT, 0) - helps.get(Side.RIGHT, 0)
    return milliseconds(abs(_shown_us(left, exact) - _shown_us(right, exact) - lead), exact=exact)


def _measures(report: Report, who: _Names) -> Iterator[Message]:
    if margin := _margin(report):
        yield say("Margin: {time}.", time=margin)
    elif report.outcome is Outcome.TIE and not report.order_unknown:
        limit = milliseconds(report.tie_us, exact=True)
        yield say("Closer than the unit can tell: {time}.", time=limit)
    for side in Side:
        if (us := report.handicap_us.get(side)) and report.outcome is not Outcome.FALSE_START:
            yield say("{name} had a {time} head start.", name=who[side], time=milliseconds(us))


def _notes(report: Report, by_hand: bool) -> Iterator[Message]:
    if report.order_unknown:
        yield say("A switch bounced, and hid who was first.")
    elif report.outcome is Outcome.VOID:
        yield void_reason(report)
    yield from flag_remarks(report)
    if by_hand:
        yield say("Settled by counting the cards.")


class BounceView(Struct, frozen=True):
    # Each is a time since the first touch, and whether the contact is closed from then on.
    edges: list[tuple[int, bool]]
    words: Message


class TraceView(Struct, frozen=True):
    # How long the referee takes a bounce to last.
    span_us: int
    # For each side that pressed.
    bounces: dict[Side, BounceView]
    # For each side that pressed on the wrong signal of a round of fake-out.
    fooled: dict[Side, Message]


async def trace_view(client: Client | None, duel_id: str) -> TraceView | None:
    """None if the unit does not have this trace."""
    text = await client.trace(duel_id) if client else None
    # A chattering paddle makes thousands of rows.
    return None if text is None else await asyncio.to_thread(_read, text)


def _read(text: str) -> TraceView:
    # Most evenings nobody asks, so the server starts without these.
    from unit.referee import first_press_us
    from unit.trace import parse_trace

    trace = parse_trace(text)
    view = TraceView(trace.settings.bounce_span_us, {}, {})
    for side in Side:
        press_us = first_press_us(trace, side)
        if press_us is None:
            continue
        in_order = sorted(trace.paddles[side], key=lambda edge: edge[0])
        since = [(at_us - press_us, closed) for at_us, closed in in_order]
        view.bounces[side] = _bounce([edge for edge in since if 0 <= edge[0] <= view.span_us])
        before_go = trace.go_us is None or press_us < trace.go_us
        if trace.fake_us is not None and trace.fake_us <= press_us and before_go:
            time = milliseconds(press_us - trace.fake_us)
            view.fooled[side] = say("pressed {time} after the wrong signal.", time=time)
    return view


def _bounce(edges: list[tuple[int, bool]]) -> BounceView:
    count = sum(closed for _, closed in edges[1:])
    words = say_n("the switch bounced once.", "the switch bounced {count} times.", count)
    return BounceView(edges, words if count else say("the switch did not bounce."))
