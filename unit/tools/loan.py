"""A tool's hold on the pins: borrowed from any running daemon, with the servo behind a clearance.

A maker at a terminal is beside the unit. One with a phone may be in another room, so for them the
servo gets pulses only for a minute after a press of the unit's own timer button.
"""

import asyncio
import math
import os
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from hw import (
    Backend,
    Complete,
    Edge,
    Event,
    Fault,
    HardwareError,
    Lost,
    PinPlan,
    Timing,
    choose_backend,
    create_backend,
)
from unit.client import Client, NotListeningError
from unit.config.edit import lines_to_add, require_writable, save_settings
from unit.config.header import Layout
from unit.config.load import load_config
from unit.config.model import NO_BODY, Config, LauncherConfig, Part, Setting
from unit.daemon.storage import read_switches
from unit.launcher import Launcher
from unit.protocol import BusyError, Status, UnitError, UnreachableError
from unit.support.files import write_atomically
from unit.support.paths import default_config, default_socket, default_state_dir, results_folder
from unit.tools.machine import Machine
from unit.tools.maker import Maker, Question, Show, Topic
from unit.tools.miswired import Mistake, MiswiredUnit

WINDOW_S = 60.0
# Longer than any one movement of a tool, so that one which begins in the window ends in it.
_MOVEMENT_S = 15.0
# A press long after the question is a child starting a duel, not an answer.
_PATIENCE_S = 30.0
_HAND_AWAY_S = 2.0
# Longer than noise or a knock, and shorter than any finger's press.
_PRESS_US = 20_000

_SHOW_PRESENCE = Question(
    Topic.SHOW_PRESENCE,
    "Press the unit's TIMER BUTTON to show that you are beside it, then take your hand away. "
    "The servo moves two seconds later.",
    {"n": "do not move it"},
)
_SWITCHED_OFF = Question(
    Topic.LAUNCHER_OFF,
    "The launcher is switched off. Move it all the same? It stays off for games.",
    {"y": "yes, move it", "n": "no"},
)
_EDGES_KEPT = 100_000
_EDGES_REPORTED = 4000
_SETTLE_S = 0.05
_ANSWER_S = 3.0

# What a tool raises for the maker to read.
TOOL_ERRORS = (UnitError, HardwareError)


class NotClearedError(UnitError):
    """The servo was left where it is. The tool may go on."""


class Clearance:
    """Asks the maker before a movement. With no maker, the command's options have said yes."""

    def __init__(
        self,
        layout: Layout,
        maker: Maker | None,
        switched_on: Callable[[], Awaitable[bool]],
        *,
        remote: bool,
    ) -> None:
        self._layout = layout
        self._maker = maker
        self._switched_on = switched_on
        self._hands_clear = maker is None
        self._overruled = False
        self._attended_until = -math.inf if remote else math.inf
        self._down_at_us: int | None = None
        self._pressed = asyncio.Event()

    def hear(self, edge: Edge, at_rest: bool) -> None:
        """Only a press with its release counts, so a stuck or inverted switch admits nobody."""
        if edge.pin != self._layout.pins["timer_button"]:
            return
        if edge.level != at_rest:
            self._down_at_us = edge.at_us
        elif self._down_at_us is not None:
            if edge.at_us - self._down_at_us >= _PRESS_US:
                self._pressed.set()
            self._down_at_us = None

    async def is_given(self) -> bool:
        """Whether the servo may move with no further question."""
        if await self._held_by_switch():
            return False
        return self._hands_clear and asyncio.get_running_loop().time() < self._attended_until

    async def to_move(self) -> None:
        """Returns once the servo may move, or raises `NotClearedError`."""
        layout = self._layout
        if "servo" not in layout.pins:
            raise NotClearedError(f'{layout.section}.servo is "none". Give the servo a pin first.')
        if not layout.config.may_move(layout.backend):
            raise NotClearedError(NO_BODY)
        # Each question takes time, in which the answer to another may change.
        while not await self.is_given():
            if await self._held_by_switch():
                await self._require(_SWITCHED_OFF, "The launcher is switched off")
                self._overruled = True
            elif not self._hands_clear:
                text = (
                    "The servo moves next. Is it plugged in, are the cards off, and is every hand "
                    f"and face clear of the {layout.body.moving_part}?"
                )
                answers = {"y": "yes, move it", "n": "no, leave it"}
                await self._require(Question(Topic.HANDS_CLEAR, text, answers), "You said no")
                self._hands_clear = True
            elif self._maker is not None:
                await self._wait_for_presence(self._maker)
            else:
                raise NotClearedError("Nobody is at the unit, so the servo did not move.")

    async def _held_by_switch(self) -> bool:
        if await self._switched_on():
            self._overruled = False
            return False
        return not self._overruled

    async def _require(self, question: Question, refusal: str) -> None:
        if self._maker is None or await self._maker.ask(question) != "y":
            raise NotClearedError(f"{refusal}, so the servo did not move.")

    async def _wait_for_presence(self, maker: Maker) -> None:
        self._pressed.clear()
        pressed = asyncio.ensure_future(self._pressed.wait())
        declined = asyncio.ensure_future(maker.ask(_SHOW_PRESENCE))
        try:
            done, _ = await asyncio.wait(
                (pressed, declined), timeout=_PATIENCE_S, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            pressed.cancel()
            declined.cancel()
        if done != {pressed}:
            raise NotClearedError("The timer button was not pressed, so the servo did not move.")
        until = asyncio.get_running_loop().time() + WINDOW_S - _MOVEMENT_S
        await asyncio.sleep(_HAND_AWAY_S)
        self._attended_until = until


class BackendStoppedError(UnitError):
    pass


class Bench:
    """The pins as a tool uses them. However its block ends, every output goes off."""

    def __init__(self, backend: Backend, plan: PinPlan, clearance: Clearance | None = None) -> None:
        self.backend = backend
        # The run's last edges on its inputs, for a bug report.
        self.history: deque[Edge] = deque(maxlen=_EDGES_REPORTED)
        self._clearance = clearance
        self.on_edge: Callable[[Edge], None] = lambda edge: None
        self.lost: str | None = None
        self._plan = plan
        self._first_levels: Mapping[int, bool] = {}
        self._levels: dict[int, bool] = {}
        self._edges: deque[Edge] = deque(maxlen=_EDGES_KEPT)
        self._complete = asyncio.Event()
        self._launcher: Launcher | None = None
        self._launcher_config: LauncherConfig | None = None
        self._fault: str | None = None
        self._scope: asyncio.Timeout | None = None

    def level(self, pin: int) -> bool:
        """An input's level after the last edge that was taken."""
        return self._levels[pin]

    async def take_edges(self) -> dict[int, list[Edge]]:
        """Each input's edges since the last call, in time order."""
        await asyncio.sleep(_SETTLE_S)
        self._complete.clear()
        self.backend.sync(0)
        reason = f"it gave no answer for {_ANSWER_S:.0f} seconds"
        deadline = asyncio.get_running_loop().call_later(_ANSWER_S, self._stop, reason)
        try:
            await self._complete.wait()
        finally:
            deadline.cancel()
        taken: dict[int, list[Edge]] = {pin: [] for pin in self._levels}
        for edge in sorted(self._edges, key=lambda edge: edge.at_us):
            taken[edge.pin].append(edge)
            self._levels[edge.pin] = edge.level
        self._edges.clear()
        return taken

    async def launcher(self, config: LauncherConfig) -> Launcher:
        """A launcher with these settings, for one movement that the maker has cleared.

        A tool has no other way to the servo. Raises `NotClearedError`.
        """
        assert self._clearance is not None
        if self._launcher is not None and config != self._launcher_config:
            await self._launcher.wait_until_ready()
            self._launcher = None
        await self._clearance.to_move()
        if self._launcher is None:
            assert self._plan.servo is not None
            self._launcher = Launcher(self.backend, self._plan.servo, config)
            self._launcher_config = config
        return self._launcher

    async def may_move(self) -> bool:
        """Whether `launcher` would ask nothing."""
        return self._clearance is not None and await self._clearance.is_given()

    @asynccontextmanager
    async def opened(self) -> AsyncIterator["Bench"]:
        """A fault breaks off whatever the block is waiting for, with `BackendStoppedError`."""
        try:
            self._first_levels = await self.backend.open(self._plan, self._receive)
            self._levels = dict(self._first_levels)
            if self._fault is None:
                async with asyncio.timeout(None) as self._scope:
                    yield self
                return
        except TimeoutError:
            if self._fault is None:
                raise
        finally:
            self._scope = None
            if self._launcher is not None:
                self._launcher.abandon()
            await self.backend.close()
        raise BackendStoppedError(
            f"The backend stopped: {self._fault.rstrip('.')}. The doctor may name the cause."
        )

    def _receive(self, event: Event) -> None:
        if isinstance(event, Edge):
            if any(line.pin == event.pin for line in self._plan.inputs):
                self._edges.append(event)
                self.history.append(event)
                if self._clearance is not None and event.pin in self._first_levels:
                    self._clearance.hear(event, self._first_levels[event.pin])
            self.on_edge(event)
        elif isinstance(event, Complete):
            self._complete.set()
        elif isinstance(event, Lost):
            self.lost = event.reason
        elif isinstance(event, Fault):
            self._stop(event.reason)

    def _stop(self, reason: str) -> None:
        if self._fault is None:
            self._fault = reason
            if self._scope is not None:
                self._scope.reschedule(0)


class FoundDaemon(Struct, frozen=True):
    client: Client
    status: Status

    def runs_on(self, config_path: Path | None) -> bool:
        theirs, ours = self.status.config, config_path
        return (theirs and os.path.realpath(theirs)) == (ours and os.path.realpath(ours))


async def find_daemon(socket_path: Path | None) -> FoundDaemon | None:
    """None if nothing listens, so that the pins are free. Any other failure is an error."""
    client = Client(socket_path)
    try:
        return FoundDaemon(client, await client.status())
    except NotListeningError:
        return None


def config_in_use(named: Path | None, daemon: FoundDaemon | None) -> Path | None:
    if named is not None or daemon is None:
        return named or default_config()
    return None if daemon.status.config is None else Path(daemon.status.config)


def backend_in_use(config: Config, path: Path | None, daemon: FoundDaemon | None) -> str:
    """A daemon's own --backend outranks its config, and it has already settled what auto means."""
    if daemon and (config.backend == "auto" or daemon.runs_on(path)):
        return daemon.status.backend
    return config.backend


class NotLentError(UnitError):
    """A daemon holds the pins, and will not or cannot lend them."""


class ToolResult(Struct, frozen=True, kw_only=True):
    """One run of one tool, with the raw edges that its findings rest on."""

    version: int = 1
    tool: str
    backend: str
    timing: Timing
    found: Any
    pins: dict[Part, int]
    edges: list[Edge]


class Loan(Struct, frozen=True):
    """One tool's hold on the pins, and the config that it works to."""

    layout: Layout
    # Not yet opened.
    backend: Backend
    config_path: Path | None = None
    daemon: FoundDaemon | None = None
    # The maker has a phone, and may be in another room.
    remote: bool = False
    state_dir: Path = field(default_factory=default_state_dir)
    machine: Machine = field(default_factory=Machine)
    # For when the maker is gone with no word, and may still be doing what they were asked.
    mark_lost: Callable[[], None] = lambda: None

    @property
    def simulated(self) -> MiswiredUnit | None:
        return self.backend if isinstance(self.backend, MiswiredUnit) else None

    def bench(self, maker: Maker | None) -> Bench:
        """Every part of the unit, with the servo behind the maker's clearance."""
        clearance = Clearance(self.layout, maker, self._switched_on, remote=self.remote)
        return Bench(self.backend, self.layout.config.plan(self.layout.backend), clearance)

    def switches_bench(self) -> Bench:
        """It takes no output, so nothing can be thrown."""
        return Bench(self.backend, PinPlan(self.layout.config.plan(self.layout.backend).inputs))

    def require_savable(self) -> None:
        """Fail now, and not after the maker's work."""
        if self.config_path is not None:
            require_writable(self.config_path)

    def save(self, settings: Mapping[str, Setting]) -> str:
        """Save to the config. Returns what to tell the maker."""
        path = self.config_path
        if path is None:
            advice = "No config file is in use. Make one (showdown-unit config init FILE), and set:"
            return f"{advice}\n{lines_to_add(settings)}"
        saved = save_settings(path, settings)
        if self.daemon is None:
            return saved
        if self.daemon.runs_on(path):
            return f"{saved}\nThe daemon takes it up now."
        return f"{saved}\nThe daemon does not run on that file, so nothing changes for it."

    async def offer(
        self, maker: Maker, show: Show, text: str, settings: Mapping[str, Setting]
    ) -> bool:
        """Ask whether to save these. True if they were saved."""
        # A simulated unit's mistakes are nobody's wiring, unless the config is that unit's own.
        if not settings or self.config_path is None or (self.simulated and not self.daemon):
            return False
        answers = {"y": "save it", "n": "leave the config as it is"}
        question = Question(Topic.SAVE, f"{text}\n{lines_to_add(settings)}", answers)
        if await maker.ask(question) != "y":
            return False
        show(self.save(settings))
        return True

    def keep(self, tool: str, found: object, bench: Bench, show: Show) -> None:
        """Keep a tool's result for the bug report."""
        result = ToolResult(
            tool=tool,
            backend=self.layout.backend,
            timing=bench.backend.timing,
            found=found,
            pins=self.layout.pins,
            edges=list(bench.history),
        )
        # A try on the simulated unit must not replace what the real one showed.
        name = f"{tool}-simulated" if self.simulated else tool
        try:
            (folder := results_folder(self.state_dir)).mkdir(parents=True, exist_ok=True)
            write_atomically(folder / f"{name}.json", msgspec.json.encode(result))
        except OSError as error:
            show(f"A bug report will lack this result: {self.state_dir}: {error.strerror}.")

    async def _switched_on(self) -> bool:
        if self.daemon is not None:
            return (await self.daemon.client.status()).launcher
        # The real unit's stored switch says nothing of a simulated one.
        return self.simulated is not None or read_switches(self.state_dir)[0].launcher


@asynccontextmanager
async def borrow_pins(
    config_path: Path | None,
    backend_name: str | None,
    socket_path: Path | None,
    mistakes: Collection[Mistake] = (),
    built_to: Config | None = None,
    *,
    remote: bool = False,
    state_dir: Path | None = None,
) -> AsyncIterator[Loan]:
    """The simulated unit is wired to `built_to`, or else to the config, but for the mistakes."""
    # Trying a tool on the mock must neither pause the real unit nor change its config.
    rehearsal = backend_name == "mock" and socket_path is None
    try:
        daemon = None if rehearsal else await find_daemon(socket_path)
    except UnreachableError as error:
        place = socket_path or default_socket()
        raise NotLentError(f"The daemon at {place} cannot lend its pins. {error}") from None
    if backend_name == "mock" and daemon and daemon.status.backend != "mock":
        raise UnitError("That unit is real. To try the simulated one, leave out --socket.")
    path = config_path if rehearsal else config_in_use(config_path, daemon)
    config = load_config(path)
    name = backend_name or backend_in_use(config, path, daemon)
    if mistakes and name != "mock":
        raise UnitError("--miswire is for the simulated unit. Add --backend mock.")

    async with AsyncExitStack() as stack:
        try:
            lending = await stack.enter_async_context(daemon.client.lend()) if daemon else None
        except BusyError as error:
            raise NotLentError(f"The daemon cannot lend its pins now. {error}") from None

        def mark_lost() -> None:
            if lending is not None:
                lending.lost = True

        name = choose_backend(name, config.options()).name
        backend: Backend
        if name == "mock":
            backend = MiswiredUnit(built_to or config, mistakes)
            backend.build_into(config.body)
        else:
            backend = create_backend(name, config.options())
        folder = state_dir or default_state_dir()
        yield Loan(Layout(config, name), backend, path, daemon, remote, folder, mark_lost=mark_lost)
