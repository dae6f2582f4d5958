"""Measures the lengths that a plot is split by. Points have +z up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.ops.cells import cells_of
from plantcept.ops.kdtree import KDTree
from plantcept.plots.terrain import Terrain, slope_under

_CELLS_PER_HEIGHT = 10
_POINTS_PER_CELL = 8
_MOST_POINTS = 50_000


@dataclass(frozen=True)
class Lengths:
    """In the scan's unit."""

    height: float  # of a typical plant
    spacing: float  # between the points of a plant
    cell: float  # of the terrain
    slope: np.ndarray
    roughness: float | None  # how far the ground reaches above the terrain; None if the scan shows no ground

    def thinned(self, share: float) -> Lengths:
        """For that share of the points."""
        return replace(self, spacing=self.spacing / share**0.5)

    def terrain(self, coord: np.ndarray) -> Terrain:
        fit = Terrain.without_ground if self.roughness is None else Terrain.of_ground
        return fit(coord, self.cell, self.slope)


def measure_lengths(coord: np.ndarray, share: float = 1.0) -> Lengths:
    """`coord` is that `share` of the points. The terrain gives the plants' height, and that a finer terrain."""
    drawn = coord.compress(np.random.default_rng(0).random(len(coord)) < _MOST_POINTS / len(coord), axis=0)
    coord, share = drawn, share * len(drawn) / len(coord)
    extent = float(np.ptp(coord, axis=0).max())
    finest = _finest_cell(coord, extent)
    cell, slope = max(extent / 24, finest), slope_under(coord, extent / 6)
    for _ in range(2):
        heights = Terrain.of_ground(coord, cell, slope).above(coord)
        cell = max(_typical_height(heights, _roughness(heights, cell)) / _CELLS_PER_HEIGHT, finest)
    terrain = Terrain.of_ground(coord, cell, slope)
    heights = terrain.above(coord)
    roughness: float | None = _roughness(heights, cell)
    if not _is_ground(coord, heights, cell):
        roughness, heights = None, Terrain.without_ground(coord, cell, slope).above(coord)
    height = _typical_height(heights, roughness or 0.0)
    plants = coord.compress(heights >= (roughness or 0.0), axis=0)
    return Lengths(height, _spacing(plants if len(plants) > 1 else coord) * share**0.5, cell, slope, roughness)


def _finest_cell(coord: np.ndarray, extent: float) -> float:
    """The smallest cell that still holds a few points."""
    edge = extent / 24
    area = (cells_of(coord[:, :2], edge).max() + 1) * edge**2
    return float(np.sqrt(_POINTS_PER_CELL * area / len(coord)))


def _roughness(heights: np.ndarray, cell: float) -> float:
    """The ground's roughness, from the points below the terrain, since none of those is plant."""
    below = -heights[heights <= 0]
    return max(5 * np.median(below) if len(below) else 0.0, 0.15 * cell)


def _typical_height(heights: np.ndarray, roughness: float) -> float:
    """Points count by their height, so that clods and weeds count for little."""
    raised = np.sort(heights[heights > roughness])
    if len(raised) == 0:
        return roughness
    weights = np.minimum(raised, raised[int(0.98 * len(raised))]).cumsum()
    return float(raised[weights.searchsorted(0.85 * weights[-1])])


def _is_ground(coord: np.ndarray, heights: np.ndarray, cell: float) -> bool:
    """Whether points lie on the terrain in most places. The undersides of plants do in fewer, and more loosely."""
    cover = np.mean(np.bincount(cells_of(coord[:, :2], cell), np.abs(heights) < 0.25 * cell) > 0)
    roughness = _roughness(heights, cell)
    return bool(cover > np.interp(roughness / _typical_height(heights, roughness), [0, 0.1], [0.45, 0.75]))


def _spacing(coord: np.ndarray) -> float:
    distance = KDTree(coord).nearest(coord[:: len(coord) // 500 + 1], 5)[0]
    return float(np.median(distance[:, 1:].mean(axis=1)))
