"""The table's panels, as text. Names go in as `Text`, which never reads them as markup."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.text import Text

from engine.table import TableView
from engine.terminal import _palette as palette

_LOUD = {"showdown", "duel", "uno", "caught", "round_won", "match_won"}
_NAME_WIDTH = 12
_BAR_WIDTH = 24


def fitted(name: str, width: int, style: str = "") -> Text:
    text = Text(name, style)
    text.truncate(width, overflow="ellipsis", pad=True)
    return text


def players(view: TableView) -> Text:
    game = view.round
    assert game is not None
    spaced = len(view.players) <= 5
    rows = []
    for seat, player in enumerate(view.players):
        on_turn = seat == game.turn and game.winner is None
        size = game.sizes[seat]
        if size != 1:
            cards = Text(f"{size:>2} {'▮' * min(size, 6):<6}")
        elif seat == game.exposed:
            cards = Text(" 1 quiet!", f"bold {palette.ALARM}")
        else:
            cards = Text(" 1 UNO!  ", f"bold {palette.GOLD}")
        name = fitted(f"{player.name}{' (bot)' * player.bot}", _NAME_WIDTH)
        row = Text.assemble("▶ " if on_turn else "  ", name, " ", cards, f"{view.scores[seat]:>5}")
        row.style = f"bold {palette.GOLD}" if on_turn else ""
        rows.append(row)
    return Text("\n\n" if spaced else "\n", no_wrap=True).join(rows)


def log(view: TableView, console: Console, width: int, height: int) -> Text:
    rows: list[Text] = []
    for line in view.log[-height:]:
        style = palette.GOLD if line.kind in _LOUD else palette.FAINT
        if line.revision == view.log[-1].revision:
            style = f"bold {palette.GOLD if line.kind in _LOUD else palette.INK}"
        wrapped = Text(line.text, style).wrap(console, max(8, width - 1))
        rows += (Text(" " if index else "") + row for index, row in enumerate(wrapped))
    return Text("\n", no_wrap=True).join(rows[-height:])


def standings(view: TableView) -> Text:
    result, target = view.rounds[-1], view.rules.target_score
    if view.winner is not None:
        title = f"★ ★ ★  {view.players[view.winner].name} wins the match!  ★ ★ ★"
    else:
        title = f"{view.players[result.winner].name} wins round {view.round_number}"
    rows = [Text(title, f"bold {palette.GOLD}"), *([Text()] if len(view.players) < 9 else [])]
    seats = sorted(range(len(view.players)), key=view.scores.__getitem__)
    for seat in seats if view.rules.lowest_score_wins else reversed(seats):
        score, added = view.scores[seat], result.scores[seat]
        filled = min(_BAR_WIDTH, score * _BAR_WIDTH // target)
        rows.append(
            Text.assemble(
                fitted(view.players[seat].name, _NAME_WIDTH + 2),
                ("█" * filled, palette.GOLD),
                ("░" * (_BAR_WIDTH - filled), palette.EDGE),
                (f"{score:>6}", "bold"),
                (f"{f'+{added}' if added else '':>6}", palette.GO),
            )
        )
    return centered(rows)


def centered(rows: Sequence[Text]) -> Text:
    width = max(row.cell_len for row in rows)
    indented = (Text(" " * ((width - row.cell_len) // 2)) + row for row in rows)
    return Text("\n", no_wrap=True).join(indented)


def keys(hints: Iterable[tuple[str, str]]) -> Text:
    return Text("  ").join(
        Text.assemble((key, f"bold {palette.GOLD}"), f" {does}") for key, does in hints
    )
