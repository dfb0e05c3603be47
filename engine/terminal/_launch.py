"""Finds a unit and a place to save, then runs the game."""

import asyncio
import contextlib
import signal
import sys
from pathlib import Path

from engine.messages import Message, message_of, say
from engine.present import Language
from engine.rules import GameError
from engine.table import Store, StoreError
from engine.terminal._app import ShowdownApp
from unit import find_unit
from unit.mock import mock_daemon


def launch(socket_path: Path | None, state_dir: Path, seed: int | None, language: Language) -> None:
    asyncio.run(_play(socket_path, state_dir, seed, language))


async def _play(
    socket_path: Path | None, state_dir: Path, seed: int | None, language: Language
) -> None:
    unit = await find_unit(socket_path)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise GameError("The game needs a terminal. For one without, try: showdown simulate")
    async with contextlib.AsyncExitStack() as stack:
        store, warnings = _open_store(state_dir)
        stack.enter_context(store)
        app = ShowdownApp(
            store,
            unit or await stack.enter_async_context(mock_daemon()),
            own_mock=unit is None,
            seed=seed,
            language=language,
            warnings=warnings,
        )
        for number in (signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, app.exit)
        await app.run_async()
    if app.return_code:
        raise SystemExit(app.return_code)


def _open_store(state_dir: Path) -> tuple[Store, list[Message]]:
    """A disk that cannot be written costs the saving, and not the game."""
    try:
        return Store(state_dir), []
    except StoreError as error:
        return Store(None), [say("Matches will not be saved. {why}", why=message_of(error))]
