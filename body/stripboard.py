"""The stripboard that joins the board to everything else, as data and as a drawing."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from body.layout import STRIPBOARD
from unit.config.header import gpio_name
from unit.config.model import ARDUINO_PINS, Pins

PITCH = 2.54
HOLES = 24  # each way. A strip is a row, and row 1 is at the back
SIZE = PITCH * HOLES
STANDOFF = 5
Hole = tuple[int, int]  # row, column


@dataclass(frozen=True)
class Component:
    label: str
    legs: tuple[Hole, ...]


PIN_COLUMN, TERMINAL_COLUMN, SERVO_COLUMN = 2, 23, 14
MOUNT_HOLES = [(2, 5), (2, 20), (23, 5), (23, 20)]
# Pins, for jumper leads to the board.
PINS = {
    3: "left_paddle",
    4: "ground",
    5: "right_paddle",
    7: "timer_button",
    10: "countdown_light",
    11: "go_light",
    12: "left_arrow",
    13: "right_arrow",
    16: "5 V",
    18: "buzzer",
    20: "servo",
    22: "servo ground",
}
TERMINALS = {
    3: "left paddle, NO",
    4: "left paddle, COM",
    5: "right paddle, NO",
    6: "right paddle, COM",
    7: "timer button",
    8: "timer button, other leg",
    10: "countdown light, long leg",
    11: "go light, long leg",
    12: "left arrow, long leg",
    13: "right arrow, long leg",
    14: "all four short legs",
    16: "buzzer +",
    17: "buzzer −",
    21: "servo supply +",
    22: "servo supply −",
}
CAPACITOR = ((21, 17), (22, 17))  # plus, minus
CUTS = [(row, 9) for row in (10, 11, 12, 13, 16, 18, 20)]
LINKS = [((4, 12), (6, 12)), ((6, 14), (8, 14)), ((8, 16), (14, 16))]
LINKS += [((14, 18), (19, 18)), ((19, 12), (22, 12))]
COMPONENTS = [
    *(Component("330 Ω", ((row, 5), (row, 10))) for row in (10, 11, 12, 13)),
    Component("100 Ω", ((16, 5), (16, 10))),
    Component("1 kΩ", ((18, 5), (18, 10))),
    Component("1 kΩ", ((20, 5), (20, 10))),
    Component("10 kΩ", ((18, 11), (22, 11))),
    Component("1N4148", ((17, 4), (16, 4))),  # anode, cathode
    Component("NPN", ((17, 15), (18, 15), (19, 15))),  # collector, base, emitter
    Component("470 µF", CAPACITOR),
    Component("servo", ((20, SERVO_COLUMN), (21, SERVO_COLUMN), (22, SERVO_COLUMN))),
]


def in_base(hole: Hole) -> tuple[float, float]:
    row, column = hole
    return STRIPBOARD[0] + (column - 0.5) * PITCH, STRIPBOARD[1] + SIZE - (row - 0.5) * PITCH


MOUNTS = [in_base(hole) for hole in MOUNT_HOLES]

_STEP, _LEFT, _TOP = 24, 330, 76
_INK = "#1d2733"
_SUPPLIES = {
    "ground": ("header pin 6", "GND"),
    "5 V": ("header pin 2", "5V"),
    "servo ground": ("header pin 34", "GND"),
}


def _at(hole: tuple[float, float]) -> tuple[float, float]:
    return _LEFT + (hole[1] - 0.5) * _STEP, _TOP + (hole[0] - 0.5) * _STEP


def _text(words: str, x: float, y: float, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:g}" y="{y + 4:g}" text-anchor="{anchor}" {more}>{escape(words)}</text>'


def _patch(hole: tuple[float, float], columns: float, rows: float, fill: str, r: int = 3) -> str:
    x, y = _at(hole)
    w, h = columns * _STEP, rows * _STEP
    return (
        f'<rect x="{x - w / 2:g}" y="{y - h / 2:g}" width="{w:g}" height="{h:g}" rx="{r}" '
        f'fill="{fill}"/>'
    )


def _wire(a: Hole, b: Hole, colour: str) -> str:
    path = "M{:g} {:g}L{:g} {:g}".format(*_at(a), *_at(b))
    return f'<path d="{path}" stroke="{colour}" stroke-width="4" stroke-linecap="round"/>'


def _component(part: Component) -> Iterator[str]:
    first, last = part.legs[0], part.legs[-1]
    middle = ((first[0] + last[0]) / 2, (first[1] + last[1]) / 2)
    x, y = _at(middle)
    marks = {"NPN": "CBE", "servo": "S+−", "470 µF": "+−", "1N4148": "AK"}.get(part.label)
    if marks:
        fill = {"NPN": _INK, "servo": "#b45309", "470 µF": "#1c63b7"}.get(part.label, "#b3261e")
        yield _patch(middle, 0.9, len(marks) - 0.1, fill, r=8)
        for mark, leg in zip(marks, part.legs, strict=True):
            yield _text(mark, *_at(leg), more='fill="#fff" font-weight="bold"')
        row = max(first[0], last[0]) + 1 if part.label == "servo" else min(first[0], last[0]) - 1
        yield _patch((row, first[1]), 2.3, 0.7, "#fff")
        yield _text(part.label, *_at((row, first[1])))
        return
    upright = first[1] == last[1]
    if not upright:  # beside the cut, so that both show
        middle = (middle[0], middle[1] - 0.6)
        x, y = _at(middle)
    yield _wire(first, last, "#66717e")
    yield _patch(middle, *((0.8, 2.6) if upright else (2.6, 0.8)), "#bfe0f5", r=8)
    yield _text(part.label, x, y, more=f'transform="rotate(-90 {x:g} {y:g})"' if upright else "")


def drawing() -> str:
    shapes = [_patch((12.5, 12.5), HOLES, HOLES, "#f3e6c8")]
    for n in range(1, HOLES + 1):
        shapes.append(_patch((n, 12.5), HOLES, 0.72, "#eccb9f", r=0))
        dots = "M{:g} {:g}h{}".format(*_at((n, 1)), (HOLES - 1) * _STEP + 1)
        shapes.append(
            f'<path d="{dots}" stroke="#fff" stroke-width="6" stroke-linecap="round" '
            f'stroke-dasharray="0 {_STEP}"/>'
        )
        shapes += [_text(str(n), *_at(hole), more='font-size="11"') for hole in ((n, 0), (0, n))]
    shapes += [_patch(hole, 1.1, 1.1, "#66717e", r=20) for hole in MOUNT_HOLES]
    shapes += [_wire(a, b, _INK) for a, b in LINKS]
    for part in COMPONENTS:
        shapes += _component(part)
    shapes += [_patch(hole, 0.3, 0.9, "#e00000") for hole in CUTS]
    for row, name in PINS.items():
        pi, arduino = _SUPPLIES.get(name) or (
            gpio_name(getattr(Pins(), name)),
            f"D{getattr(ARDUINO_PINS, name)}",
        )
        y = _at((row, 0))[1]
        shapes.append(_patch((row, PIN_COLUMN), 0.8, 0.8, _INK))
        shapes += [_text(pi, 16, y, "start"), _text(arduino, 230, y, "start")]
    for row, name in TERMINALS.items():
        shapes.append(_patch((row, TERMINAL_COLUMN), 2.4, 1, "#2e8b57", r=0))
        shapes.append(_patch((row, TERMINAL_COLUMN), 0.6, 0.6, "#dde3ea", r=20))
        shapes.append(_text(name, *_at((row, HOLES + 1)), "start"))
    bold, below = 'font-weight="bold"', _TOP + HOLES * _STEP
    cut_rows = ", ".join(str(row) for row, _ in CUTS)
    notes = [
        f"Seen from the parts' side; the copper is underneath. Red bars: cut the strip at column "
        f"{CUTS[0][1]} of rows {cut_rows}.",
        "Black lines are insulated links. Grey discs are drilled to 2.7 mm. K is the diode's band. "
        "S is the servo's orange wire, and − its brown one.",
    ]
    shapes += [
        _text("The stripboard", 16, 24, "start", f'font-size="20" {bold}'),
        _text("To a Raspberry Pi", 16, _TOP + 20, "start", bold),
        _text("Arduino", 230, _TOP + 20, "start", bold),
        _text("Screw terminals", _at((0, HOLES + 1))[0], _TOP + 20, "start", bold),
        *(_text(note, 16, below + 24 + 22 * n, "start") for n, note in enumerate(notes)),
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1110 {below + 68}" role="img" '
        f'font-family="DejaVu Sans, Verdana, sans-serif" font-size="13" fill="{_INK}">\n'
        '<title>The stripboard</title>\n<rect width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
