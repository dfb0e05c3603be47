"""The unit as the steps that build it. The pictures, parts list and checks all read these."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Literal

import numpy as np
from build123d import Location, Part, Pos, Rot
from manifold3d import Manifold

from body import bought, stripboard
from body import layout as at
from body.bought import Screw
from body.layout import Layout
from body.parts import drawn, trim
from body.parts.base import LINE_GROOVE
from body.shapes import BACK, DOWN, FRONT, RIGHT, UP, Xyz, to_manifold, to_mesh

Mover = Literal["arm", "left paddle", "right paddle"]


@dataclass(frozen=True, eq=False)
class Piece:
    """A printed or bought part in its place, and the way that it gets there."""

    name: str  # of its STL, or of what is bought
    shape: Part
    colour: str
    comes_from: Xyz = UP
    distance: float = 45  # how far away it starts
    moves: Mover | None = None
    screw: Screw | None = None
    via: Xyz = (0, 0, 0)  # where it turns a corner, if it does not go straight in

    def way_in(self) -> list[Xyz]:
        """Offsets from its place, back to where it starts."""
        shares = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1])[:, None]
        first_leg = self.via + shares * self.comes_from * self.distance
        legs = [*(shares * self.via if any(self.via) else ()), *first_leg]
        return [tuple(offset) for offset in legs]

    @cached_property
    def solid(self) -> Manifold:
        return to_manifold(to_mesh(self.shape))


@dataclass(frozen=True)
class Step:
    """`pieces` go, in order, onto what earlier steps made. Those that it `brings` go on first."""

    name: str
    pieces: tuple[Piece, ...]
    seen_from: Xyz
    onto: tuple[Piece, ...] = ()
    brings: tuple[Piece, ...] = ()

    @property
    def result(self) -> tuple[Piece, ...]:
        return (*self.onto, *self.brings, *self.pieces)


def _screws(screws: Iterable[Screw], far: float, moves: Mover | None = None) -> list[Piece]:
    return [Piece(s.name, s.shape(), "steel", s.behind, far, moves, s) for s in screws]


def _together(made: Step, comes_from: Xyz, distance: float) -> tuple[Piece, ...]:
    return tuple(
        replace(piece, comes_from=comes_from, distance=distance, via=(0, 0, 0))
        for piece in made.result
    )


def _half_turn(point: Xyz) -> Xyz:
    return -point[0], -point[1], point[2]


def _both_ends(right: Iterable[Piece]) -> Iterator[Piece]:
    for piece in right:
        screw = piece.screw
        yield piece
        yield replace(
            piece,
            shape=Rot(Z=180) * piece.shape,
            colour="blue" if piece.name == "paddle" else piece.colour,
            comes_from=_half_turn(piece.comes_from),
            moves="left paddle" if piece.moves else None,
            screw=screw
            and replace(screw, seat=_half_turn(screw.seat), points=_half_turn(screw.points)),
        )


def _switch(it: Layout) -> Step:
    screws = [Screw(2, 20, (at.BASE_X, y, it.switch_z), RIGHT) for y in it.switch_holes_y]
    pieces = (
        Piece("switch", bought.switch(it), "black", UP, 40),
        Piece("lever", bought.lever(it), "red", UP, 40),
        *_screws(screws, 35),
        *(Piece("M2 nut", bought.nut(it, y), "steel", RIGHT, 30) for y in it.switch_holes_y),
    )
    return Step("switch", pieces, (1, -0.6, 1.15), onto=(_printed(it, "paddle-box", "dark"),))


def _printed(it: Layout, name: str, colour: str, place: Location | None = None) -> Piece:
    return Piece(name, place * drawn(it, name) if place else drawn(it, name), colour)


def _boxes(it: Layout, switch: Step) -> Step:
    boxes = _together(switch, RIGHT, 35)
    screws = [Screw(3, 10, (at.BASE_X - at.WALL, y, z), RIGHT) for y, z in at.JOINT_SCREWS]
    base = _printed(it, f"base-{it.board.base}", "dark")
    pieces = tuple(_both_ends(_screws(screws, 28)))
    return Step("boxes", pieces, (-0.6, -1, 1.5), onto=(base,), brings=tuple(_both_ends(boxes)))


def _paddles(it: Layout, boxes: Step) -> Step:
    trip = Screw(3, at.TRIP_SCREW_LENGTH, (it.trip_screw_x, 0, at.TRIP_SCREW_SEAT), DOWN)
    # Under both stops and out to the pad's edge, so that no slap can tip the unit.
    feet = [(x, y) for x in (at.POST_X[0], at.ANCHOR_X[0] - 1) for y in (-36, 36)]
    feet += [(at.PAD_X[1] - 4, 0), (0, 60)]
    pieces = [
        Piece("paddle", drawn(it, "paddle"), "yellow", UP, 60, "right paddle"),
        *_screws((Screw(3, 10, (x, y, 0), UP) for x, y in at.ANCHOR_SCREWS), 45),
        *_screws([trip], 95, "right paddle"),
        *(Piece("foot", bought.foot(x, y), "black", DOWN, 22) for x, y in feet),
    ]
    return Step("paddles", tuple(_both_ends(pieces)), (0.12, -1, -0.5), onto=boxes.result)


def _boards(it: Layout, paddles: Step) -> Step:
    board, top = it.board, at.board_top(it.board)
    seats = [(x, y, bought.STRIPBOARD_TOP) for x, y in stripboard.MOUNTS]
    if not board.pegs:
        seats += [(*at.on_board(board, *hole), top) for hole in board.holes]
    slide = (0, 0, 0) if board.pegs else (-8 if board.at_back == "long" else 8, -12, 1)
    pieces = (
        Piece("board", bought.circuit_board(board), "green", via=slide),
        Piece("board's fittings", bought.board_fittings(board), "black", via=slide),
        Piece("stripboard", bought.bare_stripboard(), "tan", UP, 20),
        Piece("stripboard's fittings", bought.stripboard_fittings(), "blue", UP, 20),
        *_screws((Screw(2.5, 6, seat, DOWN) for seat in seats), 75),
    )
    return Step("boards", pieces, (0.1, -1, 1.25), onto=paddles.result)


def _lid(it: Layout) -> Step:
    lights = {at.COUNTDOWN: "yellow", at.GO: "green"} | dict.fromkeys(at.ARROWS, "red")
    pieces = []
    for (x, y), colour in lights.items():
        place = Pos(x, y, at.LID_TOP) * Rot(Z=180 if x < 0 else 0)
        pieces.append(_printed(it, "arrow" if x else "halo", colour, place))
        pieces.append(Piece("light", bought.light((x, y)), colour, DOWN))
    pieces += [
        Piece("button", bought.button(it), "green", UP, 55),
        Piece("button's nut", bought.button_nut(it), "black", DOWN, 75),
        Piece("buzzer", bought.buzzer(it), "black", DOWN, 75),
    ]
    return Step("lid", tuple(pieces), (0.45, -1, 0.42), onto=(_printed(it, "lid", "white"),))


def _servo(it: Layout) -> Step:
    y = it.servo_tab_y - it.servo.tab_thickness
    tabs = [(it.servo_x + side * it.servo.hole_pitch / 2, y, at.SHAFT_Z) for side in (-1, 1)]
    pieces = (
        Piece("servo", bought.servo(it), "blue", FRONT, 20, via=(0, 0, 30)),
        *_screws((Screw(2, 8, seat, BACK) for seat in tabs), 45),
    )
    return Step("servo", pieces, (0.4, -1, 0.35), onto=(_printed(it, "fan-housing", "dark"),))


def _arm(it: Layout, servo: Step) -> Step:
    seats = [(0, it.arm_y[0], at.SHAFT_Z + side * at.HORN_SCREW_RADIUS) for side in (-1, 1)]
    pieces = (
        Piece("horn", bought.horn(it), "white", FRONT, 35, "arm"),
        Piece("arm", drawn(it, "arm"), "red", FRONT, 85, "arm"),
        *_screws((Screw(2, 8, seat, BACK) for seat in seats), 115, "arm"),
    )
    return Step("arm", pieces, (0.85, -1, 0.35), onto=servo.result)


def _cover(it: Layout, arm: Step) -> Step:
    pieces = [replace(_printed(it, "fan-cover", "dark"), comes_from=FRONT, distance=60)]
    pieces += _screws((Screw(3, 10, (x, -at.FAN_Y, z), BACK) for x, z in it.cover_screws()), 90)
    for n, colour in enumerate(("blue", "green", "red", "yellow")):
        for back in (False, True):
            lean = (n - 1.5) * trim.CARD_DEGREES * (1 if back else -1)
            face = Rot(Z=180 * back) * Pos(0, -at.FAN_Y, at.SHAFT_Z) * Rot(X=90) * Rot(Z=lean)
            card = _printed(it, "fan-card", colour, face)
            pieces.append(replace(card, comes_from=BACK if back else FRONT, distance=110))
    for y, outward in ((-at.FAN_Y, FRONT), (at.FAN_Y + trim.BADGE_THICKNESS, BACK)):
        hub = _printed(it, "halo", "white", Pos(0, y, at.SHAFT_Z + 7) * Rot(X=90))
        pieces.append(replace(hub, comes_from=outward, distance=110))
    return Step("cover", tuple(pieces), (1.25, -1, 0.4), onto=arm.result)


def _fan(cover: Step, lid: Step) -> Step:
    screws = _screws((Screw(3, 10, (x, y, at.BASE_TOP), UP) for x, y in at.FAN_SCREWS), 55)
    fan = _together(cover, UP, 35)
    return Step("fan", tuple(screws), (0.5, -1, -0.3), onto=lid.result, brings=fan)


def _close(it: Layout, fan: Step, boards: Step) -> Step:
    pieces = _screws((Screw(3, 10, (x, y, at.LID_TOP), DOWN) for x, y in at.LID_SCREWS), 85)
    line = _printed(it, "line", "white", Pos(0, LINE_GROOVE - at.BASE_Y, 0) * Rot(X=90))
    pieces += _both_ends([replace(line, comes_from=FRONT, distance=30)])
    top = _together(fan, UP, 55)
    return Step("close", tuple(pieces), (-0.5, -1, 0.55), onto=boards.result, brings=top)


@cache
def steps(it: Layout) -> tuple[Step, ...]:
    switch = _switch(it)
    boxes = _boxes(it, switch)
    paddles = _paddles(it, boxes)
    boards = _boards(it, paddles)
    lid = _lid(it)
    servo = _servo(it)
    arm = _arm(it, servo)
    cover = _cover(it, arm)
    fan = _fan(cover, lid)
    return switch, boxes, paddles, boards, lid, servo, arm, cover, fan, _close(it, fan, boards)


def unit(it: Layout) -> tuple[Piece, ...]:
    return steps(it)[-1].result


def posed(piece: Piece, lean_degrees: float = 0, pressed: float = 0) -> Manifold:
    """With the arm leaning to the right, and both paddles pressed down so many millimetres."""
    if piece.moves == "arm":
        about_shaft = piece.solid.translate((0, 0, -at.SHAFT_Z)).rotate((0, lean_degrees, 0))
        return about_shaft.translate((0, 0, at.SHAFT_Z))
    if piece.name == "paddle":

        def bend(point: Xyz) -> Xyz:
            x, y, z = point
            anchored = abs(x) > at.ANCHOR_X[0] - 0.01 and z < at.PAD_Z[0] - 0.01
            return x, y, z if anchored else z - pressed

        return piece.solid.warp(bend)
    return piece.solid.translate((0, 0, -pressed)) if piece.moves else piece.solid
