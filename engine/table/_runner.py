"""Keeps a table going by itself: its bots, its showdowns, its launcher switch and its duels."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import partial
from typing import Any, Literal, TypeVar

from engine.messages import Message, message_of, say
from engine.present import UnitFollower, under_way, unit_trouble
from engine.table._bots import Pace, next_bot_step
from engine.table._cursor import Cursor
from engine.table._model import Mode, StaleError, StoreError
from engine.table._table import Table
from unit import (
    BusyError,
    Client,
    DuelRequest,
    Finished,
    Report,
    Side,
    State,
    Status,
    StatusChanged,
    UnitError,
    UnitEvent,
)

_NO_UNIT = say("No unit is connected. Enter the result of each showdown by hand.")
_SWITCH_PATIENCE_S = 1.0
_Result = TypeVar("_Result")


class Runner:
    """Does all that no person asks for, as long as `run` runs.

    A `follower` that is passed in is the caller's to run.
    """

    def __init__(
        self,
        table: Table,
        unit: Client | None,
        pace: Pace | None = None,
        follower: UnitFollower | None = None,
    ) -> None:
        self._table = table
        self._unit = unit
        self._pace = pace or Pace()
        self._own_follower = follower is None
        self.follower = follower or (UnitFollower(unit, self._pace.retry_s) if unit else None)
        self._cursor = Cursor(table.store, table.origin, table)
        # Whether the unit's record may hold something that the table has not taken.
        self._behind = True
        self._taking = False
        self._doubted: str | None = None
        # What each part of the runner is stuck on: in English with the cure, and in players' words.
        self._problems: dict[str, tuple[str, Message]] = {}
        self._listeners: list[asyncio.Event] = []
        if unit is None:
            self._problems["unit"] = (str(_NO_UNIT), _NO_UNIT)

    @property
    def status(self) -> Status | None:
        return self.follower.status if self.follower else None

    @property
    def thrown(self) -> Side | None:
        """Which way the launcher went in the duel being shown."""
        return self.follower.thrown if self.follower else None

    @property
    def problem(self) -> str | None:
        """Why the match may be held up, in English."""
        own = (english for english, _ in self._problems.values())
        return (self.follower.problem if self.follower else None) or next(own, None)

    @property
    def problem_message(self) -> Message | None:
        own = (message for _, message in self._problems.values())
        return (self.follower.problem_message if self.follower else None) or next(own, None)

    async def run(self) -> None:
        """Until cancelled."""
        with contextlib.ExitStack() as stack:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._move_bots())
                tasks.create_task(self._look_for_damage())
                tasks.create_task(self._save_off())
                if self._unit is not None and self.follower is not None:
                    stack.callback(self.follower.subscribe(self._hear))
                    tasks.create_task(self._keep_launcher(self._unit))
                    tasks.create_task(self._take_duels(self._unit))
                    tasks.create_task(self._fight_showdowns(self._unit))
                    if self._own_follower:
                        tasks.create_task(self.follower.run())

    async def changes(self) -> AsyncIterator[None]:
        """Wakes at once, and after any change to the table, `status` or `problem`."""
        with self._any_change() as changed:
            while True:
                changed.clear()
                yield
                await changed.wait()

    async def switch_reached_unit(self) -> None:
        """Wait a moment for a unit that answers to show that the match has its launcher off."""

        def in_step() -> bool:
            status = self.status
            return not status or self._may_throw() or self._holder in status.launcher_held_by

        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SWITCH_PATIENCE_S):
                await self._until(in_step)

    async def cut_off_duel(self) -> str | None:
        """The unit's duel that a result entered by hand now stands for, if any.

        That is one which the unit died in, or which the waiting showdown has taken up.
        """
        if self.status is not None and self._table.view(None).showdown is None:
            return None
        return await self._table.call(self._cursor.begun)

    @property
    def _holder(self) -> Literal["page", "terminal"]:
        return "page" if self._table.origin == "page" else "terminal"

    def _may_throw(self) -> bool:
        table = self._table
        return table.over or (not table.off_unsaved and table.view(None).launcher)

    def _hear(self, event: UnitEvent | None) -> None:
        if event is None or isinstance(event, Finished):
            self._behind = True
        elif isinstance(event, StatusChanged):
            self._behind |= event.status.doubted not in (None, self._doubted)
            self._doubted = event.status.doubted
            if event.status.state is State.ARMED:
                self._problems.pop("duel", None)
        self._notify()

    async def _look_for_damage(self) -> None:
        await self._table.store.look_for_damage()
        self._notify()

    async def _save_off(self) -> None:
        table = self._table
        while True:
            await self._until(lambda: table.off_unsaved and not table.over)
            await self._save(table.save_off)

    async def _move_bots(self) -> None:
        changed = asyncio.Event()
        with contextlib.ExitStack() as stack:
            stack.callback(self._table.subscribe(changed.set))
            while True:
                changed.clear()
                revision = self._table.revision
                step = next_bot_step(self._table, self._pace)
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(step[0] if step else None):
                        await changed.wait()
                if changed.is_set():
                    # Whoever made the change, it was saved.
                    self._set_problem("store", None)
                elif step:
                    await self._save(partial(self._move_bot, revision, step[1]))

    def _move_bot(self, revision: int, move: Callable[[], None]) -> None:
        """Make the move, unless a person's was saved while this one waited for the disk."""
        with self._table.store.lock:
            if self._table.revision == revision:
                move()

    async def _keep_launcher(self, unit: Client) -> None:
        while True:
            on = self._may_throw()
            try:
                await self._for_as_long_as(
                    partial(self._switch_is, on), unit.keep_launcher(on, self._holder)
                )
            except UnitError:
                # The follower shows a unit that has gone.
                await asyncio.sleep(self._pace.retry_s)

    def _switch_is(self, on: bool) -> bool:
        return self._may_throw() == on

    async def _take_duels(self, unit: Client) -> None:
        noted: str | None = None
        while True:
            await self._until(partial(self._has_news, noted))
            begun, behind, self._behind = self._begun(), self._behind, False
            self._taking = True
            try:
                if behind:
                    await self._cursor.catch_up(unit)
                if begun is not None and begun != noted:
                    await self._table.call(self._cursor.note_begun, begun)
                    noted = begun
                self._set_problem("record", None)
            except (UnitError, StoreError, StaleError) as error:
                self._behind = True
                if isinstance(error, StoreError):
                    self._set_problem("record", error)
                await asyncio.sleep(self._pace.retry_s)
            finally:
                self._taking = False
                self._notify()

    def _has_news(self, noted: str | None) -> bool:
        return self.status is not None and (self._behind or self._begun() not in (None, noted))

    def _begun(self) -> str | None:
        """The duel under way, if the unit's record would bring it to this table unasked."""
        status, asked = self.status, self._table.asked
        if status is None or not under_way(status) or self._table.view(None).mode is Mode.DEALT:
            return None
        return None if asked and asked.id == status.duel else status.duel

    async def _fight_showdowns(self, unit: Client) -> None:
        table = self._table
        while True:
            await self._until(lambda: self._may_ask() or self._duel_problem_is_past())
            if self._duel_problem_is_past():
                self._set_problem("duel", None)
            elif (request := table.asked) is None:
                await self._save(table.duel_request)
            elif report := await self._for_as_long_as(
                partial(self._asks, request), self._ask(unit, request)
            ):
                # Timer-button duels that were fought before this one go on the sheet before it.
                self._behind = True
                self._notify()
                await self._until(self._caught_up)
                await self._save(partial(table.record, report))
            elif table.asked != request:
                await self._withdraw(unit, request)

    def _may_ask(self) -> bool:
        """Whether a showdown waits, and the table has taken every duel that came before it.

        With real cards, the next timer-button duel counts for a showdown that has been asked for.
        An earlier duel that was still on its way would count instead.
        """
        return self._table.view(None).showdown is not None and self._caught_up()

    def _caught_up(self) -> bool:
        """A dealt match takes no timer-button duels, so it never waits for them."""
        return self._table.view(None).mode is Mode.DEALT or not (self._behind or self._taking)

    def _duel_problem_is_past(self) -> bool:
        return "duel" in self._problems and self._table.asked is None

    def _asks(self, request: DuelRequest) -> bool:
        return self._table.asked == request

    async def _ask(self, unit: Client, request: DuelRequest) -> Report | None:
        if request.start:
            await asyncio.sleep(self._pace.think_s)
        try:
            report = await unit.duel(request)
        except UnitError as error:
            # A duel that the timer button began a moment sooner will count for these two.
            self._set_problem(
                "duel", None if isinstance(error, BusyError) and self._begun() else error
            )
            await asyncio.sleep(self._pace.retry_s)
            return None
        self._set_problem("duel", None)
        return report

    async def _withdraw(self, unit: Client, request: DuelRequest) -> None:
        now = self._table.asked
        if now and now.id == request.id and now.ghost_us.keys() == request.ghost_us.keys():
            # Only its terms changed. Let the unit disarm, or it would join the old request.
            await asyncio.sleep(self._pace.retry_s)
            return
        # Hanging up disarms, but a countdown would run on: to throw at someone, or with a paddle
        # that nobody presses, since a bot has just been given its seat.
        with contextlib.suppress(UnitError):
            await unit.cancel(request.id)

    async def _save(self, change: Callable[[], object]) -> None:
        try:
            await self._table.call(change)
        except StaleError:
            pass
        except StoreError as error:
            self._set_problem("store", error)
            await asyncio.sleep(self._pace.retry_s)

    async def _for_as_long_as(
        self, wanted: Callable[[], bool], work: Coroutine[Any, Any, _Result]
    ) -> _Result | None:
        """The work's result, or None if it was given up."""
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: self._notify())
        try:
            await self._until(lambda: task.done() or not wanted())
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
        return None if task.cancelled() else task.result()

    async def _until(self, condition: Callable[[], bool]) -> None:
        with self._any_change() as changed:
            while not condition():
                await changed.wait()
                changed.clear()

    def _set_problem(self, source: str, error: Exception | None) -> None:
        before = self._problems.pop(source, None)
        if error is not None:
            message = unit_trouble(error) if isinstance(error, UnitError) else message_of(error)
            self._problems[source] = (str(error), message)
        if self._problems.get(source) != before:
            self._notify()

    def _notify(self) -> None:
        for listener in self._listeners:
            listener.set()

    @contextlib.contextmanager
    def _any_change(self) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()
        unsubscribe = self._table.subscribe(changed.set)
        self._listeners.append(changed)
        try:
            yield changed
        finally:
            self._listeners.remove(changed)
            unsubscribe()
