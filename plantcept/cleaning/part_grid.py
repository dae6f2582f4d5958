"""A voxel grid of known parts. Most points of a scan get their part from it, without a neighbour search."""

from __future__ import annotations

import numpy as np
from numba import njit

_CELLS, _CELL_SPACINGS = 256, 5.0
_SURE = 3  # points of one part, and none of another
_MIXED = -1  # any other cell holds 4 times its part, plus its number of points up to _SURE


class PartGrid:
    """Cells around some points whose parts are known. The outer ones are empty."""

    def __init__(self, points: np.ndarray, part: np.ndarray, spacing: float) -> None:
        low, high = points.min(axis=0), points.max(axis=0)
        self._edge = max(_CELL_SPACINGS * spacing, float((high - low).max()) / (_CELLS - 3))
        self._corner = low - 1.5 * self._edge
        self._cells = np.zeros(((high - self._corner) / self._edge).astype(int) + 2, np.int8)
        _vote(self._cells, self._corner, self._edge, points, part)

    def parts(self, coord: np.ndarray, origin: np.ndarray, size: float) -> np.ndarray:
        """Of the points `(coord - origin) / size`, or -1 where a cell has mixed parts or too few points."""
        part = np.empty(len(coord), np.int8)
        _look_up(self._cells, origin + size * self._corner, size * self._edge, np.ascontiguousarray(coord), part)
        return part


@njit(cache=True, inline="always")
def _step(cells: np.ndarray, corner: np.ndarray, edge: float, points: np.ndarray, row: int, axis: int) -> int:
    return int(min(max((points[row, axis] - corner[axis]) / edge, 0.0), cells.shape[axis] - 1.0))


@njit(cache=True, inline="always")
def _cell(cells: np.ndarray, corner: np.ndarray, edge: float, points: np.ndarray, row: int) -> tuple[int, int, int]:
    x, y = _step(cells, corner, edge, points, row, 0), _step(cells, corner, edge, points, row, 1)
    return x, y, _step(cells, corner, edge, points, row, 2)


@njit(cache=True, nogil=True, error_model="numpy")
def _vote(cells: np.ndarray, corner: np.ndarray, edge: float, points: np.ndarray, part: np.ndarray) -> None:
    for row in range(len(points)):
        cell = _cell(cells, corner, edge, points, row)
        held = cells[cell]
        agrees = (held == 0) | (held >> 2 == part[row])
        cells[cell] = 4 * part[row] + min((held & 3) + 1, _SURE) if agrees else _MIXED


@njit(cache=True, nogil=True, error_model="numpy")
def _look_up(cells: np.ndarray, corner: np.ndarray, edge: float, points: np.ndarray, part: np.ndarray) -> None:
    for row in range(len(points)):
        held = cells[_cell(cells, corner, edge, points, row)]
        part[row] = held >> 2 if held & 3 == _SURE else -1
