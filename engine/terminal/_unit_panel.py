"""The unit on screen: who takes which paddle, its lights and arrows, and the throw."""

from rich.text import Text

from engine.present import card_count, duel_line
from engine.table import Duel, Pending, TableView
from engine.terminal import _palette as palette
from engine.terminal._panels import centered, fitted
from unit import Side, State, Status

PADDLE_KEYS = {Side.LEFT: "a", Side.RIGHT: "l"}
_PADDLE, _LAMP, _ARROW = 18, 16, 9


def unit_panel(
    view: TableView, shown: Pending | Duel, status: Status | None, thrown: Side | None
) -> Text:
    lit = status.lit if status and _points_at(shown, status) else ()
    played = [line.text for line in view.log if line.kind == "played"]
    left, right = (_paddle(view, shown, side, status) for side in Side)
    columns = (
        left,
        _arrow("◀", "left_arrow" in lit),
        _lamp(status),
        _arrow("▶", "right_arrow" in lit),
        right,
    )
    return centered(
        [
            Text(f"★ SHOWDOWN for {card_count(shown.cards or 0)} ★", f"bold {palette.GOLD}"),
            Text(played[-1] if played else "", palette.FAINT),
            Text(),
            *(Text().join(row) for row in zip(*columns, strict=True)),
            Text(),
            _tray(shown.cards or 0, thrown, settled=isinstance(shown, Duel)),
        ]
    )


def _points_at(shown: Pending | Duel, status: Status) -> bool:
    """The unit keeps a loser's arrow lit until the next countdown, when another pair may be up."""
    if isinstance(shown, Duel):
        return True
    pointing = status.state is State.RESULT or (status.starting and bool(status.held))
    return pointing and status.duel == shown.duel_id


def instruction(view: TableView, shown: Pending | Duel, status: Status | None) -> str:
    names = [player.name for player in view.players]
    if isinstance(shown, Duel):
        assert shown.loser is not None
        takes = f"{names[shown.loser]} takes {card_count(shown.cards or 0)}."
        return f"{duel_line(shown, names)} {takes}"
    if status is None or status.duel != shown.duel_id:
        return "Waiting for the unit…"
    people = [side for side, seat in shown.seats.items() if not view.players[seat].bot]
    if not people:
        return "The bots fight this one out."
    if status.state is State.GO:
        return "GO!"
    if status.state is State.COUNTDOWN:
        return "Wait for the green GO. Too early loses!"
    if status.state is State.RESULT:
        return ""
    if status.starting:
        return "Let go of the paddles!" if status.held else "Get ready…"
    again = f"{duel_line(view.duels[-1], names)} " if shown.last else ""
    if status.backend == "mock":
        hits = ", ".join(f"{names[shown.seats[s]]} hits {PADDLE_KEYS[s].upper()}" for s in people)
        return f"{again}Press Space for the countdown. At GO, {hits}."
    takes = ", ".join(f"{names[shown.seats[side]]} takes the {side} paddle" for side in people)
    loads = view.launcher and status.has_launcher
    load = f"Load {card_count(shown.cards or 0)}, then press" if loads else "Press"
    return f"{again}{takes}. {load} the timer button."


def _cell(text: str, width: int, style: str) -> Text:
    cell = fitted(text, width, style)
    cell.rstrip()
    cell.align("center", width)
    return cell


def _paddle(
    view: TableView, shown: Pending | Duel, side: Side, status: Status | None
) -> list[Text]:
    player = view.players[shown.seats[side]]
    style, note = f"{palette.INK} on {palette.EDGE}", ""
    if player.bot:
        note = "bot"
    elif status and status.backend == "mock":
        note = f"key {PADDLE_KEYS[side].upper()}"
    if isinstance(shown, Duel):
        if side is not shown.losing_side:
            style = f"{palette.FELT} on {palette.GOLD}"
        note = _reaction(shown, side)
    handicap = f"{player.handicap_ms} ms head start" if player.handicap_ms else ""
    rows = [f"{side.upper()} PADDLE", "", player.name, note, handicap]
    return [_cell(row, _PADDLE, f"bold {style}") for row in rows]


def _reaction(duel: Duel, side: Side) -> str:
    if duel.report is None:
        return ""
    if duel.report.outcome == "false_start":
        return "TOO EARLY" if side is duel.losing_side else ""
    reaction_us = duel.report.reaction_us[side]
    return "no press" if reaction_us is None else f"{reaction_us / 1000:.0f} ms"


def _arrow(tip: str, lit: bool) -> list[Text]:
    if not lit:
        return [_cell(row, _ARROW, palette.EDGE) for row in ("", "", "·", "", "")]
    rows = ["", tip * 3, tip * 5, tip * 3, ""]
    return [_cell(row, _ARROW, f"bold {palette.ALARM}") for row in rows]


def _lamp(status: Status | None) -> list[Text]:
    rows, style = ["", "", "○  ○  ○", "", ""], f"{palette.FAINT} on {palette.SURFACE}"
    if status and status.state is State.GO:
        rows = ["", "█▀▀▀  █▀▀█", "█ ▀█  █  █", "▀▀▀▀  ▀▀▀▀", "GO!"]
        style = f"{palette.FELT} on {palette.GO}"
    elif status and status.state is State.COUNTDOWN:
        rows = ["", "", "●  ●  ●" if "countdown" in status.lit else "○  ○  ○", "", "wait"]
        style = f"{palette.GOLD} on {palette.SURFACE}"
    return [_cell(row, _LAMP, f"bold {style}") for row in rows]


def _tray(cards: int, thrown: Side | None, *, settled: bool) -> Text:
    stake = " ".join("▮" * min(cards, 8))
    width = 2 * (_PADDLE + _ARROW) + _LAMP
    if thrown is Side.LEFT:
        return Text(f"    {stake}  ◀ ─ ─ thrown left".ljust(width), palette.GOLD)
    if thrown is Side.RIGHT:
        return Text(f"thrown right ─ ─ ▶  {stake}    ".rjust(width), palette.GOLD)
    return Text("" if settled else f"╲▁ {stake} ▁╱", palette.GOLD)
