"""Stand-ins for the bought parts: rough in shape, and true in the room that they take."""

from dataclasses import dataclass

from build123d import Axis, Part, Pos, Rectangle, Vector, fillet

from body import stripboard
from body.layout import (
    BASE_TOP,
    BUTTON,
    BUZZER,
    FEET,
    HORN_SCREW_RADIUS,
    LID_TOP,
    PCB,
    SHAFT_Z,
    STRIPBOARD,
    SWITCH_X,
    TRIP_SCREW_LENGTH,
    TRIP_SCREW_SEAT,
    WALL,
    Layout,
    Point,
    board_top,
    on_board,
)
from body.parameters import Board
from body.shapes import (
    BACK,
    DOWN,
    RIGHT,
    UP,
    Xyz,
    about,
    along_x,
    along_y,
    along_z,
    box,
    polygon,
    rod,
    solid,
    stroke,
)

STRIPBOARD_TOP = WALL + stripboard.STANDOFF + PCB
_HEADS = {2: (4, 1.6), 2.5: (4.6, 2), 3: (5.6, 2.4)}


@dataclass(frozen=True)
class Screw:
    """A pan-head screw. `seat` is the underside of its head."""

    thread: float
    length: float
    seat: Xyz
    points: Xyz

    @property
    def name(self) -> str:
        return f"M{self.thread:g} × {self.length:g}"

    @property
    def behind(self) -> Xyz:
        return -self.points[0], -self.points[1], -self.points[2]

    def _back(self, distance: float) -> Xyz:
        at = Vector(self.seat) - Vector(self.points) * distance
        return at.X, at.Y, at.Z

    def shape(self) -> Part:
        """Without its thread, which cuts into the plastic."""
        width, height = _HEADS[self.thread]
        core = rod(self.seat, self.points, self.length, 0.76 * self.thread)
        return solid([core, rod(self.seat, self.behind, height, width)])

    def threads(self) -> Part:
        return rod(self.seat, self.points, self.length, self.thread)

    def driver(self) -> Part:
        """A small screwdriver: a 60 mm blade and a 70 mm handle."""
        head = _HEADS[self.thread][1]
        blade = rod(self._back(head), self.behind, 60, self.thread + 1.5)
        return solid([blade, rod(self._back(head + 60), self.behind, 70, 16)])


def _on(board: Board, x: Point, y: Point, z: Point) -> Part:
    (x0, y0), (x1, y1) = on_board(board, x[0], y[0]), on_board(board, x[1], y[1])
    return box((x0, x1), (y0, y1), z)


def circuit_board(board: Board) -> Part:
    top = board_top(board)
    slab = _on(board, (0, board.length), (0, board.width), (top - PCB, top))
    if not board.pegs:
        slab = Part(fillet(slab.edges().filter_by(Axis.Z), 3).solids())
    width = 1.85 if board.pegs else 2.75
    return solid([slab], [rod((*on_board(board, *at), top), DOWN, 2, width) for at in board.holes])


def board_fittings(board: Board) -> Part:
    top = board_top(board)
    return solid(
        _on(board, (x0, x1), (y0, y1), (top, top + height))
        for x0, x1, y0, y1, height in board.blocks
    )


def bare_stripboard() -> Part:
    middle = Pos(STRIPBOARD[0] + stripboard.SIZE / 2, STRIPBOARD[1] + stripboard.SIZE / 2)
    plan = middle * Rectangle(stripboard.SIZE, stripboard.SIZE)
    holes = [rod((x, y, STRIPBOARD_TOP), DOWN, 2, 2.7) for x, y in stripboard.MOUNTS]
    return solid([along_z(plan, (STRIPBOARD_TOP - PCB, STRIPBOARD_TOP))], holes)


def stripboard_fittings() -> Part:
    """Jumper leads on their pins, the screw terminals, the servo's plug and the capacitor."""
    room = [((row, stripboard.PIN_COLUMN), 2.6, 24) for row in stripboard.PINS]
    room += [((row, stripboard.TERMINAL_COLUMN), 6.5, 9) for row in stripboard.TERMINALS]
    room += [((row, stripboard.SERVO_COLUMN), 2.6, 24) for row in (20, 21, 22)]
    blocks = []
    for hole, width, height in room:
        x, y = stripboard.in_base(hole)
        blocks.append(
            box(about(x, width), about(y, 2.6), (STRIPBOARD_TOP, STRIPBOARD_TOP + height))
        )
    x, y = stripboard.in_base(stripboard.CAPACITOR[0])
    return solid([*blocks, rod((x, y - stripboard.PITCH / 2, STRIPBOARD_TOP), UP, 13, 6.3)])


def switch(it: Layout) -> Part:
    size, z = it.switch, it.switch_z
    x, y = (SWITCH_X, SWITCH_X + size.thickness), about(-size.tip_from_middle, size.length)
    case = box(x, y, (z - 2.9, z + size.above_holes))
    terminals = [
        box(about(it.trip_screw_x, 2), about(at, 1), (z - size.below_holes, z))
        for at in (y[0] + 1.6, sum(y) / 2, y[1] - 1.6)
    ]
    holes = [rod((x[0], at, z), RIGHT, size.thickness, 2.35) for at in it.switch_holes_y]
    return solid([case, *terminals], holes)


def lever(it: Layout) -> Part:
    """The switch's lever, rising from its hinge to the trip screw of a paddle at rest."""
    start = 2 - it.switch.length / 2 - it.switch.tip_from_middle
    hinge = it.switch_z + it.switch.above_holes
    tip = TRIP_SCREW_SEAT - TRIP_SCREW_LENGTH
    blade = [(start, hinge), (1.5, tip - 0.4), (1.5, tip), (start, hinge + 0.4)]
    return along_x(polygon(blade), about(it.trip_screw_x, 3.6))


def nut(it: Layout, y: float) -> Part:
    at = (SWITCH_X + it.switch.thickness, y, it.switch_z)
    return solid([rod(at, RIGHT, 1.6, 4.4)], [rod(at, RIGHT, 1.6, 1.6)])


def servo(it: Layout) -> Part:
    size, base, tab = it.servo, it.servo_base_y, it.servo_tab_y
    z, top = about(SHAFT_Z, size.width), base - size.height
    case = about(it.servo_x, size.length)
    pieces = [
        box(case, (base, top + 7), z),
        box(about(it.servo_x, size.tab_span), (tab, tab - size.tab_thickness), z),
        rod((0, top + 3, SHAFT_Z), BACK, 5, size.width - 0.6),
        rod((0, top, SHAFT_Z), BACK, 4, 4.8),
        box((case[0] - 3.5, case[0]), about(base - 4, 1.4), about(SHAFT_Z, 4)),  # its lead
    ]
    holes = [
        rod((it.servo_x + side * size.hole_pitch / 2, top, SHAFT_Z), BACK, size.height, 2.1)
        for side in (-1, 1)
    ]
    return solid(pieces, [*holes, rod((0, top, SHAFT_Z), BACK, 5, 1.7)])


def horn(it: Layout) -> Part:
    face = it.arm_y[1]
    blade = along_y(stroke([(0, SHAFT_Z - 14), (0, SHAFT_Z + 14)], 5), (face, face + 1.4))
    cuts = [rod((0, face, SHAFT_Z + s * HORN_SCREW_RADIUS), BACK, 2, 1.6) for s in (-1, 1)]
    cuts.append(rod((0, face + it.servo.horn_rise, SHAFT_Z), BACK, 5, 4.9))
    cuts.append(rod((0, face, SHAFT_Z), BACK, 5, 2.2))
    return solid([blade, rod((0, face, SHAFT_Z), BACK, it.servo.horn_rise + 2.5, 7)], cuts)


def light(at: Point) -> Part:
    dome = rod((*at, BASE_TOP), UP, 7.9, 4.9)
    dome = Part(fillet(dome.edges().sort_by(Axis.Z)[-1], 2.3).solids())
    legs = box(about(at[0], 4), about(at[1], 1.6), (BASE_TOP - 14, BASE_TOP - 1))
    return solid([dome, rod((*at, BASE_TOP), DOWN, 1.1, 5.9), legs])


def button(it: Layout) -> Part:
    width = it.button_hole - 0.2
    cap = rod((*BUTTON, LID_TOP + 3), UP, 4, width - 4)
    cap = Part(fillet(cap.edges().sort_by(Axis.Z)[-1], 2).solids())
    body = rod((*BUTTON, LID_TOP), DOWN, 33, width)
    return solid([cap, rod((*BUTTON, LID_TOP), UP, 3, width + 4), body])


def button_nut(it: Layout) -> Part:
    at = (*BUTTON, BASE_TOP)
    return solid([rod(at, DOWN, 6, it.button_hole + 6)], [rod(at, DOWN, 6, it.button_hole)])


def buzzer(it: Layout) -> Part:
    legs = box(about(BUZZER[0], 8), about(BUZZER[1], 1.6), (BASE_TOP - 15, BASE_TOP - 9))
    return solid([rod((*BUZZER, BASE_TOP), DOWN, 9.5, it.buzzer_diameter - 0.1), legs])


def foot(x: float, y: float) -> Part:
    return rod((x, y, 0), DOWN, FEET, 12)
