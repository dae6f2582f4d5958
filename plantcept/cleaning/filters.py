"""The classic filters. Each takes N x 3 finite points, and says for each whether it stays."""

from __future__ import annotations

import numpy as np

from plantcept.ops.reach import neighbour_distances

_RADIUS = 2.0  # times the distance within which a typical point has the neighbours that are asked for
_VOXEL = 2.0  # times the distance to a typical point's nearest neighbour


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
    place = (coord - coord.min(axis=0)) / edge
    cells = np.floor(place)
    order = np.lexsort(cells.T)
    cells, place = cells[order], place[order]
    is_first = np.append(True, (cells[1:] != cells[:-1]).any(axis=1))
    starts, voxel = np.flatnonzero(is_first), is_first.cumsum() - 1
    centroids = np.add.reduceat(place, starts) / np.bincount(voxel)[:, None]
    kept = np.zeros(len(coord), bool)
    kept[order[np.lexsort((np.square(place - centroids[voxel]).sum(axis=1), voxel))[starts]]] = True
    return kept
