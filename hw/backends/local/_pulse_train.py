"""The rules that hold for pulses from any source on the Pi's own pins."""

import asyncio
import time

from hw.backends.local._driver import Pulser

# For the pulser's clock, which may run a little behind ours.
_SPARE_S = 0.003


class PulseTrain:
    """One pin's pulses. It never closes in mid-pulse, since a short pulse would jerk a servo."""

    def __init__(self, pulser: Pulser) -> None:
        self._pulser = pulser
        self._loop = asyncio.get_running_loop()
        self._period_s = 0.0  # 0 while stopped
        self._quiet_at_s = 0.0

    def send(self, period_us: int, high_us: int) -> None:
        self._pulser.send(period_us, high_us)
        if self._period_s and not high_us:
            self._quiet_at_s = self._loop.time() + self._period_s + _SPARE_S
        self._period_s = period_us / 1e6 if high_us else 0.0

    def close(self) -> None:
        """Blocks for up to one period, so that no cancellation can leave the pin half closed."""
        try:
            if self._period_s:
                self.send(0, 0)
            time.sleep(max(0.0, self._quiet_at_s - self._loop.time()))
        finally:
            self._pulser.close()
