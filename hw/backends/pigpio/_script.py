"""Has pigpiod itself check a deadline, so that a command which reaches it late does nothing."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pigpio

from hw.backends.pigpio.address import ANSWER_S

# p0 is the last tick. The script leaves its outcome in p1, the command's result in p2, and the
# tick just after the command in p3. CMP subtracts in 32 bits, so it holds across the tick's wrap.
_SCRIPT = "tick cmp p0 jp 1 {command} sta p2 tick sta p3 ld p1 1 halt tag 1 ld p1 2"
_PENDING, _TOO_LATE = 0, 2
_POLL_S = 0.0005


def run_before(pi: Any, last_tick: int, command: str) -> int | None:
    """The tick by which the command had been carried out, or None if it was too late to."""
    # Stored for one use: pigpiod has room for 32, and keeps those of a client that is killed.
    script = pi.store_script(_SCRIPT.format(command=command).encode())
    try:
        _await(pi, script, lambda state, _: state != pigpio.PI_SCRIPT_INITING)
        pi.run_script(script, [last_tick])
        _, outcome, result, tick, *_ = _await(pi, script, lambda _, p1: p1 != _PENDING)
    finally:
        with suppress(pigpio.error):
            pi.delete_script(script)
    if result < 0:
        raise pigpio.error(pigpio.error_text(result))
    return None if outcome == _TOO_LATE else tick % 2**32


def _await(pi: Any, script: int, done: Callable[[int, int], bool]) -> tuple[int, ...]:
    """The script's parameters, once `done` accepts its state and its p1."""
    for _ in range(round(ANSWER_S / _POLL_S)):
        state, parameters = pi.script_status(script)
        if state < 0:
            raise pigpio.error(pigpio.error_text(state))
        if done(state, parameters[1]):
            return tuple(parameters)
        time.sleep(_POLL_S)
    raise TimeoutError
