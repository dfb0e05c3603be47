"""showdown-unit set: the settings that change while the daemon runs."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from unit.cli._remote import SIDE
from unit.cli._words import handicap_lines, launcher_line, quiet_line, warning_lines
from unit.client import Client
from unit.protocol import GAMES, MAX_HANDICAP_US, Game, Side, Status
from unit.support.commands import echo_json, json_option, socket_option

_position = click.argument("position", type=click.Choice(("on", "off"), case_sensitive=False))


@click.group("set")
@socket_option
def command(socket_path: Path | None) -> None:
    """Change a setting of the running daemon."""


@command.command()
@_position
@socket_option
@json_option
def launcher(position: str, **options: Any) -> None:
    """Let the launcher throw, or keep it still. This outlasts a restart."""
    _set(lambda status: [launcher_line(status)], launcher=position == "on", **options)


@command.command()
@_position
@socket_option
@json_option
def quiet(position: str, **options: Any) -> None:
    """Silence the buzzer, or let it sound. This outlasts a restart."""

    def lines(status: Status) -> list[str]:
        by_config = status.quiet and position == "off"
        return [quiet_line(status) + (", as buzzer.quiet in the config says" if by_config else "")]

    _set(lines, quiet=position == "on", **options)


@command.command()
@click.argument("name", type=click.Choice(GAMES, case_sensitive=False))
@socket_option
@json_option
def game(name: Game, **options: Any) -> None:
    """Choose what the timer button starts."""
    _set(lambda status: [f"Game: {status.game}"], game=name, **options)


@command.command()
@click.argument("side", type=SIDE)
@click.argument("ms", type=click.IntRange(0, MAX_HANDICAP_US // 1000))
@socket_option
@json_option
def handicap(side: str, ms: int, **options: Any) -> None:
    """Give one side a head start, and the other none.

    It counts in games, and in duels that no match asked for, until the unit restarts.
    """
    _set(
        lambda status: handicap_lines(status.handicap_us) or ["No handicap."],
        handicap_us={Side(side): ms * 1000},
        **options,
    )


def _set(
    lines: Callable[[Status], list[str]], socket_path: Path | None, as_json: bool, **setting: Any
) -> None:
    group = click.get_current_context().parent
    assert group is not None
    status = asyncio.run(Client(socket_path or group.params["socket_path"]).set(**setting))
    if as_json:
        echo_json(status)
    else:
        click.echo("\n".join([*lines(status), *warning_lines(status)]))
