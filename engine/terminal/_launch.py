"""Finds a unit and a place to save, then runs the game."""

import asyncio
import contextlib
import signal
import sys
from pathlib import Path

from engine.rules import GameError
from engine.table import Store, StoreError
from engine.terminal._app import ShowdownApp
from unit import find_unit
from unit.mock import mock_daemon


def launch(socket_path: Path | None, state_dir: Path, seed: int | None) -> None:
    asyncio.run(_play(socket_path, state_dir, seed))


async def _play(socket_path: Path | None, state_dir: Path, seed: int | None) -> None:
    unit = await find_unit(socket_path)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GameError("The game needs a terminal. For one without, try: showdown simulate")
    async with contextlib.AsyncExitStack() as stack:
        store = stack.enter_context(open_store(state_dir))
        app = ShowdownApp(
            store,
            unit or await stack.enter_async_context(mock_daemon()),
            own_mock=unit is None,
            seed=seed,
        )
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, app.exit)
        await app.run_async()
    if app.return_code:
        raise SystemExit(app.return_code)


def open_store(state_dir: Path) -> Store:
    """A disk that cannot be written costs the saving, and not the game."""
    try:
        return Store(state_dir)
    except StoreError as error:
        store = Store(None)
        store.warnings.append(f"Matches will not be saved. {error}")
        return store
