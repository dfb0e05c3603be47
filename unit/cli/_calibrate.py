"""showdown-unit calibrate"""

from pathlib import Path

import click

from unit.cli._terminal import Keyboard, require_terminal, run_stoppable, say
from unit.protocol import Side, UnitError
from unit.workshop.bench import Bench
from unit.workshop.calibrate import POSITIONS, Calibration, Position
from unit.workshop.maker import Question, Topic
from unit.workshop.save import require_writable
from unit.workshop.session import Session, borrow_pins, save_for, session_options

_KEYS = """
  1 2 3         choose: left throw, rest, right throw
  Left Right    tip it that way by 10 µs (also a, d)
  Down Up       the same by 50 µs
  t             try the chosen throw, at full speed
  x             swap the sides, if the tray tips the wrong way
  s             save and leave
  q             leave without saving

Rest is level. A throw tips far enough to clear the tray, and touches nothing.
"""
_CHOICES: dict[str, Position] = dict(zip("123", POSITIONS, strict=True))
_NUDGES = {
    "Left": (Side.LEFT, 10),
    "a": (Side.LEFT, 10),
    "Right": (Side.RIGHT, 10),
    "d": (Side.RIGHT, 10),
    "Down": (Side.LEFT, 50),
    "Up": (Side.RIGHT, 50),
}
_HANDS_CLEAR = Question(
    Topic.HANDS_CLEAR,
    "The servo moves to rest first. Is every hand and face clear of the tray?",
    {"y": "yes, move it", "n": "no, leave"},
)
_DISCARD = Question(Topic.SAVE, "Leave without saving?", {"y": "yes", "n": "no, go on"})


@click.command("calibrate")
@session_options
def command(config_path: Path | None, backend: str | None, socket_path: Path | None) -> None:
    """Set the tray's rest and both throws by key, and save them."""
    require_terminal("Or set rest_us, left_us and right_us under [launcher] by hand.")

    async def run() -> None:
        async with borrow_pins(config_path, backend, socket_path) as session:
            layout = session.layout
            if "servo" not in layout.pins:
                raise UnitError(f'{layout.section}.servo is "none". Give the servo a pin first.')
            if session.config_path is not None:
                require_writable(session.config_path)
            with Keyboard().listening() as keyboard:
                if await keyboard.ask(_HANDS_CLEAR) == "y":
                    await _calibrate(session, keyboard)

    run_stoppable(run())


async def _calibrate(session: Session, keyboard: Keyboard) -> None:
    config = session.layout.config
    bench = Bench(session.backend, config.plan(session.layout.backend))
    async with bench.opened():
        calibration = await Calibration.begin(bench, config.launcher)
        click.echo(_KEYS)
        remark = None
        while True:
            _show(calibration, remark)
            key = await keyboard.next_key()
            if key not in ("s", "q"):
                remark = await _obey(calibration, key)
                continue
            click.echo()
            if key == "s":
                try:
                    save_for(session, calibration.settings())
                    break
                except UnitError as error:
                    say(f"{error}\nPut that right and press s again, or press q.")
            elif calibration.config == config.launcher or await keyboard.ask(_DISCARD) == "y":
                say("Nothing was saved.")
                break
        await calibration.go_to_rest()


async def _obey(calibration: Calibration, key: str) -> str | None:
    if key in _NUDGES:
        return await calibration.nudge(*_NUDGES[key])
    if key in _CHOICES:
        await calibration.select(_CHOICES[key])
    elif key == "x":
        await calibration.swap_sides()
    elif key == "t":
        if calibration.position == "rest":
            return "Choose a throw first: 1 or 3."
        _show(calibration, "Throwing: keep clear.")
        await calibration.throw(Side(calibration.position))
        return "Thrown, and back at rest."
    return None


def _show(calibration: Calibration, remark: str | None) -> None:
    cells = []
    for position in POSITIONS:
        cell = f"{position} {calibration.pulse_us(position)}"
        chosen = position == calibration.position
        cells.append(click.style(f"[{cell}]", reverse=True) if chosen else f" {cell} ")
    click.echo(f"\r\x1b[K{' '.join(cells)} µs  {remark or ''}", nl=False, color=True)
