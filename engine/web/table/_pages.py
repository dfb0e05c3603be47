"""The open pages: what each is sent and, where the engine deals, which has a seat or is host."""

import contextlib
import hashlib
import itertools
import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from engine.messages import Message, say
from engine.present.duels import DuelStory
from engine.rules import GameError
from engine.table import SHOWN, Player, Table, TableView, entries, person_key
from engine.web.page_socket import Outbox, ToPage
from unit import Report, Side, Status

SeatState = Literal["bot", "open", "here", "away"]


class Hello(Struct, frozen=True):
    key: str
    seat_token: str = ""
    host_token: str = ""


class Invitation(Struct, frozen=True):
    address: str
    modules: int
    path: str


class Welcome(ToPage, frozen=True):
    """What does not change while a page is connected."""

    house_rules: dict[str, tuple[str, str]]
    default_rules: dict[str, Any]
    card_points: dict[str, int]
    limits: dict[str, int]
    # None if no other device can reach the table.
    invitation: Invitation | None
    default_symbols: str
    plain_symbols: str
    plain_deck: Message
    bot_names: tuple[str, ...]
    child_handicap_ms: int


class UnitView(Struct, frozen=True):
    # None while no unit answers.
    status: Status | None
    # In the unit's own English, for its maker.
    problem: str | None
    may_simulate: bool
    last: Report | None
    thrown: Side | None
    problem_message: Message | None
    launcher_message: Message | None
    last_story: DuelStory | None
    warning_messages: tuple[Message, ...]


class You(Struct, frozen=True):
    seat: int | None = None
    host: bool = False
    asks_for: int | None = None
    may_take_host: bool = False
    # For long enough that a player may take over.
    host_away: bool = False
    # The host's seat, if the host has one.
    host_seat: int | None = None
    # While this page asks for a seat: the number by which the host knows it.
    page: int | None = None


class Ask(Struct, frozen=True):
    page: int
    seat: int


class Snapshot(ToPage, frozen=True):
    """Everything that one page shows. There are no partial updates to miss."""

    unit: UnitView
    you: You
    warning_messages: tuple[Message, ...]
    # What the people at the unit should do now.
    caption: Message | None
    match: TableView | None = None
    presence: tuple[SeatState, ...] = ()
    asks: tuple[Ask, ...] = ()
    # By the entry of each duel in `match`.
    stories: dict[int, DuelStory] = msgspec.field(default_factory=dict)
    rules_in_force: tuple[Message, ...] = ()
    # The match's symbol cards, as set-up takes them.
    symbols: str | None = None
    # Duels that the unit fought unwatched, which may or may not belong to this match.
    unplaced_duels: int = 0


class Token(ToPage, frozen=True):
    power: Literal["seat", "host"]
    token: str


class Toast(ToPage, frozen=True, tag="notice"):
    message: Message


class Sound(ToPage, frozen=True):
    """The pitch of a simulated unit's buzzer; 0 is silence."""

    hz: int


HOST_AWAY_SECONDS = 60.0

_NOTE = "page.tokens"
_numbers = itertools.count(1)

Power = int | Literal["host"]


class _StoredTokens(Struct, frozen=True):
    version: Literal[1]
    match: int
    # Digests, so that a copy of the database seats nobody. Keys are "host" and seat numbers.
    digests: dict[str, str]
    # A restored backup may hold another match with the same number.
    key: str | None = None


class Tokens:
    """One match's tokens, as they are stored."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._digests: dict[str, str] = {}
        # Without a readable note the seats are simply open, and people pick them again.
        with contextlib.suppress(msgspec.DecodeError):
            stored = msgspec.json.decode(table.store.get(_NOTE) or "", type=_StoredTokens)
            if stored.match == table.id and stored.key in (None, table.key):
                self._digests = stored.digests

    def issued(self, power: Power) -> bool:
        return str(power) in self._digests

    def grants(self, token: str, power: Power) -> bool:
        return self._opens(_digest(token), power)

    def which(self, token: str) -> int | None:
        digest = _digest(token)
        seats = range(len(self._table.view(None).players))
        return next((seat for seat in seats if self._opens(digest, seat)), None)

    async def issue(self, powers: Iterable[Power]) -> dict[Power, str]:
        """A new token for each. Those before them are worth nothing from now on."""
        tokens = {power: secrets.token_urlsafe(16) for power in powers}
        await self._save(self._digests | {str(power): _digest(tokens[power]) for power in tokens})
        return tokens

    async def revoke(self, power: Power) -> None:
        await self._save({name: each for name, each in self._digests.items() if name != str(power)})

    def _opens(self, digest: str, power: Power) -> bool:
        return secrets.compare_digest(digest, self._digests.get(str(power), ""))

    async def _save(self, digests: dict[str, str]) -> None:
        table = self._table
        note = msgspec.json.encode(_StoredTokens(1, table.id, digests, table.key)).decode()
        await table.call(table.store.put, _NOTE, note)
        self._digests = digests


@dataclass(eq=False)
class Page:
    """One open page that has shown the key. Its tokens are checked afresh at every use."""

    seat_token: str = field(default="", repr=False)
    host_token: str = field(default="", repr=False)
    number: int = field(default_factory=lambda: next(_numbers))
    asks_for: int | None = None
    duels_shown: int = SHOWN
    outbox: Outbox = field(default_factory=Outbox, repr=False)


class Seating:
    """Gives out the seats and the host's powers of one match, and knows who is present.

    Making it reads the store, so from a loop use `store.call`.
    """

    def __init__(self, table: Table, pages: Collection[Page], clock: Callable[[], float]) -> None:
        self._table = table
        self._tokens = Tokens(table)
        self._pages = pages
        self._clock = clock
        self._host_left_at = self._player_left_at = clock()
        self._absent_host_seat: int | None = None

    async def begin(self, host: Page, at_table: Mapping[str, Collection[Page]]) -> None:
        """In a rematch, whoever is still at the table need not say again who they are."""
        holders: dict[Power, Collection[Page]] = {"host": [host]}
        for seat, player in enumerate(self._table.view(None).players):
            if not player.bot and (pages := at_table.get(person_key(player.name))):
                holders[seat] = pages
        await self._issue(holders)

    def pages_by_person(self) -> dict[str, list[Page]]:
        """One phone may have the table open in several tabs."""
        tabs: dict[str, list[Page]] = {}
        for page in self._pages:
            if (seat := self.seat_of(page)) is not None:
                tabs.setdefault(person_key(self.player(seat).name), []).append(page)
        return tabs

    def seat_of(self, page: Page) -> int | None:
        return self._tokens.which(page.seat_token)

    def is_host(self, page: Page) -> bool:
        return self._tokens.grants(page.host_token, "host")

    def you(self, page: Page) -> You:
        return You(
            self.seat_of(page),
            self.is_host(page),
            page.asks_for,
            self._may_take_host(page),
            self._host_away(),
            self._host_seat(),
            None if page.asks_for is None else page.number,
        )

    def presence(self, players: Collection[Player]) -> tuple[SeatState, ...]:
        here = {self.seat_of(page) for page in self._pages}

        def of(seat: int, player: Player) -> SeatState:
            if player.bot:
                return "bot"
            if seat in here:
                return "here"
            return "away" if self._tokens.issued(seat) else "open"

        return tuple(of(seat, player) for seat, player in enumerate(players))

    def asks(self) -> tuple[Ask, ...]:
        return tuple(
            Ask(page.number, page.asks_for) for page in self._pages if page.asks_for is not None
        )

    def note_leaving(self, page: Page) -> None:
        if self.is_host(page):
            self._host_left_at, self._absent_host_seat = self._clock(), self.seat_of(page)
        if self.seat_of(page) is not None:
            self._player_left_at = self._clock()

    async def claim(self, page: Page, seat: int | None) -> None:
        if self.seat_of(page) is not None:
            raise GameError(say("This phone has a seat already."))
        if seat is None:
            page.asks_for = None
        elif self.is_host(page) or not (self.player(seat).bot or self._tokens.issued(seat)):
            await self._give_seat(page, seat)
        else:
            page.asks_for = seat

    async def leave(self, page: Page) -> None:
        if (seat := self.seat_of(page)) is not None:
            await self._table.call(self._table.enter, entries.SeatNoted(seat, "left"))
            await self._tokens.revoke(seat)

    async def grant(self, number: int, seat: int, *, allow: bool) -> None:
        page = next((each for each in self._pages if each.number == number), None)
        if page is None or page.asks_for != seat:
            raise GameError(say("That phone is no longer asking for the seat."))
        if allow:
            await self._give_seat(page, seat)
        else:
            no = say("The host said no to giving you {name}'s seat.", name=self.player(seat).name)
            page.outbox.post(Toast(no))
        page.asks_for = None

    async def give_to_bot(self, seat: int) -> None:
        bot = replace(self.player(seat), bot=True)
        await self._table.call(self._table.enter, entries.PlayerSet(seat, bot))
        await self._tokens.revoke(seat)

    async def take_host(self, page: Page) -> None:
        if not self._may_take_host(page):
            raise GameError(
                say(
                    "A player can take over once the host has been away for {seconds} seconds.",
                    seconds=round(HOST_AWAY_SECONDS),
                )
            )
        await self._table.call(self._table.enter, entries.SeatNoted(self.seat_of(page), "host"))
        await self._issue({"host": [page]})
        if page.asks_for is not None:
            await self._give_seat(page, page.asks_for)

    def player(self, seat: int) -> Player:
        players = self._table.view(None).players
        if seat >= len(players):
            raise GameError(say("There is no seat {seat} at this table.", seat=seat))
        return players[seat]

    async def _give_seat(self, page: Page, seat: int) -> None:
        """The log comes first, so that no hand is ever shown without a line in it."""
        table, player = self._table, self.player(seat)
        if player.bot:
            await table.call(table.enter, entries.PlayerSet(seat, replace(player, bot=False)))
        else:
            noted = entries.SeatNoted(seat, "moved" if self._tokens.issued(seat) else "taken")
            await table.call(table.enter, noted)
        await self._issue({seat: [page]})
        if seat == self._absent_host_seat:
            self._absent_host_seat = None

    async def _issue(self, holders: Mapping[Power, Collection[Page]]) -> None:
        for power, token in (await self._tokens.issue(holders)).items():
            for page in holders[power]:
                if power == "host":
                    page.host_token = token
                else:
                    page.seat_token, page.asks_for = token, None
                page.outbox.post(Token("host" if power == "host" else "seat", token))

    def _host_seat(self) -> int | None:
        seats = [self.seat_of(page) for page in self._pages if self.is_host(page)]
        if not seats:
            return self._absent_host_seat
        return next((seat for seat in seats if seat is not None), None)

    def _host_away(self) -> bool:
        if not self._tokens.issued("host"):
            return True
        long_gone = self._host_left_at <= self._clock() - HOST_AWAY_SECONDS
        return long_gone and not any(map(self.is_host, self._pages))

    def _may_take_host(self, page: Page) -> bool:
        """The host's battery can go flat too. Players come before onlookers."""
        if not self._tokens.issued("host"):
            return True
        if not self._host_away():
            return False
        if self.seat_of(page) is not None:
            return True
        nobody_seated = all(self.seat_of(each) is None for each in self._pages)
        return nobody_seated and self._player_left_at <= self._clock() - HOST_AWAY_SECONDS


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
