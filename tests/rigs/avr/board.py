"""The compiled firmware on a simulated Uno (board.c), as a rig."""

import asyncio
import queue
import subprocess
import tempfile
import threading
from collections import defaultdict, deque
from itertools import pairwise
from pathlib import Path

from hw import Options, create_backend
from tests.hw.rig import PATIENCE_S, Pulses, Rig, eventually
from unit.config.model import ARDUINO_PINS

BUILD = Path(__file__).parents[3] / ".build" / "avr"
CYCLES_A_MICROSECOND = 16
SPOILT, HELD_UP = 1, 2
_LEVELS = (False, True, None)
_STARTED_US = 2000
# Longer than two servo periods.
_WATCH_US = 45_000


class Board:
    """Times are the simulated board's own, in microseconds."""

    def __init__(self, boot_ms=0, model="uno"):
        assert (BUILD / "board").exists(), "Run tests/rigs/avr/install.sh first."
        self._folder = tempfile.TemporaryDirectory()
        self.port = f"{self._folder.name}/arduino"
        self.driven = defaultdict(lambda: deque(maxlen=4096))  # pin: (time, level)
        self.switchings = []  # (time, pin, closed), as they really happened
        self._answers = queue.SimpleQueue()
        self._asking = threading.Lock()
        self.process = subprocess.Popen(
            [BUILD / "board", BUILD / model / "showdown_unit.ino.elf", self.port, str(boot_ms)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        while self.ask("now") < _STARTED_US:
            pass

    def ask(self, command):
        """Give one of board.c's commands, and return the time at which it was taken."""
        with self._asking:
            print(command, file=self.process.stdin, flush=True)
            cycle, self.baud = self._answers.get(timeout=PATIENCE_S)
        return cycle / CYCLES_A_MICROSECOND

    def start_playing(self, changes, in_step_with_us=None):
        """From now, or else from a whole number of 20 ms laps after the given time."""
        if in_step_with_us is not None:
            self.ask(f"step {round(in_step_with_us * CYCLES_A_MICROSECOND)}")
        steps = (f"{round(us * CYCLES_A_MICROSECOND)} {pin} {on:d}" for us, pin, on in changes)
        self.ask(f"play {' '.join(steps)}")

    def close(self):
        self.process.stdin.close()
        self.process.wait(PATIENCE_S)
        self._listener.join()
        self.process.stdout.close()
        self._folder.cleanup()

    def _listen(self):
        for line in self.process.stdout:
            match line.split():
                case ["done", cycle, baud]:
                    self._answers.put((int(cycle), int(baud)))
                case ["pin", cycle, pin, level]:
                    at_us = int(cycle) / CYCLES_A_MICROSECOND
                    self.driven[int(pin)].append((at_us, _LEVELS[int(level)]))
                case ["switch", cycle, pin, closed]:
                    at_us = int(cycle) / CYCLES_A_MICROSECOND
                    self.switchings.append((at_us, int(pin), closed == "1"))


class ArduinoRig(Rig):
    pins = ARDUINO_PINS
    gap_error_us = 6
    pulse_error_us = 1

    def __init__(self, **board_options):
        self.board_options = board_options

    async def __aenter__(self):
        self.board = Board(**self.board_options)
        return self

    async def __aexit__(self, *error):
        self.board.close()

    def create(self):
        return create_backend("serial", Options(serial_port=self.board.port))

    async def ask(self, command):
        return await asyncio.to_thread(self.board.ask, command)

    async def trouble(self, kind, duration_ms, from_press_of=-1):
        """Spoil or hold up all that goes to the board, from now or from a switch's next press."""
        await self.ask(f"trouble {kind} {duration_ms} {from_press_of}")

    def servo_pulses(self):
        """When each pulse began, and its width."""
        changes = pairwise(list(self.board.driven[self.pins.servo]))
        return [(at_us, round(end_us - at_us)) for (at_us, high), (end_us, _) in changes if high]

    async def pass_time(self, duration_us):
        """Wait on the board's clock, and return when the wait began."""
        start_us = await self.ask("now")

        async def passed():
            return await self.ask("now") >= start_us + duration_us

        await eventually(passed)
        return start_us

    async def play(self, changes):
        made = len(self.board.switchings) + len(changes)
        await asyncio.to_thread(self.board.start_playing, changes)
        await eventually(lambda: len(self.board.switchings), made)

    async def is_high(self, pin):
        await self.ask("now")
        return self.board.driven[pin][-1][1] if self.board.driven[pin] else None

    async def pulses(self, pin):
        start_us = await self.pass_time(_WATCH_US)
        changes = [change for change in list(self.board.driven[pin]) if change[0] >= start_us]
        if not changes and not await self.is_high(pin):
            return None
        rises = [n for n, (_, level) in enumerate(changes) if level]
        if len(rises) < 2:
            return Pulses(0, 0)  # starting, stopping or stuck high
        rise_us, fall_us, next_rise_us = (at_us for at_us, _ in changes[rises[-2] :][:3])
        return Pulses(next_rise_us - rise_us, fall_us - rise_us)
