"""An event loop whose timers are good to microseconds."""

import asyncio
import select
import selectors
from contextlib import suppress
from pathlib import Path


class _FineSelector(selectors.DefaultSelector):
    """epoll rounds a wait up to whole milliseconds, which can double the wait for a contact."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is not None and timeout > 0:
            readable, _, _ = select.select([self.fileno()], [], [], timeout)
            return super().select(0) if readable else []
        return super().select(timeout)


def new_loop() -> asyncio.AbstractEventLoop:
    # Linux would end each wait up to 50 µs late, in the hope of sharing a wake-up. Threads that
    # start later, such as lgpio's for pulses, inherit the setting.
    with suppress(OSError):
        Path("/proc/self/timerslack_ns").write_text("1")
    return asyncio.SelectorEventLoop(_FineSelector())
