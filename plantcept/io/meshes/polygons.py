"""From the polygons that a file lists to the triangles of a `Mesh`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plantcept.cloud import Mesh
from plantcept.io.table import row_slices

_MOST_CONCAVE_CORNERS = 1000


@dataclass(frozen=True)
class Polygons:
    """`corners` has the vertices of each polygon in turn, and `uv` their places in its texture.

    `material` is each polygon's position in a list of textures, or -1.
    """

    sizes: np.ndarray
    corners: np.ndarray
    uv: np.ndarray | None = None
    material: np.ndarray | None = None

    @classmethod
    def of_triangles(cls, triangles: np.ndarray) -> Polygons:
        return cls(np.full(len(triangles), 3), triangles.ravel())

    def are_whole(self, vertices: int) -> np.ndarray:
        """Which have three corners or more, and no corner that the file lacks."""
        is_whole = self.sizes >= 3
        outside = np.flatnonzero((self.corners < 0) | (self.corners >= vertices))
        is_whole[np.searchsorted(np.cumsum(self.sizes), outside, side="right")] = False
        return is_whole


def ranges(starts: np.ndarray, sizes: np.ndarray, step: int = 1) -> np.ndarray:
    """`sizes` numbers from each of the `starts`, all in one array."""
    numbers = np.repeat(starts - step * (np.cumsum(sizes) - sizes), sizes)
    numbers += np.arange(0, step * len(numbers), step)
    return numbers


def to_mesh(
    axes: Sequence[np.ndarray],
    polygons: Polygons,
    textures: Sequence[np.ndarray | None] = (),
    announced: int = 0,
    unread: Sequence[str] = (),
) -> Mesh | None:
    """`axes` are x, y and z. A texture that could not be read is None, and its name is in `unread`."""
    is_whole = polygons.are_whole(len(axes[0]))
    faces = int(np.count_nonzero(is_whole))
    missing = max((announced or len(is_whole)) - faces, 0)
    if not faces and not missing:
        return None
    sizes, starts = polygons.sizes[is_whole], (np.cumsum(polygons.sizes) - polygons.sizes)[is_whole]
    places = _triangulated(axes, polygons.corners, starts, sizes)
    triangles = polygons.corners.astype(np.int32, copy=False)[places]
    images = tuple(image for image in textures if image is not None)
    if polygons.material is None or not images:
        return Mesh(triangles, faces, missing, unread_textures=tuple(unread))
    is_read = np.array([image is not None for image in textures] + [False])
    numbers = np.where(is_read, np.cumsum(is_read) - 1, -1).astype(np.int32)
    texture = np.repeat(numbers[polygons.material[is_whole]], sizes - 2)
    uv = np.full((len(places), 3, 2), np.nan, np.float32) if polygons.uv is None else polygons.uv[places]
    is_plain = np.array([image.size == 3 for image in images])
    texture[~is_plain[texture] & ~np.isfinite(uv).all(axis=(1, 2))] = -1
    return Mesh(triangles, faces, missing, images, texture, uv, tuple(unread))


@np.errstate(all="ignore")
def _triangulated(axes: Sequence[np.ndarray], corners: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Three positions in `corners` for each triangle: a fan, unless that would reach outside its polygon."""
    second = ranges(starts + 1, sizes - 2)
    places = np.column_stack([np.repeat(starts, sizes - 2), second, second + 1])
    if len(places) == len(sizes):
        return places
    coord, is_folded = np.column_stack(axes).astype(np.float64), np.zeros(len(places), bool)
    for rows in row_slices(len(places) - 1):
        some = places[rows.start : rows.stop + 1]
        first, middle, last = coord[corners[some.T]]
        normal = np.cross(middle - first, last - first)
        # Not "below zero": a triangle without area may hide the turn.
        is_folded[rows] = (some[1:, 0] == some[:-1, 0]) & ((normal[1:] * normal[:-1]).sum(axis=1) <= 0)
    firsts = np.cumsum(sizes - 2) - (sizes - 2)
    concave = np.flatnonzero(np.logical_or.reduceat(is_folded, firsts) & (sizes <= _MOST_CONCAVE_CORNERS))
    if len(concave):
        from plantcept.io.meshes.ear_clipping import clip_ears  # numba is slow to load, and most meshes are spared it

        clip_ears(coord, corners.astype(np.int64), starts[concave], sizes[concave], firsts[concave], places)
    return places
