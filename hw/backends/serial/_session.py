"""One conversation with the firmware, from its WELCOME on. No I/O; time is an argument.

Every report holds the inputs' levels, the next command expected and the board's time, and reports
leave the board in time order. So each one also says that nothing earlier is still to come.
"""

from collections import deque
from collections.abc import Iterator

from msgspec import Struct

from hw.backends.remote_clock import RemoteClock
from hw.backends.serial._frames import Command, Frame, Report, Role, StopReason
from hw.backends.serial.pins import input_bit
from hw.interface import Complete, Edge, Event, Fault, Lost, PinPlan

_HEARTBEAT_S = 0.2
_RETRY_S = 0.02
_SILENCE_S = 1.5
_LATEST_SERVO_S = 0.2
# For a long wire to charge.
_PULL_UP_US = 500
# The board buffers 21 frames. The rest of that room is for polls.
_WINDOW = 12
_BACKLOG = 1024
_SEQUENCES = 2**16
_LONGEST_US = 2**16 - 1
_STATUS_REPORTS = (Report.MARK, Report.MISSED, Report.CHANGE, Report.OVERFLOW)
_STOP_REASONS: dict[int, str] = {
    StopReason.RESTARTED: "the Arduino restarted. If the servo draws on its 5 V pin, "
    "give the servo a supply of its own",
    StopReason.SILENCE: "the Arduino heard nothing for a second, and turned its outputs off",
    StopReason.BAD_PIN: "the firmware refused a pin. Run: showdown-unit config check",
}


class _Order(Struct, frozen=True):
    frame: Frame
    given_at_s: float
    # The level of the Edge that it comes back as; None for a claim.
    level: bool | None


class Session:
    """Give it reports and orders, send what `outgoing` returns, and call that by `wake_at_s`."""

    def __init__(self, plan: PinPlan, now_s: float) -> None:
        self.levels = {line.pin: False for line in plan.inputs}
        self._plan = plan
        self._inputs = [(line, input_bit(line.pin)) for line in plan.inputs]
        self._clock = RemoteClock()
        self._latest_us: int | None = None
        self._wanted_us: int | None = None
        self._next_report = 0
        self._orders: deque[_Order] = deque()
        self._orders_given = 0
        self._orders_sent = 0  # from the front of `_orders`
        self._polled_at_s = now_s
        self._poll_unanswered = False
        self._silent_s = 0.0
        for pin, role in _roles(plan):
            self._order(Command.CLAIM, pin, now_s, None, b=role)

    @property
    def settled(self) -> bool:
        """Whether the pins are claimed, and `levels` were read after that."""
        return not self._orders and self._wanted_us is None

    def write(self, pin: int, on: bool, now_s: float) -> None:
        self._order(Command.WRITE, pin, now_s, on, b=on)

    def pwm(self, pin: int, period_us: int, high_us: int, now_s: float) -> None:
        value = min(period_us, _LONGEST_US) << 16 | min(high_us, _LONGEST_US)
        self._order(Command.PULSE, pin, now_s, high_us > 0, value=value)

    def sync(self, up_to_us: int) -> None:
        self._wanted_us = up_to_us

    def failure(self) -> Fault | None:
        if self._silent_s >= _SILENCE_S or len(self._orders) > _BACKLOG:
            return Fault("the Arduino stopped answering. Check its USB cable and its power")
        return None

    def outgoing(self, now_s: float) -> list[Frame]:
        frames = []
        while self._orders_sent < min(len(self._orders), _WINDOW):
            frames.append(self._orders[self._orders_sent].frame)
            self._orders_sent += 1
        if now_s >= (due_s := self.wake_at_s()):
            # Only the wait that was planned counts: our own stall is not the board's silence.
            self._silent_s += max(0.0, due_s - self._polled_at_s)
            self._polled_at_s = now_s
            self._poll_unanswered = True
            unsent = len(self._orders) - self._orders_sent
            frames.append(Frame(Command.POLL, (self._orders_given - unsent) % _SEQUENCES))
        return frames

    def wake_at_s(self) -> float:
        wake_s = self._polled_at_s + _HEARTBEAT_S
        retry_s = self._polled_at_s + _RETRY_S
        if self._orders:
            wake_s = min(wake_s, max(retry_s, self._orders[0].given_at_s + _RETRY_S))
        if self._wanted_us is not None:
            due_s = self._clock.local_time_s(self._wanted_us)
            wake_s = min(wake_s, max(due_s, retry_s) if self._poll_unanswered else due_s)
        return wake_s

    def receive(self, frames: list[Frame], now_s: float) -> Iterator[Event]:
        heard = False
        for frame in frames:
            if frame.kind == Report.STOPPED:
                yield Fault(_STOP_REASONS.get(frame.a, "the Arduino stopped"))
                return
            if frame.kind in _STATUS_REPORTS:
                heard = True
                yield from self._read_status(frame, now_s)
        if heard and self._wanted_us is not None and self._latest_us is not None:
            # Another edge may yet be stamped within the last microsecond.
            complete_us = self._latest_us - 1
            if complete_us >= self._wanted_us:
                self._wanted_us = None
                yield Complete(complete_us)

    def _order(
        self, kind: Command, pin: int, now_s: float, level: bool | None, b: int = 0, value: int = 0
    ) -> None:
        frame = Frame(kind, self._orders_given % _SEQUENCES, pin, b, value)
        self._orders.append(_Order(frame, now_s, level))
        self._orders_given += 1

    def _read_status(self, report: Frame, now_s: float) -> Iterator[Event]:
        at_us = self._clock.see(report.value, now_s)
        previous_us = at_us if self._latest_us is None else self._latest_us
        carried_out = (report.b - self._orders_given + len(self._orders)) % 256
        if at_us < previous_us or carried_out > min(len(self._orders), _WINDOW):
            yield Fault("the Arduino's reports make no sense. Check its USB cable and its power")
            return
        self._latest_us = at_us
        self._silent_s = 0.0

        # Answers to polls take no number, so that losing one spoils no duel.
        numbered = report.kind in (Report.CHANGE, Report.OVERFLOW)
        whole = report.sequence == self._next_report and report.kind != Report.OVERFLOW
        self._next_report = (report.sequence + numbered) % _SEQUENCES
        if not numbered or not whole:
            self._poll_unanswered = False
        if report.kind == Report.OVERFLOW:
            yield Lost(
                "an input changed faster than the Arduino can report. Check for a loose wire"
            )
        elif not whole:
            yield Lost("noise on the serial line spoilt a report. Try another USB cable")

        self._orders_sent = max(0, self._orders_sent - carried_out)
        for order in [self._orders.popleft() for _ in range(carried_out)]:
            if order.level is None:
                self._wanted_us = at_us + _PULL_UP_US
            else:
                yield Edge(order.frame.a, at_us if whole else previous_us, order.level)
        for line, bit in self._inputs:
            level = bool(report.a & bit) != line.active_low
            if level != self.levels[line.pin]:
                self.levels[line.pin] = level
                yield Edge(line.pin, at_us, level)

        if report.kind == Report.MISSED:
            if any(self._is_late_throw(order, now_s) for order in self._orders):
                yield Fault(
                    "the serial line is too noisy to move the servo in time. Check the cable"
                )
            else:
                self._orders_sent = 0

    def _is_late_throw(self, order: _Order, now_s: float) -> bool:
        moves_servo = order.frame.a == self._plan.servo and bool(order.level)
        return moves_servo and now_s - order.given_at_s > _LATEST_SERVO_S


def _roles(plan: PinPlan) -> Iterator[tuple[int, Role]]:
    for line in plan.inputs:
        yield line.pin, Role.INPUT
    for line in plan.outputs:
        yield line.pin, Role.ACTIVE_LOW_OUTPUT if line.active_low else Role.OUTPUT
    if plan.servo is not None:
        yield plan.servo, Role.SERVO
    if plan.tone is not None:
        yield plan.tone, Role.TONE
