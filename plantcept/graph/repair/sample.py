"""What a model made of a plant, and the way from the plant's foot to each of its points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from plantcept.graph.repair.patches import moments
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms

TOUCHING = 2.2  # spacings

_NEAREST = 6
_SURE = 0.95
_GAP_COST = 3.0  # of a way through the air, against one along the plant
_FOOT = 0.02  # the lowest share of the stem


@dataclass(frozen=True)
class Sample:
    """An even cover of one plant, with z up and lengths in point spacings.

    belief    The probability that each point is leaf.
    link      Rows of other points: each point's nearest first, and then some farther off.
    affinity  For each link, the probability that both ends are of one organ.
    """

    coord: np.ndarray
    is_stem: np.ndarray
    belief: np.ndarray
    link: np.ndarray
    affinity: np.ndarray

    @cached_property
    def link_length(self) -> np.ndarray:
        steps = self.coord.take(self.link.ravel(), axis=0) - self.coord.repeat(self.link.shape[1], axis=0)
        return norms(steps).reshape(self.link.shape)

    @cached_property
    def foot(self) -> int:
        """The row at the middle of the stem's lower end, or of the plant's if no stem shows."""
        rows = np.flatnonzero(self.is_stem) if self.is_stem.any() else np.arange(len(self.coord))
        low = rows[self.coord[rows, 2] <= np.quantile(self.coord[rows, 2], _FOOT)]
        return int(low[norms(self.coord[low] - np.median(self.coord[low], axis=0)).argmin()])

    @cached_property
    def paths(self) -> Paths:
        length, count = self.link_length, len(self.coord)
        is_step = (length < TOUCHING) & (np.arange(length.shape[1]) < _NEAREST)
        island = connected_pieces(self.link, is_step)
        is_step |= island[self.link] != island[:, None]
        cost = (length + _GAP_COST * np.maximum(length - TOUCHING, 0))[is_step] + 1e-6
        ends = self.link[is_step].astype(np.int32), np.r_[0, is_step.sum(axis=1).cumsum()].astype(np.int32)
        graph = csr_array((cost, *ends), shape=(count, count))
        total, before = dijkstra(graph, directed=False, indices=self.foot, return_predecessors=True)
        before = np.where(before < 0, np.arange(count), before)
        return Paths(before, *_along_tree(np.argsort(total), before, norms(self.coord - self.coord[before])))

    @cached_property
    def columns(self) -> np.ndarray:
        """The first of those that `Patches` average, with the foot as origin."""
        places = moments(self.coord - self.coord[self.foot])
        return np.column_stack([places, self.paths.depth, self.belief, self.belief > _SURE, self._thickness()])

    def _thickness(self) -> np.ndarray:
        """How far each point's neighbourhood is from flat: 0 on a thin blade."""
        steps = self.coord[self.link[:, :_NEAREST]] - self.coord[:, None]
        one, other = np.cross(steps[:, 0], steps[:, 3]), np.cross(steps[:, 1], steps[:, 2])
        normal = np.where((norms(one) > norms(other))[:, None], one, other)
        aside = np.abs(np.einsum("nkd,nd->nk", steps, normal)).mean(axis=1)
        return aside / (norms(normal) * self.link_length[:, :_NEAREST].mean(axis=1) + 1e-9)


@dataclass(frozen=True)
class Paths:
    """The shortest ways from the foot. For each point: the one before it, the way's length, and the points beyond."""

    before: np.ndarray
    depth: np.ndarray
    carried: np.ndarray


@njit(cache=True, nogil=True)
def _along_tree(order: np.ndarray, before: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    depth, carried = np.zeros(len(order)), np.ones(len(order))
    for row in order:
        depth[row] = depth[before[row]] + step[row]
    for row in order[::-1]:
        if before[row] != row:
            carried[before[row]] += carried[row]
    return depth, carried
