"""The unit's life: open the hardware, take duels one at a time, and come back from faults."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from msgspec import structs

from hw import Backend, HardwareError
from unit.config.model import Config
from unit.daemon import _signals
from unit.daemon._duel import Duel, draw_countdown_s, void_report
from unit.daemon._events import Events
from unit.daemon._gestures import HANDICAP_STEPS_US, next_handicap_step, read_gesture
from unit.daemon._panel import Panel
from unit.daemon._recorder import Recorder, Void, fault_void
from unit.daemon._store import Store
from unit.daemon._waiting import Wakeup, reached
from unit.protocol import (
    BusyError,
    DuelRequest,
    FaultError,
    Finished,
    Report,
    Side,
    State,
    Status,
    Thrown,
    UnitError,
    new_duel_id,
)

_RECONNECT_S = 1.0
_CANCELLED = Void("cancelled", "The duel was cancelled.")
_INTERRUPTED = Void(
    "interrupted", "The unit stopped during this duel. Settle it by hand, or fight it again."
)
_log = logging.getLogger(__name__)


class Setup(NamedTuple):
    backend: str
    config: Config


@dataclass
class Host:
    """What the controller needs from the program that runs it."""

    create_backend: Callable[[Setup], Backend]
    reload: Callable[[Setup], Setup] = lambda setup: setup
    opened: Callable[[Setup], None] = lambda setup: None
    power_off: Callable[[], bool] = lambda: False
    config_path: str | None = None
    random: Random = field(default_factory=Random)


@dataclass
class _Attempt:
    request: DuelRequest
    free: bool = False
    requesters: set[asyncio.Future[Report]] = field(default_factory=set)
    start: bool = False
    void: Void | None = None
    begun: bool = False
    duel: Duel | None = None


class Controller:
    def __init__(self, setup: Setup, host: Host, store: Store) -> None:
        self.store = store
        self.events = Events(self.status, lambda: self.panel.outputs.hz if self.panel else 0)
        self.panel: Panel | None = None
        self._setup = setup
        self._host = host
        self._wakeup = Wakeup()
        self._attempt: _Attempt | None = None
        self._phase = State.ARMED
        self._launches = 0
        self._handicap_us: dict[Side, int] = {}
        self._fault: str | None = None
        self._retry_at = 0.0
        self._config_warning: str | None = None
        self._unflagged: tuple[str, Recorder] | None = None
        self._loan: asyncio.Future[None] | None = None
        self._reload_wanted = False
        self._stopping = False
        store.on_warning = self.events.changed

    def status(self) -> Status:
        panel, attempt = self.panel, self._attempt
        name, config = self._setup
        state = State.IDLE if attempt is None else self._phase
        if panel is None or panel.fault is not None:
            state = State.FAULT if self._failure and not self._loan else State.MAINTENANCE
        timing = panel and panel.backend.timing
        return Status(
            state=state,
            backend=name,
            launches=self._launches,
            duel=attempt.request.id if attempt else None,
            starting=state is State.ARMED and attempt is not None and attempt.begun,
            held=panel.held if panel else (),
            lit=panel.outputs.lit if panel else (),
            fault=self._failure,
            warnings=(*self.store.warnings, *filter(None, [self._config_warning])),
            has_launcher=config.pins_for(name).servo is not None,
            tie_us=config.referee.settings(timing.tie_us).tie_us if timing else 0,
            timestamps=timing.source if timing else "",
            handicap_us=self._handicap_us,
            config=self._host.config_path,
        )

    @property
    def _failure(self) -> str | None:
        return self.panel.fault if self.panel else self._fault

    def duel(self, request: DuelRequest) -> asyncio.Future[Report]:
        """Armed when this returns. Cancel the future to stop asking."""
        answer: asyncio.Future[Report] = asyncio.Future()
        attempt = self._attempt
        if attempt is None or attempt.request.id != request.id:
            if report := self.store.report(request.id):
                answer.set_result(report)
                return answer
            self._require_free()
            if self._failure is not None:
                raise FaultError(f"The unit has a fault, and keeps retrying: {self._failure}")
            attempt = self._take(_Attempt(request))
        attempt.start |= request.start
        attempt.requesters.add(answer)
        answer.add_done_callback(lambda _: self._requester_left(attempt, answer))
        self._wakeup.set()
        return answer

    def _requester_left(self, attempt: _Attempt, answer: asyncio.Future[Report]) -> None:
        attempt.requesters.remove(answer)
        if not (attempt.requesters or attempt.begun or attempt.void):
            self._attempt = None
            self.events.publish_status()

    def cancel(self, duel_id: str) -> None:
        if self._attempt and self._attempt.request.id == duel_id:
            self._abort(_CANCELLED)

    def make_safe(self) -> None:
        if self._loan is not None and self.panel is None:
            raise BusyError("A maintenance tool has the pins. Stop it with Ctrl-C: that is safe.")
        self._abort(Void("cancelled", "The unit was made safe."))
        if self.panel:
            self.panel.timer_pressed = False
            self._wakeup.set()
            self.panel.make_safe()

    def lend(self) -> asyncio.Future[None]:
        """Free the pins until `take_back`. The future is done once they are free."""
        self._require_free()
        self._loan = asyncio.Future()
        self._wakeup.set()
        return self._loan

    def take_back(self) -> None:
        self._loan = None
        self.reload()

    def reload(self) -> None:
        """Read the config anew, once no duel is being fought."""
        self._reload_wanted = True
        self._wakeup.set()

    def stop(self) -> None:
        self._stopping = True
        if self._attempt and self._attempt.begun:
            self._abort(_INTERRUPTED)
        if self.panel:
            self.panel.make_safe()
        self._wakeup.set()

    async def open(self) -> None:
        """Raises `HardwareError`."""
        name, config = self._setup
        backend = self._host.create_backend(self._setup)
        events = self.events
        panel = Panel(name, backend, config, self._wakeup, events.changed, events.changed_slowly)
        await panel.open()
        self.panel = panel
        panel.outputs.show(_signals.FAULT + _signals.READY if self._fault else _signals.READY)
        self._fault = None
        self._host.opened(self._setup)

    async def run(self) -> None:
        """Until `stop`. However it ends, the outputs end safe."""
        try:
            while not self._stopping:
                await self._step()
                self.events.publish_status()
        finally:
            await self._close()

    async def _step(self) -> None:
        panel, attempt = self.panel, self._attempt
        if panel and panel.fault is not None:
            self._set_fault(panel.fault)
            await self._close()
        elif attempt and (void := attempt.void or fault_void(self._fault)):
            attempt.begun = True
            report = void_report(attempt.request, attempt.free, void, self._setup.backend)
            await self._finish(attempt, report, None)
        elif (self._loan or self._reload_wanted) and panel and not panel.launcher_ready:
            await self._wakeup.wait()
        elif self._loan is not None:
            await self._stay_lent(self._loan)
        elif self._reload_wanted:
            await self._reload()
        elif panel is None:
            await self._reconnect()
        elif self._unflagged and (doubt := self._unflagged[1].doubt):
            await self._flag(self._unflagged[0], doubt.detail)
        elif attempt and attempt.start:
            await self._fight(panel, attempt, by_timer=False)
        elif panel.timer_pressed:
            await self._answer_timer(panel)
        else:
            await self._wakeup.wait()

    def _require_free(self) -> None:
        if self._loan is not None:
            raise BusyError("The unit is busy: a maintenance tool has it. Close that tool first.")
        if self._attempt is not None:
            raise BusyError(
                f"The unit is busy with duel {self._attempt.request.id}. Wait for its end, "
                "or cancel it: showdown-unit safe"
            )

    def _take(self, attempt: _Attempt) -> _Attempt:
        self._attempt = attempt
        self._enter(State.ARMED)
        return attempt

    def _enter(self, phase: State) -> None:
        self._phase = phase
        self.events.publish_status()

    def _abort(self, void: Void) -> None:
        if self._attempt:
            self._attempt.void = self._attempt.void or void
            if self._attempt.duel:
                self._attempt.duel.abort(void)
            self._wakeup.set()

    async def _answer_timer(self, panel: Panel) -> None:
        def called_off() -> bool:
            return bool(self._stopping or self._loan or panel.fault or not panel.timer_pressed)

        sides = await read_gesture(panel, called_off)
        start = not called_off()
        panel.timer_pressed = False
        if len(sides) == 1:
            step = next_handicap_step(self._handicap_us, sides[0])
            self._handicap_us = {sides[0]: HANDICAP_STEPS_US[step]} if step else {}
            panel.outputs.show(_signals.handicap(sides[0], step))
        elif sides:
            panel.outputs.show(_signals.POWERING_OFF if self._host.power_off() else _signals.FAULT)
        elif start:
            request = DuelRequest(id=new_duel_id(), handicap_us=self._handicap_us)
            attempt = self._attempt or self._take(_Attempt(request, free=True))
            await self._fight(panel, attempt, by_timer=True)

    async def _fight(self, panel: Panel, attempt: _Attempt, by_timer: bool) -> None:
        request = attempt.request
        attempt.begun = True
        duel = attempt.duel = Duel(
            panel,
            request,
            free=attempt.free,
            by_timer=by_timer,
            countdown_s=draw_countdown_s(panel.config.countdown, self._host.random),
            on_state=self._enter,
            on_throw=self._threw,
            on_early_report=self.store.note,
        )
        if attempt.void:
            duel.abort(attempt.void)
        self.events.publish_status()
        await self.store.begin(void_report(request, attempt.free, _INTERRUPTED, panel.name))
        report, trace = await duel.fight()
        self._unflagged = None if report.reason or report.flags else (report.id, duel.recorder)
        await self._finish(attempt, report, trace)
        # Presses made during the duel start no other.
        panel.timer_pressed = False

    def _threw(self, toward: Side) -> None:
        self._launches += 1
        self.events.publish(Thrown(toward))

    async def _finish(self, attempt: _Attempt, report: Report, trace: str | None) -> None:
        self._enter(State.RESULT)
        report = await self.store.finish(report, trace)
        loser = report.loser and f"{report.loser} loses"
        _log.info("Duel %s: %s. %s", report.id, report.outcome, loser or report.detail or "")
        self._attempt = None
        self.events.publish(Finished(report))
        for answer in attempt.requesters:
            if not answer.done():
                answer.set_result(report)

    async def _flag(self, duel_id: str, doubt: str) -> None:
        self._unflagged = None
        _log.warning("Duel %s is in doubt. %s", duel_id, doubt)
        if report := self.store.report(duel_id):
            await self.store.finish(structs.replace(report, flags=(*report.flags, doubt)), None)

    async def _stay_lent(self, loan: asyncio.Future[None]) -> None:
        if self.panel:
            await self._close()
        elif not loan.done():
            loan.set_result(None)
        else:
            await self._wakeup.wait()

    async def _reload(self) -> None:
        earlier = self._setup
        self._reload_wanted, self._retry_at, self._config_warning = False, 0.0, None
        try:
            self._setup = self._host.reload(self._setup)
        except (UnitError, HardwareError) as error:
            self._config_warning = f"The unit keeps its earlier config. {error}"
            _log.warning("%s", self._config_warning)
        if self._setup != earlier:
            await self._close()

    async def _reconnect(self) -> None:
        if not reached(self._retry_at):
            await self._wakeup.wait(self._retry_at)
            return
        try:
            await self.open()
        except HardwareError as error:
            self._set_fault(str(error))
        else:
            _log.info("The %s backend is open again.", self._setup.backend)

    def _set_fault(self, reason: str) -> None:
        if reason != self._fault:
            _log.error("Fault: %s", reason)
        self._fault = reason
        self._retry_at = asyncio.get_running_loop().time() + _RECONNECT_S

    async def _close(self) -> None:
        panel, self.panel = self.panel, None
        if panel:
            await panel.close()
