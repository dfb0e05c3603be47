"""The real daemon's logic on mocked GPIO: in real time behind a socket, or in virtual time."""

import asyncio
import contextlib
import tempfile
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from pathlib import Path
from random import Random
from typing import TypeVar

import msgspec
from msgspec import structs

from hw.mock import MockBackend
from hw.virtual_time import VirtualTimeLoop
from unit.client import Client
from unit.config.load import parse_config
from unit.config.model import Config, Countdown, Launcher
from unit.daemon._controller import Controller, Host, Setup
from unit.daemon._mock_buttons import MockButtons
from unit.daemon._server import claim_socket, serve
from unit.daemon._store import Store
from unit.protocol import (
    Button,
    DuelRequest,
    Finished,
    Report,
    Side,
    State,
    Status,
    StatusChanged,
    Thrown,
    UnitError,
    UnitEvent,
    new_duel_id,
)

__all__ = ["VirtualUnit", "mock_daemon"]

_THROWS_KEPT = 1000
# Longer than any duel that a config allows.
_PATIENCE_S = 180
_T = TypeVar("_T")


@contextlib.asynccontextmanager
async def mock_daemon(countdown_ms: int | None = None) -> AsyncIterator[Client]:
    """A daemon in this event loop, on a private socket. It saves nothing.

    `countdown_ms` fixes the countdown's length, and takes the waits out of the launcher.
    """
    config = Config()
    if countdown_ms is not None:
        config = structs.replace(
            config,
            countdown=Countdown(minimum_ms=max(1, countdown_ms), mean_extra_ms=0),
            launcher=Launcher(hold_ms=0, return_ms=0, cooldown_ms=0),
        )
    controller = Controller(Setup("mock", config), Host(lambda setup: MockBackend()), Store())
    with tempfile.TemporaryDirectory(prefix="showdown-") as folder:
        path = Path(folder, "unit.sock")
        with claim_socket(path) as listener:
            await controller.open()
            async with serve(controller, listener):
                running = asyncio.create_task(controller.run())
                try:
                    yield Client(path)
                finally:
                    controller.stop()
                    await running


class VirtualUnit:
    """A unit for plain, synchronous code. Time passes only inside its methods, and costs nothing.

    Use it in a `with` block. `config` is a config file's text. The seed fixes the countdowns.
    """

    def __init__(self, seed: int = 0, config: str = "") -> None:
        self._backend = MockBackend()
        self._config = parse_config(config)
        self._host = Host(lambda setup: self._backend, random=Random(seed))
        self._store = Store()
        self._throws: deque[Side] = deque(maxlen=_THROWS_KEPT)
        self._unread: deque[Report] = deque(maxlen=_THROWS_KEPT)
        self._request: asyncio.Future[Report] | None = None
        self._on_event: Callable[[UnitEvent], None] = lambda event: None

    def __enter__(self) -> "VirtualUnit":
        self._loop = VirtualTimeLoop()
        self._controller = Controller(Setup("mock", self._config), self._host, self._store)
        self._buttons = MockButtons(self._controller)
        self._loop.run_until_complete(self._controller.open())
        self._running = self._loop.create_task(self._controller.run())
        self._running.add_done_callback(lambda task: self._loop.stop())
        self._call(lambda: self._controller.events.watch(self._note))
        return self

    def __exit__(self, *error: object) -> None:
        with contextlib.closing(self._loop):
            if self._request is not None:
                self._request.cancel()
            self._loop.call_soon(self._controller.stop)
            self._loop.run_until_complete(self._running)

    def status(self) -> Status:
        return self._controller.status()

    @property
    def throws(self) -> list[Side]:
        """Where the cards have flown, oldest first."""
        return list(self._throws)

    def arm(self, request: DuelRequest | None = None) -> None:
        """Ask for a duel, as an engine does. Raises what the daemon would answer."""
        try:
            fields = msgspec.to_builtins(request or DuelRequest(id=new_duel_id()))
            checked = msgspec.convert(fields, DuelRequest)
        except msgspec.ValidationError as error:
            raise UnitError(f"Bad params for duel: {error}.") from None
        self._unread.clear()
        asking = self._call(lambda: self._controller.duel(checked))
        if asking.done():
            self._unread.append(asking.result())
        else:
            self._request = asking

    def press(
        self,
        button: Button | Side,
        after_ms: float = 0,
        hold_ms: float = 30,
        bounce_us: Sequence[int] = (),
    ) -> None:
        """Plan a press and its release. `bounce_us` lists when it opens and closes again."""
        pins = self._config.pins
        wired = {"left": pins.left_paddle, "right": pins.right_paddle, "timer": pins.timer_button}
        if button not in wired or after_ms < 0:
            raise UnitError("Press left, right or timer, now or later.")

        def plan() -> None:
            at_us = self._backend.now_us() + round(after_ms * 1000) if after_ms else None
            self._backend.press(wired[button], at_us, round(hold_ms * 1000), bounce_us)

        self._call(plan)

    def advance(self, ms: float) -> None:
        self._loop.run_until_complete(asyncio.sleep(ms / 1000))

    def wait_for(self, state: State | str) -> None:
        """Run to the very moment at which the unit enters this state."""
        if self.status().state != State(state):
            self._run_until(
                lambda event: isinstance(event, StatusChanged) and event.status.state == state,
                f"state {state}",
            )

    def wait_for_report(self) -> Report:
        """Run until a duel has finished, and return its report."""
        if not self._unread:
            self._run_until(lambda event: isinstance(event, Finished), "a report")
        return self._unread.popleft()

    def duel(self, request: DuelRequest) -> Report:
        """Arm, press the timer button if the request waits for it, and run to the report."""
        self.arm(request)
        if not self._unread and not request.start:
            self._call(lambda: self._buttons.press("timer"))
        return self.wait_for_report()

    def _note(self, event: UnitEvent) -> None:
        if isinstance(event, Thrown):
            self._throws.append(event.toward)
        elif isinstance(event, Finished):
            self._unread.append(event.report)
        self._on_event(event)

    def _call(self, action: Callable[[], _T]) -> _T:
        """Run on the loop, where the mock finds its clock."""

        async def call() -> _T:
            return action()

        return self._loop.run_until_complete(call())

    def _run_until(self, wanted: Callable[[UnitEvent], bool], name: str) -> None:
        came: asyncio.Future[bool] = self._loop.create_future()

        def settle(value: bool) -> None:
            if not came.done():
                came.set_result(value)

        self._on_event = lambda event: settle(True) if wanted(event) else None
        patience = self._loop.call_later(_PATIENCE_S, settle, False)
        try:
            if not self._loop.run_until_complete(came):
                raise UnitError(f"The unit stays {self.status().state}, and {name} does not come.")
        finally:
            patience.cancel()
