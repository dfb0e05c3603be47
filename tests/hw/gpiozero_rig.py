"""gpiozero's own MockFactory, on a virtual clock so that load cannot stretch a spike."""

import asyncio

from gpiozero.pins import mock

from hw import Options, create_backend
from hw.virtual_time import VirtualTimeLoop
from tests.hw.rig import Pulses, Rig


class MockFactoryRig(Rig):
    loop_factory = VirtualTimeLoop
    gap_error_us = 1
    pulse_error_us = 1e-6

    def __init__(self, monkeypatch):
        self.pin = {}
        self._monkeypatch = monkeypatch
        make_pin = mock.MockFactory.pin

        def make_and_keep_pin(factory, number):
            self.pin[number] = make_pin(factory, number)
            return self.pin[number]

        monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
        monkeypatch.setattr(mock.MockFactory, "pin", make_and_keep_pin)

    async def __aenter__(self):
        self._monkeypatch.setattr(mock, "monotonic", asyncio.get_running_loop().time)
        return self

    def create(self):
        return create_backend("gpiozero", Options())

    async def play(self, changes):
        last_us = -100
        for after_us, number, closed in changes:
            await asyncio.sleep((after_us - last_us) / 1e6)
            last_us = after_us
            pin = self.pin[number]
            pin.drive_low() if closed else pin.drive_high()

    async def is_high(self, pin):
        return bool(self.pin[pin].state) if self.pin[pin].function == "output" else None

    async def pulses(self, pin):
        hz, duty = self.pin[pin].frequency, self.pin[pin].state
        return Pulses(1e6 / hz, 1e6 / hz * duty) if duty else None
