"""The two ways in which the daemon's one task waits."""

import asyncio
import math

_TICK_S = 0.5


class Wakeup:
    """Tells the task to look again. It checks its conditions before each wait, so none is lost."""

    def __init__(self) -> None:
        self._waiter: asyncio.Future[None] | None = None

    def set(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, until: float | None = None) -> None:
        loop = asyncio.get_running_loop()
        self._waiter = loop.create_future()
        timer = None if until is None else loop.call_at(until, self.set)
        try:
            await self._waiter
        finally:
            if timer is not None:
                timer.cancel()


class Deadline:
    """A time limit that counts the daemon's own ticks, so that a stall does not use it up."""

    def __init__(self, seconds: float, wakeup: Wakeup) -> None:
        self._ticks_left = math.ceil(seconds / _TICK_S)
        self._wakeup = wakeup

    @property
    def passed(self) -> bool:
        return self._ticks_left <= 0

    def __enter__(self) -> "Deadline":
        self._timer = asyncio.get_running_loop().call_later(_TICK_S, self._tick)
        return self

    def __exit__(self, *error: object) -> None:
        self._timer.cancel()

    def _tick(self) -> None:
        self._ticks_left -= 1
        if self.passed:
            self._wakeup.set()
        else:
            self.__enter__()


def reached(moment: float) -> bool:
    # A timer may fire a hair before its time.
    return asyncio.get_running_loop().time() >= moment - 1e-6
