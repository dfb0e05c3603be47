"""The `press` method: a finger for the mock backend."""

from typing import TYPE_CHECKING, cast

from unit.daemon.panel.button import QUIET_US
from unit.daemon.supervisor import Supervisor
from unit.protocol import Button, UnitError

if TYPE_CHECKING:
    from hw.mock import MockBackend

_HOLD_US = 30_000
_STEP_US = _HOLD_US + QUIET_US + 2
_MAX_WAITING = 16


class MockButtons:
    """Presses the mock's buttons. Fast presses wait their turn, and a flood of them is dropped."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._free_us: dict[Button, int] = {}

    def press(self, button: Button) -> None:
        panel = self._supervisor.panel
        if panel is None or panel.name != "mock":
            status = self._supervisor.status()
            raise UnitError(
                f"The unit has no buttons in state {status.state}. Wait for idle."
                if status.backend == "mock"
                else f"press works only on the mock backend, and this unit runs on "
                f"{status.backend}. Press the real button."
            )
        backend = cast("MockBackend", panel.backend)
        at_us = max(backend.now_us(), panel.complete_us + 1)
        # A program can press faster than a switch bounces, and each press is to count.
        free_us = self._free_us.get(button, 0)
        if free_us > at_us + _MAX_WAITING * _STEP_US:
            return
        at_us = max(at_us, free_us)
        self._free_us[button] = at_us + _STEP_US
        backend.press(panel.button_pins[button], at_us, _HOLD_US)
