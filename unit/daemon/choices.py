"""What people have chosen, by a gesture, by `set` or in a match's menu."""

import asyncio
from collections.abc import Callable

from msgspec import structs

from unit.daemon.storage.record import Record
from unit.protocol import Game, Holder, Side

_GAME_KEPT_S = 300


class Choices:
    """The switches, the game and the head starts.

    Every change takes effect at once. `save` then makes the switches outlast a restart.
    """

    def __init__(self, record: Record, on_change: Callable[[], None]) -> None:
        self.game: Game = "duel"
        self.handicap_us: dict[Side, int] = {}
        self._record = record
        self._on_change = on_change
        # The switch of each match whose program is connected, the latest to speak last.
        self._matches: dict[object, tuple[Holder, bool]] = {}
        self._unsaved = False
        self._game_ends: asyncio.TimerHandle | None = None

    @property
    def quiet(self) -> bool:
        return self._record.switches.quiet

    @property
    def launcher_held_by(self) -> tuple[str, ...]:
        """Whose switch is off. The launcher throws only while there is none."""
        terminal = () if self._allowed_by("terminal") else ("terminal",)
        return (*self._record.switches.launcher_held_by, *terminal)

    def set_launcher(self, on: bool) -> None:
        """The unit's own switch. On also frees it from a page whose server has gone."""
        self._unsaved = True
        self._switch(launcher=on)
        if on:
            self._follow_pages()
        self._on_change()

    def set_quiet(self, on: bool) -> None:
        self._switch(quiet=on)
        self._on_change()

    def set_handicap(self, handicap_us: dict[Side, int]) -> None:
        self.handicap_us = {side: us for side, us in handicap_us.items() if us}
        self._on_change()

    def set_game(self, game: Game) -> None:
        self.game = game
        self.game_is_idle(True)
        self._on_change()

    def game_is_idle(self, idle: bool) -> None:
        """A game that nobody plays for five minutes gives way to plain duels."""
        if self._game_ends is not None:
            self._game_ends.cancel()
        if idle and self.game != "duel":
            loop = asyncio.get_running_loop()
            self._game_ends = loop.call_later(_GAME_KEPT_S, self.set_game, "duel")

    def match_says(self, match: object, holder: Holder, on: bool) -> None:
        self._matches.pop(match, None)
        self._matches[match] = (holder, on)
        if holder == "page":
            self._follow_pages()
        self._on_change()

    def match_left(self, match: object) -> None:
        """A terminal's "off" ends with its connection, and a page's stays.

        But if a page has spoken since, that is the same server reconnected, and its word counts.
        """
        if match in self._matches:
            pages = [each for each, (holder, _) in self._matches.items() if holder == "page"]
            del self._matches[match]
            if match in pages[:-1]:
                self._follow_pages()
            self._on_change()

    async def save(self) -> None:
        if self._unsaved:
            self._unsaved = False
            await self._record.save_switches()

    def _allowed_by(self, holder: Holder) -> bool:
        return (holder, False) not in self._matches.values()

    def _follow_pages(self) -> None:
        """Store what the pages that are connected say. With none, that is on."""
        self._switch(page_launcher=self._allowed_by("page"))

    def _switch(self, **changes: bool) -> None:
        switches = structs.replace(self._record.switches, **changes)
        self._unsaved |= switches != self._record.switches
        self._record.switches = switches
