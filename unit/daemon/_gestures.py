"""Settings without a screen: hold a paddle or both, then hold the timer button too."""

import asyncio
from collections.abc import Callable

from unit.daemon._panel import Panel
from unit.daemon._waiting import reached
from unit.protocol import Side

HANDICAP_STEPS_US = (0, 100_000, 200_000)
_HOLD_S = {1: 3.0, 2: 6.0}
_BOUNCE_S = 0.05


async def read_gesture(panel: Panel, called_off: Callable[[], bool]) -> tuple[Side, ...]:
    """After a timer press: the paddles held with it for long enough. None: a plain press."""
    sides = panel.held
    if not sides:
        return ()
    done_at = asyncio.get_running_loop().time() + _HOLD_S[len(sides)]
    await asyncio.sleep(_BOUNCE_S)
    while "timer" in panel.closed and panel.held == sides and not called_off():
        if reached(done_at):
            return sides
        await panel.wakeup.wait(done_at)
    return ()


def next_handicap_step(handicap_us: dict[Side, int], side: Side) -> int:
    return (HANDICAP_STEPS_US.index(handicap_us.get(side, 0)) + 1) % len(HANDICAP_STEPS_US)
