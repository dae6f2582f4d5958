"""The plants of a plot as a graph: one node for each voxel, linked along their surfaces and across gaps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from plantcept.ops.kdtree import KDTree
from plantcept.plots.cells import cells_of

_BRIDGES = 24  # nodes among which each looks for other pieces
_BRIDGE_CELL = 4.0  # voxels


@dataclass(frozen=True)
class Web:
    """Node n is linked to `ends[starts[n]:starts[n + 1]]`, and they to it. Lengths are in voxels."""

    coord: np.ndarray
    near: np.ndarray  # each node itself, and its nearest others
    piece: np.ndarray  # of each node: what hangs together without the links across gaps
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, coord: np.ndarray, neighbours: int, widest_gap: float, more: np.ndarray | None = None) -> Web:
        """`more` holds 2 x L further links."""
        distance, near = KDTree(coord).neighbours(neighbours + 1)
        links = links_to(near, distance < widest_gap)
        piece = pieces_of(links, len(coord))
        links = np.hstack([links, _bridges(coord, piece, widest_gap), *([] if more is None else [more])])
        matrix = _matrix(np.hstack([links, links[::-1]]), len(coord)).tocsr()
        return cls(coord, near, piece, matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))

    @cached_property
    def origins(self) -> np.ndarray:
        """The node that each link starts from."""
        return np.repeat(np.arange(len(self.coord)), np.diff(self.starts))


def links_to(near: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """2 x L links from each node to the wanted ones of its nearest, among which it is itself the first."""
    own, rank = np.nonzero(is_wanted[:, 1:])
    return np.stack([own, near[own, rank + 1]])


def pieces_of(links: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` nodes, a number that it shares with all that it is linked to."""
    return connected_components(_matrix(links, count), directed=False)[1]


def _matrix(links: np.ndarray, count: int) -> coo_array:
    return coo_array((np.ones(links.shape[1], bool), tuple(links)), (count, count))


def _bridges(coord: np.ndarray, piece: np.ndarray, widest_gap: float) -> np.ndarray:
    """Links between pieces, such as to a leaf whose petiole the scanner missed, among a few nodes of each."""
    rows = np.unique(cells_of(coord, _BRIDGE_CELL) * (piece.max() + 1) + piece, return_index=True)[1]
    distance, near = KDTree(coord[rows]).neighbours(_BRIDGES)
    return rows[links_to(near, (distance < widest_gap) & (piece[rows][near] != piece[rows, None]))]
