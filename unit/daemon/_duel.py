"""One duel on an open panel, from the wait for the paddles to the report."""

import asyncio
import math
from collections.abc import Callable
from random import Random

from msgspec import structs

from unit.config.model import Countdown
from unit.daemon import _signals
from unit.daemon._panel import Panel
from unit.daemon._recorder import Recorder, Void, fault_void
from unit.daemon._waiting import Deadline, reached
from unit.protocol import DuelRequest, Outcome, Report, Side, State, Verdict
from unit.referee import Trace, Wait, decided_at_us, judge, judge_so_far, wait_for_press
from unit.trace import format_trace

_QUIET_US = 200_000
_SETTLE_S = 10
_LOSER_US = 1_000_000
_THROW_WITHIN_S = 0.25
# How much longer than its longest course a duel waits for the backend.
_GRACE_S = 3
_LOSS_NOTICED_S = 0.25
_SILENT = "the backend stopped answering"


def draw_countdown_s(config: Countdown, random: Random) -> float:
    """The minimum, plus an exponential wait that is cut off without piling up at its limit."""
    extra_ms = 0.0
    if config.mean_extra_ms:
        within_limit = -math.expm1(-config.max_extra_ms / config.mean_extra_ms)
        extra_ms = -config.mean_extra_ms * math.log1p(-random.random() * within_limit)
    return (config.minimum_ms + extra_ms) / 1000


def void_report(request: DuelRequest, free: bool, void: Void, backend: str) -> Report:
    return _report(judge(Trace()), request, free, backend=backend, **void._asdict())


def _report(verdict: Verdict, request: DuelRequest, free: bool, **more: object) -> Report:
    report = Report(
        **structs.asdict(verdict),
        id=request.id,
        free=free,
        ghosts=tuple(side for side in Side if side in request.ghost_us),
        handicap_us=request.handicap_us,
    )
    return structs.replace(report, **more)


class Duel:
    def __init__(
        self,
        panel: Panel,
        request: DuelRequest,
        *,
        free: bool,
        by_timer: bool,
        countdown_s: float,
        on_state: Callable[[State], None],
        on_throw: Callable[[Side], None],
        on_early_report: Callable[[Report, str], None],
    ) -> None:
        self._on_early_report = on_early_report
        self._panel = panel
        self._request = request
        self._free = free
        self._by_timer = by_timer
        self._countdown_s = countdown_s
        self._on_state = on_state
        self._on_throw = on_throw
        self._loop = asyncio.get_running_loop()
        self._aborted: Void | None = None
        self._settings = structs.replace(
            panel.config.referee.settings(panel.backend.timing.tie_us),
            left_handicap_us=request.handicap_us.get(Side.LEFT, 0),
            right_handicap_us=request.handicap_us.get(Side.RIGHT, 0),
        )
        self.recorder = Recorder(self._settings, request.ghost_us, round(countdown_s * 1e6))
        self._countdown_at = 0.0
        self._go_at: float | None = None

    def abort(self, void: Void) -> None:
        """Void the duel, unless it has its verdict."""
        self._aborted = self._aborted or void
        self._panel.wakeup.set()

    async def fight(self) -> tuple[Report, str | None]:
        """The report, and the trace if the countdown began."""
        if void := await self._settle():
            return self._void(void)
        longest_s = self._countdown_s + (self._settings.timeout_us + _LOSER_US) / 1e6
        with Deadline(longest_s + _GRACE_S, self._panel.wakeup) as deadline:
            self._count_down()
            verdict = await self._await_verdict(deadline)
            if isinstance(verdict, Void):
                return self._void(verdict)
            thrown = self._act(verdict)
            if verdict.outcome is Outcome.WIN and verdict.loser:
                # The servo may brown the Pi out before the loser has pressed.
                self._on_early_report(*self._sum_up(thrown))
                await self._await_loser(verdict.loser, deadline)
        self.recorder.trace.end_us = self._panel.complete_us
        self._panel.need(None)
        self._loop.call_later(_LOSS_NOTICED_S, self.recorder.rest)
        return self._sum_up(thrown)

    def _sum_up(self, thrown: bool) -> tuple[Report, str]:
        trace = structs.replace(self.recorder.trace, end_us=self._panel.complete_us)
        if trace.go_us is not None and trace.go_us > self._panel.complete_us:
            trace.go_us = None
        doubt = self.recorder.doubt
        return self._write_up(trace, thrown=thrown, flags=(doubt.detail,) if doubt else ())

    def _write_up(self, trace: Trace, **more: object) -> tuple[Report, str]:
        more |= {"tie_us": self._settings.tie_us, "backend": self._panel.name}
        report = _report(judge(trace), self._request, self._free, **more)
        notes = [f"Duel {report.id} on {report.backend}: {report.outcome}", *report.flags]
        notes += [f"The {side} side is a ghost." for side in report.ghosts]
        notes += filter(None, [report.detail])
        return report, format_trace(trace, notes)

    def _trouble(self) -> Void | None:
        return fault_void(self._panel.fault) or self._aborted or self.recorder.doubt

    async def _settle(self) -> Void | None:
        """Wait for paddles that are up and quiet, and for the launcher."""
        panel, launcher = self._panel, self._panel.launcher
        if void := self._trouble():
            return void
        panel.listener = None
        panel.outputs.show(_signals.DARK)
        sides = [side for side in Side if side not in self._request.ghost_us]
        shown: list[Side] = []
        stale_completes = panel.completes
        with Deadline(_SETTLE_S, panel.wakeup) as deadline:
            while not (void := self._trouble()):
                if launcher and self._by_timer and self._request.launch:
                    launcher.home()
                held = [side for side in sides if side in panel.held]
                quiet_us = {side: panel.moved_us[side.value] + _QUIET_US for side in sides}
                moving = [side for side in sides if quiet_us[side] > panel.complete_us]
                answered = panel.completes > stale_completes
                if answered and not held and not moving and panel.launcher_ready:
                    return None
                if deadline.passed:
                    return self._why_unsettled(held, moving, answered)
                # A paddle that bounces or chatters would make the arrow flicker with it.
                if (unsettled := [s for s in sides if s in held or s in shown]) != shown:
                    panel.outputs.show(_signals.held(shown := unsettled))
                if not answered:
                    panel.need(0)
                elif moving:
                    panel.need(max(quiet_us.values()))
                await panel.wakeup.wait()
        return void

    def _why_unsettled(self, held: list[Side], moving: list[Side], answered: bool) -> Void | None:
        if answered and (held or moving):
            side = (moving or held)[0]
            reason, how = ("paddle_noisy", "moving") if moving else ("paddle_held", "down")
            return Void(
                reason,
                f"The {side} paddle was still {how} after {_SETTLE_S} seconds. Let go of it. "
                "If nobody is touching it, run: showdown-unit selftest",
            )
        self._panel.fail(_SILENT)
        return self._trouble()

    def _count_down(self) -> None:
        panel = self._panel
        panel.listener = self.recorder
        self._countdown_at = self._loop.time()
        panel.outputs.mark()
        panel.outputs.show(_signals.countdown(panel.config.countdown.minimum_ms / 1000))
        self._on_state(State.COUNTDOWN)

    def _go(self) -> None:
        self._go_at = self._loop.time()
        self._panel.outputs.show(_signals.GO)
        self.recorder.expect_go(self._panel.outputs.go_pin_rises)
        self._on_state(State.GO)

    async def _await_verdict(self, deadline: Deadline) -> Verdict | Void:
        panel = self._panel
        go_due = self._countdown_at + self._countdown_s
        while not (void := self._trouble()):
            if self.recorder.counting:
                answer = judge_so_far(self.recorder.trace, panel.complete_us)
                if not isinstance(answer, Wait):
                    return answer
                panel.need(answer.until_us)
            if self._go_at is None and reached(go_due):
                self._go()
            if deadline.passed:
                panel.fail(_SILENT)
            else:
                await panel.wakeup.wait(go_due if self._go_at is None else None)
        return void

    def _act(self, verdict: Verdict) -> bool:
        launcher, loser = self._panel.launcher, verdict.loser
        thrown = bool(launcher and loser and self._may_throw(verdict) and launcher.throw(loser))
        self._panel.outputs.show(_signals.result(verdict.outcome, loser, thrown))
        self._on_state(State.RESULT)
        if thrown and loser:
            self._on_throw(loser)
        return thrown

    def _may_throw(self, verdict: Verdict) -> bool:
        panel, trace = self._panel, self.recorder.trace
        attended = self._by_timer or panel.name == "mock" or panel.config.launcher.throw_unattended
        decider = verdict.winner if verdict.outcome is Outcome.WIN else verdict.loser
        if not (self._request.launch and attended and decider):
            return False
        # Timed from the press, since a stalled daemon reaches its verdict late. The write of
        # go, or of the countdown, ties the backend's clock to ours.
        written_at, stamp_us = self._countdown_at, trace.countdown_us
        if self._go_at is not None and trace.go_us is not None:
            written_at, stamp_us = self._go_at, trace.go_us
        decided_s = (decided_at_us(trace, decider, panel.complete_us) - stamp_us) / 1e6
        return self._loop.time() - (written_at + decided_s) <= _THROW_WITHIN_S

    async def _await_loser(self, loser: Side, deadline: Deadline) -> None:
        panel, trace = self._panel, self.recorder.trace
        last_us = decided_at_us(trace, loser.other, panel.complete_us) + _LOSER_US
        while panel.complete_us < last_us and not deadline.passed and not self._trouble():
            wait = wait_for_press(trace, loser, panel.complete_us)
            if wait is None:
                return
            panel.need(last_us if wait.until_us is None else min(wait.until_us, last_us))
            await panel.wakeup.wait()

    def _void(self, void: Void) -> tuple[Report, str | None]:
        panel, trace = self._panel, self.recorder.trace
        panel.need(None)
        panel.make_safe()
        if panel.fault is None and void is not self._aborted:
            panel.outputs.show(_signals.FAULT)
        if not self.recorder.counting:
            return void_report(self._request, self._free, void, panel.name), None
        stamps = [trace.countdown_us, trace.go_us or 0, panel.complete_us]
        for side in Side:
            if side not in self._request.ghost_us:
                stamps += (at_us for at_us, _ in trace.paddles[side])
        trace.void_us = trace.end_us = max(stamps)
        return self._write_up(trace, **void._asdict())
