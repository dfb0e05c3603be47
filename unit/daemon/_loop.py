"""An event loop whose timers are good to microseconds."""

import asyncio
import select
import selectors

from hw.timer_slack import end_waits_on_time


class _FineSelector(selectors.DefaultSelector):
    """epoll rounds a wait up to whole milliseconds, which can double the wait for a contact."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout is not None and timeout > 0:
            readable, _, _ = select.select([self.fileno()], [], [], timeout)
            return super().select(0) if readable else []
        return super().select(timeout)


def new_loop() -> asyncio.AbstractEventLoop:
    end_waits_on_time()
    return asyncio.SelectorEventLoop(_FineSelector())
