"""The workshop beside `showdown serve`, where no systemd holds its port and there may be no unit.

As under systemd, it is a process of its own, which runs only while somebody uses it.
"""

import asyncio
import contextlib
import os
import select
import socket
import sysconfig
from collections.abc import Collection
from contextlib import AbstractAsyncContextManager
from pathlib import Path

import click

from engine.paths import simulated_config, workshop_dir
from engine.rules import GameError
from engine.table import UnitFollower
from engine.web.addresses import address_to_show, listen, page_address
from engine.web.workshop._logins import Logins, Password
from unit import Client

_LOOK_S = 0.1
_PROGRAM = Path(sysconfig.get_path("scripts"), "showdown")


def simulated_unit(state_dir: Path) -> AbstractAsyncContextManager[Client]:
    """One with a config file for the workshop to edit. It starts even if that file is broken."""
    from unit.config.edit import default_config_text, with_settings
    from unit.mock import mock_daemon
    from unit.support.files import write_atomically

    path = simulated_config(state_dir).absolute()
    # On a disk that cannot be written, it runs on the defaults.
    with contextlib.suppress(OSError):
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(path, with_settings(default_config_text(), {"backend": "mock"}))
    return mock_daemon(config_path=path if os.path.lexists(path) else None, strict=False)


async def offer(
    host: str,
    port: int,
    table_port: int,
    also_hosts: Collection[str],
    state_dir: Path,
    unit: UnitFollower,
) -> None:
    """Hold the port until cancelled. The workshop is given the table's unit, simulated or not."""
    try:
        listener = listen(host, port)
    except (GameError, OverflowError):
        click.echo(f"There is no workshop, because port {port} is not free.")
        return
    options = [f"--table-port={table_port}", f"--state-dir={state_dir}"]
    options += [f"--allow-host={name}" for name in also_hosts]
    with listener:
        click.echo(announcement(listener, state_dir))
        while True:
            await asyncio.sleep(_LOOK_S)
            if not _has_caller(listener):
                continue
            if unit.client:
                await _run_workshop(listener, [*options, f"--socket={unit.client.socket_path}"])
            elif unit.may_simulate:
                unit.simulate()


def announcement(listener: socket.socket, state_dir: Path) -> str:
    where = f"The workshop is at {page_address(*address_to_show(listener))}"
    if Logins(Password(workshop_dir(state_dir))).why_shut():
        command = f"{_PROGRAM} workshop-password --state-dir {state_dir}"
        return f"{where}\nIt is shut until it has a password. Set one: {command}"
    return where


async def _run_workshop(listener: socket.socket, options: list[str]) -> None:
    command = ["workshop", f"--fd={listener.fileno()}", "--end-with-stdin", *options]
    # The pipe closes however the table dies. A workshop left behind would keep the port.
    workshop = await asyncio.create_subprocess_exec(
        _PROGRAM, *command, stdin=asyncio.subprocess.PIPE, pass_fds=[listener.fileno()]
    )
    try:
        if await workshop.wait() > 0 and _has_caller(listener):
            # It has said why it cannot start. Left waiting, this caller would start it for ever.
            listener.accept()[0].close()
    finally:
        if workshop.returncode is None:
            workshop.terminate()
            await workshop.wait()


def _has_caller(listener: socket.socket) -> bool:
    return bool(select.select([listener], [], [], 0)[0])
