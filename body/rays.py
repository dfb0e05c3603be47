"""Rays against a set of solids. The renderer looks along them, and the finger check feels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from manifold3d import Manifold
from numpy.typing import NDArray

from body.shapes import from_manifold

Array = NDArray[Any]


def unit_length(vectors: Array) -> Array:
    result: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return result


def all_around(count: int) -> Array:
    """Directions spread evenly over a sphere, from the top down."""
    n = np.arange(count) + 0.5
    z, turn = 1 - 2 * n / count, n * np.pi * (3 - np.sqrt(5))
    return np.stack([np.sqrt(1 - z * z) * np.cos(turn), np.sqrt(1 - z * z) * np.sin(turn), z], 1)


class Obstacles:
    """Solids that many rays can be cast at in one call."""

    def __init__(self, solids: Sequence[Manifold]) -> None:
        meshes = [from_manifold(solid) for solid in solids]
        whole: Any = trimesh.util.concatenate(meshes)
        self._owners = np.repeat(np.arange(len(meshes)), [len(mesh.faces) for mesh in meshes])
        self._normals = np.array(whole.face_normals, np.float32)
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, whole.vertices.astype(np.float32), whole.faces.astype(np.int32))

    def first_hit(self, origins: Array, directions: Array) -> tuple[Array, Array, Array]:
        """For each ray: which solid (-1 for none), how far away, and the normal there."""
        hits = self._scene.run(*_packed(origins, directions), output=True)
        faces = hits["primID"]
        return np.where(faces < 0, -1, self._owners[faces]), hits["tfar"], self._normals[faces]

    def clear(self, origins: Array, directions: Array) -> Array:
        result: Array = self._scene.run(*_packed(origins, directions), query="OCCLUDED") < 0
        return result


def _packed(origins: Array, directions: Array) -> list[Array]:
    return [np.array(a, np.float32, order="C") for a in np.broadcast_arrays(origins, directions)]
