"""Sums up many points. NumPy is slow along either axis of an array that has only three columns."""

from __future__ import annotations

import numpy as np
from numba import njit

from plantcept.ops.geometry.ranks import median


def bounds(coord: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest corner of the points' box."""
    return np.array([values.min() for values in coord.T]), np.array([values.max() for values in coord.T])


def extents(coord: np.ndarray) -> np.ndarray:
    low, high = bounds(coord)
    return high - low


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def median_point(coord: np.ndarray) -> np.ndarray:
    return np.array([median(values) for values in coord.T])


def rows_within(coord: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """Of the N x 3 points in or on a box. None of them is NaN."""
    rows, box = np.empty(len(coord), np.int64), np.empty((2, 3))
    box[0], box[1] = low, high
    return rows[: _select(np.ascontiguousarray(coord), box, rows)]


def squared_distances(coord: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """Of N x 3 points from one."""
    squared = np.empty(len(coord))
    _measure(np.ascontiguousarray(coord), *centre.tolist(), squared)
    return squared


@njit(cache=True, nogil=True)
def _select(coord: np.ndarray, box: np.ndarray, rows: np.ndarray) -> int:
    found = 0
    for row in range(len(coord)):
        is_inside = True
        for axis in range(3):
            is_inside &= (coord[row, axis] >= box[0, axis]) & (coord[row, axis] <= box[1, axis])
        rows[found] = row
        found += is_inside
    return found


@njit(cache=True, nogil=True)
def _measure(coord: np.ndarray, x: float, y: float, z: float, squared: np.ndarray) -> None:
    for row in range(len(coord)):
        squared[row] = (coord[row, 0] - x) ** 2 + (coord[row, 1] - y) ** 2 + (coord[row, 2] - z) ** 2
