"""Turns a mesh into points on its faces. Its vertices are no surface: a flat leaf may have only a few."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.io.meshes.textures import paint
from plantcept.io.table import row_slices
from plantcept.ops.geometry.columns import norms

_POINTS_PER_TRIANGLE = 4  # of median area
_FEWEST_POINTS, _MOST_POINTS = 60_000, 1_000_000  # the most grows to the number of vertices
_MOST_ON_ONE = 100_000  # so that a floor of two triangles leaves points for the plant
_HUGE = 1e30  # some scanners write the largest float for "no return"
_FLATTEST = 1e-7  # height over length; below this, a triangle is a line


def is_mesh(cloud: Cloud) -> bool:
    return cloud.mesh is not None and len(cloud.mesh.triangles) > 0


def lost_faces(cloud: Cloud) -> str:
    """Such as "3 of its 900 faces are missing or damaged"; empty if none is."""
    if cloud.mesh is None or not (missing := cloud.mesh.missing):
        return ""
    return (
        f"{missing:,} of its {missing + cloud.mesh.faces:,} faces {'are' if missing > 1 else 'is'} missing or damaged"
    )


def mesh_surface(cloud: Cloud) -> tuple[np.ndarray, Cloud]:
    """The rows of the vertices that belong to the surface, and points spread over it in proportion to area.

    Colour and normals are blended. Labels and other fields are those of one corner: see `_label_vertex`.
    Vertices without a face are left out, unless they are the majority or the file has lost faces.
    """
    assert cloud.mesh is not None
    mesh, vertices = cloud.mesh, replace(cloud, mesh=None)
    solid, area = _solid_triangles(cloud.coord, mesh.triangles)
    is_used = np.zeros(len(cloud), bool)
    is_used[mesh.triangles[solid]] = True
    if len(solid) == 0:
        return np.arange(len(cloud)), vertices
    is_loose = ~is_used
    is_loose[mesh.triangles] = False
    if not mesh.missing and is_loose.mean() <= 0.5:
        is_loose[:] = False
    loose = np.flatnonzero(is_loose)
    chosen, weights = _sampled_points(area, _FEWEST_POINTS * (1 - is_loose.mean()), max(_MOST_POINTS, len(cloud)))
    chosen = solid[chosen]
    corners = mesh.triangles[chosen]
    surface = vertices[np.append(_label_vertex(cloud, corners, weights), loose)]
    surface = replace(surface, color=None if surface.color is None else surface.color.astype(np.float32, copy=False))
    for rows in row_slices(len(chosen)):
        for name in ("coord", "color", "normal"):
            if (values := getattr(cloud, name)) is not None:
                getattr(surface, name)[rows] = _blended(values[corners[rows]], weights[rows])
        if mesh.uv is not None and surface.color is not None:
            paint(mesh, chosen[rows], _blended(mesh.uv[chosen[rows]], weights[rows]), surface.color[rows])
    is_used[mesh.triangles] = True
    return np.flatnonzero(is_used | is_loose), surface


@np.errstate(invalid="ignore", over="ignore")
def _solid_triangles(coord: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and areas of the triangles that have an area, and do not repeat another as its back does."""
    area = np.empty(len(triangles))
    for rows in row_slices(len(triangles)):
        first, second, third = coord.take(triangles[rows].T, axis=0)
        one, other = second - first, third - first
        doubled = norms(np.cross(one, other))
        longest = np.maximum(norms(one), norms(other)) ** 2
        area[rows] = np.where((doubled > _FLATTEST * longest) & (longest < _HUGE**2), doubled / 2, 0)
    solid = np.flatnonzero(area)
    key = np.zeros(len(coord), np.uint64)  # a hash of each position, whose sum ignores the order of the corners
    for bits in np.ascontiguousarray(coord.T + 0.0).view(np.uint64):
        key = (key ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        key ^= key >> np.uint64(29)
    solid = solid[np.sort(np.unique(key[triangles[solid]].sum(axis=1), return_index=True)[1])]
    return solid, area[solid]


def _sampled_points(area: np.ndarray, fewest: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's triangle, and the weights of its corners. Each triangle gets its share to within one point."""
    share = np.minimum(area / np.median(area) * max(_POINTS_PER_TRIANGLE, fewest / len(area)), _MOST_ON_ONE)
    points = int(float(f"{min(share.sum(), most):.2g}"))  # rounded, so that a change of unit does not change it
    ends = np.cumsum(share)
    chosen = np.searchsorted(ends, (np.arange(points) + 0.382) * (ends[-1] / points))
    # Within a triangle they fall independently, since the traits know how far such points stop short of an edge.
    low, high = np.sort(np.random.default_rng(0).random((points, 2)), axis=1).T
    return chosen, np.column_stack([low, high - low, 1 - high])


def _label_vertex(cloud: Cloud, corners: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The vertex whose labels each point takes: the nearest corner, unless the other two agree against it."""
    nearest, rows = weights.argmax(axis=1), np.arange(len(corners))
    own, second, third = (corners[rows, (nearest + step) % 3] for step in range(3))
    labels = [values for values in (cloud.segment, cloud.instance) if values is not None]
    if not labels:
        return own
    others_agree = np.all([values[second] == values[third] for values in labels], axis=0)
    differs = np.any([values[own] != values[second] for values in labels], axis=0)
    return np.where(others_agree & differs, second, own)


@np.errstate(invalid="ignore", over="ignore")
def _blended(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From the first corner, so that a value that all three share stays exact."""
    return values[:, 0] + np.einsum("nc,ncd->nd", weights[:, 1:], values[:, 1:] - values[:, :1])
