"""The compiled firmware in simavr. Presses are made, and timed, by the simulator's cycle count."""

import asyncio

from tests.bench.fairness_outside import measure_on
from tests.bench.fairness_score import real_lead_us
from tests.rigs.avr.board import ArduinoRig


def measure(duels):
    rig = ArduinoRig()

    def config():
        return f'[hardware]\nserial_port = "{rig.board.port}"\n'

    def left_lead_us(presses):
        made = [(at_us, pin) for at_us, pin, _ in rig.board.switchings]
        rig.board.switchings.clear()
        return real_lead_us(made, rig.pins.left_paddle, rig.pins.right_paddle)

    return asyncio.run(measure_on(rig, "serial", duels, config, left_lead_us))
