"""A virtual unit with its back open: the mock backend, the store and the supervisor."""

import itertools

from unit import DuelRequest, State
from unit.config.model import Pins
from unit.mock import VirtualUnit
from unit.referee import judge
from unit.trace import parse_trace

PINS = Pins()
FIXED = "[countdown]\nminimum_ms = 2000\nmean_extra_ms = 0\n"


class Bench(VirtualUnit):
    def __init__(self, config="", seed=0, countdown=FIXED):
        super().__init__(seed, config + "\n" + countdown)
        self.backend = self._backend
        self._ids = itertools.count(1)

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
