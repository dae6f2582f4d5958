"""Subsamples of a scan that do not depend on its row order, unit or frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms, squared_distances
from plantcept.ops.kdtree import KDTree
from plantcept.ops.planes import fit_planes
from plantcept.ops.search.farthest import farthest_rows

_POINTS = 6_000
_NEIGHBOURS = 10
_LINK = 2.0  # spacings


def deviation(residuals: np.ndarray) -> float:
    """A standard deviation about zero that outliers do not inflate."""
    middle = len(residuals) // 2
    return 1.483 * float(np.partition(np.abs(residuals), middle)[middle])


def drawn(coord: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows that are as good as random: even steps in the order of distance from the centroid."""
    order = squared_distances(coord, np.ones(len(coord)) @ coord / len(coord)).argsort()
    return order[np.linspace(0, len(coord) - 1, min(count, len(coord))).astype(np.intp)]


def gaps_to(others: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How far each of the points is from the nearest of the others."""
    return KDTree(others).nearest(points, 1)[0][:, 0] if len(others) else np.full(len(points), np.inf)


class Sample:
    """A farthest-point sample of distinct points. It is even, as is each prefix of it, so a count measures area.

    Without colour, its `greenness` is 0 throughout.
    """

    def __init__(self, coord: np.ndarray, greenness: np.ndarray | None = None, count: int = _POINTS) -> None:
        self._source = coord, np.zeros(len(coord)) if greenness is None else greenness
        self.rows = farthest_rows(coord, count)
        self.points, self.greenness = (values[self.rows] for values in self._source)
        self.tree = KDTree(self.points)
        self._distance, self.near = self.tree.neighbours(_NEIGHBOURS + 1)
        self._spacings = self._distance[:, 1:5].mean(axis=1) if len(self.rows) > 1 else np.zeros(1)
        self.spacing = np.median(self._spacings)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def normals(self) -> np.ndarray:
        return fit_planes(self.points, self.near).normal

    def closer(self, centre: np.ndarray, radius: float, spacing: float) -> Sample:
        """A sample of a ball with about this spacing, if that is finer and there are points for it."""
        coord, greenness = self._source
        if self.spacing < 1.2 * spacing or len(coord) < 1.5 * len(self):
            return self
        count = np.count_nonzero(norms(self.points - centre) < radius) * (self.spacing / spacing) ** 2
        rows = np.flatnonzero(squared_distances(coord, centre) < radius**2)
        return Sample(coord.take(rows, axis=0), greenness[rows], min(int(count), len(self)))

    def evened(self) -> Sample | None:
        """A coarser sample, if a good part of the surface was scanned too thinly to keep up with this one."""
        coarse = np.quantile(self._spacings, 0.93)
        if coarse < 1.6 * self.spacing:
            return None
        return Sample(self.points, self.greenness, int(np.square(np.minimum(self._spacings / coarse, 1)).sum()))

    def pieces(self, kind: np.ndarray | None = None, allowed: np.ndarray | None = None) -> np.ndarray:
        """Each point's connected piece. Only points of one `kind` are linked, and only by `allowed` links of `near`."""
        is_link = self._distance <= _LINK * self.spacing
        if kind is not None:
            is_link &= kind[self.near] == kind[:, None]
        return connected_pieces(self.near, is_link if allowed is None else is_link & allowed)


@dataclass(frozen=True)
class Frame:
    """A place, and the rows x, y and up."""

    origin: np.ndarray
    axes: np.ndarray

    @property
    def up(self) -> np.ndarray:
        return self.axes[2]

    def flipped(self) -> Frame:
        """Its mirror image, with the same x and y."""
        return Frame(self.origin, self.axes * [[1], [1], [-1]])

    def local(self, points: np.ndarray) -> np.ndarray:
        """N x 3, laid out by columns, since they are mostly used one by one."""
        return (self.axes @ np.subtract(points.T, self.origin[:, None], order="C")).T

    def placed(self, local: np.ndarray) -> np.ndarray:
        return local @ self.axes + self.origin
