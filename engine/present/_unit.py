"""The unit's state and its troubles, in players' words. The daemon's own are for the maker."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from engine.messages import Message, say
from unit import BusyError, FaultError, Report, Side, State, Status, UnitError, UnreachableError

if TYPE_CHECKING:
    from engine.table import Pending, Player

_NOT_ANSWERING = say("The unit is not answering.")
_FAULT = say("The unit has a fault.")
_DOWN = {State.FAULT: _FAULT, State.MAINTENANCE: say("The unit is being serviced.")}
_LET_GO = {
    (): say("Get ready…"),
    (Side.LEFT,): say("Let go of the left paddle"),
    (Side.RIGHT,): say("Let go of the right paddle"),
}
_LOST_EDGES = say("The unit may have missed a press.")
_LATE_EDGE = say("A press reached the unit too late to be judged.")
_NOISY = say("A paddle kept moving. If nobody was touching it, have its switch checked.")
_NOT_SAVED = say("The unit cannot save. Its disk may be full.")
_VOID_REASONS = {
    "cancelled": say("It was cancelled."),
    "interrupted": say("The unit stopped during it. Settle it by hand, or fight it again."),
    "fault": _FAULT,
    "paddle_held": say("A paddle was held down. Let go of both before the countdown."),
    "paddle_noisy": _NOISY,
    "lost_edges": _LOST_EDGES,
    "late_edge": _LATE_EDGE,
}
# Flags and warnings have no codes, on the wire or in stored duels, so a phrase stands for one.
_PHRASES = {
    "Edges were lost": _LOST_EDGES,
    "time had been judged": _LATE_EDGE,
    "paddle chattered": _NOISY,
    "not being saved": _NOT_SAVED,
    "The unit cannot save": _NOT_SAVED,
    "record of duels was damaged": say("The unit's record of older duels was damaged."),
    "keeps its earlier config": say("The unit's new settings are wrong, so it keeps the old ones."),
    "the file is empty": say("The unit has lost its settings, and runs on the default ones."),
    "so the launcher is off": say("The unit could not read its switches."),
    "The launcher threw late": say("The launcher threw late."),
    "never said whether the launcher threw": say("The unit cannot tell whether it threw."),
}

_DOUBT = "is in doubt"
_ADVICE = say("The unit has advice for its maker, under: showdown-unit status")
_HOLDERS = {
    "unit": say("the unit's own switch"),
    "page": say("the table's page"),
    "terminal": say("a game in a terminal"),
}


def under_way(status: Status) -> Message | None:
    """What to call out from the timer button's press until the result."""
    if status.state is State.GO:
        return say("GO!")
    if status.state is State.COUNTDOWN:
        return say("Wait for it…")
    if status.state is State.RESULT:
        return say("And the winner is…")
    return _LET_GO.get(status.held, say("Let go of both paddles")) if status.starting else None


def caption(
    status: Status | None, showdown: "Pending | None", players: Sequence["Player"]
) -> Message:
    """What the people at the unit should do now."""
    if status is None or status.state in _DOWN:
        return say("No unit. Enter the result by hand.")
    if called := under_way(status):
        return called
    if showdown is None:
        if status.playing == "client":
            return say("Another program is using the unit.")
        if status.playing not in (None, "duel"):
            return say("The unit is playing a game of its own.")
        if status.game != "duel":
            return say("Press the timer button to play")
        return say("Press the timer button to duel")
    if all(players[seat].bot for seat in showdown.seats.values()):
        return say("The bots get ready…")
    if showdown.last is not None:
        return say("{result} Press the timer again!", result=undecided(showdown.last))
    return say("Press the timer button!")


def undecided(report: Report) -> Message:
    """The headline of a duel that has no loser."""
    words = {"tie": say("A dead heat!"), "no_press": say("Nobody pressed.")}
    return words.get(report.outcome, say("No result."))


def unit_notice(status: Status | None) -> Message | None:
    """None while the unit can fight."""
    return _NOT_ANSWERING if status is None else _DOWN.get(status.state)


def unit_trouble(error: UnitError) -> Message:
    if isinstance(error, UnreachableError):
        return _NOT_ANSWERING
    if isinstance(error, FaultError):
        return _FAULT
    if isinstance(error, BusyError):
        return say("The unit is busy. This showdown begins as soon as it is free.")
    return _in_its_words(str(error))


def launcher_line(status: Status | None) -> Message:
    """Whether the launcher throws, and whose switch holds it if it does not."""
    if status is None:
        return say("The unit is not answering, so its launcher may still throw.")
    if not status.has_launcher:
        return say("This unit has no launcher.")
    if status.launcher:
        return say("The launcher is on.")
    holders = tuple(_HOLDERS.get(holder, holder) for holder in status.launcher_held_by)
    return say("The launcher is off, held by {holders}.", holders=holders)


def unit_warnings(status: Status | None) -> tuple[Message, ...]:
    return () if status is None else tuple(dict.fromkeys(map(_warning, status.warnings)))


def _warning(sentence: str) -> Message:
    known = _by_phrase(sentence)
    if _DOUBT in sentence:
        return say("The last duel is in doubt. {why}", why=known or _in_its_words(sentence))
    return known or _ADVICE


def void_reason(report: Report) -> Message:
    return _VOID_REASONS.get(report.reason or "") or _in_its_words(report.detail or "")


def flag_remark(flag: str) -> Message:
    return _by_phrase(flag) or _in_its_words(flag)


def _by_phrase(sentence: str) -> Message | None:
    return next((message for phrase, message in _PHRASES.items() if phrase in sentence), None)


def _in_its_words(sentence: str) -> Message:
    return say("The unit reports: {sentence}", sentence=sentence)
