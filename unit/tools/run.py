"""The tools that take the pins, by the names under which the workshop runs them."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Literal

from unit.config.model import BUTTONS
from unit.tools.calibrate import calibrate, choose_body
from unit.tools.fairness import fairness
from unit.tools.loan import Loan
from unit.tools.maker import Maker, Pressed, Show
from unit.tools.paddles import paddles
from unit.tools.selftest import selftest

ToolName = Literal["switches", "body", "selftest", "calibrate", "paddles", "fairness"]


async def _watch_switches(loan: Loan, maker: Maker, show: Show) -> None:
    """Until cancelled, show the switches that read as pressed."""
    bench = loan.switches_bench()
    shown = None
    async with bench.opened():
        while True:
            edges = await bench.take_edges()
            # A tap that came and went between two looks is still shown once.
            closed = {pin for pin in edges if bench.level(pin) or edges[pin]}
            pressed = Pressed([part for part in BUTTONS if loan.layout.pins[part] in closed])
            if pressed != shown:
                show(shown := pressed)


TOOLS: Mapping[ToolName, Callable[[Loan, Maker, Show], Awaitable[object]]] = {
    "switches": _watch_switches,
    "body": choose_body,
    "selftest": selftest,
    "calibrate": calibrate,
    "paddles": paddles,
    "fairness": fairness,
}
