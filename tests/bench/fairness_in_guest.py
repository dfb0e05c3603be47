"""The guest's half of fairness_on_gpiod and fairness_on_guest. Prints a line of JSON a row."""

import asyncio
import json
import os
import queue
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.bench.fairness_score import BOUNCING, CLEAN, Duel, Row, named_by, real_lead_us, schedule
from tests.rigs.guest.daemon import QUICK, running_daemon
from tests.rigs.guest.hands import Hands
from tests.rigs.guest.machine import BUILD
from unit import DuelRequest, new_duel_id

LEFT, RIGHT, GO = 23, 24, 27
# The guest runs an interrupt's thread at once. A Pi may not, so it is also made to wait.
THREAD_DELAYS_US = (100, 500)
HOGS_A_CORE = 4


@contextmanager
def under(load):
    with ExitStack() as stack:
        for _ in range(HOGS_A_CORE * os.cpu_count() if load == "busy" else 0):
            hog = stack.enter_context(subprocess.Popen([BUILD / "hog"]))
            stack.callback(hog.kill)
        yield


def fight(hands, presses, referee, thread_delay_us):
    """`referee` lights go and names the winner."""
    changes = presses.changes(LEFT, RIGHT)
    hands.start(changes, once_lit=GO, thread_delay_us=thread_delay_us)
    named = referee()
    made = list(zip(hands.finish(), (change.pin for change in changes), strict=True))
    return Duel(real_lead_us(made, LEFT, RIGHT), named)


def rows_of(contender, tie_us, referee, hands, duels, contacts=CLEAN, thread_delay_us=0):
    label = f"{contacts}, thread {thread_delay_us} µs late" if thread_delay_us else contacts
    for seed, load in enumerate(("idle", "busy")):
        with under(load):
            planned = schedule(duels, seed, contacts)
            fought = [fight(hands, presses, referee, thread_delay_us) for presses in planned]
        print(f"  {contender}, {label}, {load}: done", file=sys.stderr)
        yield Row(contender, load, tie_us, fought, label)


def daemon_rows(backend, hands, duels, *conditions):
    with (
        tempfile.TemporaryDirectory() as folder,
        running_daemon(Path(folder), backend, QUICK) as daemon,
        asyncio.Runner() as runner,
    ):

        def referee():
            request = DuelRequest(id=new_duel_id(), start=True)
            report = runner.run(daemon.client.duel(request))
            if report.detail or report.flags:
                print(backend, report.detail, *report.flags, file=sys.stderr)
            runner.run(daemon.client.safe())  # go must be dark before the hands look for it
            return named_by(report)

        runner.run(daemon.client.safe())
        tie_us = runner.run(daemon.client.status()).tie_us
        yield from rows_of(backend, tie_us, referee, hands, duels, *conditions)


def polling(buttons, go, nap_s=0):
    go.on()
    deadline = time.monotonic() + 5
    while time.monotonic() < deadline:
        for side, button in buttons.items():
            if button.is_pressed:
                return side
        if nap_s:
            time.sleep(nap_s)
    return "void"


def polling_with_naps(buttons, go):
    return polling(buttons, go, nap_s=0.01)


def first_callback(buttons, go):
    pressed = queue.SimpleQueue()
    for side, button in buttons.items():
        button.when_pressed = lambda side=side: pressed.put(side)
    go.on()
    try:
        return pressed.get(timeout=5)
    except queue.Empty:
        return "void"


RECIPES = {
    "`is_pressed` loop": polling,
    "`is_pressed` loop, 10 ms sleep": polling_with_naps,
    "`when_pressed`": first_callback,
}


def recipe_rows(name, hands, duels):
    from gpiozero import LED, Button

    with Button(LEFT) as left, Button(RIGHT) as right, LED(GO) as go:

        def referee():
            time.sleep(0.1)  # for the last duel's releases to land
            try:
                return RECIPES[name]({"left": left, "right": right}, go)
            finally:
                go.off()

        yield from rows_of(name, None, referee, hands, duels)


def clean_gpiod(hands, duels):
    return daemon_rows("gpiod", hands, duels)


def bouncing_gpiod(hands, duels):
    for thread_delay_us in (0, *THREAD_DELAYS_US):
        yield from daemon_rows("gpiod", hands, duels // 5, BOUNCING, thread_delay_us)


def backends(hands, duels):
    # These have no target to meet, and lgpio's polling thread is slow to emulate.
    for backend in ("gpiozero", "rpigpio"):
        yield from daemon_rows(backend, hands, duels // 5)


def recipes(hands, duels):
    os.chdir(tempfile.gettempdir())  # for lgpio's FIFO
    for name in RECIPES:
        yield from recipe_rows(name, hands, duels)


def main(group, duels):
    os.environ |= {"RPI_LGPIO_REVISION": "c03114", "GPIOZERO_PIN_FACTORY": "lgpio"}
    groups = {each.__name__: each for each in (clean_gpiod, bouncing_gpiod, backends, recipes)}
    with Hands() as hands:
        for row in groups[group](hands, int(duels)):
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
