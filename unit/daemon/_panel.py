"""One open backend, seen as the unit's buttons, outputs and launcher."""

from collections.abc import Callable
from typing import Protocol

from hw import Backend, Complete, Edge, Event, Fault, Lost
from unit.config.model import Config
from unit.daemon._outputs import Outputs
from unit.daemon._signals import DARK
from unit.daemon._timer_button import TimerButton
from unit.daemon._waiting import Wakeup
from unit.launcher import Launcher
from unit.protocol import Button, Side

LONG_AGO_US = -(2**62)
_PADDLES: dict[Button, Side] = {"left": Side.LEFT, "right": Side.RIGHT}


class Listener(Protocol):
    def paddle_moved(self, side: Side, edge: Edge, late: bool) -> None: ...

    def go_pin_moved(self, edge: Edge, late: bool) -> None: ...

    def edges_lost(self, reason: str) -> None: ...


class Panel:
    def __init__(
        self,
        name: str,
        backend: Backend,
        config: Config,
        wakeup: Wakeup,
        on_output: Callable[[], None],
        on_paddle: Callable[[], None],
    ) -> None:
        pins = config.pins_for(name)
        self.name = name
        self.backend = backend
        self.config = config
        self.wakeup = wakeup
        self.outputs = Outputs(backend, pins, config.buzzer, on_output)
        self.launcher = (
            None
            if pins.servo is None
            else Launcher(backend, pins.servo, config.launcher, wakeup.set)
        )
        self.button_pins: dict[Button, int] = {
            "left": pins.left_paddle,
            "right": pins.right_paddle,
            "timer": pins.timer_button,
        }
        self.listener: Listener | None = None
        self.fault: str | None = None
        self.complete_us = LONG_AGO_US
        self.completes = 0
        self.closed: set[Button] = set()
        self.moved_us: dict[Button, int] = dict.fromkeys(self.button_pins, LONG_AGO_US)
        self.timer_pressed = False
        self._on_paddle = on_paddle
        self._buttons = {pin: button for button, pin in self.button_pins.items()}
        self._timer_button = TimerButton(config.referee.contact_us, closed=False)
        self._duel_needs_us: int | None = None
        self._asked_us: int | None = None

    async def open(self) -> None:
        levels = await self.backend.open(self.config.plan(self.name), self._receive)
        self.closed = {button for pin, button in self._buttons.items() if levels[pin]}
        self._timer_button = TimerButton(self.config.referee.contact_us, "timer" in self.closed)

    async def close(self) -> None:
        self.outputs.show(DARK)
        if self.launcher:
            self.launcher.abandon()
        await self.backend.close()

    @property
    def held(self) -> tuple[Side, ...]:
        return tuple(side for button, side in _PADDLES.items() if button in self.closed)

    @property
    def launcher_ready(self) -> bool:
        return self.launcher is None or self.launcher.ready

    def make_safe(self) -> None:
        if self.launcher:
            self.launcher.stop()
        self.outputs.show(DARK)

    def fail(self, reason: str) -> None:
        if self.fault is None:
            self.fault = reason
            self.make_safe()
            self.wakeup.set()

    def need(self, up_to_us: int | None) -> None:
        """Wake the duel once edges are complete to this time."""
        self._duel_needs_us = up_to_us
        self._sync()

    def _sync(self) -> None:
        needs = (self._duel_needs_us, self._timer_button.needs_us)
        soonest_us = min((at_us for at_us in needs if at_us is not None), default=None)
        if soonest_us is not None and soonest_us != self._asked_us and self.fault is None:
            self._asked_us = soonest_us
            self.backend.sync(soonest_us)

    def _receive(self, event: Event) -> None:
        match event:
            case Edge():
                self._receive_edge(event)
            case Complete(up_to_us):
                self.complete_us = max(self.complete_us, up_to_us)
                self.completes += 1
                self.timer_pressed |= self._timer_button.read(self.complete_us)
                if self._duel_needs_us is not None and self._duel_needs_us <= self.complete_us:
                    self._duel_needs_us = None
                self._asked_us = None
                self._sync()
                self.wakeup.set()
            case Lost(reason) if self.listener:
                self.listener.edges_lost(reason)
                self.wakeup.set()
            case Fault(reason):
                self.fail(reason)

    def _receive_edge(self, edge: Edge) -> None:
        late = edge.at_us <= self.complete_us
        button = self._buttons.get(edge.pin)
        if button is None:
            if edge.pin == self.outputs.go_pin and self.listener:
                self.listener.go_pin_moved(edge, late)
                self.wakeup.set()
            return
        if edge.at_us >= self.moved_us[button]:
            self.moved_us[button] = edge.at_us
            (self.closed.add if edge.level else self.closed.discard)(button)
        if button == "timer":
            self._timer_button.add(edge)
            self._sync()
        else:
            if self.listener:
                self.listener.paddle_moved(_PADDLES[button], edge, late)
            self._on_paddle()
        self.wakeup.set()
