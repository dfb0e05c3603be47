"""The `press` method: a finger for the mock backend."""

from unit._protocol import Button, UnitError
from unit.daemon._controller import Controller
from unit.daemon._timer_button import QUIET_US

_HOLD_US = 30_000


class MockButtons:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._timer_free_us = 0

    def press(self, button: Button) -> None:
        status, panel = self._controller.status(), self._controller.panel
        if status.backend != "mock":
            raise UnitError(
                f"press works only on the mock backend, and this unit runs on {status.backend}. "
                "Press the real button."
            )
        from hw.mock import MockBackend

        if panel is None or not isinstance(backend := panel.backend, MockBackend):
            raise UnitError(f"The unit has no buttons in state {status.state}. Wait for idle.")
        at_us = max(backend.now_us(), panel.complete_us + 1)
        if button == "timer":
            # A program can press faster than a switch bounces, and each press is to count.
            step_us = _HOLD_US + QUIET_US + 1
            at_us = max(at_us, min(self._timer_free_us, at_us + step_us))
            self._timer_free_us = at_us + step_us
        backend.press(panel.button_pins[button], at_us, _HOLD_US)
