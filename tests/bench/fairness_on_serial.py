"""The compiled firmware in simavr. Presses are made, and timed, by the simulator's cycle count."""

import asyncio

from tests.bench.fairness_outside import measure_on
from tests.rigs.avr.board import ArduinoRig


def measure(duels):
    rig = ArduinoRig()

    def config():
        return f'[hardware]\nserial_port = "{rig.board.port}"\n'

    def left_lead_us(presses):
        closed_us = {pin: at_us for at_us, pin, closed in rig.board.switchings[-4:] if closed}
        return closed_us[rig.pins.right_paddle] - closed_us[rig.pins.left_paddle]

    return asyncio.run(measure_on(rig, "serial", duels, config, left_lead_us))
