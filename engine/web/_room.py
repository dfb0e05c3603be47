"""The one match that a server holds, and the pages around it. No HTTP is known here."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from engine.rules import Rules, parse_move, parse_symbols
from engine.table import Mode, Pace, Player, Runner, Setup, Store, StoreError, Table, TableView
from engine.table._match import SHOWN
from engine.web import _commands as do
from engine.web._errors import PageError
from engine.web._messages import Snapshot, You
from engine.web._seating import Page, Seating
from engine.web._unit_link import UnitLink
from unit import Side

_ORIGIN = "page"
_LOG_LINES = 20


class Room:
    def __init__(
        self,
        store: Store,
        socket_path: Path | None,
        *,
        pace: Pace | None = None,
        seed: int | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.pages: list[Page] = []
        self.unit = UnitLink(socket_path, self._changed)
        self._store = store
        self._pace = pace or Pace()
        self._seed = seed
        self._clock = clock
        self._stirred = asyncio.Event()
        self._table: Table | None = None
        self._seating: Seating | None = None
        self._runner: Runner | None = None
        if latest := store.latest(_ORIGIN):
            try:
                self._sit_at(Table.resume(store, latest.id))
            except StoreError as error:
                store.warnings.append(str(error))

    async def run(self) -> None:
        """Follow the unit and run the match, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.unit.run())
            while True:
                table, client = self._table, self.unit.client
                running = []
                if table:
                    self._runner = runner = Runner(table, client, self._pace)
                    running = [
                        tasks.create_task(job) for job in (runner.run(), self._relay(runner))
                    ]
                while table is self._table and client is self.unit.client:
                    self._stirred.clear()
                    await self._stirred.wait()
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)

    @contextlib.contextmanager
    def visit(self, page: Page) -> Iterator[None]:
        self.pages.append(page)
        self._changed()
        try:
            yield
        finally:
            self.pages.remove(page)
            if self._seating:
                self._seating.note_leaving(page)
            self._changed()

    def snapshot(self, page: Page) -> Snapshot:
        unit, warnings = self.unit.view(), tuple(self._store.warnings)
        if self._runner and self._runner.problem and unit.status and not unit.problem:
            warnings += (self._runner.problem,)
        if self._table is None:
            return Snapshot(unit, warnings, you=You(host=True))
        if self._seating is None:
            sheet = self._table.view(None, page.duels_shown)
            return Snapshot(unit, warnings, replace(sheet, log=()), You(host=True))
        you = self._seating.you(page)
        view = self._table.view(you.seat)
        view = replace(view, duels=view.duels[-1:], log=view.log[-_LOG_LINES:])
        asks = self._seating.asks() if you.host else ()
        return Snapshot(unit, warnings, view, you, self._seating.presence(view.players), asks)

    def obey(self, page: Page, command: do.AtTable) -> None:
        table, seating = self._table, self._seating
        if command.match != (table.id if table else None):
            raise PageError("Another match has begun since. Look at the table again.")
        if table and seating and isinstance(command, do.Hosting) and not seating.is_host(page):
            may_replace = isinstance(command, do.Start) and _is_over(table.view(None))
            if not may_replace:
                raise PageError("Only the host can do that: the phone that set up this match.")
        if isinstance(command, do.Start):
            self._start(page, command)
        elif table is None:
            raise PageError("No match has been set up yet.")
        elif isinstance(command, do.ShowOlder):
            page.duels_shown += SHOWN
        elif not _obey_at_table(table, command):
            if seating is None:
                raise PageError("With real cards, phones have no seats or hands.")
            _obey_seated(table, seating, page, command)
        self._changed()

    def _start(self, host: Page, command: do.Start) -> None:
        setup = Setup(
            mode=command.mode,
            players=command.players,
            rules=_rules(command),
            launcher=command.launcher,
            origin=_ORIGIN,
        )
        seated = self._names_on_phones()
        if self._table:
            self._table.abandon()
        self._sit_at(Table.start(self._store, setup, self._seed))
        for page in self.pages:
            page.asks_for, page.duels_shown = None, SHOWN
        if self._seating:
            self._seating.make_host(host)
            # In a rematch, whoever is still at the table need not say again who they are.
            for seat, player in enumerate(setup.players):
                if not player.bot and player.name in seated:
                    self._seating.give_seat(seated[player.name], seat)

    def _names_on_phones(self) -> dict[str, Page]:
        if self._seating is None:
            return {}
        seats = {page: self._seating.seat_of(page) for page in self.pages}
        return {
            self._seating.player(seat).name: page
            for page, seat in seats.items()
            if seat is not None
        }

    def _sit_at(self, table: Table) -> None:
        dealt = table.view(None).mode is Mode.DEALT
        self._table = table
        self._seating = Seating(self._store, table, self.pages, self._clock) if dealt else None
        self._changed()

    async def _relay(self, runner: Runner) -> None:
        async for _ in runner.changes():
            self._changed()

    def _changed(self) -> None:
        self._stirred.set()
        for page in self.pages:
            page.due.set()


def _is_over(view: TableView) -> bool:
    return view.winner is not None or view.abandoned


def _rules(command: do.Start) -> Rules:
    symbols = {"symbols": parse_symbols(command.symbols)} if command.symbols.strip() else {}
    try:
        return msgspec.convert(command.rules | symbols, Rules)
    except msgspec.ValidationError as error:
        raise PageError(str(error.__cause__ or error)) from None


def _obey_at_table(table: Table, command: do.AtTable) -> bool:
    """False if the command is about phones and their seats."""
    revision = command.revision
    match command:
        case do.End():
            table.abandon()
        case do.EditPlayer(seat=seat, name=name, handicap_ms=handicap_ms):
            players = table.view(None).players
            bot = seat < len(players) and players[seat].bot
            table.set_player(seat, Player(name, bot, handicap_ms))
        case do.SetLauncher(on=on):
            table.set_launcher(on)
        case do.Settle(winner=winner):
            table.settle(revision, winner)
        case do.Arm(left=left, right=right):
            table.arm(revision, left, right)
        case do.Disarm():
            table.disarm(revision)
        case do.EnterDuel(winner=winner, loser=loser):
            table.enter_duel(revision, winner, loser)
        case do.Credit(entry=entry, left=left, right=right):
            table.credit(revision, entry, left, right)
        case do.Overrule(entry=entry, left_cards=left, right_cards=right):
            table.overrule(revision, entry, {Side.LEFT: left, Side.RIGHT: right})
        case do.ScoreRound(winner=winner, points=points):
            table.score_round(revision, winner, points)
        case do.SetDealer(seat=seat):
            table.set_dealer(seat)
        case do.Undo(entry=entry):
            table.undo(revision, entry)
        case _:
            return False
    return True


def _obey_seated(table: Table, seating: Seating, page: Page, command: do.AtTable) -> None:
    match command:
        case do.MakeMove(move=text):
            move = parse_move(text)
            if move.seat != seating.seat_of(page):
                raise PageError("This phone does not have that seat.")
            table.move(command.revision, move)
        case do.Deal():
            if seating.seat_of(page) is None and not seating.is_host(page):
                raise PageError("Only a player or the host can deal.")
            table.deal(command.revision)
        case do.Claim(seat=seat):
            seating.claim(page, seat)
        case do.Leave():
            seating.leave(page)
        case do.TakeHost():
            seating.take_host(page)
        case do.Grant(page=number, seat=seat, allow=allow):
            seating.grant(number, seat, allow=allow)
        case do.ToBot(seat=seat):
            seating.give_to_bot(seat)
