"""One duel, from the wait for quiet paddles to its report."""

import asyncio
import math
from random import Random

from msgspec import structs

from unit.config.model import Countdown
from unit.daemon import signals
from unit.daemon.activities import Context
from unit.daemon.bookings import INTERRUPTED, Booking, Void
from unit.daemon.panel import Recorder
from unit.daemon.storage import flagged
from unit.daemon.waiting import Deadline, reached
from unit.launcher import Anchor, Throw
from unit.protocol import Code, DuelRequest, Notice, Outcome, Report, Side, State, Verdict
from unit.referee import (
    Trace,
    Wait,
    decided_at_us,
    first_press_us,
    judge,
    judge_so_far,
    wait_for_press,
)
from unit.trace import format_trace

_LOSER_US = 1_000_000
# How much longer than its longest course a duel waits for the backend.
_GRACE_S = 3
_THROW_ANSWER_S = 2
# A backend reports lost edges with no time, but within this long of the loss.
_LOSS_NOTICED_S = 0.25
_MAY_HAVE_THROWN = Notice(Code.THROW_UNKNOWN, "The launcher may have thrown before the stop.")
_SILENT = "the backend stopped answering"
_QUIET_US = 200_000
_SETTLE_S = 10


def draw_countdown_s(config: Countdown, random: Random) -> float:
    """The minimum, plus an exponential wait that is cut off without piling up at its limit."""
    extra_ms = 0.0
    if config.mean_extra_ms:
        within_limit = -math.expm1(-config.max_extra_ms / config.mean_extra_ms)
        extra_ms = -config.mean_extra_ms * math.log1p(-random.random() * within_limit)
    return (config.minimum_ms + extra_ms) / 1000


class DuelRound:
    """A countdown, a verdict and at most one throw. A game bends it by overriding a method."""

    def __init__(self, context: Context, booking: Booking) -> None:
        self.context = context
        self.booking = booking
        self._panel = panel = context.panel
        self._loop = asyncio.get_running_loop()
        request, countdown = booking.request, panel.config.countdown
        if request.countdown_ms is not None:
            countdown = Countdown(minimum_ms=request.countdown_ms, mean_extra_ms=0)
        self._beeps_s = countdown.minimum_ms / 1000
        self.countdown_s = draw_countdown_s(countdown, context.random)
        # When, from the start of the countdown, to show a wrong signal.
        self.fake_s: float | None = None
        settings = structs.replace(
            panel.settings,
            left_handicap_us=request.handicap_us.get(Side.LEFT, 0),
            right_handicap_us=request.handicap_us.get(Side.RIGHT, 0),
        )
        self.recorder = Recorder(settings, request.ghost_us, round(self.countdown_s * 1e6))
        self._countdown_at = 0.0
        self._go_at: float | None = None
        self._throw: Throw | None = None

    async def fight(self) -> Report:
        bookings, booking = self.context.bookings, self.booking
        booking.begin()
        bookings.in_hand = booking
        bookings.enter(booking, State.ARMED)
        bookings.record.note(self._if_interrupted())
        await bookings.record.saved()
        report, trace = await self._run()
        if not (report.reason or self.recorder.doubt):
            # The backend may still report a lost or late edge after the report has gone out.
            bookings.late_doubt = (report.id, lambda: self.recorder.doubt)
        return await bookings.finish(booking, report, trace)

    def _if_interrupted(self) -> Report:
        """Nothing can be saved between a press and its throw, so a kill leaves that unknown."""
        report = self.booking.void_report(INTERRUPTED, self._panel.name)
        if not (self._panel.gate.may_throw and any(map(self.throws_at, Side))):
            return report
        return flagged(structs.replace(report, thrown=None), _MAY_HAVE_THROWN)

    def throws_at(self, loser: Side) -> bool:
        return self.booking.request.launch

    def result_signal(self, verdict: Verdict, thrown: bool) -> signals.Signal:
        return signals.result(verdict.outcome, verdict.loser, thrown)

    async def verdict(self, deadline: Deadline) -> Verdict | Void:
        panel = self._panel
        while not (void := self._trouble()):
            if self.recorder.counting:
                answer = judge_so_far(self.recorder.trace, panel.complete_us)
                if not isinstance(answer, Wait):
                    return answer
                panel.need(answer.until_us)
                self._show_any_wait()
            await self._wait(deadline, self._signal())
        return void

    async def _run(self) -> tuple[Report, str | None]:
        """The report, and the trace if the countdown began."""
        panel, trace = self._panel, self.recorder.trace
        if void := await _settle(self.context, self.booking.request):
            return self._void(void)
        longest_s = self.countdown_s + (trace.settings.timeout_us + _LOSER_US) / 1e6
        with Deadline(longest_s + _GRACE_S, panel.wakeup) as deadline:
            self._count_down()
            verdict = await self.verdict(deadline)
            if isinstance(verdict, Void):
                return self._void(verdict)
            await self._act(verdict)
            if verdict.loser:
                # Save the verdict now: the servo may brown the Pi out before the trace is whole.
                self.context.bookings.record.note(*self._sum_up())
            await self._await_whole_trace(verdict, deadline)
        trace.end_us = panel.complete_us
        panel.need(None)
        self._loop.call_later(_LOSS_NOTICED_S, self.recorder.ignore_later_losses)
        return self._sum_up()

    def _show_any_wait(self) -> None:
        """One side has pressed, and the other's head start holds the verdict back."""
        booking, trace = self.booking, self.recorder.trace
        slower = max(Side, key=trace.settings.handicap_us)
        ahead = trace.settings.handicap_us(slower) > trace.settings.handicap_us(slower.other)
        if ahead and not booking.waiting_for:
            so_far = judge(structs.replace(trace, end_us=self._panel.complete_us))
            if so_far.outcome is Outcome.WIN and so_far.reaction_us[slower] is None:
                booking.waiting_for, booking.would_throw = slower, any(map(self.throws_at, Side))
                self._panel.outputs.show(signals.WAITING)

    def _trouble(self) -> Void | None:
        return self.context.over or self.recorder.doubt

    def _count_down(self) -> None:
        panel = self._panel
        panel.recorder = self.recorder
        self._countdown_at = self._loop.time()
        panel.outputs.mark()
        panel.outputs.show(signals.countdown(self._beeps_s))
        self.context.bookings.enter(self.booking, State.COUNTDOWN)

    def _signal(self) -> float | None:
        """Show the wrong signal, or go, if it is time. Returns when the next of them is due."""
        outputs = self._panel.outputs
        if self.fake_s is not None:
            if not reached(self._countdown_at + self.fake_s):
                return self._countdown_at + self.fake_s
            # If a stall made the wrong signal late, go is put off by as much.
            late_s = self._loop.time() - self._countdown_at - self.fake_s
            self.countdown_s, self.fake_s = self.countdown_s + max(late_s, 0), None
            outputs.show(signals.FAKE, self.recorder.fake_shown)
        if self._go_at is None:
            if not reached(self._countdown_at + self.countdown_s):
                return self._countdown_at + self.countdown_s
            self._go_at = self._loop.time()
            outputs.show(signals.GO)
            self.recorder.expect_go(outputs.go_pin_rises)
            self.context.bookings.enter(self.booking, State.GO)
        return None

    async def _act(self, verdict: Verdict) -> None:
        panel, loser = self._panel, verdict.loser
        if loser and self.throws_at(loser):
            self._throw = self._plan_throw(verdict, loser)
            panel.gate.throw(self._throw)
        throw = self._throw
        asked = throw is not None and throw.thrown is None
        panel.outputs.show(self.result_signal(verdict, thrown=asked))
        self.context.bookings.enter(self.booking, State.RESULT)
        if throw is None or not asked:
            return
        with Deadline(_THROW_ANSWER_S, panel.wakeup) as deadline:
            while throw.thrown is None and panel.fault is None:
                await self._wait(deadline)
        if throw.thrown is False and not self.context.over:
            panel.outputs.show(self.result_signal(verdict, thrown=False))

    async def _wait(self, deadline: Deadline, until: float | None = None) -> None:
        if deadline.passed:
            self._panel.fail(_SILENT)
        else:
            await self._panel.wakeup.wait(until)

    def _plan_throw(self, verdict: Verdict, loser: Side) -> Throw:
        """Timed from the deciding press, since a stalled daemon reaches its verdict late."""
        trace = self.recorder.trace
        decider = loser.other if verdict.outcome is Outcome.WIN else loser
        anchor = Anchor(self._countdown_at, trace.countdown_us)
        if self._go_at is not None and trace.go_us is not None:
            anchor = Anchor(self._go_at, trace.go_us)
        return Throw(loser, decided_at_us(trace, decider, self._panel.complete_us), anchor)

    async def _await_whole_trace(self, verdict: Verdict, deadline: Deadline) -> None:
        """For a slower player's press, if it comes soon, and then for the end of any bounce."""
        panel, trace = self._panel, self.recorder.trace
        slower = verdict.loser if verdict.outcome is Outcome.WIN else None
        last_us = decided_at_us(trace, slower.other, panel.complete_us) + _LOSER_US if slower else 0
        people = [side for side in Side if side not in self.booking.request.ghost_us]
        while not deadline.passed and not self._trouble():
            now_us = panel.complete_us
            presses_us = [us for side in people if (us := first_press_us(trace, side)) is not None]
            if slower and now_us < last_us and (wait := wait_for_press(trace, slower, now_us)):
                panel.need(last_us if wait.until_us is None else min(wait.until_us, last_us))
            elif presses_us and now_us < max(presses_us) + trace.settings.bounce_span_us:
                panel.need(max(presses_us) + trace.settings.bounce_span_us)
            else:
                return
            await panel.wakeup.wait()

    def _sum_up(self) -> tuple[Report, str]:
        complete_us = self._panel.complete_us
        trace = structs.replace(self.recorder.trace, end_us=complete_us)
        if trace.go_us is not None and trace.go_us > complete_us:
            trace.go_us = None
        doubt, throw = self.recorder.doubt, self._throw
        flags = filter(None, (doubt.as_flag() if doubt else None, throw.flag if throw else None))
        return self._write_up(trace, *flags, thrown=throw.thrown if throw else False)

    def _void(self, void: Void) -> tuple[Report, str | None]:
        panel, trace = self._panel, self.recorder.trace
        panel.need(None)
        panel.make_safe()
        if not self.context.over:
            panel.outputs.show(signals.FAULT)
        if not self.recorder.counting:
            return self.booking.void_report(void, panel.name), None
        stamps = [trace.countdown_us, trace.go_us or 0, panel.complete_us]
        for side in Side:
            if side not in self.booking.request.ghost_us:
                stamps += (at_us for at_us, _ in trace.paddles[side])
        trace.void_us = trace.end_us = max(stamps)
        return self._write_up(trace, **void._asdict())

    def _write_up(self, trace: Trace, *notices: Notice, **more: object) -> tuple[Report, str]:
        more |= {"tie_us": trace.settings.tie_us, "backend": self._panel.name}
        report = flagged(self.booking.report(judge(trace), **more), *notices)
        notes = [f"Duel {report.id} on {report.backend}: {report.outcome}", *report.flags]
        notes += [f"The {side} side is a ghost." for side in report.ghosts]
        notes += filter(None, [report.detail])
        return report, format_trace(trace, notes)


async def _settle(context: Context, request: DuelRequest) -> Void | None:
    """Wait for paddles that are up and quiet, and for the launcher. None if all is ready."""
    panel = context.panel
    await context.bookings.flag_late_doubt()
    if void := context.over:
        return void
    panel.recorder = None
    panel.outputs.show(signals.DARK)
    sides = [side for side in Side if side not in request.ghost_us]
    shown: list[Side] = []
    stale_completes = panel.completes
    with Deadline(_SETTLE_S, panel.wakeup) as deadline:
        while not (void := context.over):
            if request.launch:
                panel.gate.home()
            held = [side for side in sides if side in panel.held]
            quiet_us = {side: panel.moved_us[side.value] + _QUIET_US for side in sides}
            moving = [side for side in sides if quiet_us[side] > panel.complete_us]
            answered = panel.completes > stale_completes
            if answered and not held and not moving and panel.gate.ready:
                return None
            if deadline.passed:
                if answered and (held or moving):
                    return _unsettled(held, moving)
                panel.fail(_SILENT)
                continue
            # A paddle that bounces or chatters would make the arrow flicker with it.
            if (unsettled := [s for s in sides if s in held or s in shown]) != shown:
                panel.outputs.show(signals.held(shown := unsettled))
            if not answered:
                panel.need(0)
            elif moving:
                panel.need(max(quiet_us.values()))
            await panel.wakeup.wait()
    return void


def _unsettled(held: list[Side], moving: list[Side]) -> Void:
    reason, how = ("paddle_noisy", "moving") if moving else ("paddle_held", "down")
    return Void(
        reason,
        f"The {(moving or held)[0]} paddle was still {how} after {_SETTLE_S} seconds. Let go of "
        "it. If nobody is touching it, run: showdown-unit selftest",
    )
