"""Duels through the real daemon, on a rig that runs in another process than the daemon does."""

import asyncio
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from itertools import product
from pathlib import Path

from tests.bench.fairness_in_guest import HOGS_A_CORE
from tests.bench.fairness_score import BOUNCING, CLEAN, Duel, Row, named_by, schedule
from tests.hw.rig import eventually
from tests.unit.process import QUICK, Daemon
from unit import DuelRequest, new_duel_id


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
                with hogs(HOGS_A_CORE * os.cpu_count() if load == "busy" else 0):
                    for presses in schedule(count, seed, contacts):
                        named = await fight(rig, daemon.client, presses)
                        fought.append(Duel(left_lead_us(presses), named))
                rows.append(Row(backend, load, tie_us, fought, contacts))
    return rows


def hogs(count):
    stack = ExitStack()
    for _ in range(count):
        hog = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
        stack.callback(hog.kill)
    return stack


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
