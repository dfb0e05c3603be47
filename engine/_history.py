"""`showdown history`."""

import os
from collections.abc import Sequence
from pathlib import Path

import click
import msgspec
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from engine.paths import state_dir_option
from engine.records import (
    History,
    MatchRecord,
    PlayerRecord,
    duels_csv,
    local_time,
    players_csv,
    read_history,
    rounded,
)
from engine.rules import GameError
from engine.table import Store, saved_matches
from unit.support.commands import echo_json, json_option

_BARS = "▁▂▃▄▅▆▇█"
_SPARKED = 12
_csv_file = click.Path(path_type=Path, dir_okay=False, allow_dash=True)


@click.command()
@state_dir_option
@json_option
@click.option("--csv", "players_file", type=_csv_file, help="Write a row per player; - prints.")
@click.option("--duels-csv", "duels_file", type=_csv_file, help="Write a row per player per duel.")
@click.option("--latest", type=click.IntRange(0), metavar="N", help="List only the last N matches.")
def history(
    state_dir: Path,
    as_json: bool,
    latest: int | None,
    players_file: Path | None,
    duels_file: Path | None,
) -> None:
    """Show saved matches and players' records."""
    found = read_history(state_dir)
    found = msgspec.structs.replace(found, matches=found.matches[:latest])
    for warning in found.warnings:
        click.echo(warning, err=True)
    if players_file and duels_file and not _can_write(duels_file):
        raise GameError(f"Cannot write {duels_file}, so neither file is written. Name another.")
    if players_file:
        _export(players_file, players_csv(found))
    if duels_file:
        with Store(state_dir, read_only=True) as store:
            _export(duels_file, duels_csv(saved_matches(store)))
    if as_json:
        echo_json(found)
    elif not (players_file or duels_file):
        _show(found, state_dir)


def _can_write(path: Path) -> bool:
    place = path if os.access(path, os.F_OK) else path.parent
    return str(path) == "-" or os.access(place, os.W_OK)


def _export(path: Path, content: bytes) -> None:
    try:
        with click.open_file(str(path), "wb") as file:
            file.write(content)
    except OSError as error:
        raise GameError(f"Cannot write {path}: {error.strerror}. Name another file.") from None
    if str(path) != "-":
        click.echo(f"Wrote {path}", err=True)


def _show(found: History, state_dir: Path) -> None:
    if not found.match_count:
        click.echo(f"No matches are saved in {state_dir}. Start one: showdown play, or serve")
        return
    players = _table("Players (times in ms)", ["Name"], "Matches\nwon", "Duels\nwon")
    for heading in ("False\nstarts", "Best", "Median", "Suggested\nhandicap"):
        players.add_column(heading, justify="right")
    players.add_column("Latest", no_wrap=True)
    some = len(found.matches) < found.match_count
    title = f"Matches (latest {len(found.matches)} of {found.match_count})" if some else "Matches"
    matches = _table(title, ["#", "Started", "Cards", "Result", "Scores"])
    # As Text, a name is never read as markup or as an emoji's code.
    for record in found.players:
        players.add_row(*map(Text, _player_cells(record)))
    for match in found.matches:
        matches.add_row(*map(Text, _match_cells(match)))
    Console().print(players, matches)
    if (sides := found.sides).slower:
        click.echo(
            f"The {sides.slower} paddle is slower, by {sides.by_ms:.0f} ms give or take "
            f"{sides.within_ms:.0f}. To measure and mend it, run: showdown-unit paddles"
        )


def _table(title: str, words: Sequence[str], *numbers: str) -> Table:
    return Table(
        *(Column(heading, overflow="fold") for heading in words),
        *(Column(heading, justify="right") for heading in numbers),
        title=title,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )


def _player_cells(record: PlayerRecord) -> tuple[str, ...]:
    times = (record.best_ms, record.median_ms, record.suggested_handicap_ms)
    return (
        record.name,
        f"{record.wins}/{record.matches}",
        f"{record.duels_won}/{record.duels}",
        str(record.false_starts),
        *("-" if ms is None else str(rounded(ms)) for ms in times),
        _sparkline(record.recent_ms[-_SPARKED:]),
    )


def _match_cells(match: MatchRecord) -> tuple[str, ...]:
    return (
        str(match.id),
        local_time(match.started_at),
        match.mode,
        match.state if match.winner is None else f"{match.winner} won",
        ", ".join(f"{name} {score}" for name, score in match.scores.items()),
    )


def _sparkline(times: Sequence[float]) -> str:
    low, high = min(times, default=0), max(times, default=0)
    return "".join(_BARS[round((each - low) / (high - low or 1) * 7)] for each in times)
