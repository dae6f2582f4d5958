"""Coloured triangle meshes, and the grids that every organ is made from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Mesh:
    """A surface. Seen from outside, or from above a leaf, its faces wind anticlockwise."""

    vertices: np.ndarray  # V x 3
    faces: np.ndarray  # F x 3 rows of `vertices`
    color: np.ndarray  # V x 3 in 0-1
    two_faced: np.ndarray  # F, true for a sheet that can be seen from both sides

    @classmethod
    def from_grid(cls, grid: np.ndarray, color: ArrayLike, *, two_faced: bool = False) -> Mesh:
        """Mesh rows x columns x 3 vertices. The outside is (down the rows) cross (along the columns)."""
        faces = _grid_faces(*grid.shape[:2])
        colors = np.empty(grid.shape)
        colors[:] = color
        return cls(grid.reshape(-1, 3), faces, colors.reshape(-1, 3), np.full(len(faces), two_faced))

    @classmethod
    def join(cls, meshes: Sequence[Mesh]) -> Mesh:
        starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes[:-1]])
        return cls(
            np.concatenate([mesh.vertices for mesh in meshes]),
            np.concatenate([mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]),
            np.concatenate([mesh.color for mesh in meshes]),
            np.concatenate([mesh.two_faced for mesh in meshes]),
        )

    def placed(self, origin: ArrayLike, frame: np.ndarray) -> Mesh:
        """The mesh with its x, y and z axes turned into the rows of `frame`, then moved to `origin`."""
        return replace(self, vertices=self.vertices @ frame + np.asarray(origin))

    def area_vectors(self) -> np.ndarray:
        """Each face's outward normal, as long as the face's area."""
        first, second, third = self.vertices.take(self.faces.T, axis=0)
        return cross(second - first, third - first) / 2

    def area(self) -> float:
        """The area of one side."""
        return float(lengths(self.area_vectors()).sum())

    def volume(self) -> float:
        """The volume inside a closed mesh."""
        return float((self.area_vectors() * self.vertices[self.faces[:, 0]]).sum() / 3)


def revolve(along: ArrayLike, radius: ArrayLike, sides: int) -> np.ndarray:
    """The grid of a profile turned about the x axis. Where `along` rises, it faces away from the axis."""
    turn = np.linspace(0, 2 * np.pi, sides + 1)
    radii = np.asarray(radius)[:, None]
    grid = np.empty((len(radii), sides + 1, 3))
    grid[..., 0] = np.asarray(along)[:, None]
    grid[..., 1] = radii * np.sin(turn)
    grid[..., 2] = radii * np.cos(turn)
    return grid


def cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Row-wise cross products, without the overhead that dominates `np.cross` on an organ's few rows."""
    (ax, ay, az), (bx, by, bz) = first.T, second.T
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx]).T


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


@cache
def _grid_faces(rows: int, columns: int) -> np.ndarray:
    corner = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = (corner + np.array([[0, columns, columns + 1], [0, columns + 1, 1]])).reshape(-1, 3)
    faces.flags.writeable = False  # shared by every grid of this shape
    return faces
