"""A paddle, and the box that it moves in.

The paddle is a parallelogram in one piece. Two leaves join a post under the pad to an anchor on
the floor, so the pad sinks level, with the same force wherever it is pressed. At the end of its
travel the post lands on the floor and the pad on the anchor, and those two take the slap.
"""

from math import sqrt

from build123d import Axis, Circle, Part, Pos, Rectangle, Sketch, chamfer

from body.layout import (
    ANCHOR_SCREWS,
    ANCHOR_X,
    BASE_TOP,
    BASE_X,
    BOX_WALL_X,
    JOINT_SCREWS,
    LEAF_Z,
    PAD_X,
    PAD_Z,
    PADDLE_GAP,
    PADDLE_Y,
    POST_X,
    SWITCH_X,
    TRIP_SCREW_SEAT,
    WALL,
    WIRE_HOLES,
    Layout,
)
from body.shapes import DOWN, RIGHT, UP, about, along_z, box, common, rod, solid

# The nose meets the sides at 45 degrees, the most that prints with the paddle on its side.
_NOSE = PADDLE_Y * sqrt(2)


def _plan(start: float, grow: float = 0) -> Sketch:
    middle = PAD_X[1] - _NOSE
    length = PAD_X[1] + grow - start
    strip = Pos(start + length / 2, 0) * Rectangle(length, 2 * (PADDLE_Y + grow))
    round_end = Pos(middle, 0) * Circle(_NOSE + grow) + Pos(start, 0) * Rectangle(40, 200)
    return Sketch((strip & round_end).faces())


def paddle(it: Layout) -> Part:
    across = about(0, 2 * PADDLE_Y)
    under, top = PAD_Z
    pad = along_z(_plan(PAD_X[0]), PAD_Z)
    pad = chamfer(pad.edges().group_by(Axis.Z)[-1], 2)
    anchor = box(ANCHOR_X, across, (WALL, under - it.travel))
    pieces = [
        pad,
        box((BOX_WALL_X + PADDLE_GAP, PAD_X[0]), across, (under - 1, BASE_TOP)),  # under the lid
        box((PAD_X[0], SWITCH_X), across, (under - 1, under)),
        box((SWITCH_X, POST_X[0]), across, (33, under)),  # grips the trip screw
        box(POST_X, across, (WALL + it.travel, under)),
        *(box((POST_X[1], ANCHOR_X[0]), across, about(z, it.leaf)) for z in LEAF_Z),
        common(anchor, along_z(_plan(PAD_X[0]), (0, top))),
    ]
    cuts = [rod((x, y, WALL), UP, 10, it.pilot(3)) for x, y in ANCHOR_SCREWS]
    screw = (it.trip_screw_x, 0, top)
    cuts += [rod(screw, DOWN, 20, it.pilot(3)), rod(screw, DOWN, top - TRIP_SCREW_SEAT + 1.5, 6.4)]
    target = (PAD_X[1] - 39, 0, top)
    for ring in (20, 40, 60):
        cuts.append(solid([rod(target, DOWN, 0.6, ring)], [rod(target, DOWN, 0.6, ring - 4)]))
    return solid(pieces, cuts)


def paddle_box(it: Layout) -> Part:
    shell = solid(
        [along_z(_plan(BASE_X, PADDLE_GAP + WALL), (0, BASE_TOP))],
        [along_z(_plan(BOX_WALL_X, PADDLE_GAP), (WALL, BASE_TOP))],
    )
    inside = PADDLE_Y + PADDLE_GAP
    pieces = [
        shell,
        *(box((BASE_X, BASE_X + 8.4), (s * 30.5, s * inside), (0, 33.2)) for s in (-1, 1)),
        box(
            (BASE_X, SWITCH_X),
            about(-it.switch.tip_from_middle, it.switch.length),
            (0, it.switch_z + 4),
        ),
    ]
    cuts = [rod((BASE_X, y, z), RIGHT, 9, it.pilot(3)) for y, z in JOINT_SCREWS]
    cuts += [rod((BASE_X, y, z), RIGHT, 3, 6) for y, z in WIRE_HOLES]
    cuts += [rod((BASE_X, y, it.switch_z), RIGHT, 12, it.clearance(2)) for y in it.switch_holes_y]
    cuts += [rod((x, y, 0), UP, WALL, it.clearance(3)) for x, y in ANCHOR_SCREWS]
    return solid(pieces, cuts)
