"""The guest's half of the sources that run on its kernel. Writes a line of JSON a row."""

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

from tests.bench.fairness_score import (
    BOUNCING,
    CLEAN,
    PLAYERS,
    Duel,
    Row,
    named_by,
    real_lead_us,
    schedule,
    table,
)
from tests.rigs.guest.daemon import QUICK, running_daemon
from tests.rigs.guest.hands import Hands
from tests.rigs.guest.machine import BUILD
from tests.rigs.guest.sim_rig import CHIP, PWM
from tests.rigs.systemd import appliance
from unit import Client, DuelRequest, new_duel_id

LEFT, RIGHT, GO = 23, 24, 27
# The guest runs an interrupt's thread at once. A Pi may not, so it is also made to wait.
THREAD_DELAYS_US = (2000, 500, 100, 0)
WITH_BOUNCE = [(BOUNCING, us) for us in THREAD_DELAYS_US]
NOBODY = 65534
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
        row = Row(contender, load, tie_us, fought, label)
        print(table([row]).splitlines()[-1], file=sys.stderr)
        yield row


def daemon_rows(contender, client, hands, duels, conditions):
    with asyncio.Runner() as runner:

        def referee():
            report = runner.run(
                client.duel(DuelRequest(id=new_duel_id(), start=True, launch=False))
            )
            if report.detail or report.flags:
                print(contender, report.detail, *report.flags, file=sys.stderr)
            runner.run(client.safe())  # go must be dark before the hands look for it
            return named_by(report)

        runner.run(client.safe())
        status = runner.run(client.status())
        print(f"  {contender}: {status.timestamps}", file=sys.stderr)
        for condition in conditions:
            yield from rows_of(contender, status.tie_us, referee, hands, duels, *condition)


@contextmanager
def started_by_hand(backend):
    """By a user who has the pins, as the gpio group does, and no other privilege."""
    for channel in "01":
        if not (PWM / f"pwm{channel}").exists():
            (PWM / "export").write_text(channel)
    for path in (Path(CHIP), PWM / "export", *PWM.glob("pwm[01]/*")):
        os.chown(path, NOBODY, NOBODY)
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        with running_daemon(Path(folder), backend, QUICK, **user) as daemon:
            yield daemon.client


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


def service(hands, duels):
    appliance.dress_as_raspberry_pi_os()
    appliance.installer()
    appliance.CONFIG.write_text(QUICK)
    appliance.sh("systemctl stop showdown-table; systemctl restart showdown-unit")
    client = Client(Path("/run/showdown-unit/unit.sock"))
    yield from daemon_rows("gpiod, installed", client, hands, duels, [*WITH_BOUNCE, (CLEAN, 0)])


def by_hand(hands, duels):
    with started_by_hand("gpiod") as client:
        yield from daemon_rows(
            "gpiod, by hand", client, hands, duels, [*WITH_BOUNCE, (PLAYERS, 500)]
        )


def backends(hands, duels):
    # lgpio's polling thread is slow to emulate.
    conditions = [(CLEAN, 0), (BOUNCING, 2000)]
    for backend in ("gpiozero", "rpigpio"):
        with started_by_hand(backend) as client:
            yield from daemon_rows(backend, client, hands, duels // 5, conditions)


def recipes(hands, duels):
    os.chdir(tempfile.gettempdir())  # for lgpio's FIFO
    for name in RECIPES:
        yield from recipe_rows(name, hands, duels)


def main(group, duels):
    os.environ |= {"RPI_LGPIO_REVISION": "c03114", "GPIOZERO_PIN_FACTORY": "lgpio"}
    groups = {each.__name__: each for each in (service, by_hand, backends, recipes)}
    # A recipe spins while it waits, which is slower still to emulate.
    look_s = 0.002 if group == "recipes" else 0.051
    with Hands(look_s) as hands, Path("/job/out/rows").open("w") as rows:
        for row in groups[group](hands, int(duels)):
            print(json.dumps(row), file=rows, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
