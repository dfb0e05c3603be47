"""What people have chosen: the switches, the game and the head starts."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from unit.daemon.storage import MemoryRecord
from unit.protocol import Game, Side

_GAME_KEPT_S = 300
_CLAIM_KEPT_S = 30


class Choices:
    """Each acts at once, whether it comes by a gesture, by `set` or from a screen."""

    def __init__(self, record: MemoryRecord, on_change: Callable[[], None]) -> None:
        self.game: Game = "duel"
        self.handicap_us: dict[Side, int] = {}
        # The head starts of the open match, smallest first. None with no match.
        self.match_head_starts_us: tuple[int, ...] | None = None
        self._record = record
        self._on_change = on_change
        self._claims_us: dict[Side, int] = {}
        self._claims_lapse: asyncio.TimerHandle | None = None
        self._playing = False
        self._game_ends: asyncio.TimerHandle | None = None

    @property
    def launcher(self) -> bool:
        return self._record.switches.launcher

    @property
    def quiet(self) -> bool:
        return self._record.switches.quiet

    @property
    def next_handicap_us(self) -> dict[Side, int]:
        """The head start in what the timer button starts alone. A match has only its own."""
        if self.game != "duel":
            return self.handicap_us
        return self._claims_us or (self.handicap_us if self.match_head_starts_us is None else {})

    @property
    def claimable_us(self) -> Sequence[int]:
        """The head starts that can be claimed for the next duel, smallest first."""
        if self.game != "duel":
            return ()
        if self.match_head_starts_us is None:
            return sorted(set(self.handicap_us.values()))
        return self.match_head_starts_us

    def claim(self, claims_us: dict[Side, int]) -> None:
        """For the next duel alone, if that comes soon."""
        self._claims_us = self._claims_us | claims_us
        if self._claims_lapse is not None:
            self._claims_lapse.cancel()
        self._claims_lapse = asyncio.get_running_loop().call_later(_CLAIM_KEPT_S, self.drop_claims)
        self._on_change()

    def drop_claims(self) -> dict[Side, int]:
        claims_us, self._claims_us = self._claims_us, {}
        if claims_us:
            self._on_change()
        return claims_us

    def switch(self, **changes: bool) -> None:
        self._record.switch(structs.replace(self._record.switches, **changes))
        self._on_change()

    def set_handicap(self, handicap_us: dict[Side, int]) -> None:
        """This also ends a match whose program has gone. One that has not says so again."""
        self.handicap_us = {side: us for side, us in handicap_us.items() if us}
        self.set_match(None)

    def set_match(self, head_starts_us: Iterable[int] | None) -> None:
        sizes = None if head_starts_us is None else tuple(sorted(set(head_starts_us) - {0}))
        self.match_head_starts_us = sizes
        self._claims_us = {s: us for s, us in self._claims_us.items() if us in self.claimable_us}
        self._on_change()

    def set_game(self, game: Game) -> None:
        self.game = game
        self.set_playing(self._playing)
        self._on_change()

    def set_playing(self, playing: bool) -> None:
        """A game that nobody plays for five minutes gives way to plain duels."""
        self._playing = playing
        if self._game_ends is not None:
            self._game_ends.cancel()
        if not playing and self.game != "duel":
            loop = asyncio.get_running_loop()
            self._game_ends = loop.call_later(_GAME_KEPT_S, self.set_game, "duel")
