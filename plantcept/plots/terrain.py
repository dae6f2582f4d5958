"""The height of the ground, as a raster. Points have +z up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.ops.cells import cells_of, greatest
from plantcept.plots.rasters import are_pits, envelope, filled, interpolate

_STEEPEST = 0.5  # rise over run that still counts as ground, beyond the slope of the whole plot
_STEEPEST_UNSEEN = 0.12  # between the stem bases of plants, in a scan without ground


@dataclass(frozen=True)
class Terrain:
    """Cells are counted from the origin, so that overlapping parts of a field get the same ones."""

    cell: float
    slope: np.ndarray  # of the whole plot, along x and y; `levels` are what is left
    corner: np.ndarray
    levels: np.ndarray

    @classmethod
    def of_ground(cls, coord: np.ndarray, cell: float, slope: np.ndarray) -> Terrain:
        """The smooth surface through the lowest points, passing under leaves that hide the ground."""
        terrain, cells = cls._lowest(coord, cell, slope)
        lowest = terrain.levels
        lowest = np.where(are_pits(lowest, cell), np.inf, lowest)  # false returns from below the ground
        is_ground = lowest < envelope(lowest, _STEEPEST * cell) + 0.25 * cell
        terrain = replace(terrain, levels=filled(np.where(is_ground, lowest, 0), is_ground))
        # The lowest points lie under the surface by its roughness, so move it to the middle of the points nearby.
        for reach in (0.75 * cell, 0.5 * cell):
            height = terrain.above(coord)
            near = np.flatnonzero((np.abs(height) < reach) & is_ground.ravel()[cells])
            sums, counts = (np.bincount(cells[near], each, lowest.size) for each in (height[near], None))
            shift = filled((sums / counts.clip(1)).reshape(lowest.shape), counts.reshape(lowest.shape) > 0)
            terrain = replace(terrain, levels=terrain.levels + shift)
        return terrain

    @classmethod
    def without_ground(cls, coord: np.ndarray, cell: float, slope: np.ndarray) -> Terrain:
        """For a scan without ground: the nearly level surface on which the lowest parts stand."""
        terrain, _ = cls._lowest(coord, cell, slope)
        return replace(terrain, levels=envelope(terrain.levels, _STEEPEST_UNSEEN * cell))

    @classmethod
    def _lowest(cls, coord: np.ndarray, cell: float, slope: np.ndarray) -> tuple[Terrain, np.ndarray]:
        """Each cell's lowest point, or infinity, and each point's cell."""
        x, y = (np.floor(coord[:, axis] / cell).astype(np.intp) for axis in (0, 1))
        corner = np.array([x.min(), y.min()])
        levels = np.full((x.max() - corner[0] + 1, y.max() - corner[1] + 1), np.inf)
        cells = (x - corner[0]) * levels.shape[1] + (y - corner[1])
        np.minimum.at(levels.reshape(-1), cells, coord @ np.append(-slope, 1))
        return cls(cell, slope, corner, levels), cells

    def above(self, coord: np.ndarray) -> np.ndarray:
        """Each point's height above the ground."""
        x, y = (coord[:, axis] / self.cell - (self.corner[axis] + 0.5) for axis in (0, 1))
        interpolate(np.ascontiguousarray(self.levels), x, y, level := np.empty(len(coord)))
        return coord @ np.append(-self.slope, 1) - level


def slope_under(coord: np.ndarray, edge: float) -> np.ndarray:
    """Of a plane under the plot. Cells whose lowest point is a leaf's are left out in turn."""
    cells = cells_of(coord[:, :2], edge)
    bases = coord[coord[:, 2] == -greatest(cells, -coord[:, 2], cells.max() + 1)[cells]]
    weights, slope = np.ones(len(bases)), np.zeros(2)
    for _ in range(8):
        centred = bases - weights @ bases / weights.sum()
        level = centred[:, :2].T * weights / weights.sum()
        # The damping keeps the plane level across a single row, which cannot show its slope.
        slope = np.linalg.solve(level @ centred[:, :2] + (0.1 * edge) ** 2 * np.eye(2), level @ centred[:, 2])
        above = centred[:, 2] - centred[:, :2] @ slope
        weights = 1 / (1 + (above.clip(0) / (0.03 * edge)) ** 2)
    return slope
