"""The base, which holds the board and the stripboard, and its lid."""

from collections.abc import Iterator, Sequence
from math import cos, radians, sin

from build123d import Axis, Part, Rectangle, Sketch, chamfer, fillet

from body import stripboard
from body.layout import (
    ARROWS,
    BASE_TOP,
    BASE_X,
    BASE_Y,
    BUTTON,
    BUZZER,
    COUNTDOWN,
    FAN_SCREWS,
    GO,
    JOINT_SCREWS,
    LID_SCREWS,
    LID_TOP,
    PAD_X,
    PADDLE_GAP,
    PADDLE_Y,
    SERVO_LEAD,
    WALL,
    WIRE_HOLES,
    Layout,
    Point,
    board_top,
    on_board,
)
from body.parameters import Board, Port
from body.shapes import (
    DOWN,
    RIGHT,
    UP,
    about,
    along_x,
    along_z,
    box,
    flat,
    polygon,
    rod,
    solid,
    stroke,
)

LINE_WIDTH, LINE_GROOVE = 4, 0.4
SUPPLY_NOTCH = (28, BASE_TOP - 2.5)
_LETTERS: dict[int, list[list[Point]]] = {
    -72: [[(-3, 5), (-3, -5), (3, -5)]],
    72: [[(-3, -5), (-3, 5), (1, 5), (3, 3.5), (3, 1.5), (1, 0), (-3, 0)], [(0, 0), (3, -5)]],
}


def _plan(inset: float) -> Sketch:
    """Round at the front. At the back, a board needs the corner."""
    plan: Sketch = Rectangle(2 * (BASE_X - inset), 2 * (BASE_Y - inset))
    plan = fillet(plan.vertices().group_by(Axis.Y)[0], 25 - inset)
    return fillet(plan.vertices().group_by(Axis.Y)[-1], 7 - inset)


def passage(board: Board, port: Port, inward: float, spare: float = 0) -> Part:
    """The room that a plug or card takes on its way in, as far as `inward` past the edge."""
    ends = zip(about(port.along, port.width + spare), (-40, inward), strict=True)
    (x0, y0), (x1, y1) = (
        on_board(board, *((a, b) if port.edge == "long" else (b, a))) for a, b in ends
    )
    return box((x0, x1), (y0, y1), about(board_top(board) + port.above_board, port.height + spare))


def _windows(board: Board) -> Iterator[Part]:
    for port in board.ports:
        if port.name == "memory card":  # open to below, for a fingernail
            reach = passage(board, port, inward=6, spare=5).bounding_box()
            yield box((reach.min.X, reach.max.X), (reach.min.Y, reach.max.Y), (0, 11))
        else:
            yield passage(board, port, inward=0, spare=1.6)


def _vents() -> Iterator[Part]:
    for side in (-1, 1):
        for step in range(6):
            x = about(side * (10 + 7 * step), 2.4)
            yield box(x, (-BASE_Y, -BASE_Y + WALL), about(20, 26 - 4 * step))
            yield box(about(side * (38 + 6 * step), 2.4), (42, 56), (0, WALL))


def _lid_posts(it: Layout) -> Iterator[Part]:
    """They hang from the walls, clear of the board below."""
    for x, y in LID_SCREWS:
        wall, tip = (BASE_Y - WALL) * y / abs(y), y - 3.5 * y / abs(y)
        profile = polygon([(wall, BASE_TOP), (tip, BASE_TOP), (tip, 30), (wall, 22.4)])
        pilot = rod((x, y, BASE_TOP), DOWN, 9, it.pilot(3))
        yield solid([along_x(profile, about(x, 7))], [pilot])


def _standoffs(it: Layout, board: Board) -> Iterator[Part]:
    def screwed(x: float, y: float, height: float) -> Part:
        pilot = rod((x, y, WALL), UP, height, it.pilot(2.5))
        return solid([rod((x, y, 0), UP, WALL + height, 5.5)], [pilot])

    for x, y in stripboard.MOUNTS:
        yield screwed(x, y, stripboard.STANDOFF)
    for hole in board.holes:
        x, y = on_board(board, *hole)
        if board.pegs:
            yield rod((x, y, 0), UP, WALL + board.standoff, 4)
            yield rod((x, y, 0), UP, board_top(board) + 1, 1.7 - it.fit)
        else:
            yield screwed(x, y, board.standoff)


def base(it: Layout, boards: Sequence[Board]) -> Part:
    """For boards that have the same holes. Its windows suit them all."""
    cuts = [along_z(_plan(WALL), (WALL, BASE_TOP)), *_vents()]
    cuts += [window for board in boards for window in _windows(board)]
    for side in (-1, 1):
        start = side * (BASE_X - WALL / 2) - WALL
        cuts += [rod((start, y, z), RIGHT, 2 * WALL, it.clearance(3)) for y, z in JOINT_SCREWS]
        cuts += [rod((start, y, z), RIGHT, 2 * WALL, 6) for y, z in WIRE_HOLES]
        cuts += [rod((start, side * y, it.switch_z), RIGHT, 2 * WALL, 5) for y in it.switch_holes_y]
        face = (side * BASE_Y, side * (BASE_Y - LINE_GROOVE))
        cuts.append(box(about(0, LINE_WIDTH + it.fit), face, (0, BASE_TOP)))
    notch_x, notch_z = SUPPLY_NOTCH
    cuts.append(box(about(notch_x, 4.4), (BASE_Y - WALL, BASE_Y), about(notch_z, 5)))
    tub = solid([along_z(_plan(0), (0, BASE_TOP))], cuts)
    return solid([tub, *_lid_posts(it), *_standoffs(it, boards[0])])


def lid(it: Layout) -> Part:
    """Its two ends reach over the paddles' lips, and stop them on the way up."""
    reach, neck = PAD_X[0] - PADDLE_GAP, PADDLE_Y + PADDLE_GAP + WALL
    top = along_z(flat([_plan(0), Rectangle(2 * reach, 2 * neck)]), (BASE_TOP, LID_TOP))
    top = chamfer(top.edges().group_by(Axis.Z)[-1], 1)
    ribs = [box(about(0, 2 * BASE_X - 4), about(y, WALL), (35, BASE_TOP)) for y in (-29, 29)]
    seat = it.buzzer_diameter + it.fit
    ring = solid([rod((*BUZZER, 36), UP, 4, seat + 2.4)], [rod((*BUZZER, 36), UP, 4, seat)])

    holes: list[tuple[Point, float]] = [(BUTTON, it.button_hole + it.fit)]
    holes += [(at, 5 + it.fit) for at in (COUNTDOWN, GO, *ARROWS)]
    holes += [(at, it.clearance(3)) for at in (*LID_SCREWS, *FAN_SCREWS)]
    for x, y in (BUZZER, (-BUZZER[0], BUZZER[1])):  # the buzzer's grille, and its twin as a vent
        turns = [radians(turn) for turn in range(0, 360, 60)]
        holes += [((x + 3.3 * cos(turn), y + 3.3 * sin(turn)), 2) for turn in turns]
        holes.append(((x, y), 2.4))
    cuts = [rod((*at, BASE_TOP), UP, LID_TOP - BASE_TOP, width) for at, width in holes]
    cuts.append(box(about(SERVO_LEAD[0], 10), about(SERVO_LEAD[1], 6), (BASE_TOP, LID_TOP)))
    for x, lines in _LETTERS.items():
        letter = flat(stroke([(x + u, v - 44) for u, v in line], 1.8) for line in lines)
        cuts.append(along_z(letter, (LID_TOP - 0.6, LID_TOP)))
    return solid([top, *ribs, ring], cuts)
