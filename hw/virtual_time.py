"""An event loop whose clock jumps to the next timer. No threads or sockets work inside it."""

import asyncio
import selectors

__all__ = ["VirtualTimeLoop"]


class _JumpingSelector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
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
