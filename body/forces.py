"""The force that trips a paddle, from its side view as a frame of elastic beams."""

from itertools import pairwise
from math import dist

import numpy as np

from body.layout import ANCHOR_X, LEAF_Z, PAD_X, PAD_Z, PADDLE_Y, POST_X, Layout, Point
from body.rays import Array

_SKIN = 0.9  # the pad and the post print as two skins, and their infill is not counted


def _beam(it: Layout, a: Point, b: Point, thickness: float) -> Array:
    """Its stiffness matrix, for the x, z and turn of each end."""
    core, width, length = max(0, thickness - 2 * _SKIN), 2 * PADDLE_Y, dist(a, b)
    stretch = it.stiffness_mpa * width * (thickness - core) / length
    bend = it.stiffness_mpa * width * (thickness**3 - core**3) / 12 / length**3
    local = np.zeros((6, 6))
    local[np.ix_([0, 3], [0, 3])] = stretch * np.array([[1, -1], [-1, 1]])
    lever = np.array([1, length, 1, length])
    bending = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
    local[np.ix_([1, 2, 4, 5], [1, 2, 4, 5])] = bend * bending * np.outer(lever, lever)
    c, s = (b[0] - a[0]) / length, (b[1] - a[1]) / length
    turn = np.kron(np.eye(2), np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]]))
    result: Array = turn.T @ local @ turn
    return result


def trip_forces(it: Layout) -> list[float]:
    """Newtons, pressed at each of five places from the pad's inner edge to its nose."""
    x, z = POST_X[1], sum(PAD_Z) / 2
    places = [(along, z) for along in np.linspace(*PAD_X, 5).tolist()]
    screw, post = (it.trip_screw_x, z), [(x, height) for height in (*LEAF_Z, z)]
    pad = sorted({*places, screw, post[-1]})
    anchored = [(ANCHOR_X[0], height) for height in LEAF_Z]
    beams = [(a, b, PAD_Z[1] - PAD_Z[0]) for a, b in pairwise(pad)]
    beams += [(a, b, POST_X[1] - POST_X[0]) for a, b in pairwise(post)]
    beams += [(a, b, it.leaf) for a, b in zip(post[:2], anchored, strict=True)]

    nodes = [*pad, *post[:2], *anchored]
    stiffness = np.zeros((3 * len(nodes), 3 * len(nodes)))
    for a, b, thickness in beams:
        ends = [3 * nodes.index(end) + n for end in (a, b) for n in range(3)]
        stiffness[np.ix_(ends, ends)] += _beam(it, a, b, thickness)
    sinks = np.linalg.inv(stiffness[:-6, :-6])[1::3, 1::3]  # mm at one node, per N at another
    needed = it.trip + it.switch.newtons * sinks[nodes.index(screw), nodes.index(screw)]
    return [float(needed / sinks[nodes.index(screw), nodes.index(place)]) for place in places]
