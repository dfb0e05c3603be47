"""The table's panels, as text: who holds how many cards, and what has happened."""

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from engine.messages import say_as
from engine.present import Language
from engine.table import TableView
from engine.terminal import _palette as palette
from engine.terminal._text import fitted, short_names, worded

_LOUD = {"showdown", "duel", "uno", "caught", "round_won", "match_won"}
_NAME_WIDTH, _CARDS_WIDTH = 13, 9
_BOT = say_as("after a name", "(bot)")


def players(word: Language, view: TableView) -> Text:
    game = view.round
    assert game is not None
    rows = []
    for seat, name in enumerate(short_names(view, _NAME_WIDTH)):
        on_turn = seat == game.turn and game.winner is None
        if view.players[seat].bot and cell_len(f"{name} {word(_BOT)}") <= _NAME_WIDTH:
            name = f"{name} {word(_BOT)}"
        row = Text.assemble(
            "▶ " if on_turn else "  ",
            fitted(name, _NAME_WIDTH + 1),
            _held(word, view, seat),
            f"{view.scores[seat]:>5}",
        )
        row.style = f"bold {palette.GOLD}" if on_turn else ""
        rows.append(row)
    return Text("\n\n" if len(rows) <= 5 else "\n", no_wrap=True).join(rows)


def _held(word: Language, view: TableView, seat: int) -> Text:
    assert view.round is not None
    size = view.round.sizes[seat]
    if seat in view.round.out:
        away = say_as("sitting out, in eight letters at most", "sits out")
        waits = say_as("is dealt in at the next round, in eight letters at most", "next up")
        return fitted(f" {word(away if seat in view.out else waits)}", _CARDS_WIDTH, palette.FAINT)
    if size != 1:
        return fitted(f"{size:>2} {'▮' * min(size, 6)}", _CARDS_WIDTH)
    if seat == view.round.exposed:
        quiet = word(say_as("has not called UNO, in six letters at most", "quiet!"))
        return fitted(f" 1 {quiet}", _CARDS_WIDTH, f"bold {palette.ALARM}")
    return fitted(" 1 UNO!", _CARDS_WIDTH, f"bold {palette.GOLD}")


def log(word: Language, view: TableView, console: Console, width: int, height: int) -> Text:
    rows: list[Text] = []
    for line in view.log[-height:]:
        style = palette.GOLD if line.kind in _LOUD else palette.FAINT
        if line.revision == view.log[-1].revision:
            style = f"bold {palette.GOLD if line.kind in _LOUD else palette.INK}"
        wrapped = Text(worded(word, line.message or line.text), style).wrap(
            console, max(8, width - 1)
        )
        rows += (Text(" " if index else "") + row for index, row in enumerate(wrapped))
    return Text("\n", no_wrap=True).join(rows[-height:])
