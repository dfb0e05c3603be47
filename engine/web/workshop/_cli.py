"""`showdown workshop` and `workshop-password`."""

import asyncio
import os
import signal
import socket
import sys
import threading
from pathlib import Path

import click

from engine.paths import TABLE_PORT, WORKSHOP_PORT, state_dir_option, workshop_dir
from engine.rules import GameError
from engine.web.addresses import listen
from unit.support.commands import socket_option

_MAX_PASSWORD_BYTES = 4096


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets phones in.")
@click.option("--port", type=click.IntRange(0, 65535), default=WORKSHOP_PORT, show_default=True)
@click.option(
    "--fd",
    type=click.IntRange(0),
    help="Serve on this open socket, as systemd passes one, and end when idle.",
)
@click.option(
    "--idle",
    "idle_s",
    type=click.FloatRange(0.1, 86_400),
    metavar="SECONDS",
    help="End once nobody is logged in and nothing has come for this long. With --fd: 60.",
)
@click.option(
    "--table-port", type=click.IntRange(1, 65535), default=TABLE_PORT, help="For the card."
)
@click.option("--allow-host", "also_hosts", metavar="NAME", multiple=True, help="As for serve.")
@click.option("--end-with-stdin", is_flag=True, hidden=True)
@socket_option
@state_dir_option
def workshop(
    host: str,
    port: int,
    fd: int | None,
    idle_s: float | None,
    table_port: int,
    also_hosts: tuple[str, ...],
    end_with_stdin: bool,
    socket_path: Path | None,
    state_dir: Path,
) -> None:
    """Serve the workshop: the maker's tools, settings and backups, for a phone."""
    # Here, so that `showdown --help` does not wait for a web server to load.
    from engine.web.workshop._app import serve
    from engine.web.workshop.beside import announcement

    if end_with_stdin:
        threading.Thread(target=_stop_when_stdin_ends, daemon=True).start()
    if fd is None:
        listener = listen(host, port)
        click.echo(announcement(listener, state_dir))
    else:
        try:
            listener, idle_s = socket.socket(fileno=fd), idle_s or 60
        except OSError as error:
            raise GameError(f"--fd {fd}: {error.strerror}. Use --port instead.") from None
    with listener:
        asyncio.run(
            serve(listener, state_dir, socket_path, table_port, (*also_hosts, host), idle_s)
        )


def _stop_when_stdin_ends() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


@click.command("workshop-password")
@click.option("--stdin", "from_stdin", is_flag=True, help="Read it as one line, with no prompt.")
@state_dir_option
def workshop_password(from_stdin: bool, state_dir: Path) -> None:
    """Set the workshop's password. Every login under the old one ends."""
    from engine.web.workshop._logins import Password

    if from_stdin:
        text = sys.stdin.buffer.read(_MAX_PASSWORD_BYTES).decode("utf-8-sig", "surrogateescape")
    else:
        text = click.prompt("New password", hide_input=True, confirmation_prompt=True)
    Password(workshop_dir(state_dir)).set(text)
    click.echo("The workshop's password is set.")
