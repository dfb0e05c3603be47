"""showdown-unit fairness"""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import click
import msgspec

from unit.cli._common import json_option
from unit.cli._terminal import Keyboard, run_stoppable, say
from unit.config.header import parse_arduino_pin, parse_gpio
from unit.protocol import UnitError
from unit.workshop.fairness import Fairness, jumpers, measure_fairness, spare_pin
from unit.workshop.layout import Layout, label
from unit.workshop.maker import ENTER, Question, Topic
from unit.workshop.miswired import Mistake
from unit.workshop.save import require_writable
from unit.workshop.session import borrow_pins, miswire_option, save_for, session_options

# It ends by itself if this program is killed.
_BUSY_LOOP = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): pass"


@click.command("fairness")
@click.option("--pin", metavar="PIN", help="The spare output. Default: a free one, which it names.")
@click.option("--trials", type=click.IntRange(10, 100_000), default=1000, show_default=True)
@click.option("--busy", is_flag=True, help="Keep every core busy meanwhile.")
@click.option("--save", is_flag=True, help="Save the recommended tie window to the config.")
@miswire_option([Mistake.SLOW_INPUT, Mistake.MISSING_JUMPER])
@session_options
@json_option
def command(
    pin: str | None,
    trials: int,
    busy: bool,
    save: bool,
    mistakes: list[Mistake],
    config_path: Path | None,
    backend: str | None,
    socket_path: Path | None,
    as_json: bool,
) -> None:
    """Measure this board's left-right skew, and recommend a tie window.

    A spare output, jumpered through 1 kΩ to each paddle's pin, presses both at once. The launcher
    stays off. Exits 1 if the window in use is narrower than the skew.
    """

    async def run() -> Fairness:
        async with borrow_pins(config_path, backend, socket_path, mistakes) as session:
            layout = session.layout
            spare = spare_pin(layout) if pin is None else _parse_spare(pin, layout)
            if save and session.config_path is not None:
                require_writable(session.config_path)
            if not as_json:
                await _ask_for_jumpers(layout, spare)
            with _busy_cores() if busy else nullcontext():
                result = await measure_fairness(session.backend, layout, spare, trials)
            if as_json:
                extra = {"backend": layout.backend, "busy": busy}
                click.echo(json.dumps(extra | msgspec.to_builtins(result)))
            else:
                _show(result, layout, save)
            if save:
                save_for(session, {"referee.tie_us": result.recommended_tie_us})
            return result

    if run_stoppable(run()).unfair and not save:
        raise SystemExit(1)


def _parse_spare(text: str, layout: Layout) -> int:
    try:
        spare = parse_arduino_pin(text) if layout.on_arduino else parse_gpio(text)
    except ValueError as error:
        raise UnitError(f"--pin: {error}") from None
    for part, taken in layout.pins.items():
        if taken == spare:
            raise UnitError(
                f"--pin: {layout.pin_name(spare)} belongs to the {label(part)}. Choose a free "
                f"one, such as {layout.pin_name(spare_pin(layout))}."
            )
    return spare


async def _ask_for_jumpers(layout: Layout, spare: int) -> None:
    text = f"It needs two jumpers, and nothing else on that output:\n{jumpers(layout, spare)}"
    if sys.stdin.isatty() and layout.backend != "mock":
        with Keyboard().listening() as keyboard:
            await keyboard.ask(Question(Topic.READY, text, {ENTER: "they are in: measure"}))
    else:
        say(text)


@contextmanager
def _busy_cores() -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            arguments = [sys.executable, "-I", "-S", "-c", _BUSY_LOOP, str(os.getpid())]
            process = subprocess.Popen(arguments, start_new_session=True)
            stack.callback(process.wait)
            stack.callback(process.kill)
        yield


def _show(result: Fairness, layout: Layout, saving: bool) -> None:
    rows = {
        "Skew, right minus left": result.skew_us,
        "Output to input's stamp": result.stamp_latency_us,
        "Output to this program": result.delivery_latency_us,
    }
    click.echo(f"\n{'µs':24}{'least':>9}{'median':>9}{'99%':>9}{'most':>9}")
    for name, spread in rows.items():
        click.echo(f"{name:24}" + "".join(f"{us:>9}" for us in msgspec.structs.astuple(spread)))
    level = result.trials - result.left_first - result.right_first
    click.echo()
    say(
        f"Of {result.trials} dead heats, left was stamped first in {result.left_first}, right in "
        f"{result.right_first}, and neither in {level}."
    )
    if result.unfair:
        say(f"UNFAIR: the tie window in use, {result.tie_us} µs, gives {result.unfair} a winner.")
    else:
        say(f"Fair: the tie window in use, {result.tie_us} µs, calls every one a tie.")
    advice = f"Recommended: tie_us = {result.recommended_tie_us} under [referee]"
    if result.recommended_tie_us <= result.tie_us:
        say(f"{advice}, or wider. Nothing needs to change.")
    else:
        say(f"{advice}." if saving else f"{advice}. To save it, add --save.")
    if layout.backend == "mock":
        say("These figures are the mock's own, and say nothing about any board.")
    else:
        say("Now take the jumpers out. With them in, either paddle presses both.")
