"""Small flat parts in other colours, and the test piece. Each is drawn lying on the bed."""

from math import cos, radians, sin

from build123d import Circle, Part, Pos, Rectangle, Sketch, fillet

from body.layout import BASE_TOP, Layout, Point
from body.parts.base import LINE_GROOVE, LINE_WIDTH
from body.shapes import UP, about, along_z, box, polygon, rod, solid

CARD_DEGREES = 26
CARD_THICKNESS = 0.6
BADGE_THICKNESS = 1.6


def star(radius: float) -> list[Point]:
    corners = [(radians(-36 * n), 0.44 * radius if n % 2 else radius) for n in range(10)]
    return [(r * sin(turn), r * cos(turn)) for turn, r in corners]


def fan_card(it: Layout) -> Part:
    """One of the cards on the fan's faces. The shaft is at the origin."""
    far = 2 * it.roof
    x, y = far * sin(radians(CARD_DEGREES / 2)), far * cos(radians(CARD_DEGREES / 2))
    wedge = polygon([(0, 6), (x, y + 6), (-x, y + 6)])
    shape = Sketch((wedge & (Circle(it.roof - 5) - Circle(22))).faces())
    shape = fillet([corner for corner in shape.vertices() if corner.Y > 50], 6)
    shape = fillet([corner for corner in shape.vertices() if corner.Y < 50], 2)
    return along_z(shape - Pos(0, it.roof - 27) * polygon(star(10.5)), (0, CARD_THICKNESS))


def arrow_outline() -> Sketch:
    """It points right, and its light is at the origin."""
    shape = polygon([(17, 0), (-1, 13), (-1, 6), (-24, 6), (-24, -6), (-1, -6), (-1, -13)])
    return fillet(shape.vertices(), 1.2)


def _lit(it: Layout, shape: Sketch) -> Part:
    hole = rod((0, 0, 0), UP, BADGE_THICKNESS, 5 + it.fit)
    return solid([along_z(shape, (0, BADGE_THICKNESS))], [hole])


def arrow(it: Layout) -> Part:
    return _lit(it, arrow_outline())


def halo(it: Layout) -> Part:
    return _lit(it, Circle(7))


def line(it: Layout) -> Part:
    return along_z(Pos(0, BASE_TOP / 2) * Rectangle(LINE_WIDTH, BASE_TOP), (0, LINE_GROOVE + 0.8))


def test_piece(it: Layout) -> Part:
    """The servo's seat; the switch's two holes; a light's; and each screw's, in a raised bar."""
    servo = it.servo
    pieces = [box((-24, 24), (-10, 21), (0, 2)), box((-24, 24), (-16, -10), (0, 6))]
    holes = [(side * servo.hole_pitch / 2, 0.0, it.pilot(2)) for side in (-1, 1)]
    holes += [(-12 + side * it.switch.hole_pitch / 2, 14, it.clearance(2)) for side in (-1, 1)]
    holes += [(4, 14, 5 + it.fit), (16, 14, it.clearance(3))]
    holes += [(-12, -13, it.pilot(2.5)), (12, -13, it.pilot(3))]
    window = box(about(0, it.servo_room[0]), about(0, it.servo_room[1]), (0, 2))
    return solid(pieces, [window, *(rod((x, y, 0), UP, 6, width) for x, y, width in holes)])
