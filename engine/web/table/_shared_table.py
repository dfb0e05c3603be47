"""The one match that a server holds, and the pages around it. No HTTP is known here."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from engine.messages import say
from engine.present.duels import DuelStory, duel_story, report_story
from engine.present.game import log_message, rules_in_force, symbols_shorthand
from engine.present.unit import caption, launcher_line, trouble, unit_problem, unit_warnings
from engine.rules import GameError, Rules, parse_move, parse_symbols
from engine.table import (
    ENTRY_COMMANDS,
    MAX_HANDICAP_MS,
    SHOWN,
    Duel,
    LogLine,
    Mode,
    Pace,
    Player,
    Runner,
    Setup,
    Store,
    StoreError,
    Table,
    TableView,
    UnitFollower,
    entries,
    read_entry,
)
from engine.web.page_socket import Handlers, Number, carry_out, checked, reading
from engine.web.table._pages import Page, Seating, Snapshot, Sound, UnitView, You
from unit import Game, Side, Sounded, UnitError, UnitEvent

_ORIGIN = "page"
_LOG_LINES = 20
_USUAL_SYMBOLS = symbols_shorthand(Rules().symbols)

_Seat = Annotated[int, Meta(ge=0, le=99)]
_MoveText = Annotated[str, Meta(max_length=80)]
_HeadStart = Annotated[int, Meta(ge=0, le=MAX_HANDICAP_MS)]
# These are slow to word, and last for a whole match.
_rules_in_force, _symbols_shorthand = lru_cache(1)(rules_in_force), lru_cache(1)(symbols_shorthand)


class SharedTable:
    """Carries out the pages' commands one at a time, and says what each page may see."""

    def __init__(
        self,
        store: Store,
        unit: UnitFollower,
        *,
        pace: Pace | None = None,
        seed: int | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.pages: list[Page] = []
        self.unit = unit
        self._runner = Runner(store, _ORIGIN, self.unit, pace)
        self._store = store
        self._seed = seed
        self._clock = clock
        self._one_command = asyncio.Lock()
        # These follow the runner's table together, so that no phone sees a match without its seat.
        self._table = self._runner.table
        self._seating = self._seating_for(self._table)
        # Until the next change, the snapshot for each length of score sheet.
        self._sheets: dict[object, Snapshot] = {}
        self._stories: dict[int, tuple[object, DuelStory]] = {}
        self.unit.subscribe(self._sound)

    async def run(self) -> None:
        """Follow the unit and run the match, until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self.unit.run())
            tasks.create_task(self._runner.run())
            async for _ in self._runner.changes():
                if self._table is not self._runner.table:
                    async with self._one_command:
                        with contextlib.suppress(StoreError):
                            await self._follow_table()
                self._changed()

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
        """With real cards, every page is given the same one, which is then encoded only once."""
        table, seating = self._table, self._seating
        if table is None or seating is None:
            key = page.duels_shown, self._runner.warnings
            if key not in self._sheets:
                sheet = replace(table.view(None, page.duels_shown), log=()) if table else None
                self._sheets[key] = self._worded(sheet, You(host=True))
            return self._sheets[key]
        you = seating.you(page)
        view = table.view(you.seat)
        log = tuple(
            LogLine(line.revision, line.kind, line.seat, log_message(line))
            for line in view.log[-_LOG_LINES:]
        )
        return replace(
            self._worded(replace(view, duels=view.duels[-1:], log=log), you),
            presence=seating.presence(view.players),
            asks=seating.asks() if you.host else (),
        )

    def handlers(self, page: Page) -> Handlers:
        """What this page may ask for."""
        of_the_match: Handlers = {
            "start": self._start,
            "rename": self._rename,
            "placeduels": self._place_duels,
            "showolder": self._show_older,
            "move": self._move,
            "claim": self._claim,
            "leave": self._leave,
            "takehost": self._take_host,
            "grant": self._grant,
            "tobot": self._to_bot,
            **dict.fromkeys(ENTRY_COMMANDS, self._enter),
        }
        own = {name: partial(handler, page) for name, handler in of_the_match.items()}
        return {
            "simulate": self._simulate,
            "press": self.unit.press,
            "setunit": self._set_unit,
            "setlauncher": partial(self._set_launcher, page),
            **dict.fromkeys(own, partial(self._in_turn, own)),
        }

    def _worded(self, match: TableView | None, you: You) -> Snapshot:
        """Adds the presenter's words, so that the page words nothing twice."""
        unit, warnings, problem = self._unit_view(), self._runner.warnings, self._runner.problem
        if problem and not (isinstance(problem, UnitError) and unit.problem_message):
            warnings += (trouble(problem),)
        if match is None:
            return Snapshot(unit, you, warnings, caption(unit.status, None, ()))
        names = match.names
        return Snapshot(
            unit,
            you,
            warnings,
            caption(unit.status, match.showdown, match.players),
            match=match,
            stories={duel.entry: self._story(duel, names) for duel in match.duels},
            rules_in_force=_rules_in_force(match.rules),
            symbols=_symbols_shorthand(match.rules.symbols),
            unplaced_duels=self._runner.unplaced_duels,
        )

    def _story(self, duel: Duel, names: Sequence[str]) -> DuelStory:
        """Kept, since a full sheet is slow to word and a tap changes one line of it."""
        known = self._stories.get(duel.entry)
        if known is None or known[0] != (duel, names):
            known = self._stories[duel.entry] = (duel, names), duel_story(duel, names)
        return known[1]

    def _unit_view(self) -> UnitView:
        unit = self.unit
        return UnitView(
            status=unit.status,
            problem=unit.status.fault if unit.status else str(unit.error or "") or None,
            may_simulate=unit.may_simulate,
            last=unit.last,
            thrown=unit.thrown,
            problem_message=unit_problem(unit),
            launcher_message=launcher_line(unit.status),
            last_story=report_story(unit.last) if unit.last else None,
            warning_messages=unit_warnings(unit.status),
        )

    async def _simulate(self) -> None:
        self.unit.simulate()

    async def _set_unit(
        self, game: Game | None = None, handicap_ms: dict[Side, _HeadStart] | None = None
    ) -> None:
        """What the timer button starts when no match has asked for a duel, and its head starts."""
        handicap_us = handicap_ms and {side: ms * 1000 for side, ms in handicap_ms.items()}
        await self.unit.reached().set(game=game, handicap_us=handicap_us)

    async def _set_launcher(self, page: Page, on: bool) -> None:
        """Anyone may switch it off, and waits behind no other command."""
        if on:
            self._require_host(page)
        await self.unit.set_launcher(on)

    async def _in_turn(
        self, handlers: Handlers, match: Number | None, command: Mapping[str, object]
    ) -> None:
        """One command at a time. It names the match on its screen, so a stale tap does nothing."""
        async with self._one_command:
            try:
                await self._follow_table()
                if match != (self._table.id if self._table else None):
                    raise GameError(say("Another match has begun since. Look at the table again."))
                await carry_out(handlers, command)
            finally:
                self._changed()

    async def _start(
        self,
        page: Page,
        mode: Mode,
        players: tuple[Player, ...],
        rules: dict[str, bool | int] | None = None,
        symbols: str | None = _USUAL_SYMBOLS,
        launcher: bool = True,
    ) -> None:
        if self._table is None and isinstance(self._runner.problem, StoreError):
            raise self._runner.problem
        self._require_host(page)
        chosen = checked({**(rules or {}), "symbols": parse_symbols(symbols or "")}, Rules)
        setup = Setup(mode=mode, players=players, rules=chosen, launcher=launcher)
        await self._runner.start(setup, self._seed)
        await self._follow_table(page)

    async def _enter(self, page: Page, revision: Number, command: Mapping[str, object]) -> None:
        with reading():
            entry = read_entry(command, self._open_table().view(None))
        if self._seating and not self._seating.is_host(page):
            _check_own_entry(entry, self._seating.seat_of(page))
        await self._runner.enter(entry, revision)

    async def _rename(self, page: Page, name: str, to: str) -> None:
        self._require_host(page)
        await self._runner.rename(name, to)

    async def _place_duels(self, page: Page, keep: bool) -> None:
        self._require_host(page)
        await self._runner.place_duels(keep)

    async def _show_older(self, page: Page) -> None:
        page.duels_shown += SHOWN

    async def _move(self, page: Page, revision: Number, move: _MoveText) -> None:
        table, seat, made = self._open_table(), self._seats().seat_of(page), parse_move(move)
        if made.seat != seat:
            raise GameError(say("This phone does not have that seat."))
        await table.call(table.enter, entries.Moved(str(made)), revision)

    async def _claim(self, page: Page, seat: _Seat | None) -> None:
        await self._seats().claim(page, seat)

    async def _leave(self, page: Page) -> None:
        await self._seats().leave(page)

    async def _take_host(self, page: Page) -> None:
        await self._seats().take_host(page)

    async def _grant(self, host: Page, page: Number, seat: _Seat, allow: bool) -> None:
        await self._hosted_seats(host).grant(page, seat, allow=allow)

    async def _to_bot(self, page: Page, seat: _Seat) -> None:
        await self._hosted_seats(page).give_to_bot(seat)

    def _open_table(self) -> Table:
        if self._table is None:
            raise GameError(say("No match has been set up yet."))
        return self._table

    def _seats(self) -> Seating:
        if self._seating is None:
            self._open_table()
            raise GameError(say("With real cards, phones have no seats or hands."))
        return self._seating

    def _hosted_seats(self, page: Page) -> Seating:
        if not self._seats().is_host(page):
            raise _only_the_host()
        return self._seats()

    def _require_host(self, page: Page) -> None:
        """With real cards, or once the match is over, anyone with the key is a host."""
        if self._seating and not (self._seating.is_host(page) or self._open_table().over):
            raise _only_the_host()

    async def _follow_table(self, host: Page | None = None) -> None:
        table = self._runner.table
        if table is self._table:
            return
        seating = await self._store.call(self._seating_for, table)
        try:
            if seating and host:
                at_table = self._seating.pages_by_person() if self._seating else {}
                await seating.begin(host, at_table)
        finally:
            self._table, self._seating = table, seating
            for page in self.pages:
                page.asks_for, page.duels_shown = None, SHOWN

    def _seating_for(self, table: Table | None) -> Seating | None:
        if table is None or table.view(None).mode is not Mode.DEALT:
            return None
        return Seating(table, self.pages, self._clock)

    def _sound(self, event: UnitEvent | None) -> None:
        # A real unit has a buzzer of its own, which a phone could only echo late.
        if isinstance(event, Sounded) and self.unit.status and self.unit.status.backend == "mock":
            for page in self.pages:
                page.outbox.post(Sound(event.hz))

    def _changed(self) -> None:
        self._sheets.clear()
        for page in self.pages:
            page.outbox.due.set()


def _only_the_host() -> GameError:
    return GameError(say("Only the host can do that: the phone that set up this match."))


def _check_own_entry(entry: entries.Entry, seat: int | None) -> None:
    """In a dealt match, a phone that is not the host may only deal, or sit its own player out."""
    if isinstance(entry, entries.Dealt):
        if seat is None:
            raise GameError(say("Only a player or the host can deal."))
    elif not (isinstance(entry, entries.SatOut | entries.CameBack) and entry.seat == seat):
        raise _only_the_host()
