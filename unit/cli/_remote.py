"""The commands that talk to a running daemon."""

import asyncio
import contextlib
import time
from pathlib import Path

import click
import msgspec

from unit.cli._words import event_lines, report_lines, status_lines
from unit.client import Client
from unit.protocol import (
    MAX_HANDICAP_US,
    Button,
    DuelId,
    DuelRequest,
    Side,
    StatusChanged,
    new_duel_id,
)
from unit.support.commands import echo_json, json_option, socket_option
from unit.support.files import quoted

SIDE = click.Choice([side.value for side in Side], case_sensitive=False)


@click.command()
@socket_option
@json_option
def status(socket_path: Path | None, as_json: bool) -> None:
    """Show what the daemon is doing."""
    answer = asyncio.run(Client(socket_path).status())
    if as_json:
        echo_json(answer)
    else:
        click.echo("\n".join(status_lines(answer)))


def _check_id(context: click.Context, option: click.Parameter, value: str | None) -> str:
    try:
        duel_id: str = new_duel_id() if value is None else msgspec.convert(value, DuelId)
    except (msgspec.ValidationError, UnicodeError):
        raise click.BadParameter(
            f"{quoted(value)} is not an id. Use a letter or digit, then up to 63 more or _ . : -"
        ) from None
    return duel_id


@click.command()
@click.option(
    "--id", "duel_id", callback=_check_id, help="Ask again with one id to join or reread a duel."
)
@click.option("--start", is_flag=True, help="Do not wait for the timer button.")
@click.option(
    "--ghost",
    type=(SIDE, click.IntRange(-60_000, 60_000)),
    multiple=True,
    metavar="SIDE MS",
    help="Have a bot take this side, with this reaction time.",
)
@click.option(
    "--handicap",
    type=(SIDE, click.IntRange(0, MAX_HANDICAP_US // 1000)),
    multiple=True,
    metavar="SIDE MS",
    help="Take this much off one side's time.",
)
@socket_option
@json_option
def duel(
    duel_id: str,
    start: bool,
    ghost: tuple[tuple[str, int], ...],
    handicap: tuple[tuple[str, int], ...],
    socket_path: Path | None,
    as_json: bool,
) -> None:
    """Ask for a duel, and print its verdict."""
    request = DuelRequest(
        id=duel_id,
        start=start,
        ghost_us={Side(side): ms * 1000 for side, ms in ghost},
        handicap_us={Side(side): ms * 1000 for side, ms in handicap},
    )

    async def ask() -> None:
        client = Client(socket_path)
        if not (start or as_json or await client.report(duel_id)):
            click.echo("Press the timer button.", err=True)
        report = await client.duel(request)
        if as_json:
            echo_json(report)
        else:
            click.echo("\n".join(report_lines(report)))

    asyncio.run(ask())


@click.command()
@click.argument("button", type=click.Choice(("left", "right", "timer"), case_sensitive=False))
@socket_option
def press(button: Button, socket_path: Path | None) -> None:
    """Press and release a button of the mock backend."""
    asyncio.run(Client(socket_path).press(button))


@click.command()
@socket_option
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@click.option(
    "--keys", is_flag=True, help="Play a mock unit: A and L are paddles, space the timer."
)
def watch(socket_path: Path | None, as_json: bool, keys: bool) -> None:
    """Print what the unit does, as it happens, until Ctrl-C."""
    client = Client(socket_path)

    async def follow() -> None:
        began, shown_status = time.monotonic(), None
        async for event in client.watch():
            if as_json:
                echo_json(event)
                continue
            lines = event_lines(event)
            if isinstance(event, StatusChanged):
                # The status may have changed in something that its line leaves out.
                if lines == shown_status:
                    continue
                shown_status = lines
            for line in lines:
                click.echo(f"{time.monotonic() - began:8.3f}  {line}")

    with contextlib.suppress(KeyboardInterrupt):
        if keys:
            from unit.cli._keys import with_keys

            asyncio.run(with_keys(client, follow))
        else:
            asyncio.run(follow())
