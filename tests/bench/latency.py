"""From an outside press to the arrow and the servo command, beside a bare asyncio program.

python -m tests.bench.latency [mock|gpiod]. With neither: mock here, and gpiod in the guest.
It gives the median when idle, whose target is 1.1x, and the 95th percentile with every core busy.
"""

import contextlib
import json
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.bench.fairness_in_guest import under
from tests.bench.latency_subjects import FLOOR_PADDLE
from tests.rigs.guest.machine import PYTHON, run_in_guest

PRESSES = 200
LEFT_PADDLE = 23
# A person's reaction: time enough for both programs to have gone to sleep.
REACTION_S = 0.05
ANSWER_S = 5
CONFIG = """
body = "tray"
countdown = {minimum_ms = 10, mean_extra_ms = 0}
launcher = {cooldown_ms = 0, throw_unattended = true}
"""


def line(method, **params):
    return json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode() + b"\n"


def start(stack, *arguments):
    command = [sys.executable, "-m", "tests.bench.latency_subjects", *arguments]
    pipe = subprocess.PIPE
    process = stack.enter_context(subprocess.Popen(command, stdout=pipe, stderr=pipe))
    stack.callback(process.terminate)
    if not any(b"Ready" in said for said in process.stderr):
        sys.exit(f"{command} ended before it was ready.")
    return process


def connect(stack, path):
    wire = stack.enter_context(socket.socket(socket.AF_UNIX))
    wire.connect(str(path))
    return wire


def last_pin_written_at(process):
    if not select.select([process.stdout], [], [], ANSWER_S)[0]:
        sys.exit(f"{process.args} did not write its pins. Was the throw withheld?")
    return float(process.stdout.readline())


def time_socket_press(process, wire):
    press = line("press", button="left")
    time.sleep(REACTION_S)
    pressed_at = time.monotonic()
    wire.sendall(press)
    return (last_pin_written_at(process) - pressed_at) * 1000


def time_pin_press(process, pin):
    pull = Path(f"/sys/devices/platform/gpio-sim.0/gpiochip0/sim_gpio{pin}/pull")
    with pull.open("wb", buffering=0) as switch:
        time.sleep(REACTION_S)
        pressed_at = time.monotonic()
        switch.write(b"pull-down")
        written_at = last_pin_written_at(process)
        switch.write(b"pull-up")
    return (written_at - pressed_at) * 1000


def measure(backend, folder, stack):
    (folder / "unit.toml").write_text(CONFIG)
    places = ("--config", folder / "unit.toml", "--socket", folder / "unit", "--state-dir", folder)
    daemon = start(stack, "daemon", backend, *places)
    floor = start(stack, "floor", backend, folder / "floor")
    engine, finger = connect(stack, folder / "unit"), connect(stack, folder / "unit")
    floor_finger = connect(stack, folder / "floor") if backend == "mock" else None
    events = engine.makefile("rb")
    engine.sendall(line("watch"))
    for number in range(1 + PRESSES):
        engine.sendall(line("duel", id=str(number), start=True, ghost_us={"right": 200_000}))
        next(event for event in events if b'"state":"go"' in event)
        if floor_finger:
            ours = time_socket_press(daemon, finger)
        else:
            ours = time_pin_press(daemon, LEFT_PADDLE)
        next(event for event in events if b'"event":"report"' in event)
        if floor_finger:
            yield ours, time_socket_press(floor, floor_finger)
        else:
            yield ours, time_pin_press(floor, FLOOR_PADDLE)


def percentiles(backend, load, share):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        pairs = measure(backend, Path(folder), stack)
        next(pairs)  # Both programs start before the load does.
        with under(load):
            both = zip(*pairs, strict=True)
            return [statistics.quantiles(times, n=100)[share - 1] for times in both]


def report(backend):
    for load, share in (("idle", 50), ("busy", 95)):
        ours_ms, floor_ms = percentiles(backend, load, share)
        print(
            f"{backend:5} {load}, percentile {share} of {PRESSES}: daemon {ours_ms:.2f} ms, "
            f"floor {floor_ms:.2f} ms: {ours_ms / floor_ms:.2f}x"
        )


if __name__ == "__main__":
    if sys.argv[1:]:
        report(sys.argv[1])
    else:
        report("mock")
        result = run_in_guest(f"{PYTHON} -m tests.bench.latency gpiod", limit_s=1800)
        print(result.output, end="")
        sys.exit(result.status)
