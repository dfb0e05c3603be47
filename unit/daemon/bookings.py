"""The duels that the unit has been asked for, and what became of each."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct, field, structs

from unit.daemon.events import Events
from unit.daemon.storage import MemoryRecord
from unit.protocol import (
    GUESS_US,
    Code,
    DuelRequest,
    Finished,
    GameResult,
    Notice,
    Outcome,
    Report,
    Side,
    State,
    Verdict,
    boot_id,
)
from unit.referee import Trace, judge

_log = logging.getLogger(__name__)


class Void(NamedTuple):
    """Why a duel has no verdict: a code for programs, and a sentence for people."""

    reason: str
    detail: str

    def as_flag(self) -> Notice:
        """For the same trouble, when it comes after the verdict."""
        return Notice(Code(self.reason), self.detail)


CANCELLED = Void("cancelled", "The duel was cancelled.")
INTERRUPTED = Void(
    "interrupted", "The unit stopped during this duel. Settle it by hand, or fight it again."
)


def fault_void(fault: str | None) -> Void | None:
    return None if fault is None else Void("fault", f"The hardware failed: {fault}")


class Booking(Struct):
    """One duel or round, from the wish for it to its report."""

    request: DuelRequest
    free: bool = False
    game: str = "duel"
    state: State = State.ARMED
    # Someone has asked that it begin without the timer button.
    start: bool = False
    begun_ms: int | None = None
    # The side whose head start is being waited out, and whether a loser would be thrown at.
    waiting_for: Side | None = None
    would_throw: bool = False
    void: Void | None = None
    requesters: set[asyncio.Future[Report]] = field(default_factory=set)

    def begin(self) -> None:
        self.begun_ms = int(asyncio.get_running_loop().time() * 1000)

    def report(self, verdict: Verdict, **more: Any) -> Report:
        return Report(
            **structs.asdict(verdict),
            id=self.request.id,
            free=self.free,
            game=self.game,
            ghosts=tuple(side for side in Side if side in self.request.ghost_us),
            handicap_us=self.request.handicap_us,
            boot=boot_id(),
            uptime_ms=self.begun_ms or 0,
            **more,
        )

    def void_report(self, void: Void, backend: str) -> Report:
        return self.report(judge(Trace()), backend=backend, **void._asdict())


class Bookings:
    """Sees to it that each id is fought once, stored, published and answered."""

    def __init__(self, record: MemoryRecord, events: Events) -> None:
        self.record = record
        # The duel that a client or the timer button has asked for. There is at most one.
        self.booked: Booking | None = None
        # What the panel is showing: that duel, or a game's round.
        self.in_hand: Booking | None = None
        self.best_us: int | None = None
        self.last_game: GameResult | None = None
        # The warning about the last duel, if a flag came after its report.
        self.doubt: Notice | None = None
        self.events = events
        # The last trusted duel, and how to ask whether its edges have since come into doubt.
        self.late_doubt: tuple[str, Callable[[], Void | None]] | None = None

    def find(self, duel_id: str) -> Booking | None:
        bookings = filter(None, (self.booked, self.in_hand))
        return next((booking for booking in bookings if booking.request.id == duel_id), None)

    def join(self, booking: Booking) -> asyncio.Future[Report]:
        """Cancel the future to stop asking. A duel that nobody asks for any more is disarmed."""

        def left(answer: asyncio.Future[Report]) -> None:
            booking.requesters.remove(answer)
            unwanted = not (booking.requesters or booking.void) and booking.begun_ms is None
            if self.booked is booking and unwanted:
                self.booked = None
                self.events.publish_status()

        answer: asyncio.Future[Report] = asyncio.Future()
        booking.requesters.add(answer)
        answer.add_done_callback(left)
        return answer

    def enter(self, booking: Booking, state: State) -> None:
        booking.state, booking.waiting_for = state, None
        if state is State.COUNTDOWN:
            self.doubt = self.last_game = None
        self.events.publish_status()

    async def finish(self, booking: Booking, report: Report, trace: str | None = None) -> Report:
        self.enter(booking, State.RESULT)
        self._note_best(report)
        report = await self.record.finish(report, trace)
        loser = report.loser and f"{report.loser} loses"
        _log.info("Duel %s: %s. %s", report.id, report.outcome, loser or report.detail or "")
        if self.booked is booking:
            self.booked = self.in_hand = None
        self.events.publish(Finished(report))
        self.events.changed()
        for answer in booking.requesters:
            if not answer.done():
                answer.set_result(report)
        return report

    async def flag_late_doubt(self) -> bool:
        """Flag the last report if its edges have since come into doubt. True if they have."""
        if self.late_doubt is None or (doubt := self.late_doubt[1]()) is None:
            return False
        (duel_id, _), self.late_doubt = self.late_doubt, None
        text = f"Duel {duel_id} is in doubt. {doubt.detail}"
        _log.warning("%s", text)
        await self.record.flag(duel_id, doubt.as_flag())
        self.doubt = Notice(Code.DUEL_IN_DOUBT, text, {"duel": duel_id, "why": doubt.reason})
        self.events.publish_status()
        return True

    def _note_best(self, report: Report) -> None:
        for side, reaction_us in report.reaction_us.items():
            fair = report.outcome in (Outcome.WIN, Outcome.TIE) and side not in report.ghosts
            if fair and reaction_us is not None and reaction_us >= GUESS_US:
                self.best_us = min(reaction_us, self.best_us or reaction_us)
