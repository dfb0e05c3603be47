"""The unit's state and its troubles, in players' words. The daemon's own are for the maker."""

from collections.abc import Sequence

from engine.messages import Message, message_of, say
from engine.table import Pending, Player, UnitFollower
from unit import (
    BusyError,
    Code,
    FaultError,
    GameResult,
    Notice,
    Report,
    Side,
    State,
    Status,
    UnitError,
    UnreachableError,
)

SIDES = {Side.LEFT: say("Left"), Side.RIGHT: say("Right")}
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
_VOID_REASONS = {
    "cancelled": say("It was cancelled."),
    "interrupted": say("The unit stopped during it. Settle it by hand, or fight it again."),
    "fault": _FAULT,
    "paddle_held": say("A paddle was held down. Let go of both before the countdown."),
    "paddle_noisy": _NOISY,
    "lost_edges": _LOST_EDGES,
    "late_edge": _LATE_EDGE,
}
_NOTICES = {
    Code.NO_BODY: say(
        "The cards will not fly until the unit knows what it is built in. Its maker chooses that "
        "in the workshop. Until then, go by the arrows."
    ),
    Code.CONFIG_EMPTY: say("The unit has lost its settings, and runs on the default ones."),
    Code.CONFIG_REFUSED: say("The unit's new settings are wrong, so it keeps the old ones."),
    Code.RECORD_DAMAGED: say("The unit's record of older duels was damaged."),
    Code.SWITCH_UNKNOWN: say("The unit could not keep its launcher's switch, so it began off."),
    Code.CANNOT_SAVE: say("The unit cannot save. Its disk may be full."),
    Code.LOST_EDGES: _LOST_EDGES,
    Code.LATE_EDGE: _LATE_EDGE,
    Code.PADDLE_NOISY: _NOISY,
    Code.THREW_LATE: say("The launcher threw late."),
    Code.THROW_UNKNOWN: say("The unit cannot tell whether it threw."),
    Code.WITHHELD_NO_BODY: say("No throw: the unit does not know what it is built in."),
    Code.WITHHELD_SWITCHED_OFF: say("No throw: the launcher was off."),
    Code.WITHHELD_UNATTENDED: say("No throw: nobody pressed the timer button."),
    Code.WITHHELD_TOOL_LOST: say("No throw: someone may still be working on the unit."),
    Code.WITHHELD_TOO_LATE: say("No throw: it would have come late, when hands may be near."),
    Code.WITHHELD_CALLED_OFF: say("No throw: it was called off."),
}


def under_way(status: Status) -> Message | None:
    """What to call out from the timer button's press until the result."""
    if status.throw_to_come:
        return say("Stay back: the cards will fly!")
    if status.waiting_for is not None:
        return say("Waiting out the head start…")
    if status.state is State.GO:
        return say("GO!")
    if status.state is State.COUNTDOWN:
        return say("Wait for it…")
    if status.state is State.RESULT:
        return say("And the winner is…")
    return _LET_GO.get(status.held, say("Let go of both paddles")) if status.starting else None


def caption(status: Status | None, showdown: Pending | None, players: Sequence[Player]) -> Message:
    """What the people at the unit should do now."""
    if status is None or status.state in _DOWN:
        return say("No unit. Enter the result by hand.")
    if called := under_way(status):
        return called
    if showdown is None:
        if status.last_game and (ending := _game_ending(status.last_game)):
            return ending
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


def _game_ending(game: GameResult) -> Message | None:
    if game.player is not None:
        return say("Ghosts beaten: {number}", number=game.score[game.player])
    return say("{side} wins the game!", side=SIDES[game.winner]) if game.winner else None


def undecided(report: Report) -> Message:
    """The headline of a duel that has no loser."""
    words = {"tie": say("A dead heat!"), "no_press": say("Nobody pressed.")}
    return words.get(report.outcome, say("No result."))


def unit_problem(unit: UnitFollower) -> Message | None:
    """Why the unit cannot fight. None also while it is still being looked for."""
    if unit.status is not None:
        return _DOWN.get(unit.status.state)
    return trouble(unit.error) if unit.error else None


def trouble(error: Exception) -> Message:
    if isinstance(error, UnreachableError):
        return say("The unit is not answering.")
    if isinstance(error, FaultError):
        return _FAULT
    if isinstance(error, BusyError):
        return say("The unit is busy. This showdown begins as soon as it is free.")
    return _in_its_words(str(error)) if isinstance(error, UnitError) else message_of(error)


def launcher_line(status: Status | None) -> Message:
    """Whether the launcher throws. Only the unit knows."""
    if status is None:
        return say("The unit is not answering, so its launcher may still throw.")
    if not status.has_launcher:
        return say("This unit has no launcher.")
    return say("The launcher is on.") if status.launcher else say("The launcher is off.")


def unit_warnings(status: Status | None) -> tuple[Message, ...]:
    return () if status is None else tuple(dict.fromkeys(map(_worded, status.notices)))


def flag_remarks(report: Report) -> list[Message]:
    """Flags that an early release stored have no codes, and come first."""
    bare = report.flags[: len(report.flags) - len(report.notices)]
    return [*map(_in_its_words, bare), *map(_worded, report.notices)]


def _worded(notice: Notice) -> Message:
    if notice.code is Code.DUEL_IN_DOUBT:
        return say(
            "The last duel is in doubt. {why}", why=_NOTICES[Code(str(notice.values["why"]))]
        )
    return _NOTICES[notice.code]


def void_reason(report: Report) -> Message:
    return _VOID_REASONS.get(report.reason or "") or _in_its_words(report.detail or "")


def _in_its_words(sentence: str) -> Message:
    return say("The unit reports: {sentence}", sentence=sentence)
