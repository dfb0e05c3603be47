"""The `press` method: a finger for the mock backend."""

from typing import TYPE_CHECKING, cast

from unit.daemon._controller import Controller
from unit.daemon._timer_button import QUIET_US
from unit.protocol import Button, UnitError

if TYPE_CHECKING:
    from hw.mock import MockBackend

_HOLD_US = 30_000


class MockButtons:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._timer_free_us = 0

    def press(self, button: Button) -> None:
        panel = self._controller.panel
        if panel is None or panel.name != "mock":
            status = self._controller.status()
            raise UnitError(
                f"The unit has no buttons in state {status.state}. Wait for idle."
                if status.backend == "mock"
                else f"press works only on the mock backend, and this unit runs on "
                f"{status.backend}. Press the real button."
            )
        backend = cast("MockBackend", panel.backend)
        at_us = max(backend.now_us(), panel.complete_us + 1)
        if button == "timer":
            # A program can press faster than a switch bounces, and each press is to count.
            step_us = _HOLD_US + QUIET_US + 1
            at_us = max(at_us, min(self._timer_free_us, at_us + step_us))
            self._timer_free_us = at_us + step_us
        backend.press(panel.button_pins[button], at_us, _HOLD_US)
