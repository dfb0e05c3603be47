"""Whether the board's stamps favour a side. One output presses both, so any gap is the board's."""

import asyncio
import os
import random
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress

from msgspec import Struct

from hw import Edge, Line, PinPlan, Timing
from unit.config.header import PLAIN_GPIOS, Layout
from unit.config.model import PADDLES, label
from unit.protocol import UnitError
from unit.tools.loan import Bench, Loan
from unit.tools.maker import ENTER, Figures, Maker, Question, Show, Spread, Topic

TRIALS = 1000
_ANSWER_S = 3.0
_WIDEST_TIE_US = 100_000
_SPARE_ARDUINO_PINS = (12, 10, 14, 15, 16, 17, 18, 19, 8, 7)
# It ends by itself if this program is killed.
_BUSY_LOOP = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): pass"


class Trial(Struct, frozen=True):
    # Right minus left: above 0, left is favoured.
    skew_us: int
    # From the output's stamp to the later input's.
    stamp_us: int
    # From the call that set the output until this program had both edges.
    delivery_us: int


class Fairness(Struct, frozen=True, kw_only=True):
    """What a run of dead heats showed of one board."""

    trials: int
    left_first: int
    right_first: int
    skew_us: Spread
    stamp_latency_us: Spread
    delivery_latency_us: Spread
    tie_us: int
    # Dead heats that the window in use would have given to one side.
    unfair: int
    recommended_tie_us: int

    def sentences(self, layout: Layout) -> list[str]:
        level = self.trials - self.left_first - self.right_first
        window = f"the tie window in use, {self.tie_us} µs,"
        advice = f"Recommended: tie_us = {self.recommended_tie_us} under [referee]"
        return [
            f"Of {self.trials} dead heats, left was stamped first in {self.left_first}, right in "
            f"{self.right_first}, and neither in {level}.",
            f"UNFAIR: {window} gives {self.unfair} a winner."
            if self.unfair
            else f"Fair: {window} calls every one a tie.",
            f"{advice}."
            if self.recommended_tie_us > self.tie_us
            else f"{advice}, or wider. Nothing needs to change.",
            "These figures are the simulated unit's, and say nothing about any board."
            if layout.backend == "mock"
            else "Now take the jumpers out. With them in, either paddle presses both.",
        ]


def spare_pin(layout: Layout) -> int:
    spares = _SPARE_ARDUINO_PINS if layout.on_arduino else PLAIN_GPIOS
    return next(pin for pin in spares if pin not in layout.pins.values())


def _jumpers(layout: Layout, spare: int) -> str:
    return "\n".join(
        f"  {layout.pin_name(spare)} -- 1 kΩ -- {layout.place(part)}, {label(part)}"
        for part in PADDLES
    )


async def fairness(
    loan: Loan,
    maker: Maker | None,
    show: Show,
    *,
    spare: int | None = None,
    trials: int = TRIALS,
    busy: bool = False,
    save: bool = False,
) -> Fairness:
    """Measure, and offer to save a tie window that is too narrow."""
    layout = loan.layout
    spare = spare_pin(layout) if spare is None else spare
    if save:
        loan.require_savable()
    needs = f"It needs two jumpers, and nothing else on that output:\n{_jumpers(layout, spare)}"
    if maker is None:
        show(needs)
    else:
        await maker.ask(Question(Topic.READY, needs, {ENTER: "they are in: measure"}))
    result = await _measure(loan, spare, trials, busy, show)
    rows = {
        "Skew, right minus left": result.skew_us,
        "Output to input's stamp": result.stamp_latency_us,
        "Output to this program": result.delivery_latency_us,
    }
    show(Figures(rows))
    for sentence in result.sentences(layout):
        show(sentence)
    settings = {"referee.tie_us": result.recommended_tie_us}
    if save:
        show(loan.save(settings))
    elif maker is not None and result.recommended_tie_us > result.tie_us:
        await loan.offer(maker, show, "This tie window suits the board:", settings)
    return result


def summarise(trials: Sequence[Trial], timing: Timing, tie_us: int) -> Fairness:
    skews = [trial.skew_us for trial in trials]
    return Fairness(
        trials=len(trials),
        left_first=sum(skew > 0 for skew in skews),
        right_first=sum(skew < 0 for skew in skews),
        skew_us=Spread.of(skews),
        stamp_latency_us=Spread.of([trial.stamp_us for trial in trials]),
        delivery_latency_us=Spread.of([trial.delivery_us for trial in trials]),
        tie_us=tie_us,
        unfair=sum(abs(skew) > tie_us for skew in skews),
        recommended_tie_us=_recommend(max(map(abs, skews)), timing),
    )


def _recommend(worst_us: int, timing: Timing) -> int:
    """Twice the worst skew, since a short run does not see the rarest, and rounded up."""
    steps = (digit * 10**power for power in range(5) for digit in range(1, 10))
    rounded_us = next((step for step in steps if step >= 2 * worst_us), _WIDEST_TIE_US)
    # The jumpers make clean edges. A backend's own window also allows for what they cannot show:
    # bounces that a kernel merges under the last one's stamp, and a callback's busiest moment.
    return min(max(rounded_us, timing.tie_us), _WIDEST_TIE_US)


async def _measure(loan: Loan, spare: int, count: int, busy: bool, show: Show) -> Fairness:
    backend, layout = loan.backend, loan.layout
    # The plan holds no servo, so the launcher cannot move.
    inputs = tuple(Line(layout.pins[part], active_low=True) for part in PADDLES)
    bench = Bench(backend, PinPlan(inputs, (Line(spare, active_low=True),)))
    pauses, trials = random.Random(0), []
    async with bench.opened():
        await bench.take_edges()
        for part in PADDLES:
            if bench.level(layout.pins[part]):
                raise UnitError(
                    f"{layout.place(part)} is held at ground, so nothing can be measured. Let go "
                    f"of the {label(part)}, or unplug it if it is a normally closed switch."
                )
        with _busy_cores() if busy else nullcontext():
            for _ in range(count):
                # Uneven pauses, so that the presses keep step with no sampler or timer tick.
                await asyncio.sleep(pauses.uniform(0.001, 0.003))
                trials.append(await _switch(bench, layout, spare, on=True))
                await asyncio.sleep(0.001)
                await _switch(bench, layout, spare, on=False)
    if bench.lost is not None:
        raise UnitError(f"Edges were lost ({bench.lost}). Reseat the jumpers and measure again.")
    result = summarise(
        trials, backend.timing, layout.config.referee.settings(backend.timing.tie_us).tie_us
    )
    loan.keep("fairness", result, bench, show)
    return result


@contextmanager
def _busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            arguments = [sys.executable, "-I", "-S", "-c", _BUSY_LOOP, str(os.getpid())]
            process = subprocess.Popen(arguments, start_new_session=True)
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield


async def _switch(bench: Bench, layout: Layout, spare: int, *, on: bool) -> Trial:
    """Press or release both paddles through the jumpers, and time what comes back."""
    loop = asyncio.get_running_loop()
    left, right = (layout.pins[part] for part in PADDLES)
    stamps: dict[int, int] = {}
    arrivals: dict[int, float] = {}
    all_in = asyncio.Event()

    def note(edge: Edge) -> None:
        if edge.level == on and edge.pin not in stamps:
            stamps[edge.pin], arrivals[edge.pin] = edge.at_us, loop.time()
        if stamps.keys() == {spare, left, right}:
            all_in.set()

    bench.on_edge = note
    began = loop.time()
    bench.backend.write(spare, on)
    with suppress(TimeoutError):
        async with asyncio.timeout(_ANSWER_S):
            await all_in.wait()
    if silent := [layout.pin_name(pin) for pin in (spare, left, right) if pin not in stamps]:
        raise UnitError(
            f"No edge came on {' or '.join(silent)}. Keep off the paddles, and check the two "
            f"jumpers:\n{_jumpers(layout, spare)}"
        )
    return Trial(
        skew_us=stamps[right] - stamps[left],
        stamp_us=max(stamps[left], stamps[right]) - stamps[spare],
        delivery_us=round((max(arrivals[left], arrivals[right]) - began) * 1e6),
    )
