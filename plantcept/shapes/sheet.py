"""A smooth surface through the middle of a sheet of points, which lets them be laid out flat."""

from __future__ import annotations

import numpy as np
from numba import njit
from scipy.linalg import solveh_banded

from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import nearest_rows

# How far a leaf is expected to turn, in radians from one cell to the next: along, across, in twist, at the crease.
_TURNS = np.array([0.1, 0.16, 0.08, 1.0])
_RIGID_TURNS = np.array([0.15, 0.003, 0.08, 0.003])
_COLUMNS = 8
_ROWS = (8, 30)


class Sheet:
    """A grid of bilinear cells, fitted to points whose places (u, v) on it are roughly known.

    A `rigid` one stays straight from side to side.

    chart    N x 2: each point's distance along the line v = 0, and from it, both measured on the surface.
    height   How far each point is off the surface.
    normal   The surface's unit normal at each point.
    stretch  The surface's area for each unit of the chart's, at each point.
    """

    def __init__(
        self, points: np.ndarray, chart: np.ndarray, roughness: float = 0.0, rounds: int = 2, rigid: bool = False
    ) -> None:
        low, high = chart.min(axis=0), chart.max(axis=0)
        length, width = high - low
        across = width / _COLUMNS
        rows = int(min(max(length / (1.3 * across), _ROWS[0]), _ROWS[1]))
        left, right = (max(1, int(np.ceil(side / across - 0.3))) for side in (-low[1], high[1]))
        step = np.array([length / rows, across])
        place = (chart - [low[0], -left * across]) / step
        weight = np.ones(len(points))
        shape, centre = (rows + 1, left + right + 1), points.mean(axis=0)
        centred = points - centre
        self.roughness = roughness or 0.2 * across
        turns = _RIGID_TURNS if rigid else _TURNS
        for _ in range(rounds):
            stiffness = ((self.roughness + 0.03 * across) / (turns * step[[0, 1, 1, 1]])) ** 2
            band, sums = np.zeros((2 * shape[1] + 1, shape[0] * shape[1])), np.zeros((shape[0] * shape[1], 3))
            _gather(centred, place, weight, shape[1], left, stiffness, band, sums)
            grid = np.ascontiguousarray(solveh_banded(band, sums, lower=True, check_finite=False)).reshape(*shape, 3)
            self.height, self.normal, self.stretch = _settled(centred, grid, place)
            self.roughness = float(np.sqrt(self.height**2 @ weight / weight.sum()))
            weight = 1 / (1 + ((self.height / (3 * self.roughness + 0.01 * width)) ** 2) ** 2)

        spine = norms(np.diff(grid[:, left], axis=0))
        self._u = np.concatenate([[0], spine.cumsum()])
        self._v = np.zeros(shape)
        self._v[:, 1:] = norms(np.diff(grid, axis=1)).cumsum(axis=1)
        self._v -= self._v[:, [left]]
        self._grid = grid + centre
        row = place[:, 0].astype(np.intp).clip(0, rows - 1)
        u = self._u[row] + (place[:, 0] - row) * spine[row]
        self.chart = np.column_stack([u, _blend(self._v[..., None], place)[:, 0]])
        self.stretch /= spine[row]

    def lift(self, chart: np.ndarray) -> np.ndarray:
        """The points of the surface at these places on the chart."""
        row = np.searchsorted(self._u[1:-1], chart[:, 0])
        ahead = (chart[:, 0] - self._u[row]) / (self._u[row + 1] - self._u[row])
        v = self._v[row] + ahead[:, None] * (self._v[row + 1] - self._v[row])
        column, each = (v[:, 1:-1] < chart[:, 1:]).sum(axis=1), np.arange(len(v))
        aside = (chart[:, 1] - v[each, column]) / (v[each, column + 1] - v[each, column])
        return _blend(self._grid, np.column_stack([row + ahead, column + aside]))

    def distance(self, points: np.ndarray) -> np.ndarray:
        """How far other points are from the surface, which runs on beyond its edges."""
        nearest = nearest_rows(points, self._grid.reshape(-1, 3))
        place = np.column_stack(np.divmod(nearest, self._grid.shape[1])).astype(float)
        return np.abs(_settled(points, self._grid, place)[0])


def _settled(points: np.ndarray, grid: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, normal, stretch = np.zeros(len(points)), np.zeros((len(points), 3)), np.zeros(len(points))
    _settle(points, grid, place, height, normal, stretch)
    return height, normal, stretch


def _blend(grid: np.ndarray, place: np.ndarray) -> np.ndarray:
    rows, columns = grid.shape[:2]
    row, column = place[:, 0].astype(np.intp).clip(0, rows - 2), place[:, 1].astype(np.intp).clip(0, columns - 2)
    ahead, aside = (place[:, 0] - row)[:, None], (place[:, 1] - column)[:, None]
    corners = grid.reshape(rows * columns, -1).take(row * columns + column + [[0], [1], [columns], [columns + 1]], 0)
    near, far = corners[::2] + aside * (corners[1::2] - corners[::2])
    return near + ahead * (far - near)


@njit(cache=True, nogil=True)
def _add(band: np.ndarray, nodes: tuple, shares: tuple, weight: float) -> None:
    """Add the square of a weighted sum of rising nodes to the lower band of the normal equations."""
    for first in range(4):
        for second in range(first, 4):
            band[nodes[second] - nodes[first], nodes[first]] += weight * shares[first] * shares[second]


@njit(cache=True, nogil=True)
def _gather(
    points: np.ndarray, place: np.ndarray, weight: np.ndarray, columns: int, crease: int, stiffness: np.ndarray,
    band: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    rows = len(sums) // columns
    for point in range(len(points)):
        row, column = min(max(int(place[point, 0]), 0), rows - 2), min(max(int(place[point, 1]), 0), columns - 2)
        a, b, node = place[point, 0] - row, place[point, 1] - column, row * columns + column
        nodes = (node, node + 1, node + columns, node + columns + 1)
        shares = ((1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b)
        _add(band, nodes, shares, weight[point])
        for corner in range(4):
            for axis in range(3):
                sums[nodes[corner], axis] += weight[point] * shares[corner] * points[point, axis]
    bend, twist = (1.0, -2.0, 1.0, 0.0), (1.0, -1.0, -1.0, 1.0)
    for node in range(len(sums)):
        row, column = node // columns, node % columns
        band[0, node] += 1e-9
        if row < rows - 2:
            _add(band, (node, node + columns, node + 2 * columns, node + 2 * columns), bend, stiffness[0])
        if column < columns - 2:
            _add(band, (node, node + 1, node + 2, node + 2), bend, stiffness[3 if column + 1 == crease else 1])
        if row < rows - 1 and column < columns - 1:
            _add(band, (node, node + 1, node + columns, node + columns + 1), twist, stiffness[2])


@njit(cache=True, nogil=True, error_model="numpy")
def _settle(
    points: np.ndarray, grid: np.ndarray, place: np.ndarray, height: np.ndarray, normal: np.ndarray, stretch: np.ndarray
) -> None:
    """Move each point's place to the foot of its perpendicular, by Gauss-Newton steps of at most a cell."""
    along, across, off = np.empty(3), np.empty(3), np.empty(3)
    for point in range(len(points)):
        for _ in range(2):
            row = min(max(int(place[point, 0]), 0), grid.shape[0] - 2)
            column = min(max(int(place[point, 1]), 0), grid.shape[1] - 2)
            a, b = place[point, 0] - row, place[point, 1] - column
            uu = uv = vv = ou = ov = above = 0.0
            for axis in range(3):
                corner = grid[row, column, axis]
                du, dv = grid[row + 1, column, axis] - corner, grid[row, column + 1, axis] - corner
                warp = grid[row + 1, column + 1, axis] - corner - du - dv
                u, v = du + b * warp, dv + a * warp
                o = points[point, axis] - corner - a * u - b * dv
                uu, uv, vv, ou, ov = uu + u * u, uv + u * v, vv + v * v, ou + o * u, ov + o * v
                along[axis], across[axis], off[axis] = u, v, o
            area = max(uu * vv - uv * uv, 1e-300)
            for axis in range(3):
                cross = along[axis - 2] * across[axis - 1] - along[axis - 1] * across[axis - 2]
                normal[point, axis] = cross / np.sqrt(area)
                above += off[axis] * normal[point, axis]
            place[point, 0] += min(max((ou * vv - ov * uv) / area, -1.0), 1.0)
            place[point, 1] += min(max((ov * uu - ou * uv) / area, -1.0), 1.0)
            height[point], stretch[point] = above, np.sqrt(area / max(vv, 1e-300))
