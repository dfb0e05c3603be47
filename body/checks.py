"""What can be known of the unit without printing it. Each check gives the faults it finds."""

import re
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

import numpy as np
import trimesh
from build123d import Part
from manifold3d import JoinType, Manifold

from body.assembly import Piece, Step, posed, unit
from body.layout import BED, PINCH, Layout
from body.parts.base import passage
from body.rays import Array, Obstacles, all_around, unit_length
from body.shapes import SAG, from_manifold, to_manifold, to_mesh
from unit.config.bodies import BODIES

LAYER = 0.2
_LONGEST_BRIDGE = 30
_LEDGE = 0.6  # this much may stand out over nothing, as at the crown of a small hole
_GRAZE_MM3 = 0.3  # curved faces that touch overlap this much once they are meshes
_SLICER = (
    f"--layer-height {LAYER} --first-layer-height {LAYER} --perimeters 2 --top-solid-layers 4 "
    "--bottom-solid-layers 4 --fill-density 10% --fill-pattern grid --skirts 0 "
    "--filament-density 1.24"
)


def unprintable(mesh: trimesh.Trimesh) -> Iterator[str]:
    if not mesh.is_volume:
        yield "is not closed"
        return
    shape = to_manifold(mesh)
    if len(shape.decompose()) != 1:
        yield "is in several pieces"
    if (mesh.extents > BED).any():
        yield f"is too large for the bed: {mesh.extents.round()}"
    if abs(mesh.bounds[0, 2]) > 0.001:
        yield "does not lie on the bed"
    if (z := _first_overhang(shape, mesh.extents[2])) is not None:
        yield f"needs support at {z:.1f} mm"


def _first_overhang(shape: Manifold, height: float) -> float | None:
    """The lowest layer that leans out by over 45 degrees, other than as a ledge or a bridge."""
    sound = shape.slice(LAYER / 2)
    for z in np.arange(LAYER * 1.51, height, LAYER).tolist():
        layer, below = shape.slice(z), sound
        carried = below.offset(LAYER * 1.05, JoinType.Miter)
        sound = (layer ^ carried).simplify(0.002)
        for patch in (layer - carried).decompose():
            # A ledge carries nothing at first, so a wall that leans too far soon outgrows it.
            if patch.area() < 0.05 or (patch - carried.offset(_LEDGE)).area() < 0.05:
                continue
            ends = patch.offset(LAYER) ^ sound
            spanned = ends.hull().offset(_LEDGE) ^ below.offset(_LONGEST_BRIDGE / 2)
            if (patch - spanned).area() > 0.05:
                return float(z)
            sound += patch
    return None


@dataclass(frozen=True)
class Sliced:
    grams: float
    hours: float


def sliced(stl: Path) -> Sliced:
    """PrusaSlicer's command line ignores the size of the bed, so `unprintable` checks that."""
    with tempfile.TemporaryDirectory() as folder:
        gcode = Path(folder, "part.gcode")
        command = ["prusa-slicer", "--export-gcode", "--datadir", folder, *_SLICER.split()]
        run = subprocess.run([*command, "-o", gcode, stl], capture_output=True, text=True)
        if run.returncode or not gcode.exists():
            raise ValueError(f"PrusaSlicer refuses {stl.name}: {run.stderr}")
        text = gcode.read_text()
    [grams] = re.findall(r"; total filament used \[g\] = (.*)", text)
    [time] = re.findall(r"; estimated printing time \(normal mode\) = (.*)", text)
    hours = {"d": 24, "h": 1, "m": 1 / 60, "s": 1 / 3600}
    return Sliced(float(grams), sum(int(word[:-1]) * hours[word[-1]] for word in time.split()))


def _overlap(a: Manifold, b: Manifold) -> bool:
    one, other = a.bounding_box(), b.bounding_box()
    apart = any(one[n] >= other[n + 3] or other[n] >= one[n + 3] for n in range(3))
    return not apart and bool((a ^ b).volume() > _GRAZE_MM3)


def _in_the_way(room: Manifold, pieces: Sequence[Piece]) -> list[str]:
    return [piece.name for piece in pieces if _overlap(room, piece.solid)]


def _solid(part: Part) -> Manifold:
    return to_manifold(to_mesh(part))


def _poses(it: Layout, count: int) -> Iterator[tuple[float, float]]:
    """From one end of the launcher's and the paddles' travel to the other."""
    launcher = BODIES["fan"].launcher
    leans = np.linspace(it.lean_degrees(launcher.min_us), it.lean_degrees(launcher.max_us), count)
    return zip(leans.tolist(), np.linspace(0, it.travel, count).tolist(), strict=True)


def differs(one: trimesh.Trimesh, other: trimesh.Trimesh) -> bool:
    """Whether two meshes are of different shapes, however each was cut into triangles."""
    near = 2 * SAG
    for a, b in ((one, other), (other, one)):
        surface, stray = Obstacles([to_manifold(b)]), a.triangles_center
        for way in all_around(40):
            if len(stray):
                owner, distance, _ = surface.first_hit(stray - way * near, way)
                stray = stray[(owner < 0) | (distance > 2 * near)]
        if len(stray):
            return True
    return False


def collisions(it: Layout) -> set[str]:
    pieces = unit(it)
    found = {
        f"{a.name} hits {b.name}" for a, b in combinations(pieces, 2) if _overlap(a.solid, b.solid)
    }
    moving = [piece for piece in pieces if piece.moves]
    still = [piece for piece in pieces if not piece.moves and piece.name != "lever"]  # it gives way
    for (lean, pressed), piece in product(_poses(it, 25), moving):
        hit = _in_the_way(posed(piece, lean, pressed), still)
        found |= {f"{piece.name}, moving, hits {name}" for name in hit}
    return found


def blocked_ports(it: Layout) -> Iterator[str]:
    others = [piece for piece in unit(it) if not piece.name.startswith("board")]
    for port in it.board.ports:
        for name in _in_the_way(_solid(passage(it.board, port, inward=0)), others):
            yield f"{name} blocks the {port.name}"


def assembly_faults(step: Step) -> Iterator[str]:
    """Each piece slides into its place, and each screw has room for a driver and takes hold."""
    there = list(step.onto)
    for group in [step.brings, *([piece] for piece in step.pieces)]:
        for piece in group:
            for offset in piece.way_in():
                for name in _in_the_way(piece.solid.translate(offset), there):
                    yield f"{step.name}: {name} is in the way of {piece.name}"
            if (screw := piece.screw) and group is not step.brings:
                for name in _in_the_way(_solid(screw.driver()), there):
                    yield f"{step.name}: {name} is in the way of the driver, at {screw.seat}"
                others = [other for other in step.result if other is not piece]
                if not _in_the_way(_solid(screw.threads()), others):
                    yield f"{step.name}: the screw at {screw.seat} holds nothing"
        there += group


def _rod_fits(obstacles: Obstacles, tips: Array) -> Array:
    """For each point, whether a rod too thick to count as safe can get there from outside."""
    radius = PINCH[0] / 2 - 0.01
    fits = np.zeros(len(tips), bool)
    for way in np.concatenate([all_around(150), np.eye(3), -np.eye(3)]):
        across = unit_length(np.cross(way, (0.3, 0.5, 0.81)))
        turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)[:, None]
        ring = radius * (np.cos(turns) * across + np.sin(turns) * np.cross(way, across))
        open_to = np.nonzero(~fits & obstacles.clear(tips, way))[0]
        if len(open_to):
            skin = (tips[open_to, None] + ring).reshape(-1, 3)
            fits[open_to] = obstacles.clear(skin, way).reshape(-1, len(ring)).all(1)
    return fits


def pinches(it: Layout) -> set[str]:
    """Gaps between a moving part and a still one that admit a fingertip, but not the finger."""
    pieces, found = unit(it), set()
    for lean, pressed in _poses(it, 13):
        solids = [posed(piece, lean, pressed) for piece in pieces]
        obstacles = Obstacles(solids)
        for piece, solid in zip(pieces, solids, strict=True):
            if not piece.moves or piece.screw:
                continue
            mesh = from_manifold(solid)
            points, faces = trimesh.sample.sample_surface(mesh, int(mesh.area), seed=0)[:2]
            normals = mesh.face_normals[faces]
            owner, gap, _ = obstacles.first_hit(points + normals * 0.01, normals)
            still = np.array([other.moves is None for other in pieces] + [False])[owner]
            narrow = still & (gap >= PINCH[0]) & (gap <= PINCH[1])
            if narrow.any():
                middles = points[narrow] + normals[narrow] * gap[narrow, None] / 2
                reached = owner[narrow][_rod_fits(obstacles, middles)]
                found |= {f"{piece.name} against {pieces[n].name}" for n in set(reached)}
    return found
