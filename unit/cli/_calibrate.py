"""showdown-unit calibrate"""

from pathlib import Path

import click

from unit.cli._borrow import borrow_and_say
from unit.cli._common import session_options
from unit.cli._terminal import Keyboard, require_terminal, run_stoppable, say
from unit.protocol import Side, UnitError
from unit.workshop.calibrate import POSITIONS, Calibration, Position, advice, calibrating
from unit.workshop.clearance import NotClearedError
from unit.workshop.maker import Question, Topic
from unit.workshop.session import Session

_KEYS = """
  1 2 3         choose: left throw, rest, right throw
  Left Right    move it that way by 10 µs (also a, d)
  Down Up       the same by 50 µs
  t             try the chosen throw, at full speed
  x             swap the sides, if it moves the wrong way
  s             save and leave
  q             leave without saving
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
_DISCARD = Question(Topic.SAVE, "Leave without saving?", {"y": "yes", "n": "no, go on"})


@click.command("calibrate")
@session_options
def command(config_path: Path | None, backend: str | None, socket_path: Path | None) -> None:
    """Set the launcher's rest and both throws by key, and save them."""
    require_terminal("Or set rest_us, left_us and right_us under [launcher] by hand.")

    async def run() -> None:
        async with borrow_and_say(config_path, backend, socket_path) as session:
            with Keyboard().listening() as keyboard:
                try:
                    async with calibrating(session, keyboard) as calibration:
                        await _follow_keys(session, calibration, keyboard)
                except NotClearedError as error:
                    say(str(error))

    run_stoppable(run())


async def _follow_keys(session: Session, calibration: Calibration, keyboard: Keyboard) -> None:
    click.echo(_KEYS)
    for sentence in advice(session.layout):
        say(sentence)
    click.echo()
    remark = None
    while True:
        _show(calibration, remark)
        key = await keyboard.next_key()
        if key not in ("s", "q"):
            try:
                remark = await _obey(calibration, key)
            except NotClearedError as error:
                # Too long for the line that is redrawn, which must not wrap.
                say(str(error))
                remark = None
            continue
        click.echo()
        if key == "s":
            try:
                say(session.save(calibration.settings()), err=True)
                return
            except UnitError as error:
                say(f"{error}\nPut that right and press s again, or press q.")
        elif not calibration.changed or await keyboard.ask(_DISCARD) == "y":
            say("Nothing was saved.")
            return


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
