"""The unit as the page sees it, in a match and between matches."""

import asyncio
import contextlib
from collections.abc import Callable
from pathlib import Path

from engine.web._errors import PageError
from engine.web._messages import UnitView
from unit import (
    Button,
    Client,
    Finished,
    Report,
    Side,
    State,
    Status,
    StatusChanged,
    Thrown,
    UnitError,
    default_socket,
    find_unit,
)

_RETRY_SECONDS = 1.0


class UnitLink:
    def __init__(self, socket_path: Path | None, on_change: Callable[[], None]) -> None:
        self.client: Client | None = None
        self._socket_path = socket_path
        self._on_change = on_change
        self._simulate = asyncio.Event()
        self._searched = False
        self._status: Status | None = None
        self._problem: str | None = None
        self._last: Report | None = None
        self._thrown: Side | None = None

    def view(self) -> UnitView:
        may_simulate = self._searched and self.client is None
        return UnitView(self._status, self._problem, may_simulate, self._last, self._thrown)

    def simulate(self) -> None:
        if not self.view().may_simulate:
            raise PageError("This table has a unit already, so none is simulated.")
        self._simulate.set()

    async def press(self, button: Button) -> None:
        if self.client is None:
            raise PageError("There is no unit to press a button on.")
        await self.client.press(button)

    async def run(self) -> None:
        async with contextlib.AsyncExitStack() as simulation:
            client = await self._find()
            if client is None:
                from unit.mock import mock_daemon  # A table with a real unit never loads it.

                client = await simulation.enter_async_context(mock_daemon())
            self.client = client
            while True:
                try:
                    await self._watch(client)
                except UnitError as error:
                    self._problem = str(error)
                self._status = None
                self._on_change()
                await asyncio.sleep(_RETRY_SECONDS)

    async def _find(self) -> Client | None:
        """Look until a unit turns up, or someone asks for a simulated one."""
        while not self._simulate.is_set():
            try:
                if client := await find_unit(self._socket_path):
                    return client
            except UnitError:
                # There is a unit, and it is down. It is waited for, never stood in for.
                return Client(self._socket_path or default_socket())
            if not self._searched:
                self._searched = True
                self._on_change()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._simulate.wait(), _RETRY_SECONDS)
        return None

    async def _watch(self, client: Client) -> None:
        async for event in client.watch():
            match event:
                case StatusChanged(status=status):
                    self._status, self._problem = status, status.fault
                    if status.state is State.COUNTDOWN:
                        self._thrown = None
                case Thrown(toward=side):
                    self._thrown = side
                case Finished(report=report):
                    self._last = report
                case _:
                    continue
            self._on_change()
