"""A virtual unit with its back open: the mock backend, the store and the supervisor."""

import asyncio
import contextlib
import errno
import itertools
import os
from collections import deque
from concurrent.futures import Executor, Future
from functools import partial
from pathlib import Path
from unittest import mock

from hw.mock import MockBackend
from unit import DuelRequest, State
from unit.config.model import Pins
from unit.daemon.storage import DiskRecord
from unit.mock import VirtualUnit
from unit.referee import judge
from unit.trace import parse_trace

PINS = Pins()
FIXED = "[countdown]\nminimum_ms = 2000\nmean_extra_ms = 0\n"


class InTurn(Executor):
    """Virtual time cannot wait for the disk's thread, so its jobs run in the caller's."""

    def submit(self, job, *arguments):
        done = Future()
        try:
            done.set_result(job(*arguments))
        except Exception as error:
            done.set_exception(error)
        return done


@contextlib.contextmanager
def bad_disk(trouble):
    """A "read-only" disk opens nothing for writing. A "full" one gives no file its first byte, and
    one that "copies on write" takes no byte at all."""
    os_open, os_write, fsync = os.open, os.write, os.fsync

    def refuse(code):
        raise OSError(code, os.strerror(code))

    def opening(path, flags, *rest):
        if trouble == "read-only" and flags & os.O_WRONLY:
            refuse(errno.EROFS)
        return os_open(path, flags, *rest)

    def writing(descriptor, data):
        if trouble == "copies on write" or not os.fstat(descriptor).st_size:
            refuse(errno.ENOSPC)
        return os_write(descriptor, data)

    def syncing(descriptor):
        """Buffered files pass `os.write` by, so they fail here. The switches are not one."""
        name = Path(f"/proc/self/fd/{descriptor}").resolve()
        if name.is_file() and name.name != "switches.json":
            refuse(errno.EROFS if trouble == "read-only" else errno.ENOSPC)
        fsync(descriptor)

    with mock.patch.multiple(os, open=opening, write=writing, fsync=syncing):
        yield


class SlowWire(MockBackend):
    """Commands for the servo take `lag_s` to reach the pin, and keep their order."""

    lag_s = 0

    def __init__(self):
        super().__init__()
        self._on_the_way = deque()

    def pwm(self, pin, period_us, high_us):
        self._carry(pin, partial(MockBackend.pwm, self, pin, period_us, high_us))

    def pwm_by(self, pin, period_us, high_us, deadline_us):
        def arrive():
            if self.now_us() > deadline_us:
                MockBackend.pwm_by(self, pin, period_us, high_us, deadline_us)
            else:
                MockBackend.pwm(self, pin, period_us, high_us)

        self._carry(pin, arrive)

    async def close(self):
        self._on_the_way.clear()
        await super().close()

    def _carry(self, pin, arrive):
        if pin == PINS.servo and (self.lag_s or self._on_the_way):
            self._on_the_way.append(arrive)
            asyncio.get_running_loop().call_later(self.lag_s, self._arrive)
        else:
            arrive()

    def _arrive(self):
        if self._on_the_way:
            self._on_the_way.popleft()()


class OpenUnit(VirtualUnit):
    """`real` gives the mock a real backend's name, and so the rules for real hardware."""

    starts_at_s = 0.0

    def __init__(self, config="", seed=0, countdown=FIXED, folder=None, real=False, body="tray"):
        named = f'body = "{body}"\n' if real and body and "body" not in config else ""
        super().__init__(seed, named + config + "\n" + countdown)
        self.backend = self._backend = SlowWire()
        if real:
            self._profile = self._profile._replace(backend="gpiod")
        if folder:
            self._record = DiskRecord(folder)
            self._record._disk = InTurn()
        self._ids = itertools.count(1)

    def _new_loop(self):
        loop = super()._new_loop()
        loop._clock.now = self.starts_at_s
        return loop

    @property
    def supervisor(self):
        return self._supervisor

    def do(self, action, *arguments):
        return self._call(lambda: action(*arguments))

    def now_us(self):
        return self.do(self.backend.now_us)

    def start(self, until=State.GO, **request):
        """Arm, press the timer button, and run to go or another state."""
        request.setdefault("id", f"duel-{next(self._ids)}")
        self.arm(DuelRequest(**request))
        self.press("timer")
        self.wait_for(until)
        return request["id"]

    def set(self, **settings):
        return self.run(self.client.set(**settings))

    def begin(self, coroutine):
        """Start a client's call, and leave it running. Returns its task."""
        task = self._loop.create_task(coroutine)
        self.advance(0.001)
        return task

    def end(self, task):
        task.cancel()
        self.advance(0.001)

    def watch(self):
        """A list that fills with each event and its time."""
        heard = []
        self.do(self.supervisor.events.watch, lambda e: heard.append((self._loop.time(), e)))
        return heard

    def stall(self, seconds):
        self._loop._clock.now += seconds

    def chord(self, side, *others):
        """Hold a paddle, then the timer button, and press the other at each (after_ms, hold_ms)."""
        ms = max(after_ms + hold_ms for after_ms, hold_ms in others) + 200
        self.press(side, hold_ms=ms + 300)
        self.press("timer", after_ms=200, hold_ms=ms, bounce_us=(1500, 2500))
        for after_ms, hold_ms in others:
            self.press(side.other, after_ms=200 + after_ms, hold_ms=hold_ms, bounce_us=(900, 4000))
        self.advance(ms + 400)

    def tap(self, *buttons):
        for button in buttons:
            self.press(button, hold_ms=100)
            self.advance(300)

    def edge(self, pin, level, after_us=1):
        self.do(self.backend.set_input, pin, level, self.now_us() + after_us)

    def outputs(self, pin):
        return [output for output in self.backend.outputs if output.pin == pin]

    def moves(self):
        return [output for output in self.outputs(PINS.servo) if output.on]

    def is_dark(self):
        return not self.backend.active

    def trace(self, duel_id):
        return self._loop.run_until_complete(self._record.trace(duel_id))

    def rejudged(self, duel_id):
        return judge(parse_trace(self.trace(duel_id)))
