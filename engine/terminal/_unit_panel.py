"""The unit on screen: who takes which paddle, its lights and arrows, and the throw."""

from rich.text import Text

from engine.messages import Message, say, say_as
from engine.present import (
    Language,
    caption,
    card_count,
    duel_line,
    duel_story,
    milliseconds,
    under_way,
)
from engine.table import Duel, Pending, TableView
from engine.terminal import _palette as palette
from engine.terminal._duel_keys import PADDLE_KEYS, has_duel
from engine.terminal._text import cell, centered, short_names
from unit import Outcome, Side, State, Status

LAMPS = 3
_PADDLE, _LAMP, _ARROW = 23, 14, 7
_WIDTH = 2 * (_PADDLE + _ARROW) + _LAMP
_PADDLE_NAMES = {Side.LEFT: say("left paddle"), Side.RIGHT: say("right paddle")}


def unit_panel(
    word: Language,
    view: TableView,
    shown: Pending | Duel,
    status: Status | None,
    thrown: Side | None,
    lamps: int,
) -> Text:
    lit = status.lit if status and _points_at(shown, status) else ()
    played = [word(line.message) for line in view.log if line.kind == "played" and line.message]
    left, right = (_paddle(word, view, shown, side, status) for side in Side)
    columns = (
        left,
        _arrow("◀", "left_arrow" in lit),
        _lamp(word, status, lamps),
        _arrow("▶", "right_arrow" in lit),
        right,
    )
    title = word(say("SHOWDOWN for {cards}", cards=card_count(shown.cards or 0)))
    return centered(
        [
            Text(f"★ {title} ★", f"bold {palette.GOLD}"),
            cell(played[-1] if played else "", _WIDTH, palette.FAINT),
            Text(),
            *(Text().join(row) for row in zip(*columns, strict=True)),
            Text(),
            _tray(word, shown.cards or 0, thrown, settled=isinstance(shown, Duel)),
        ]
    )


def _points_at(shown: Pending | Duel, status: Status) -> bool:
    """The unit keeps a loser's arrow lit until the next countdown, when another pair may be up."""
    if isinstance(shown, Duel):
        return True
    pointing = status.state is State.RESULT or (status.starting and bool(status.held))
    return pointing and has_duel(status, shown)


def instruction(view: TableView, shown: Pending | Duel, status: Status | None) -> list[Message]:
    """The sentences under the picture."""
    names = view.names
    cards = card_count(shown.cards or 0)
    if isinstance(shown, Duel):
        assert shown.loser is not None
        takes = say("{name} takes {cards}.", name=names[shown.loser], cards=cards)
        return [duel_line(shown, names), takes]
    if status is None or not has_duel(status, shown):
        return [say("Waiting for the unit…")]
    people = {side: names[seat] for side, seat in shown.seats.items() if not view.players[seat].bot}
    if people and status.state is State.COUNTDOWN:
        return [say("Wait for the green GO. Too early loses!")]
    if under_way(status) or not people:
        return [caption(status, shown, view.players)]
    again = [duel_line(view.duels[-1], names)] if shown.last else []
    if status.backend == "mock":
        hits = tuple(
            say("{name} hits {key}", name=name, key=PADDLE_KEYS[side].upper())
            for side, name in people.items()
        )
        return [*again, say("Press Space for the countdown. At GO, {hits}.", hits=hits)]
    places = tuple(
        say("{name} takes the {paddle}", name=name, paddle=_PADDLE_NAMES[side])
        for side, name in people.items()
    )
    if view.launcher and status.launcher and status.has_launcher:
        step = say(
            "{places}. Load {cards}, then press the timer button.", places=places, cards=cards
        )
    else:
        step = say("{places}. Press the timer button.", places=places)
    return [*again, step]


def _paddle(
    word: Language, view: TableView, shown: Pending | Duel, side: Side, status: Status | None
) -> list[Text]:
    seat = shown.seats[side]
    player = view.players[seat]
    style, note, head_start = f"{palette.INK} on {palette.EDGE}", None, ""
    if isinstance(shown, Duel):
        if side is not shown.losing_side:
            style = f"{palette.FELT} on {palette.GOLD}"
        note = _reaction(view, shown, side)
    elif player.bot:
        note = say("bot")
    elif status and status.backend == "mock":
        note = say("key {key}", key=PADDLE_KEYS[side].upper())
    if player.handicap_ms and not player.bot:
        head_start = word(say("{time} head start", time=milliseconds(player.handicap_ms * 1000)))
    name = short_names(view, _PADDLE)[seat]
    rows = [word(_PADDLE_NAMES[side]).upper(), "", name, word(note) if note else "", head_start]
    return [cell(row, _PADDLE, f"bold {style}") for row in rows]


def _reaction(view: TableView, duel: Duel, side: Side) -> Message | None:
    if duel.report and duel.report.outcome is Outcome.FALSE_START:
        return say("TOO EARLY") if side is duel.losing_side else None
    return duel_story(duel, view.names).times.get(side)


def _arrow(tip: str, lit: bool) -> list[Text]:
    if not lit:
        return [cell(row, _ARROW, palette.EDGE) for row in ("", "", "·", "", "")]
    rows = ["", tip * 3, tip * 5, tip * 3, ""]
    return [cell(row, _ARROW, f"bold {palette.ALARM}") for row in rows]


def _lamp(word: Language, status: Status | None, lamps: int) -> list[Text]:
    rows, style = ["", "", "○  ○  ○", "", ""], f"{palette.FAINT} on {palette.SURFACE}"
    if status and status.state is State.GO:
        rows = ["", "█▀▀▀  █▀▀█", "█ ▀█  █  █", "▀▀▀▀  ▀▀▀▀", word(say("GO!"))]
        style = f"{palette.FELT} on {palette.GO}"
    elif status and status.state is State.COUNTDOWN:
        lit = "  ".join("●" * lamps + "○" * (LAMPS - lamps))
        rows = ["", "", lit, "", word(say_as("under the countdown's lamps", "wait"))]
        style = f"{palette.GOLD} on {palette.SURFACE}"
    return [cell(row, _LAMP, f"bold {style}") for row in rows]


def _tray(word: Language, cards: int, thrown: Side | None, *, settled: bool) -> Text:
    stake = " ".join("▮" * min(cards, 8))
    if thrown is None:
        return Text("" if settled else f"╲▁ {stake} ▁╱", palette.GOLD)
    if thrown is Side.LEFT:
        tray = Text(f"    {stake}  ◀ ─ ─ {word(say('thrown left'))}", palette.GOLD)
    else:
        tray = Text(f"{word(say('thrown right'))} ─ ─ ▶  {stake}    ", palette.GOLD)
    tray.align("left" if thrown is Side.LEFT else "right", _WIDTH)
    return tray
