"""Fits a plane to each of many small neighbourhoods."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit


class Planes(NamedTuple):
    centre: np.ndarray
    normal: np.ndarray
    spread: np.ndarray  # N x 3 standard deviations, from that along the normal to the greatest


def fit_planes(coord: np.ndarray, near: np.ndarray, weight: np.ndarray | None = None, rounds: int = 1) -> Planes:
    """A plane for each row of `near`, which holds rows of `coord`. Each further round discounts the points off it."""
    planes = Planes(*np.empty((3, len(near), 3)))
    weight = np.ones(len(coord)) if weight is None else weight
    _fit(np.ascontiguousarray(coord), np.ascontiguousarray(near), weight, rounds, *planes)
    return planes


@njit(cache=True, nogil=True, error_model="numpy")
def _fit(
    coord: np.ndarray, near: np.ndarray, weight: np.ndarray, rounds: int, centre: np.ndarray, normal: np.ndarray,
    spread: np.ndarray,
) -> None:  # fmt: skip
    for row in range(len(near)):
        ox, oy, oz = coord[near[row, 0], 0], coord[near[row, 0], 1], coord[near[row, 0], 2]
        cx = cy = cz = nx = ny = nz = 0.0
        least = middle = most = 1.0
        for _ in range(rounds):
            total = sx = sy = sz = xx = xy = xz = yy = yz = zz = 0.0
            for slot in range(near.shape[1]):
                other = near[row, slot]
                x, y, z = coord[other, 0] - ox, coord[other, 1] - oy, coord[other, 2] - oz
                off = ((x - cx) * nx + (y - cy) * ny + (z - cz) * nz) ** 2 / (least + 1e-6 * most + 1e-300)
                w = weight[other] / (1 + off / 8) ** 2
                total, sx, sy, sz = total + w, sx + w * x, sy + w * y, sz + w * z
                xx, xy, xz = xx + w * x * x, xy + w * x * y, xz + w * x * z
                yy, yz, zz = yy + w * y * y, yz + w * y * z, zz + w * z * z
            cx, cy, cz = sx / total, sy / total, sz / total
            xx, xy, xz = xx / total - cx * cx, xy / total - cx * cy, xz / total - cx * cz
            yy, yz, zz = yy / total - cy * cy, yz / total - cy * cz, zz / total - cz * cz
            least, middle, most, nx, ny, nz = _eigen(xx, xy, xz, yy, yz, zz)
        centre[row, 0], centre[row, 1], centre[row, 2] = ox + cx, oy + cy, oz + cz
        normal[row, 0], normal[row, 1], normal[row, 2] = nx, ny, nz
        spread[row, 0], spread[row, 1], spread[row, 2] = np.sqrt(least), np.sqrt(middle), np.sqrt(most)


@njit(cache=True, error_model="numpy")
def _eigen(xx: float, xy: float, xz: float, yy: float, yz: float, zz: float) -> tuple[float, ...]:
    """The eigenvalues of a scatter matrix from the least up, and the least one's vector; zero if it has none."""
    mean = (xx + yy + zz) / 3
    a, b, c = xx - mean, yy - mean, zz - mean
    scale = np.sqrt((a * a + b * b + c * c + 2 * (xy * xy + xz * xz + yz * yz)) / 6)
    if not scale > 1e-90:
        return max(mean, 0.0), max(mean, 0.0), max(mean, 0.0), 0.0, 0.0, 0.0
    a, b, c, d, e, f = a / scale, b / scale, c / scale, xy / scale, xz / scale, yz / scale
    half_determinant = (a * (b * c - f * f) - d * (d * c - f * e) + e * (d * f - b * e)) / 2
    angle = np.arccos(min(max(half_determinant, -1.0), 1.0)) / 3
    most, least = 2 * np.cos(angle), 2 * np.cos(angle + 2 * np.pi / 3)
    a, b, c = a - least, b - least, c - least
    # Each row of the adjugate is a multiple of the vector, and that with the largest diagonal is the most exact.
    first, second, third = b * c - f * f, a * c - e * e, a * b - d * d
    if first >= max(second, third):
        x, y, z = first, e * f - d * c, d * f - e * b
    elif second >= third:
        x, y, z = e * f - d * c, second, d * e - a * f
    else:
        x, y, z = d * f - e * b, d * e - a * f, third
    length = np.sqrt(x * x + y * y + z * z) + 1e-300
    low, middle, high = mean + scale * least, mean - scale * (most + least), mean + scale * most
    return max(low, 0.0), max(middle, 0.0), max(high, 0.0), x / length, y / length, z / length
