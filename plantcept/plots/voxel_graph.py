"""The plants of a plot as a graph: one node for each voxel, linked along their surfaces and across gaps."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from plantcept.ops.cells import cells_of
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.kdtree import KDTree

_BRIDGES = 24  # nodes among which each looks for other pieces
_BRIDGE_CELL = 4.0  # voxels


@dataclass(frozen=True)
class VoxelGraph:
    """Node n is linked to `ends[starts[n]:starts[n + 1]]`, and they to it. Lengths are in voxels."""

    coord: np.ndarray
    near: np.ndarray  # each node itself, and its nearest others
    piece: np.ndarray  # of each node: what hangs together without the links across gaps
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, coord: np.ndarray, neighbours: int, widest_gap: float, more: np.ndarray | None = None) -> VoxelGraph:
        """`more` holds 2 x L further links."""
        distance, near = KDTree(coord).neighbours(neighbours + 1)
        piece = connected_pieces(near, is_linked := distance < widest_gap)
        links = [links_to(near, is_linked), _bridges(coord, piece, widest_gap), *([] if more is None else [more])]
        return cls(coord, near, piece, *_both_ways(np.hstack(links), len(coord)))

    @cached_property
    def origins(self) -> np.ndarray:
        """The node that each link starts from."""
        return np.repeat(np.arange(len(self.coord)), np.diff(self.starts))


@njit(cache=True, nogil=True)
def links_to(near: np.ndarray, is_wanted: np.ndarray) -> np.ndarray:
    """2 x L links from each node to the wanted ones of its nearest, among which it is itself the first."""
    links, found = np.empty((2, np.count_nonzero(is_wanted[:, 1:])), np.int32), 0
    for node in range(len(near)):
        for rank in range(1, near.shape[1]):
            if is_wanted[node, rank]:
                links[0, found], links[1, found] = node, near[node, rank]
                found += 1
    return links


@njit(cache=True, nogil=True)
def _both_ways(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A graph's `starts` and `ends`, with each link once in each direction."""
    stops, ends = np.zeros(count + 1, np.int64), np.empty(2 * links.shape[1], np.int32)
    for node in links.ravel():
        stops[node + 1] += 1
    for node in range(count):
        stops[node + 1] += stops[node]
    for link in range(links.shape[1]):
        for side in range(2):
            ends[stops[links[side, link]]] = links[1 - side, link]
            stops[links[side, link]] += 1
    starts, met_by, kept = np.zeros(count + 1, np.int64), np.full(count, -1, np.int32), 0
    for node in range(count):
        for link in range(stops[node - 1] if node else 0, stops[node]):
            end = ends[kept] = ends[link]
            kept += met_by[end] != node
            met_by[end] = node
        starts[node + 1] = kept
    return starts, ends[:kept]


def _bridges(coord: np.ndarray, piece: np.ndarray, widest_gap: float) -> np.ndarray:
    """Links between pieces, such as to a leaf whose petiole the scanner missed, among a few nodes of each."""
    rows = np.unique(cells_of(coord, _BRIDGE_CELL) * (piece.max() + 1) + piece, return_index=True)[1]
    distance, near = KDTree(coord[rows]).neighbours(_BRIDGES)
    return rows[links_to(near, (distance < widest_gap) & (piece[rows][near] != piece[rows, None]))].astype(np.int32)
