"""Getting the pins for a tool: from the running daemon if there is one, and giving them back."""

from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec import Struct

from hw import Backend, choose_backend, create_backend
from unit import BusyError, UnitError, UnreachableError
from unit.cli._common import backend_option, config_option, socket_option
from unit.cli._terminal import say
from unit.config.load import load_config
from unit.support.paths import default_socket
from unit.workshop.check import Setting
from unit.workshop.daemon import Daemon, config_in_use, find_daemon
from unit.workshop.layout import Layout
from unit.workshop.miswired import Mistake, MiswiredUnit
from unit.workshop.save import lines_to_add, save_settings

Command = TypeVar("Command", bound=Callable[..., Any])

_FREE_THE_PINS = (
    "Or free the pins first, and give them back afterwards:\n"
    "  sudo systemctl stop showdown-unit\n"
    "  sudo systemctl start showdown-unit"
)


class Session(Struct, frozen=True):
    layout: Layout
    # Not yet opened.
    backend: Backend
    config_path: Path | None
    daemon: Daemon | None


def session_options(command: Command) -> Command:
    return config_option(backend_option(socket_option(command)))


def miswire_option(mistakes: Collection[Mistake]) -> Callable[[Command], Command]:
    return click.option(
        "--miswire",
        "mistakes",
        multiple=True,
        metavar="MISTAKE",
        type=click.Choice([mistake.value for mistake in mistakes], case_sensitive=False),
        callback=lambda context, option, names: [Mistake(name) for name in names],
        help=f"Give the mock a mistake; may be repeated. One of: {', '.join(mistakes)}.",
    )


@asynccontextmanager
async def borrow_pins(
    config_path: Path | None,
    backend_name: str | None,
    socket_path: Path | None,
    mistakes: Collection[Mistake] = (),
) -> AsyncIterator[Session]:
    # Trying a tool on the mock must neither pause the real unit nor change its config.
    rehearsal = backend_name == "mock" and socket_path is None
    daemon = None if rehearsal else await _find_lender(socket_path)
    path = config_path if rehearsal else config_in_use(config_path, daemon)
    config = load_config(path)
    name = backend_name or config.backend
    if daemon and not backend_name and (config_path is None or name == "auto"):
        name = daemon.status.backend
    if mistakes and name != "mock":
        raise UnitError("--miswire is for the pretend unit. Add --backend mock.")

    async with AsyncExitStack() as stack:
        if daemon is not None:
            await _borrow(stack, daemon)
        name = choose_backend(name, config.options()).name
        if name == "mock":
            backend: Backend = MiswiredUnit(config, mistakes)
        else:
            backend = create_backend(name, config.options())
        pretend = ", a pretend unit that touches no pin" if name == "mock" else ""
        say(f"Backend: {name}{pretend}. Config: {path or 'the defaults'}.", err=True)
        if daemon is not None:
            say("The daemon has lent its pins, and takes them back when this ends.", err=True)
        elif socket_path is not None:
            say(f"No daemon answers at {socket_path}, so the pins are taken directly.", err=True)
        yield Session(Layout(config, name), backend, path, daemon)


async def _find_lender(socket_path: Path | None) -> Daemon | None:
    try:
        return await find_daemon(socket_path)
    except UnreachableError as error:
        place = socket_path or default_socket()
        raise UnitError(
            f"The daemon at {place} cannot lend its pins. {error}\n{_FREE_THE_PINS}"
        ) from None


async def _borrow(stack: AsyncExitStack, daemon: Daemon) -> None:
    try:
        await stack.enter_async_context(daemon.client._lend())
    except BusyError as error:
        raise UnitError(f"The daemon cannot lend its pins now. {error}\n{_FREE_THE_PINS}") from None


def save_for(session: Session, settings: Mapping[str, Setting]) -> None:
    """Save to the session's config, and say what becomes of it."""
    path = session.config_path
    if path is None:
        say(
            "No config file is in use. Make one (showdown-unit config init FILE), and set:",
            err=True,
        )
        say(lines_to_add(settings), err=True)
        return
    say(save_settings(path, settings), err=True)
    if session.daemon is None:
        return
    theirs = config_in_use(None, session.daemon)
    if theirs is not None and theirs.resolve() == path.resolve():
        say("The daemon takes it up now.", err=True)
    else:
        say(f"The daemon runs on {theirs or 'the defaults'}, so nothing changes for it.", err=True)
