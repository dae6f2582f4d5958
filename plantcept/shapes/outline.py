"""The outline of points in a plane, and the area of the region that they were drawn from."""

from __future__ import annotations

import numpy as np
from numba import njit
from scipy.spatial import ConvexHull

from plantcept.ops.geometry.columns import norms
from plantcept.shapes.edges import Sampling


def outline(points: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """The rows, anticlockwise, that a disc touches as it rolls round the points. Each gives it a `radius`."""
    order, place = points[:, 0].argsort(), np.empty(len(points), np.int64)
    place[order] = np.arange(len(points))
    hull = place[ConvexHull(points).vertices]
    following, rows = np.full(len(points), -1), np.empty(len(points), np.int64)
    following[hull] = np.roll(hull, -1)
    return order[rows[: _dig(points[order, 0], points[order, 1], radius[order], following, int(hull[0]), rows)]]


def region_area(points: np.ndarray, radius: np.ndarray, sampling: Sampling) -> tuple[float, np.ndarray]:
    """The area inside the `outline` and in the strip between it and the true edge, and the outline's rows."""
    rows = outline(points, radius)
    corners, ends = points[rows], points[np.roll(rows, -1)]
    sides, rolled = norms(ends - corners), np.maximum(radius[rows], radius[np.roll(rows, -1)])
    polygon = (corners[:, 0] * ends[:, 1] - corners[:, 1] * ends[:, 0]).sum() / 2
    arcs = 2 * np.arcsin(np.minimum(sides / (2 * rolled), 1))
    inside = max(polygon - (rolled**2 * (arcs - np.sin(arcs))).sum() / 2, polygon / 2)
    # A further point is as likely to fall outside the disc's path as one of these is to lie on it (Efron, 1965).
    outside = inside * len(rows) / max(len(points) - len(rows), len(rows))
    # The arcs themselves are an artefact of random gaps, so evenly thinned points keep their straight sides.
    random = inside - sides.sum() * sampling.overshoot(outside / sides.sum(), 1.0)
    random = max(random, inside / 10)  # in a sliver that is narrower than the noise, the strips to take off overlap
    return float(polygon + sampling.randomness * (random - polygon)), rows


@njit(cache=True, nogil=True, error_model="numpy")
def _dig(x: np.ndarray, y: np.ndarray, radius: np.ndarray, following: np.ndarray, start: int, rows: np.ndarray) -> int:
    """Take Delaunay triangles off the convex hull for as long as the disc reaches their inner corner."""
    first, count = start, 0
    while first != start or count == 0:
        second = following[first]
        squared = (x[second] - x[first]) ** 2 + (y[second] - y[first]) ** 2
        room = 4 * max(radius[first], radius[second]) ** 2 / squared - 1
        # Only points in the circle on the side see it at an obtuse angle, and the rows are in order of x.
        middle, half, low, high = (x[first] + x[second]) / 2, np.sqrt(squared) / 2, first, first
        while low > 0 and x[low] > middle - half:
            low -= 1
        while high < len(x) and x[high] < middle + half:
            high += 1
        inner, flattest = _inner_corner(x, y, first, second, low, high)
        if room < 0 <= flattest:
            inner, flattest = _inner_corner(x, y, first, second, 0, len(x))
        if inner >= 0 and following[inner] < 0 and (room < 0 or flattest < -np.sqrt(room)):
            following[first], following[inner] = inner, second
        else:
            rows[count], first, count = first, second, count + 1
    return count


@njit(cache=True, inline="always")
def _inner_corner(x: np.ndarray, y: np.ndarray, first: int, second: int, low: int, high: int) -> tuple[int, float]:
    """The row from `low` to `high` that sees a side from its left at the widest angle, and that angle's cotangent."""
    dx, dy = x[second] - x[first], y[second] - y[first]
    inner, flattest = -1, np.inf
    for row in range(low, high):
        px, py = x[row] - x[first], y[row] - y[first]
        cross, dot = dx * py - dy * px, px * (px - dx) + py * (py - dy)
        if cross > 0 and dot < flattest * cross:
            inner, flattest = row, dot / cross
    return inner, flattest
