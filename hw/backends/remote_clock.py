"""Somebody else's 32-bit microsecond counter, which wraps every 71.6 minutes."""

_WRAP = 2**32


class RemoteClock:
    """Turns ticks into times that never wrap, and guesses when the counter will get somewhere.

    The guess only says when to ask. No stamp ever comes from it.
    """

    def __init__(self) -> None:
        self._seen_us: int | None = None
        self._seen_at_s = 0.0

    def unwrap(self, tick: int) -> int:
        """The time that has this tick and is nearest to the last one seen, before or after."""
        if self._seen_us is None:
            return tick
        return self._seen_us + (tick - self._seen_us + _WRAP // 2) % _WRAP - _WRAP // 2

    def see(self, tick: int, now_s: float) -> int:
        self._seen_us = self.unwrap(tick)
        self._seen_at_s = now_s
        return self._seen_us

    def tick_of_deadline(self, deadline_us: int) -> int:
        """A far deadline is brought nearer, since once wrapped it would look like a past one."""
        seen_us, reach_us = self._seen_us or 0, _WRAP // 4
        return min(max(deadline_us, seen_us - reach_us), seen_us + reach_us) % _WRAP

    def local_time_s(self, at_us: int) -> float:
        return self._seen_at_s + (at_us - (self._seen_us or 0)) / 1e6
