"""Trims the fringe of background that a depth map gives the depth of an edge beside it."""

from __future__ import annotations

import numpy as np
from numba import njit

_REACH = 4  # the widest fringe, in pixels
_CLIFF = 6.0  # the change in depth from one pixel to the next that ends a surface, in widths of a pixel
_FAINTEST = 20.0  # the contrast below which an edge cannot be placed by colour


@njit(cache=True, nogil=True, fastmath=True)
def trimmed(depth: np.ndarray, color: np.ndarray, pixel_angle: float) -> np.ndarray:
    """Without the pixels near an outline whose colour is more than halfway to that of what lies behind."""
    kept = depth.copy()
    rows, columns = depth.shape
    for row in range(_REACH, rows - _REACH):
        for column in range(_REACH, columns - _REACH):
            cliff = _CLIFF * pixel_angle * depth[row, column]
            for way in range(9 if cliff else 0):
                down, right = way // 3 - 1, way % 3 - 1
                steps = _run(depth, row, column, down, right, cliff) + 1
                y, x = row + steps * down, column + steps * right
                if steps > _REACH or 0 < depth[y, x] < depth[y - down, x - right]:
                    continue
                own, most = _contrast(color, row, column, y, x), 0.0
                for back in range(1, _run(depth, row, column, -down, -right, cliff) + 1):
                    most = max(most, _contrast(color, row - back * down, column - back * right, y, x))
                if most > max(2 * own, _FAINTEST):
                    kept[row, column] = 0
                    break
    return kept


@njit(inline="always")
def _run(depth: np.ndarray, row: int, column: int, down: int, right: int, cliff: float) -> int:
    """How many steps stay on the pixel's surface."""
    steps = 0
    while steps < _REACH and abs(depth[row + down, column + right] - depth[row, column]) < cliff:
        row, column, steps = row + down, column + right, steps + 1
    return steps


@njit(inline="always")
def _contrast(color: np.ndarray, row: int, column: int, other_row: int, other_column: int) -> float:
    squared = 0.0
    for channel in range(3):
        squared += (np.float64(color[row, column, channel]) - color[other_row, other_column, channel]) ** 2
    return np.sqrt(squared)
