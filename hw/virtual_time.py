"""An event loop whose clock jumps to the next timer.

It cannot wait for a thread or another process. A socket works if both its ends are in the loop.
"""

import asyncio
import selectors

__all__ = ["VirtualTimeLoop"]


class _JumpingSelector(selectors.PollSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        # The loop always has one socket of its own, which only threads and signals write to.
        if len(self.get_map()) > 1 and (ready := super().select(0)):
            return ready
        if timeout is None:
            raise RuntimeError("Virtual time has nothing left to wait for: this would hang.")
        self.now += timeout
        return []


class VirtualTimeLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _JumpingSelector()
        super().__init__(self._clock)
        # After months of virtual time a float no longer resolves the default nanosecond.
        self._clock_resolution = 1e-7

    def time(self) -> float:
        return self._clock.now
