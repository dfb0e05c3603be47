"""Duels through the real daemon, on a rig that runs in another process than the daemon does."""

import asyncio
import sys
import tempfile
from itertools import product
from pathlib import Path

from tests.bench.fairness_in_guest import under
from tests.bench.fairness_score import BOUNCING, CLEAN, Duel, Row, named_by, real_lead_us, schedule
from tests.hw.rig import eventually
from tests.rigs.avr.board import ArduinoRig
from tests.rigs.pigpio.rig import PigpioRig
from tests.unit.process import QUICK, Daemon
from unit import DuelRequest, new_duel_id


def on_pigpio(duels):
    """The real client on a double of pigpiod, whose sampling no load can disturb.

    So this tries all that comes after the samples, and says nothing about the Pi's DMA.
    """

    def left_lead_us(presses):
        return presses.right_us - presses.left_us  # the double works its switches exactly on time

    return asyncio.run(measure_on(PigpioRig(), "pigpio", duels, lambda: "", left_lead_us))


def on_serial(duels):
    """The compiled firmware in simavr. Presses are made, and timed, by its cycle count."""
    rig = ArduinoRig()

    def config():
        return f'[hardware]\nserial_port = "{rig.board.port}"\n'

    def left_lead_us(presses):
        made = [(at_us, pin) for at_us, pin, _ in rig.board.switchings]
        rig.board.switchings.clear()
        return real_lead_us(made, rig.pins.left_paddle, rig.pins.right_paddle)

    return asyncio.run(measure_on(rig, "serial", duels, config, left_lead_us))


async def measure_on(rig, backend, duels, config, left_lead_us):
    """`config()` adds to the daemon's. `left_lead_us(presses)` is what the last ones came to."""
    rows = []
    async with rig:
        with (
            tempfile.TemporaryDirectory() as folder,
            Daemon(Path(folder), QUICK + config(), backend=backend) as daemon,
        ):
            tie_us = (await daemon.client.status()).tie_us
            for contacts, (seed, load) in product((CLEAN, BOUNCING), enumerate(("idle", "busy"))):
                count = duels // 2 if contacts == CLEAN else duels // 10
                fought = []
                with under(load):
                    for presses in schedule(count, seed, contacts):
                        named = await fight(rig, daemon.client, presses)
                        fought.append(Duel(left_lead_us(presses), named))
                rows.append(Row(backend, load, tie_us, fought, contacts))
    return rows


async def fight(rig, client, presses):
    pins = rig.pins
    changes = presses.changes(pins.left_paddle, pins.right_paddle)
    await eventually(lambda: rig.is_high(pins.go_light), False)
    pending = asyncio.create_task(client.duel(DuelRequest(id=new_duel_id(), start=True)))

    async def go_or_over():
        return bool(await rig.is_high(pins.go_light)) or pending.done()

    await eventually(go_or_over)
    await rig.play(changes)
    report = await pending
    if report.detail or report.flags:
        print(report.detail, *report.flags, file=sys.stderr)
    return named_by(report)
