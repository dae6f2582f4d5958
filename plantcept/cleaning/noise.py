"""Finds single points that belong to no surface: isolated ones, and noise just off a leaf."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from plantcept.ops.geometry.columns import median, median_point, squared_distances
from plantcept.ops.kdtree import KDTree
from plantcept.ops.planes import fit_planes
from plantcept.ops.search.reach import neighbour_distances

_DENSITY_NEIGHBOURS, _PLANE_NEIGHBOURS = 8, 16
_ISOLATED = 3.0  # times the usual distance to the last of a point's neighbours
_LEAST_GAP = 0.01  # of the scene's size
_OFF, _FAR_OFF = 2.4, 4.0  # thicknesses of the surface
_NOISY_SHARE = 0.065  # of points far off; edges, veins and thin stalks give a clean scan less
_PROBES = 3_000


class Surfaces:
    """The surfaces that some distinct points show."""

    def __init__(self, points: np.ndarray) -> None:
        self.points, self.tree = points, KDTree(points)
        self._mean, self.reach = neighbour_distances(points, _DENSITY_NEIGHBOURS + 1, self.tree)
        self.spacing = median(self._mean)
        size = 2 * np.quantile(np.sqrt(squared_distances(points, median_point(points))), 0.9)
        self.widest_gap = float(max(_ISOLATED * median(self.reach), _LEAST_GAP * size))

    def isolated(self, usual: np.ndarray | None = None) -> np.ndarray:
        """Which points have few neighbours, and form no sheet or line with them as a thinly scanned organ does.

        If the `usual` points are sparser than the scan as a whole, they set the standard.
        """
        of_usual = 0 if usual is None else _ISOLATED * median(self.reach[usual])
        is_isolated = self.reach > max(self.widest_gap, of_usual)
        near = self.tree.nearest(self.points[is_isolated], _PLANE_NEIGHBOURS)[1]
        spread = fit_planes(self.points, near).spread
        is_alike = self.reach[is_isolated] < 2.5 * np.median(self.reach[near], axis=1)
        is_isolated[is_isolated] = ~(is_alike & (spread[:, 0] < 0.2 * spread[:, 2]))
        return is_isolated

    def noise_level(self, rows: np.ndarray) -> float | None:
        """The usual thickness of the surface that these points form, if enough of them are far off it."""
        if len(rows) < _PROBES:
            return None
        off, thickness = self._fit(self.points[rows[:: len(rows) // _PROBES]])
        usual = max(median(thickness), 0.01 * self.spacing)
        return usual if self._exceeds(off, _FAR_OFF * np.hypot(thickness, usual)).mean() > _NOISY_SHARE else None

    def is_noise(self, points: np.ndarray, level: float) -> np.ndarray:
        off, thickness = self._fit(points)
        return self._exceeds(off, _OFF * np.hypot(thickness, level))

    def _exceeds(self, off: np.ndarray, limit: np.ndarray) -> np.ndarray:
        return off > np.maximum(limit, 0.4 * self.spacing)

    @cached_property
    def _density(self) -> np.ndarray:
        return (self.spacing / self._mean) ** 2

    def _fit(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each point is from the plane of its neighbours, and how thick that is. Dense ones count most."""
        distance, near = self.tree.nearest(points, _PLANE_NEIGHBOURS + 1)
        others = np.where(distance[:, :1] < 1e-6 * self.spacing, near[:, 1:], near[:, :-1])
        planes = fit_planes(self.points, others, self._density, rounds=3)
        return np.abs(np.einsum("ij,ij->i", points - planes.centre, planes.normal)), planes.spread[:, 0]
