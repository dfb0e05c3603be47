"""Which activity comes next, and who gives way to whom."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from random import Random
from typing import TYPE_CHECKING

from unit.daemon import signals
from unit.daemon.activities import Context
from unit.daemon.activities.duel import DuelRound
from unit.daemon.bookings import CANCELLED, Booking, Bookings, Void
from unit.daemon.choices import Choices
from unit.daemon.panel import QUIET_US, Panel, claimed_taps
from unit.daemon.waiting import Wakeup, reached
from unit.protocol import BusyError, DuelRequest, Occasion, UnitError

if TYPE_CHECKING:
    from unit.daemon.activities.hold import Hold

CLIENT = "client"
_WARY_S = 60
_DUEL_FIRST = Void("cancelled", "A duel was asked for, and that comes first.")


class Scheduler:
    """Runs one activity at a time for the supervisor, and alone hands out the gate's permits."""

    def __init__(
        self, bookings: Bookings, choices: Choices, random: Random, power_off: Callable[[], bool]
    ) -> None:
        self.context: Context | None = None
        self.wakeup = Wakeup()
        self._bookings = bookings
        self._choices = choices
        self._random = random
        self._power_off = power_off
        self._waiting_hold: Hold | None = None
        self._signalled_on = choices.launcher
        self._occasions: set[Occasion] = set()
        # After a tool is lost, nothing is thrown until the timer button has started one duel or
        # game, nor in any for a while.
        self._tool_lost = False
        self._wary_until = 0.0

    @property
    def playing(self) -> str | None:
        return CLIENT if self._waiting_hold else self.context.playing if self.context else None

    async def run_next(self, panel: Panel) -> bool:
        """False if nothing waits to be run."""
        if self._bookings.booked and self._bookings.booked.start:
            await self._fight(panel, by_timer=False)
        elif hold := self._waiting_hold:
            self._waiting_hold = None
            with self._activity(panel, CLIENT) as context:
                await hold.run(context)
        elif not panel.timer_pressed:
            self._signal_news(panel)
            self._hear_claims(panel)
            return False
        elif panel.held and not await self._is_plain_press(panel):
            pass
        elif self._bookings.booked or self._choices.game == "duel":
            await self._fight(panel, by_timer=True)
        else:
            await self._play_game(panel)
        return True

    def book(self, request: DuelRequest) -> Booking:
        """A duel that is asked for ends any game or hold."""
        if self.playing:
            self.call_off(_DUEL_FIRST)
        self._bookings.booked = Booking(request)
        return self._bookings.booked

    def queue_hold(self, hold: "Hold") -> None:
        self.call_off(CANCELLED)
        self._waiting_hold = hold

    def cancel(self, duel_id: str, void: Void = CANCELLED) -> None:
        if booking := self._bookings.find(duel_id):
            booking.void = booking.void or void
            if booking is self._bookings.in_hand:
                self.call_off(void)
            self.wakeup.set()

    def call_off(self, void: Void) -> None:
        """End the activity. A duel that has its verdict keeps it."""
        self.turn_away_hold(BusyError(void.detail))
        if context := self.context:
            context.called_off = context.called_off or void
            context.panel.gate.revoke()
            if context.playing:
                context.panel.outputs.show(signals.DARK)
        self.wakeup.set()

    def turn_away_hold(self, why: UnitError) -> None:
        hold, self._waiting_hold = self._waiting_hold, None
        if hold:
            hold.end(why)

    def celebrate(self, occasion: Occasion) -> None:
        """After a game or a hold, it would come too late to be understood."""
        if not self.playing:
            self._occasions.add(occasion)
            self.wakeup.set()

    def tool_was_lost(self) -> None:
        """Its maker may still take the timer button for the tool's, with a hand at the launcher."""
        self._tool_lost, self._wary_until = True, asyncio.get_running_loop().time() + _WARY_S

    def choices_changed(self) -> None:
        self._signalled_on &= self._choices.launcher
        if self.playing not in (None, CLIENT, self._choices.game):
            self.call_off(Void("cancelled", "Another game was chosen."))

    def _signal_news(self, panel: Panel) -> None:
        """Only between activities, since in a countdown a green light would mean go."""
        if self._choices.launcher and not self._signalled_on:
            self._signalled_on = True
            panel.outputs.show_next(signals.LAUNCHER_ON)
        for occasion, signal in signals.CELEBRATIONS.items():
            if occasion in self._occasions:
                panel.outputs.show_next(signal)
        self._occasions.clear()

    def _hear_claims(self, panel: Panel) -> None:
        """A duel that a program has asked for has its head starts already."""
        sizes_us = () if self._bookings.booked else self._choices.claimable_us
        for side, edges in panel.latest_edges.items():
            taps = claimed_taps(edges) if sizes_us else 0
            if taps and panel.complete_us <= (released_us := edges[-1][0] + QUIET_US):
                panel.need(released_us + 1)
            elif taps or not sizes_us:
                edges.clear()
                if 0 < taps <= len(sizes_us):
                    self._choices.claim({side: sizes_us[taps - 1]})
                    panel.outputs.show(signals.claimed(side, taps))

    def _permit(self, panel: Panel, *, by_timer: bool) -> None:
        wary = self._tool_lost or not reached(self._wary_until)
        self._tool_lost &= not by_timer
        panel.gate.permit(by_timer=by_timer, tool_lost=wary)

    async def _is_plain_press(self, panel: Panel) -> bool:
        from unit.daemon.activities.gestures import Gesture

        with self._activity(panel) as context:
            return await Gesture(context, self._power_off).is_plain_press()

    async def _fight(self, panel: Panel, *, by_timer: bool) -> None:
        with self._activity(panel) as context:
            booking = self._bookings.booked = self._bookings.booked or context.next_round()
            context.called_off = booking.void
            self._permit(panel, by_timer=by_timer)
            claims_us = self._choices.drop_claims()
            report = await DuelRound(context, booking).fight()
        if claims_us and booking.free and report.loser is None and not context.called_off:
            # The same two fight it again.
            self._choices.claim(claims_us)

    async def _play_game(self, panel: Panel) -> None:
        from unit.daemon.activities.games import PLAY

        self._choices.set_playing(True)
        with self._activity(panel, self._choices.game) as context:
            self._permit(panel, by_timer=True)
            await PLAY[self._choices.game](context)
        self._choices.set_playing(False)

    @contextlib.contextmanager
    def _activity(self, panel: Panel, playing: str | None = None) -> Iterator[Context]:
        self.context = Context(panel, self._bookings, self._choices, self._random, playing)
        self._bookings.events.changed()
        try:
            yield self.context
        finally:
            panel.gate.revoke()
            # Presses made during one activity start no other, and claim nothing.
            panel.timer_pressed = False
            for edges in panel.latest_edges.values():
                edges.clear()
            self.context = self._bookings.in_hand = None
