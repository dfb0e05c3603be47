"""The servo under the tray, and the limits that no caller can pass."""

import asyncio
from collections.abc import Callable, Sequence

from hw import Backend
from unit.config.model import Launcher as LauncherConfig
from unit.protocol import Side

_PERIOD_US = 20_000
_FRAME_S = _PERIOD_US / 1e6
_JOG_HOLD_S = 1.0
# Homing cannot know where the tray is, so it sends single nudges and lets the servo creep.
_HOMING_NUDGES = 8

_Step = tuple[int, float]  # a pulse width, where 0 is no pulses, and for how many seconds


class Launcher:
    """Sends no pulses until asked, and stops them by itself after every movement."""

    def __init__(
        self,
        backend: Backend,
        pin: int,
        config: LauncherConfig,
        on_ready: Callable[[], None] = lambda: None,
    ) -> None:
        self._on_ready = on_ready
        self._backend = backend
        self._pin = pin
        self._config = config
        self._throws = {
            Side.LEFT: self._plan_throw(config.left_us),
            Side.RIGHT: self._plan_throw(config.right_us),
        }
        self._timer: asyncio.TimerHandle | None = None
        self._pulsing = False
        self._homed = False
        self._ready = asyncio.Event()
        self._ready.set()

    @property
    def ready(self) -> bool:
        return self._ready.is_set()

    async def wait_until_ready(self) -> None:
        await self._ready.wait()

    def throw(self, toward: Side) -> bool:
        """Throw now and ease back. False, and no movement, while moving or cooling down."""
        if not self.ready:
            return False
        self._run(self._throws[toward])
        self._homed = True
        return True

    def _plan_throw(self, throw_us: int) -> list[_Step]:
        config = self._config
        frames = max(1, round(config.return_ms / 1000 / _FRAME_S))
        # The last quarter of the return is spent at rest, for the servo to catch up.
        moving = max(1, frames * 3 // 4)
        travel_us = config.rest_us - throw_us
        ease = [
            (throw_us + travel_us * min(frame, moving) // moving, _FRAME_S)
            for frame in range(1, frames + 1)
        ]
        return [(throw_us, config.hold_ms / 1000), *ease, (0, config.cooldown_ms / 1000)]

    def home(self) -> None:
        """Ease to rest, unless the tray is known to be there."""
        if self.ready and not self._homed:
            nudge = [(self._config.rest_us, _FRAME_S * 1.5), (0, _FRAME_S * 1.5)]
            nudges = min(_HOMING_NUDGES, max(1, self._config.return_ms // 50))
            self._run(nudge * nudges)
            self._homed = True

    def jog(self, pulse_us: int) -> None:
        """For maintenance: go to a position within the travel limits, then go slack."""
        self._run([(self._clamp(pulse_us), _JOG_HOLD_S)])
        self._homed = False

    def stop(self) -> None:
        """Stop the pulses where the tray is."""
        if not self.ready:
            self._homed = False
            self._run([(0, self._config.cooldown_ms / 1000)])

    def abandon(self) -> None:
        """Stop for good: the backend is about to close."""
        self._run([])

    def _clamp(self, pulse_us: int) -> int:
        return min(max(pulse_us, self._config.min_us), self._config.max_us)

    def _run(self, steps: Sequence[_Step]) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None
        pulse_us, seconds = steps[0] if steps else (0, 0.0)
        if pulse_us or self._pulsing:
            self._backend.pwm(self._pin, _PERIOD_US, pulse_us and self._clamp(pulse_us))
        self._pulsing = pulse_us > 0
        if steps:
            self._ready.clear()
            self._timer = asyncio.get_running_loop().call_later(seconds, self._run, steps[1:])
        else:
            self._ready.set()
            self._on_ready()
