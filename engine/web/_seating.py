"""Which page has which seat, and which is the host, in a match that the engine deals."""

import asyncio
import itertools
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from msgspec.structs import replace

from engine.table import Player, Store, Table
from engine.table._match import SHOWN
from engine.web._errors import PageError
from engine.web._messages import Ask, Message, Notice, Presence, Token, You
from engine.web._tokens import Tokens

HOST_AWAY_SECONDS = 60.0

_numbers = itertools.count(1)


@dataclass(eq=False)
class Page:
    """One open page that has shown the key. Its tokens are checked afresh at every use."""

    seat_token: str = field(default="", repr=False)
    host_token: str = field(default="", repr=False)
    number: int = field(default_factory=lambda: next(_numbers))
    asks_for: int | None = None
    duels_shown: int = SHOWN
    outbox: list[Message] = field(default_factory=list, repr=False)
    due: asyncio.Event = field(default_factory=asyncio.Event)

    def post(self, message: Message) -> None:
        self.outbox.append(message)
        self.due.set()


class Seating:
    def __init__(
        self,
        store: Store,
        table: Table,
        pages: Collection[Page],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._table = table
        self._seats = range(len(table.view(None).players))
        self._tokens = Tokens(store, table.id)
        self._pages = pages
        self._clock = clock
        self._host_left_at = self._player_left_at = clock()

    def seat_of(self, page: Page) -> int | None:
        return self._tokens.which(page.seat_token, self._seats)

    def is_host(self, page: Page) -> bool:
        return self._tokens.grants(page.host_token, "host")

    def you(self, page: Page) -> You:
        return You(
            self.seat_of(page),
            self.is_host(page),
            page.asks_for,
            self._may_take_host(page),
            self._host_away(),
        )

    def presence(self, players: Collection[Player]) -> tuple[Presence, ...]:
        here = {self.seat_of(page) for page in self._pages}

        def of(seat: int, player: Player) -> Presence:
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
            self._host_left_at = self._clock()
        if self.seat_of(page) is not None:
            self._player_left_at = self._clock()

    def claim(self, page: Page, seat: int | None) -> None:
        if self.seat_of(page) is not None:
            raise PageError("This phone has a seat already.")
        if seat is None:
            page.asks_for = None
        elif self.is_host(page) or not (self.player(seat).bot or self._tokens.issued(seat)):
            self.give_seat(page, seat)
        else:
            page.asks_for = seat

    def leave(self, page: Page) -> None:
        if (seat := self.seat_of(page)) is not None:
            self._tokens.revoke(seat)

    def grant(self, number: int, seat: int, *, allow: bool) -> None:
        page = next((each for each in self._pages if each.number == number), None)
        if page is None or page.asks_for != seat:
            raise PageError("That phone is no longer asking for the seat.")
        if allow:
            self.give_seat(page, seat)
        else:
            page.post(Notice(f"The host said no to giving you {self.player(seat).name}'s seat."))
        page.asks_for = None

    def give_seat(self, page: Page, seat: int) -> None:
        player = self.player(seat)
        page.seat_token, page.asks_for = self._tokens.issue(seat), None
        page.post(Token("seat", page.seat_token))
        if player.bot:
            self._table.set_player(seat, replace(player, bot=False))

    def give_to_bot(self, seat: int) -> None:
        self._table.set_player(seat, replace(self.player(seat), bot=True))
        self._tokens.revoke(seat)

    def take_host(self, page: Page) -> None:
        if not self._may_take_host(page):
            raise PageError(
                f"A player can take over once the host has been away for {HOST_AWAY_SECONDS:.0f} "
                "seconds."
            )
        self.make_host(page)
        if page.asks_for is not None:
            self.give_seat(page, page.asks_for)

    def make_host(self, page: Page) -> None:
        page.host_token = self._tokens.issue("host")
        page.post(Token("host", page.host_token))

    def player(self, seat: int) -> Player:
        players = self._table.view(None).players
        if seat >= len(players):
            raise PageError(f"There is no seat {seat}: the table has {len(players)}.")
        return players[seat]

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
