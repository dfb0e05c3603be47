"""Plays signals on whichever lights and buzzer are fitted."""

import asyncio
from collections.abc import Callable

from hw import Backend
from unit.config.model import Buzzer, Pins
from unit.daemon._signals import DARK, GO_HZ, Signal
from unit.protocol import Light


class Outputs:
    def __init__(
        self, backend: Backend, pins: Pins, buzzer: Buzzer, on_change: Callable[[], None]
    ) -> None:
        self._backend = backend
        self._on_change = on_change
        # The go light comes first, to be written first.
        wired: dict[Light, int | None] = {
            "go": pins.go_light,
            "left_arrow": pins.left_arrow,
            "right_arrow": pins.right_arrow,
            "countdown": pins.countdown_light,
        }
        self._lights = {light: pin for light, pin in wired.items() if pin is not None}
        self._buzzer_pin = None if buzzer.quiet else pins.buzzer
        self._passive = buzzer.kind == "passive"
        self._timer: asyncio.TimerHandle | None = None
        self.lit: tuple[Light, ...] = ()
        self.hz = 0
        # The pin whose edges stamp the countdown and go, and how often it has been turned on.
        self.go_pin = self._lights.get("go", self._buzzer_pin)
        self.go_pin_rises = 0

    def show(self, signal: Signal) -> None:
        """Replace what is showing. The first frame is out when this returns."""
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        frame = signal[0]
        for light, pin in self._lights.items():
            if (light in frame.lights) != (light in self.lit):
                self._backend.write(pin, light in frame.lights)
                self.go_pin_rises += pin == self.go_pin and light in frame.lights
        self.lit = tuple(light for light in self._lights if light in frame.lights)
        if frame.hz != self.hz:
            self._sound(frame.hz)
        if len(signal) > 1:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(frame.seconds, self.show, signal[1:])
        self._on_change()

    def mark(self) -> None:
        """Go dark, and have the go pin report an edge that stamps this moment."""
        self.show(DARK)
        if "go" in self._lights:
            self._backend.write(self._lights["go"], False)
        else:
            self._sound(0)
        self.go_pin_rises = 0

    def _sound(self, hz: int) -> None:
        pin = self._buzzer_pin
        if pin is None:
            return
        self.hz = hz
        self.go_pin_rises += pin == self.go_pin and hz > 0
        if self._passive:
            period_us = 1_000_000 // (hz or GO_HZ)
            self._backend.pwm(pin, period_us, period_us // 2 if hz else 0)
        else:
            self._backend.write(pin, hz > 0)
