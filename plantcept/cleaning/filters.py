"""The classic filters. Each takes N x 3 finite points, and says for each whether it stays."""

from __future__ import annotations

import numpy as np

from plantcept.ops.cells import greatest, voxel_means
from plantcept.ops.search.reach import neighbour_distances

_RADIUS = 2.0  # times the distance within which a typical point has the neighbours that are asked for
_VOXEL = 2.0  # times the distance to a typical point's nearest neighbour
_FINEST = 2.0**-52  # of the extent; doubles tell no finer voxels apart


def statistical_filter(coord: np.ndarray, neighbours: int = 20, deviations: float = 2.0) -> np.ndarray:
    """Keeps a point unless its mean distance to its nearest (itself included) is `deviations` above the scan's mean."""
    if len(coord) < 2:
        return np.ones(len(coord), bool)
    distance = neighbour_distances(coord, neighbours)[0]
    return distance <= distance.mean() + deviations * distance.std(ddof=1)


def radius_filter(coord: np.ndarray, neighbours: int = 5, radius: float | None = None) -> np.ndarray:
    """Keeps a point that has so many others within `radius`, which is planned from the scan if not given."""
    if len(coord) <= neighbours:
        return np.zeros(len(coord), bool)
    reach = neighbour_distances(coord, neighbours + 1)[1]
    return reach <= (_RADIUS * np.median(reach) if radius is None else radius)


def density_filter(coord: np.ndarray, neighbours: int = 30, share: float = 0.1) -> np.ndarray:
    """Keeps a point where the surface has at least `share` of the scan's median density."""
    if len(coord) < 2:
        return np.ones(len(coord), bool)
    area = neighbour_distances(coord, neighbours + 1)[1] ** 2
    return share * area <= np.median(area)


def voxel_filter(coord: np.ndarray, edge: float | None = None) -> np.ndarray:
    """Keeps the point nearest to the centroid of each voxel, whose `edge` is planned from the scan if not given."""
    if len(coord) < 2:
        return np.ones(len(coord), bool)
    if edge is None:
        gaps = neighbour_distances(coord, 2)[1]
        edge = _VOXEL * float(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
    place = coord - coord.min(axis=0)
    centroids, voxel = voxel_means(place, max(edge, _FINEST * place.max()))
    offsets = place - centroids.take(voxel, axis=0)
    nearness = -np.einsum("nd,nd->n", offsets, offsets)
    # Two points are equally near to their centroid. The first stays, and rounding does not choose.
    rows = np.flatnonzero(nearness >= (1 + 1e-6) * greatest(voxel, nearness, len(centroids))[voxel])
    kept = np.zeros(len(coord), bool)
    kept[rows[np.unique(voxel[rows], return_index=True)[1]]] = True
    return kept
