"""The real pigpio client on a double of pigpiod, whose sampling no load can disturb.

So this tries all that comes after the samples, and says nothing about the Pi's DMA.
"""

import asyncio

from tests.bench.fairness_outside import measure_on
from tests.rigs.pigpio.rig import PigpioRig


def measure(duels):
    def left_lead_us(presses):
        return presses.right_us - presses.left_us  # the double works its switches exactly on time

    return asyncio.run(measure_on(PigpioRig(), "pigpio", duels, lambda: "", left_lead_us))
