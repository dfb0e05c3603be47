import asyncio
import random

import pytest

from hw.mock import MockBackend
from hw.virtual_time import VirtualTimeLoop
from tests.hw.conformance import Conformance
from tests.hw.rig import Pulses, Rig


class MockRig(Rig):
    loop_factory = VirtualTimeLoop

    def __init__(self, most_delay_us):
        self._most_delay_us = most_delay_us

    def create(self):
        self._mock = mock = MockBackend()
        mock.delay_us = lambda edge: random.Random(edge.pin).randint(0, self._most_delay_us)
        real_open = mock.open

        async def open_and_learn_the_wiring(plan, emit):
            self._active_low = {line.pin: line.active_low for line in plan.inputs + plan.outputs}
            for line in plan.inputs:
                mock.set_input(line.pin, not line.active_low)
            return await real_open(plan, emit)

        # The mock deals in pressed and lit, so the rig does the wires' inverting.
        mock.open = open_and_learn_the_wiring
        return mock

    async def play(self, changes):
        start_us = self._mock.now_us() + 5_000
        for after_us, pin, closed in changes:
            self._mock.set_input(pin, closed == self._active_low[pin], start_us + after_us)
        await asyncio.sleep((5_000 + changes[-1].after_us) / 1e6)

    async def is_high(self, pin):
        return (pin in self._mock.active) != self._active_low[pin]

    async def pulses(self, pin):
        output = self._mock.active.get(pin)
        return output and Pulses(output.period_us, output.high_us)


class TestMock(Conformance):
    @pytest.fixture(params=[0, 40_000], ids=["prompt", "late and reordered"])
    def rig(self, request):
        return MockRig(request.param)
