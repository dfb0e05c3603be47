"""A whole game night in virtual time: the real daemon and the real table, over a real socket.

Either program can die and come back. Nothing but the pins and the two disks is simulated.
"""

import asyncio
import contextlib
import json
import tempfile
from pathlib import Path
from random import Random

import msgspec

from engine.rules import GameError
from engine.table import Store, UnitFollower
from engine.web.page_socket import carry_out
from engine.web.table._pages import Page
from engine.web.table._shared_table import SharedTable
from hw.mock import MockBackend
from hw.virtual_time import VirtualTimeLoop
from unit import Client, State, Thrown
from unit.config.load import parse_config
from unit.daemon.server import claim_socket, serve
from unit.daemon.storage import MemoryRecord
from unit.daemon.supervisor import Environment, Profile, Supervisor

_CONFIG = parse_config("[countdown]\nminimum_ms = 1000\nmean_extra_ms = 0\n")
_PINS = {
    "left": _CONFIG.pins.left_paddle,
    "right": _CONFIG.pins.right_paddle,
    "timer": _CONFIG.pins.timer_button,
}
# Long enough for either program to notice the other's return.
SETTLE_S = 1.5


class _Disk(MemoryRecord):
    """As the unit's journal: a duel that has begun is on the disk before it is finished."""

    in_hand = None

    def note(self, if_interrupted, trace=None):
        self.in_hand = if_interrupted

    def after_a_kill(self):
        disk = _Disk()
        disk.switches, disk._reports = self.switches, dict(self._reports)
        if self.in_hand and not self.report(self.in_hand.id):
            disk._reports[self.in_hand.id] = msgspec.json.encode(self.in_hand)
        return disk


class Night:
    def __init__(self):
        self._loop = VirtualTimeLoop()
        self._folder = tempfile.TemporaryDirectory()
        self.socket = Path(self._folder.name, "unit.sock")
        self.client = Client(self.socket)
        self.store = Store(None)
        self.record = _Disk()
        self.throws = []
        self.unit = self.shared = None
        self.start_unit()
        self.start_table()

    def close(self):
        if self.shared:
            self.kill_table()
        if self.unit:
            self.kill_unit()
        self._loop.close()
        self.store.close()
        self._folder.cleanup()

    def run(self, coroutine):
        return self._loop.run_until_complete(coroutine)

    def spawn(self, coroutine):
        return self._loop.create_task(coroutine)

    def stop(self, task):
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            self.run(task)

    def wait(self, seconds=SETTLE_S):
        self.run(asyncio.sleep(seconds))
        if self.shared and self._running_table.done():
            self._running_table.result()

    def start_unit(self):
        self.pins = MockBackend()
        environment = Environment(lambda _: self.pins, random=Random(1))
        self.unit = Supervisor(Profile("mock", _CONFIG), environment, self.record)
        self._serving = contextlib.AsyncExitStack()

        async def start():
            listener = self._serving.enter_context(claim_socket(self.socket))
            await self.unit.open()
            await self._serving.enter_async_context(serve(self.unit, listener))
            self.unit.events.watch(self._note)

        self.run(start())
        self._running_unit = self.spawn(self.unit.run())
        self.wait()

    def kill_unit(self):
        unit, self.unit, self.record = self.unit, None, self.record.after_a_kill()
        self.run(self._serving.aclose())
        self._loop.call_soon(unit.stop)
        self.run(self._running_unit)
        self.wait(0.01)

    def start_table(self):
        self.shared = SharedTable(
            self.store, UnitFollower(self.socket), seed=1, clock=self._loop.time
        )
        self._running_table = self.spawn(self.shared.run())
        self.wait()

    def kill_table(self):
        self.shared = None
        self.stop(self._running_table)
        self.wait(0.01)

    def restart_table(self):
        self.kill_table()
        self.start_table()

    def press(self, button, after_ms=0):
        async def press():
            at_us = self.pins.now_us() + after_ms * 1000 if after_ms else None
            self.pins.press(_PINS[button], at_us, 30_000, ())

        self.run(press())

    def reach(self, state):
        async def reach():
            async with asyncio.timeout(60):
                while self.unit.status().state is not state:
                    await asyncio.sleep(0.05)

        self.run(reach())

    def count_down(self):
        self.press("timer")
        self.reach(State.COUNTDOWN)

    def press_paddles(self, left=200, right=300):
        """So many milliseconds apart, soon after go."""
        self.reach(State.GO)
        self.press("left", left)
        self.press("right", right)

    def finish(self, left=200, right=300):
        self.press_paddles(left, right)
        self.wait(3)
        return self.record.recent(1)[0]

    def duel(self, left=200, right=300):
        self.count_down()
        return self.finish(left, right)

    def _note(self, event):
        if isinstance(event, Thrown):
            self.throws.append(event.toward)


class VirtualPhone:
    """Sends the page's commands, with no socket, about the last screen that it looked at."""

    def __init__(self, night):
        self._night = night
        self._page = Page()
        self._seen = {}
        self.look()

    @property
    def snapshot(self):
        return self._night.shared.snapshot(self._page)

    @property
    def match(self):
        return self.snapshot.match

    @property
    def warnings(self):
        return tuple(map(str, self.snapshot.warning_messages))

    def look(self):
        match = self.match
        self._seen = {"match": match and match.id, "revision": match.revision if match else 0}

    def tries(self, command, **details):
        """The reason for the refusal, or None."""
        sent = json.loads(json.dumps({"do": command, **self._seen, **details}))
        try:
            self._night.run(carry_out(self._night.shared.handlers(self._page), sent))
        except GameError as error:
            return str(error)
        return None

    def does(self, command, **details):
        self.look()
        assert self.tries(command, **details) is None
        self._night.wait(0.01)

    def starts(self, *players, mode="real", **details):
        self.does("start", mode=mode, players=msgspec.to_builtins(players), **details)

    def duel_ids(self):
        self._page.duels_shown = 10_000
        return [duel.report and duel.report.id for duel in self.match.duels]
