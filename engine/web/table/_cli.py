"""`showdown serve`."""

import asyncio
import contextlib
import fcntl
import os
import sys
from collections.abc import Coroutine, Iterator
from pathlib import Path

import click

from engine.paths import TABLE_PORT, WORKSHOP_PORT, state_dir_option
from engine.rules import GameError
from engine.web.addresses import address_to_show, is_loopback, join_link, listen, page_address
from engine.web.invitation import JoinKey, print_code
from unit.support.commands import socket_option


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets phones in.")
@click.option("--port", type=click.IntRange(0, 65535), default=TABLE_PORT, show_default=True)
@click.option(
    "--allow-host",
    "also_hosts",
    metavar="NAME",
    multiple=True,
    help="Answer to this name too, besides this machine's own. May be repeated.",
)
@click.option("--workshop", is_flag=True, help="Also offer the workshop, on the next port.")
@click.option(
    "--workshop-port",
    type=click.IntRange(1, 65535),
    help=f"Where the workshop is. Default: {WORKSHOP_PORT}, or with --workshop the next port.",
)
@socket_option
@state_dir_option
def serve(
    host: str,
    port: int,
    also_hosts: tuple[str, ...],
    workshop: bool,
    workshop_port: int | None,
    socket_path: Path | None,
    state_dir: Path,
) -> None:
    """Serve the table page: a scorekeeper for real cards, or phones as hands."""
    # Here, so that `showdown --help` does not wait for a web server to load.
    from engine.table import Store, UnitFollower
    from engine.web.table._app import table_server
    from engine.web.table._shared_table import SharedTable

    also_hosts = (*also_hosts, host)
    key = _key_or_complaint(state_dir)
    with contextlib.ExitStack() as stack:
        stack.enter_context(_sole_server(state_dir))
        listener = stack.enter_context(listen(host, port))
        # Whatever is wrong with the disk, the page is served, to say so.
        store = stack.enter_context(Store(state_dir, lazy=True))
        shown, port = address_to_show(listener)
        _announce(shown, port, key)
        if workshop:
            from engine.web.workshop import beside

            workshop_port = workshop_port or port + 1
            unit = UnitFollower(socket_path, lambda: beside.simulated_unit(state_dir))
            jobs = [beside.offer(host, workshop_port, port, also_hosts, state_dir, unit)]
        else:
            unit, jobs = UnitFollower(socket_path), []
        table = SharedTable(store, unit)
        server = table_server(
            table,
            state_dir,
            listening_on=listener.getsockname()[0],
            also_hosts=also_hosts,
            workshop_port=workshop_port or WORKSHOP_PORT,
        )
        asyncio.run(_run_with(server.serve(listener), table.run(), *jobs))


async def _run_with(
    serving: Coroutine[None, None, None], *jobs: Coroutine[None, None, None]
) -> None:
    """The jobs end when the serving does. If one fails, so does the server."""
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(job) for job in jobs]
        await serving
        for task in tasks:
            task.cancel()


def _key_or_complaint(state_dir: Path) -> str:
    try:
        return JoinKey(state_dir).read()
    except GameError as error:
        click.echo(error, err=True)
        return "no-key"


def _announce(shown: str, port: int, key: str) -> None:
    address = page_address(shown, port)
    if not sys.stdout.isatty():
        # Logs end up in bug reports.
        click.echo(f"The table is at {address}\nFor its key, run: showdown invite")
    elif is_loopback(shown):
        click.echo(f"The table is at {join_link(address, key)}")
        click.echo("Only this machine can reach it. To let phones in, add: --host 0.0.0.0")
    else:
        print_code(join_link(address, key))
        click.echo(f"The table is at {join_link(address, key)}")


@contextlib.contextmanager
def _sole_server(state_dir: Path) -> Iterator[None]:
    """Two servers on one match would both move its bots and both arm the unit."""
    with contextlib.ExitStack() as stack:
        try:
            folder = os.open(state_dir, os.O_RDONLY)
            stack.callback(os.close, folder)
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise GameError(
                f"The table for {state_dir} is running already. For its address, run: "
                "showdown invite\nFor a second table, give another --state-dir and --port."
            ) from None
        except OSError:
            pass  # The store meets the same trouble, and tells the page.
        yield
