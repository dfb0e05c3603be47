"""What runs on the panel, one at a time. All but the duel are loaded when first needed."""

import asyncio
from random import Random

from msgspec import Struct

from unit.daemon import signals
from unit.daemon.bookings import Booking, Bookings, Void, fault_void
from unit.daemon.choices import Choices
from unit.daemon.panel import Panel
from unit.daemon.waiting import reached
from unit.protocol import DuelRequest, GameResult, Side, new_duel_id


class Context(Struct):
    """The panel, for one activity. Whatever the cause, `over` is all that tells it to return."""

    panel: Panel
    bookings: Bookings
    choices: Choices
    random: Random
    # The name that the status gives it: a game's, or "client". None for a duel or a gesture.
    playing: str | None = None
    score: dict[Side, int] = {}
    called_off: Void | None = None

    @property
    def over(self) -> Void | None:
        return fault_void(self.panel.fault) or self.called_off

    def next_round(self, *, launch: bool = True) -> Booking:
        """A round of this game, or else a free duel."""
        handicap_us = self.choices.next_handicap_us
        request = DuelRequest(id=new_duel_id(), handicap_us=handicap_us, launch=launch)
        return Booking(request, free=self.playing is None, game=self.playing or "duel")

    def credit(self, side: Side) -> None:
        self.score = {**dict.fromkeys(Side, 0), **self.score, side: self.score.get(side, 0) + 1}
        self.bookings.events.changed()

    def conclude(self, *, winner: Side | None = None, player: Side | None = None) -> None:
        """Say how the game ended, before its closing signals."""
        score = {**dict.fromkeys(Side, 0), **self.score}
        self.bookings.last_game = GameResult(
            game=str(self.playing), score=score, winner=winner, player=player
        )
        self.bookings.events.changed()

    async def play(self, signal: signals.Signal) -> None:
        """Show a signal, and wait for its end."""
        if not self.over:
            self.panel.outputs.show(signal)
        await self.wait(signals.seconds(signal))

    async def wait(self, seconds: float) -> None:
        done_at = asyncio.get_running_loop().time() + seconds
        while not self.over and not reached(done_at):
            await self.panel.wakeup.wait(done_at)
