"""The plants of a plot as a graph: one node for each voxel, linked along their surfaces and across gaps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plantcept.ops.cells import cells_of
from plantcept.ops.kdtree import KDTree
from plantcept.ops.pieces import connected_pieces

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
        piece = connected_pieces(near, is_linked := distance < widest_gap)
        links = [links_to(near, is_linked), _bridges(coord, piece, widest_gap), *([] if more is None else [more])]
        one, other = np.hstack(links)
        keys = np.sort(np.concatenate([one << 32 | other, other << 32 | one]))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return cls(coord, near, piece, keys.searchsorted(np.arange(len(coord) + 1) << 32), keys & 0xFFFFFFFF)

    @cached_property
    def origins(self) -> np.ndarray:
        """The node that each link starts from."""
        return np.repeat(np.arange(len(self.coord)), np.diff(self.starts))


def links_to(near: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """2 x L links from each node to the wanted ones of its nearest, among which it is itself the first."""
    own, rank = np.nonzero(is_wanted[:, 1:])
    return np.stack([own, near[own, rank + 1]])


def _bridges(coord: np.ndarray, piece: np.ndarray, widest_gap: float) -> np.ndarray:
    """Links between pieces, such as to a leaf whose petiole the scanner missed, among a few nodes of each."""
    rows = np.unique(cells_of(coord, _BRIDGE_CELL) * (piece.max() + 1) + piece, return_index=True)[1]
    distance, near = KDTree(coord[rows]).neighbours(_BRIDGES)
    return rows[links_to(near, (distance < widest_gap) & (piece[rows][near] != piece[rows, None]))]
