"""The daemon's one task: it owns the hardware's life, and runs one activity at a time on it.

Theory of operation
-------------------

The hardware is always in one of the states of `Life`. Each state has a method here that runs
until something ends it, and returns that `Cause`. `TRANSITIONS` gives the next state. Only
`READY` has the pins: `run` closes the backend on the way to any other state, which turns every
output off.

While `READY`, the supervisor waits for work: a duel that a client has booked, a press of the
timer button, or a client's wish to hold the panel. The `Scheduler` runs each as an *activity*: a
coroutine that is given a `Context`, and ends by returning. It knows nothing of faults, reloads,
loans or stops, and sees only that `context.over` has become true. `Bookings` keeps the ids and
the reports, and `Choices` the switches.

The servo is behind the panel's `Gate`. The scheduler grants an activity its permit, and revokes
it when the activity returns. A closing signal, and a tray on its way back, play out afterwards.

The other public methods are called from the socket and from signal handlers. They never wait.
They note a wish, do at once what safety needs, and wake the task, which alone changes state.
"""

import asyncio
import logging
from collections.abc import Callable
from enum import Enum, auto
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field

from hw import Backend, HardwareError
from unit.config.model import NO_BODY, Config
from unit.daemon import signals
from unit.daemon.bookings import CANCELLED, INTERRUPTED, Bookings, Void, fault_void
from unit.daemon.choices import Choices
from unit.daemon.events import Events
from unit.daemon.panel import Panel
from unit.daemon.scheduler import CLIENT, Scheduler
from unit.daemon.storage import MemoryRecord
from unit.daemon.waiting import reached
from unit.protocol import (
    BusyError,
    Button,
    Code,
    DuelRequest,
    FaultError,
    Notice,
    Report,
    Side,
    State,
    Status,
    Thrown,
    UnitError,
)

if TYPE_CHECKING:
    from unit.daemon.activities.hold import Hold


class Life(Enum):
    OPENING = auto()
    READY = auto()
    LENT = auto()
    FAULT = auto()
    STOPPING = auto()


class Cause(Enum):
    OPENED = auto()
    FAILED = auto()
    RETRY_DUE = auto()
    RECONFIGURED = auto()
    BORROWED = auto()
    RETURNED = auto()
    STOP = auto()


TRANSITIONS = {
    (Life.OPENING, Cause.OPENED): Life.READY,
    (Life.OPENING, Cause.FAILED): Life.FAULT,
    (Life.READY, Cause.FAILED): Life.FAULT,
    (Life.READY, Cause.RECONFIGURED): Life.OPENING,
    (Life.READY, Cause.BORROWED): Life.LENT,
    (Life.READY, Cause.STOP): Life.STOPPING,
    (Life.FAULT, Cause.RETRY_DUE): Life.OPENING,
    (Life.FAULT, Cause.BORROWED): Life.LENT,
    (Life.FAULT, Cause.STOP): Life.STOPPING,
    (Life.LENT, Cause.RETURNED): Life.OPENING,
    (Life.LENT, Cause.STOP): Life.STOPPING,
}

_RETRY_S = 1.0
_log = logging.getLogger(__name__)


class Profile(NamedTuple):
    """What the daemon runs on."""

    backend: str
    config: Config
    warnings: tuple[str, ...] = ()


class Environment(Struct):
    """What the supervisor needs from the program that runs it."""

    create_backend: Callable[[Profile], Backend]
    reload: Callable[[Profile], Profile] = lambda profile: profile
    opened: Callable[[Profile], None] = lambda profile: None
    power_off: Callable[[], bool] = lambda: False
    config_path: str | None = None
    random: Random = field(default_factory=Random)


class Supervisor:
    """The unit as its clients see it: one status, and the requests that change it."""

    def __init__(self, profile: Profile, environment: Environment, record: MemoryRecord) -> None:
        self.life = Life.OPENING
        self.profile = profile
        self.record = record
        self.panel: Panel | None = None
        self.events = Events(self.status, lambda: self.panel.outputs.hz if self.panel else 0)
        self.choices = Choices(record, self._apply_choices)
        self._environment = environment
        self._bookings = Bookings(record, self.events)
        self.scheduler = Scheduler(
            self._bookings, self.choices, environment.random, environment.power_off
        )
        self._wakeup = self.scheduler.wakeup
        self._launches = 0
        self._fault: str | None = None
        self._reload_problem: Notice | None = None
        # Wishes that the task has yet to act on.
        self._loan: asyncio.Future[None] | None = None
        self._reload_wanted = False
        self._stop_wanted = False
        record.on_warning = self.events.changed

    # The states

    async def open(self) -> None:
        """The first opening. A daemon that cannot start raises `HardwareError`, and is no fault."""
        await self._open_panel()
        self.life = TRANSITIONS[self.life, Cause.OPENED]

    async def run(self) -> None:
        """Until `stop`. However it ends, the outputs end safe."""
        states = {
            Life.OPENING: self._opening,
            Life.READY: self._ready,
            Life.LENT: self._lent,
            Life.FAULT: self._faulty,
        }
        try:
            while self.life is not Life.STOPPING:
                self.life = TRANSITIONS[self.life, await states[self.life]()]
                if self.life is not Life.READY:
                    await self._close_panel()
                self.events.publish_status()
        finally:
            await self._close_panel()

    async def _opening(self) -> Cause:
        if self._reload_wanted:
            self.read_config()
        try:
            await self._open_panel()
        except HardwareError as error:
            return self._failed(str(error))
        _log.info("The %s backend is open again.", self.profile.backend)
        return Cause.OPENED

    async def _ready(self) -> Cause:
        panel, bookings = self.panel, self._bookings
        assert panel is not None
        while not self._stop_wanted:
            if await bookings.flag_late_doubt():
                continue
            if panel.fault is not None:
                return self._failed(panel.fault)
            if bookings.booked and bookings.booked.void:
                await self._void_booking(bookings.booked.void)
            elif self._loan is None and not self._reload_wanted:
                if not await self.scheduler.run_next(panel):
                    await self._wakeup.wait()
            elif not panel.gate.ready:
                await self._wakeup.wait()
            elif self._loan is not None:
                return Cause.BORROWED
            elif self.read_config():
                return Cause.RECONFIGURED
            self.events.publish_status()
        return Cause.STOP

    async def _lent(self) -> Cause:
        while not self._stop_wanted:
            if self._loan is None:
                return Cause.RETURNED
            if not self._loan.done():
                self._loan.set_result(None)
            await self._wakeup.wait()
        return Cause.STOP

    async def _faulty(self) -> Cause:
        retry_at = asyncio.get_running_loop().time() + _RETRY_S
        self.scheduler.turn_away_hold(FaultError(f"The hardware failed: {self._fault}"))
        await self._void_booking(fault_void(self._fault))
        while not self._stop_wanted:
            self.events.publish_status()
            if self._loan is not None:
                return Cause.BORROWED
            if self._reload_wanted or reached(retry_at):
                return Cause.RETRY_DUE
            await self._wakeup.wait(retry_at)
        return Cause.STOP

    async def _void_booking(self, void: Void | None) -> None:
        if (booking := self._bookings.booked) and (void := booking.void or void):
            booking.begin()
            await self._bookings.finish(booking, booking.void_report(void, self.profile.backend))

    # The hardware

    async def _open_panel(self) -> None:
        name, config, _ = self.profile
        backend = self._environment.create_backend(self.profile)
        panel = Panel(name, backend, config, self._wakeup, self.events.changed, self._threw)
        await panel.open()
        self.panel = panel
        self._apply_choices()
        panel.outputs.show(signals.FAULT + signals.READY if self._fault else signals.READY)
        self._fault = None
        self._environment.opened(self.profile)

    async def _close_panel(self) -> None:
        panel, self.panel = self.panel, None
        if panel:
            await panel.close()

    def _failed(self, reason: str) -> Cause:
        if reason != self._fault:
            _log.error("Fault: %s", reason)
        self._fault = reason
        return Cause.FAILED

    def read_config(self) -> bool:
        """Returns whether the backend must be opened anew."""
        earlier = self.profile
        self._reload_wanted, self._reload_problem = False, None
        try:
            self.profile = self._environment.reload(earlier)
        except (UnitError, HardwareError) as error:
            text = f"The unit keeps its earlier config. {error}"
            self._reload_problem = Notice(Code.CONFIG_REFUSED, text)
            _log.warning("%s", text)
        return self.profile[:2] != earlier[:2]

    def _apply_choices(self) -> None:
        if self.panel:
            self.panel.gate.switch(self.choices.launcher)
            self.panel.outputs.mute(self.choices.quiet)
        self.scheduler.choices_changed()
        self._wakeup.set()
        self.events.changed()

    def _threw(self, toward: Side) -> None:
        self._launches += 1
        self.events.publish(Thrown(toward))
        self.events.changed()

    # What clients ask

    def status(self) -> Status:
        panel, bookings, choices = self.panel, self._bookings, self.choices
        context = self.scheduler.context
        name, config, _ = self.profile
        booking = bookings.in_hand or bookings.booked
        state = booking.state if booking else State.IDLE
        if panel is None or panel.fault is not None:
            state = State.FAULT if self._failure and not self._loan else State.MAINTENANCE
        notices = self._notices()
        waiting = booking if booking and booking.waiting_for else None
        return Status(
            state=state,
            backend=name,
            launches=self._launches,
            duel=booking.request.id if booking else None,
            starting=state is State.ARMED and bookings.in_hand is not None,
            waiting_for=waiting.waiting_for if waiting else None,
            throw_to_come=bool(waiting and waiting.would_throw and panel and panel.gate.may_throw),
            held=panel.held if panel else (),
            lit=panel.outputs.lit if panel else (),
            fault=self._failure,
            warnings=tuple(notice.text for notice in notices),
            notices=notices,
            has_launcher=config.pins_for(name).servo is not None,
            tie_us=panel.settings.tie_us if panel else 0,
            timestamps=panel.backend.timing.source if panel else "",
            handicap_us=choices.handicap_us,
            match_head_starts_us=choices.match_head_starts_us,
            duel_handicap_us=booking.request.handicap_us if booking else choices.next_handicap_us,
            config=self._environment.config_path,
            launcher=choices.launcher,
            quiet=config.buzzer.quiet or (panel.outputs.muted if panel else choices.quiet),
            game=choices.game,
            playing=context.playing if context else None,
            score=context.score if context else {},
            last_game=bookings.last_game,
            best_us=bookings.best_us,
            doubted=str(bookings.doubt.values["duel"]) if bookings.doubt else None,
            record_changes=self.record.changes,
        )

    def _notices(self) -> tuple[Notice, ...]:
        name, config, emptiness = self.profile
        no_body = Notice(Code.NO_BODY, NO_BODY) if config.needs_body(name) else None
        return (
            *self.record.warnings,
            *(Notice(Code.CONFIG_EMPTY, text) for text in emptiness),
            *filter(None, (no_body, self._reload_problem, self._bookings.doubt)),
        )

    def duel(self, request: DuelRequest) -> asyncio.Future[Report]:
        """Armed when this returns. It comes before any game or hold."""
        if report := self.record.report(request.id):
            answer: asyncio.Future[Report] = asyncio.Future()
            answer.set_result(report)
            return answer
        booking = self._bookings.find(request.id)
        if booking is None:
            self._require_unbooked()
            self._require_working()
            booking = self.scheduler.book(request)
            self.events.publish_status()
        booking.start |= request.start
        self._wakeup.set()
        return self._bookings.join(booking)

    def press(self, button: Button) -> None:
        if self.panel is None:
            raise UnitError(
                f"The unit has no buttons in state {self.status().state}. Wait for idle."
            )
        self.panel.press(button)

    def make_safe(self) -> None:
        if self._loan is not None and self.panel is None:
            raise BusyError("A maintenance tool has the pins. Stop it with Ctrl-C: that is safe.")
        void = Void("cancelled", "The unit was made safe.")
        if self._bookings.booked:
            self.scheduler.cancel(self._bookings.booked.request.id, void)
        self.scheduler.call_off(void)
        self.choices.drop_claims()
        if self.panel:
            self.panel.timer_pressed = False
            self.panel.make_safe()

    def hold(self, hold: "Hold") -> None:
        self._require_unused()
        self._require_working()
        self.scheduler.queue_hold(hold)

    def lend(self) -> asyncio.Future[None]:
        """Free the pins until `take_back`. The future is done once they are free."""
        self._require_unused()
        self._loan = asyncio.Future()
        self.scheduler.call_off(CANCELLED)
        return self._loan

    def take_back(self, *, lost: bool) -> None:
        if lost:
            self.scheduler.tool_was_lost()
        self._loan = None
        self.reload()

    def reload(self) -> None:
        """Read the config anew, once no activity is running."""
        self._reload_wanted = True
        self._wakeup.set()

    def stop(self) -> None:
        self._stop_wanted = True
        self.scheduler.call_off(INTERRUPTED)
        if self.panel:
            self.panel.make_safe()

    @property
    def _failure(self) -> str | None:
        return self.panel.fault if self.panel else self._fault

    def _require_working(self) -> None:
        if self._failure is not None:
            raise FaultError(f"The unit has a fault, and keeps retrying: {self._failure}")

    def _require_unbooked(self) -> None:
        if self._loan is not None:
            raise BusyError("The unit is busy: a maintenance tool has it. Close that tool first.")
        if self._bookings.booked is not None:
            raise BusyError(
                f"The unit is busy with duel {self._bookings.booked.request.id}. Wait for its end, "
                "or cancel it: showdown-unit safe"
            )

    def _require_unused(self) -> None:
        self._require_unbooked()
        if playing := self.scheduler.playing:
            doing = "a program holds its panel" if playing == CLIENT else f"it plays {playing}"
            raise BusyError(
                f"The unit is busy: {doing}. Wait for the end, or end it: showdown-unit safe"
            )
