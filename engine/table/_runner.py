"""Keeps a table going by itself: moves its bots and has the unit fight its showdowns."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Iterator
from functools import partial
from typing import Self

from msgspec import Struct

from engine.bots import choose_move
from engine.rules import Phase
from engine.table._model import Mode, StaleError, StoreError, TableView
from engine.table._table import Table
from unit import (
    Client,
    DuelRequest,
    Finished,
    Report,
    Side,
    State,
    Status,
    StatusChanged,
    Thrown,
    UnitError,
)

_NO_UNIT = "No unit is connected. Enter the result of each showdown by hand."
_Step = tuple[float, Callable[[], None]]  # how long to wait, and what to do then


class Pace(Struct, frozen=True, kw_only=True):
    think_s: float = 1.2
    # How long bots leave people to call UNO, or to catch someone who has not.
    uno_window_s: float = 3.5
    after_duel_s: float = 2.5
    retry_s: float = 0.5

    @classmethod
    def instant(cls) -> Self:
        return cls(think_s=0, uno_window_s=0, after_duel_s=0, retry_s=0.02)


class Runner:
    def __init__(self, table: Table, unit: Client | None, pace: Pace | None = None) -> None:
        self.status: Status | None = None
        # Which way the launcher went in the duel being shown.
        self.thrown: Side | None = None
        self._table = table
        self._unit = unit
        self._pace = pace or Pace()
        self._problems: dict[str, str] = {} if unit else {"unit": _NO_UNIT}
        self._listeners: list[asyncio.Event] = []

    @property
    def problem(self) -> str | None:
        """Why the match may be held up, in words for the players."""
        fault = self.status.fault if self.status else None
        return fault or next(iter(self._problems.values()), None)

    async def run(self) -> None:
        """Until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._move_bots())
            if self._unit is not None:
                tasks.create_task(self._fight_showdowns(self._unit))
                tasks.create_task(self._watch(self._unit))

    async def changes(self) -> AsyncIterator[None]:
        """Wakes at once, and after any change to the table, `status` or `problem`."""
        with self._table_changes() as changed:
            self._listeners.append(changed)
            try:
                while True:
                    changed.clear()
                    yield
                    await changed.wait()
            finally:
                self._listeners.remove(changed)

    async def _move_bots(self) -> None:
        with self._table_changes() as changed:
            while True:
                changed.clear()
                step = next_bot_step(self._table, self._pace)
                await _wait(changed, step[0] if step else None)
                if changed.is_set():
                    # Whoever made the change, it was saved.
                    self._set_problem("store", None)
                elif step:
                    await self._save(step[1])

    async def _fight_showdowns(self, unit: Client) -> None:
        with self._table_changes() as changed:
            while True:
                changed.clear()
                if self._table.view(None).showdown is None:
                    self._set_problem("duel", None)
                    await changed.wait()
                elif await self._save(self._table.duel_request):
                    await self._fight(unit, changed)

    async def _fight(self, unit: Client, changed: asyncio.Event) -> None:
        request = self._table.duel_request()
        assert request is not None
        duel = asyncio.create_task(self._ask(unit, request))
        duel.add_done_callback(lambda _: changed.set())
        try:
            while not duel.done() and self._still_wanted(request):
                changed.clear()
                await changed.wait()
        finally:
            duel.cancel()
            await asyncio.wait([duel])
        if duel.cancelled():
            await self._withdraw(unit, request)
        elif report := duel.result():
            await self._save(partial(self._table.record, report))

    async def _ask(self, unit: Client, request: DuelRequest) -> Report | None:
        if request.start:
            await asyncio.sleep(self._pace.think_s)
        try:
            report = await unit.duel(request)
        except UnitError as error:
            self._set_problem("duel", str(error))
            await asyncio.sleep(self._pace.retry_s)
            return None
        self._set_problem("duel", None)
        return report

    def _still_wanted(self, request: DuelRequest) -> bool:
        pending = self._table.view(None).showdown
        if pending is None or pending.duel_id != request.id:
            return False
        return self._table.duel_request() == request

    async def _withdraw(self, unit: Client, request: DuelRequest) -> None:
        pending = self._table.view(None).showdown
        if pending is not None and pending.duel_id == request.id:
            # Only its terms changed. Let the unit disarm, or it would join the old request.
            await asyncio.sleep(self._pace.retry_s)
            return
        # Hanging up disarms, but a countdown would run on and throw at someone.
        with contextlib.suppress(UnitError):
            await unit.cancel(request.id)

    async def _watch(self, unit: Client) -> None:
        while True:
            try:
                async for event in unit.watch():
                    match event:
                        case StatusChanged():
                            first = self.status is None
                            self._show(event.status)
                            if first:
                                await self._catch_up(unit)
                        case Thrown():
                            self.thrown = event.toward
                            self._notify()
                        case Finished() if event.report.free:
                            await self._record_free(event.report)
            except UnitError as error:
                self._set_problem("unit", str(error))
            if self.status is not None:
                self.status = None
                self._notify()
            await asyncio.sleep(self._pace.retry_s)

    def _show(self, status: Status) -> None:
        self.status = status
        if status.state in (State.ARMED, State.COUNTDOWN):
            self.thrown = None
        self._problems.pop("unit", None)
        if status.state is State.ARMED:
            self._problems.pop("duel", None)
        self._notify()

    async def _catch_up(self, unit: Client) -> None:
        """Free duels fought since the last one that the table knows of."""
        if self._table.view(None).mode is Mode.DEALT:
            return
        missed: list[Report] = []
        for report in await unit.recent():
            if self._table.has_recorded(report.id):
                for free in reversed(missed):
                    await self._record_free(free)
                return
            if report.free:
                missed.append(report)

    async def _record_free(self, report: Report) -> None:
        await self._save(partial(self._table.record, report))

    async def _save(self, change: Callable[[], object]) -> bool:
        try:
            change()
        except StaleError:
            return False
        except StoreError as error:
            self._set_problem("store", str(error))
            await asyncio.sleep(self._pace.retry_s)
            return False
        return True

    def _set_problem(self, source: str, problem: str | None) -> None:
        if self._problems.get(source) == problem:
            return
        if problem is None:
            del self._problems[source]
        else:
            self._problems[source] = problem
        self._notify()

    def _notify(self) -> None:
        for listener in self._listeners:
            listener.set()

    @contextlib.contextmanager
    def _table_changes(self) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        unsubscribe = self._table.subscribe(changed.set)
        try:
            yield changed
        finally:
            unsubscribe()


def next_bot_step(table: Table, pace: Pace) -> _Step | None:
    """What the bots will do if nobody acts first."""
    view = table.view(None)
    bots = [seat for seat, player in enumerate(view.players) if player.bot]
    if view.round is None or view.winner is not None or view.abandoned:
        return None
    if view.round.phase is Phase.OVER:
        only_bots = len(bots) == len(view.players)
        return (pace.after_duel_s, partial(table.deal, view.revision)) if only_bots else None
    seen = table.view(view.round.turn).round if view.round.turn in bots else view.round
    assert seen is not None
    move = choose_move(seen, bots, view.rules, table.chance())
    if move is None:
        return None
    return _delay(view, pace), partial(table.move, view.revision, move)


def _delay(view: TableView, pace: Pace) -> float:
    if view.round is not None and view.round.exposed is not None:
        return pace.uno_window_s
    if view.duels and view.duels[-1].entry == view.revision:
        return pace.after_duel_s
    return pace.think_s


async def _wait(event: asyncio.Event, seconds: float | None) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
