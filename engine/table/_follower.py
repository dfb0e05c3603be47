"""Finds the unit, or simulates one, and keeps up with its status and its record of duels.

The unit's record is the truth, and no report comes to a table by any other way. Whatever was down,
and for however long, the table reads back through it to the last duel that it dealt with, takes
the newer ones in order, and moves its place on. So each duel reaches it exactly once. One that it
has no use for, as when the match is over, is passed for good.

A match may begin, or be restored, while the record cannot be read. The place then holds that
moment, by the machine's boot and uptime, with which the unit stamps each duel too.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from engine.messages import say
from engine.rules import GameError
from engine.table._database import as_json, from_note
from engine.table._model import SHOWN, Mode
from engine.table._store import Store
from engine.table._table import Table
from engine.table.entries import Fought
from unit import (
    Button,
    Client,
    Report,
    Side,
    State,
    Status,
    StatusChanged,
    Thrown,
    UnitError,
    UnitEvent,
    UnreachableError,
    boot_id,
    find_unit,
)

# A frozen daemon keeps its socket open and says nothing, just as an idle one does. So it is asked.
_ASK_EVERY_S = 2.0
_ANSWER_WITHIN_S = 4.0
Subscriber = Callable[[UnitEvent | None], None]
Simulation = Callable[[], AbstractAsyncContextManager[Client]]


async def unit_to_follow(socket_path: Path | None) -> Client | None:
    """A unit that was named or installed is never stood in for, even while it is down."""
    try:
        return await find_unit(socket_path)
    except UnitError:
        return Client(socket_path)


def _plain_simulation() -> AbstractAsyncContextManager[Client]:
    from unit.mock import mock_daemon  # A table with a real unit never loads it.

    return mock_daemon()


class UnitFollower:
    """The unit as it is now, through restarts and freezes, for as long as `run` runs.

    Given no client, it looks for a unit until one turns up, or until `simulate` is called.
    """

    def __init__(
        self,
        unit: Client | Path | None,
        simulation: Simulation = _plain_simulation,
        retry_s: float = 0.5,
    ) -> None:
        self.client = unit if isinstance(unit, Client) else None
        # None while the unit does not answer. `error` then says why, if there is a unit at all.
        self.status: Status | None = None
        self.error: UnitError | None = None
        # The latest report since the unit was first followed.
        self.last: Report | None = None
        # Which way the launcher went in the duel being shown.
        self.thrown: Side | None = None
        # Moves on whenever the unit's record of duels may hold something new.
        self.record_changes = 0
        self.may_simulate = False
        self._socket_path = None if isinstance(unit, Client) else unit
        self._simulation = simulation
        self._simulate = asyncio.Event()
        self._retry_s = retry_s
        self._subscribers: list[Subscriber] = []

    @property
    def simulating(self) -> bool:
        return self._simulate.is_set()

    def subscribe(self, callback: Subscriber) -> Callable[[], None]:
        """Call back with each event once it has been applied, and with None on any other change."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    def simulate(self) -> None:
        if not self.may_simulate:
            raise GameError(say("This table has a unit already, so none is simulated."))
        self._simulate.set()

    async def press(self, button: Button) -> None:
        await self.reached().press(button)

    async def set_launcher(self, on: bool) -> None:
        """Work the unit's one switch. Only a person's own act may ask for "on"."""
        await self.reached().set(launcher=on)

    def reached(self) -> Client:
        if self.client is None:
            raise UnreachableError("No unit is connected.")
        return self.client

    async def run(self) -> None:
        """Until cancelled."""
        async with contextlib.AsyncExitStack() as stack:
            self.client = (
                self.client
                or await self._search()
                or await stack.enter_async_context(self._simulation())
            )
            self.may_simulate = False
            while True:
                try:
                    await self._follow(self.client)
                except UnitError as error:
                    self._lose(error)
                await asyncio.sleep(self._retry_s)

    async def _search(self) -> Client | None:
        while not self.simulating:
            if client := await unit_to_follow(self._socket_path):
                self._simulate.clear()
                return client
            if not self.may_simulate:
                self.may_simulate = True
                self._tell(None)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(self._retry_s):
                    await self._simulate.wait()
        return None

    async def _follow(self, client: Client) -> None:
        """Not a TaskGroup: before Python 3.13, one whose task fails can swallow a cancellation."""
        tasks = [asyncio.create_task(job) for job in (self._watch(client), _check_pulse(client))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        done.pop().result()

    async def _watch(self, client: Client) -> None:
        async for event in client.watch():
            match event:
                case StatusChanged(status=status):
                    is_another_duel = status.duel not in (None, self.status and self.status.duel)
                    if status.state is State.COUNTDOWN or is_another_duel:
                        self.thrown = None
                    if self.status is None or self.status.record_changes != status.record_changes:
                        self.record_changes += 1
                        if self.status is not None:
                            self.last = next(iter(await client.recent(1)), None)
                    self.status, self.error = status, None
                case Thrown():
                    self.thrown = event.toward
            self._tell(event)

    def _lose(self, error: UnitError) -> None:
        is_news = self.status is not None or str(error) != str(self.error)
        self.status, self.error = None, error
        if is_news:
            self._tell(None)

    def _tell(self, event: UnitEvent | None) -> None:
        for callback in list(self._subscribers):
            callback(event)


async def _check_pulse(client: Client) -> None:
    while True:
        await asyncio.sleep(_ASK_EVERY_S)
        try:
            async with asyncio.timeout(_ANSWER_WITHIN_S):
                await client.status()
        except TimeoutError:
            raise UnreachableError(
                f"The unit at {client.socket_path} does not answer: it may be frozen. Restart it."
            ) from None


# The place is several ids and not one, since a unit that could not save may lose its newest duels.
_IDS_KEPT = 20
_LONG_PAGE = 200
_NOTE = "table.cursor.{}"


class _Uptime(Struct, frozen=True):
    boot: str
    uptime_ms: int

    def came_before(self, report: Report) -> bool | None:
        """None if they are of two earlier boots, which nothing puts in order."""
        if report.boot == self.boot:
            return self.uptime_ms <= report.uptime_ms
        if report.boot == boot_id():
            return True
        # An early release stamped no duel.
        return False if self.boot == boot_id() or not report.boot else None


class _Place(Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1
    # The match that the next duels belong to. None: whichever starts next.
    match: int | None
    # The unit's socket. Another unit's record is not news.
    unit: str = ""
    # The ids of the latest duels that have been dealt with, newest first.
    seen: tuple[str, ...] = ()
    # The latest duel that was seen to begin, and in which round.
    begun: tuple[str, int] | None = None
    # No duel that began before this is the match's.
    since: _Uptime | None = None
    # Duels that may or may not be, oldest first, until a person says.
    unplaced: tuple[Report, ...] = ()


def place_after_restore(uptime_s: float) -> dict[str, str]:
    """The note to store with restored matches. Only the page's can have real cards."""
    place = _Place(match=None, since=_Uptime(boot_id(), int(uptime_s * 1000)))
    return {_NOTE.format("page"): as_json(place)}


class Cursor:
    """One front end's place. It is stored as a note, and read afresh at each use."""

    def __init__(self, store: Store, origin: str) -> None:
        # Where the duels go. It is changed only with the store's lock held.
        self.table: Table | None = None
        # How many duels wait for `place_duels`.
        self.unplaced = 0
        self._store = store
        self._key = _NOTE.format(origin)

    async def catch_up(self, unit: Client) -> None:
        """Raises UnitError or StoreError, and then nothing is lost by trying again."""
        while True:
            table, place = await self._store.call(lambda: (self.table, self._place()))
            record = await self._read_back(unit, place.seen if place else ())
            if await self._store.call(self._take, table, place, str(unit.socket_path), record):
                return

    def note_begun(self, duel_id: str) -> None:
        with self._store.lock:
            if self.table and (place := self._place()):
                self._put(replace(place, begun=(duel_id, self.table.view(None).round_number)))

    def begun(self) -> str | None:
        """The latest duel that was seen to begin in this round."""
        place = self._place()
        if self.table is None or place is None or place.begun is None:
            return None
        duel_id, round_number = place.begun
        return duel_id if round_number == self.table.view(None).round_number else None

    def place_duels(self, keep: bool) -> None:
        with self._store.lock:
            if self.table and (place := self._place()):
                for report in place.unplaced if keep else ():
                    if not self.table.has_recorded(report.id):
                        self.table.enter(Fought(report))
                self._put(replace(place, unplaced=()))
            self.unplaced = 0

    def handed_on(self, uptime_s: float | None) -> dict[str, str]:
        """The note to store with a new match. Give the time unless the place is up to date."""
        place = self._place() or _Place(match=None)
        since = None if uptime_s is None else _Uptime(boot_id(), int(uptime_s * 1000))
        new = _Place(match=None, unit=place.unit, seen=place.seen, since=since)
        return {self._key: as_json(new)}

    async def _read_back(self, unit: Client, seen: tuple[str, ...]) -> list[Report]:
        """The record, newest first, at least as far back as a duel that has been seen."""
        record = page = await unit.recent(_IDS_KEPT)
        limit = _IDS_KEPT
        while self.table and len(page) == limit and not any(each.id in seen for each in page):
            limit = _LONG_PAGE
            page = await unit.recent(limit, before=page[-1].id)
            record = record + page
        return record

    def _take(
        self, table: Table | None, place: _Place | None, unit: str, record: list[Report]
    ) -> bool:
        """False if the table or its place has changed since the record was read."""
        with self._store.lock:
            if (self.table, self._place()) != (table, place):
                return False
            moved = _Place(
                match=table.id if table else None,
                unit=unit,
                seen=tuple(report.id for report in record[:_IDS_KEPT]),
            )
            if table:
                new, unsure = self._news(table, place, unit, record)
                for report in record[len(new) : len(new) + _IDS_KEPT]:
                    if table.asked and table.asked.id == report.id:
                        table.record(report)
                    table.take_flags(report)
                for report in reversed(new):
                    table.record(report)
                if place and table.view(None).mode is Mode.REAL:
                    bare = [report for report in unsure if report.free][:SHOWN]
                    unplaced = (*place.unplaced, *reversed(bare))
                    moved = replace(moved, begun=place.begun, unplaced=unplaced)
            if moved != place:
                self._put(moved)
            self.unplaced = len(moved.unplaced)
            return True

    def _news(
        self, table: Table, place: _Place | None, unit: str, record: list[Report]
    ) -> tuple[list[Report], list[Report]]:
        """The duels that the table has not had, newest first: its own, and those that may be."""
        if place is None:
            # As in the first release: go on from the match's own last duel, if it has one.
            known = [table.has_recorded(report.id) for report in record]
            is_restored = self._store.latest_restore() is not None
            return record[: known.index(True) if any(known) and not is_restored else 0], []
        unseen = list(itertools.takewhile(lambda report: report.id not in place.seen, record))
        if (since := place.since) is None:
            return unseen if place.unit == unit or len(unseen) < len(record) else [], []
        own = list(itertools.takewhile(since.came_before, unseen))
        rest = unseen[len(own) :]
        return own, list(itertools.takewhile(lambda each: since.came_before(each) is None, rest))

    def _place(self) -> _Place | None:
        place = from_note(self._store.get(self._key), _Place)
        return place if place and place.match in (None, self.table and self.table.id) else None

    def _put(self, place: _Place) -> None:
        self._store.put(self._key, as_json(place))
