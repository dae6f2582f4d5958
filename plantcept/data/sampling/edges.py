"""The `3deps` sampler."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Sampler
from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows
from plantcept.ops.search.voxel_picks import central_rows

_EDGE_SHARE = 0.2
_NEIGHBOURS = 20
_POOL = 4  # edges are sought among this many times the count, so that their width does not depend on the scanner
_CHUNK = 8192


class EdgePreserving(Sampler):
    """PlantNet's 3DEPS: a fifth of the sample lies on the rims of surfaces, and each part is spread evenly."""

    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        pool = central_rows(cloud.coord, _POOL * count)
        on_edge = find_edges(cloud.coord[pool])
        edge, interior = pool[on_edge], pool[~on_edge]
        edge_count = min(len(edge), max(int(_EDGE_SHARE * count), count - len(interior)))
        parts = (edge, edge_count), (interior, count - edge_count)
        return np.concatenate([rows[farthest_rows(cloud.coord[rows], n)] for rows, n in parts if n and len(rows)])


def find_edges(coord: np.ndarray) -> np.ndarray:
    """Which points' neighbours leave a gap of over a right angle around them, seen along the normal."""
    if len(coord) < 4:
        return np.ones(len(coord), bool)
    neighbour = KDTree(coord).neighbours(_NEIGHBOURS + 1)[1]
    chunks = np.split(neighbour, range(_CHUNK, len(coord), _CHUNK))
    return np.concatenate([_widest_gap(coord[rows[:, 1:]] - coord[rows[:, :1]]) for rows in chunks]) > np.pi / 2 + 1e-4


def _widest_gap(offsets: np.ndarray) -> np.ndarray:
    centred = offsets - offsets.mean(axis=1, keepdims=True)
    tangent = offsets @ np.linalg.eigh(centred.mT @ centred)[1][:, :, 1:]
    angle = np.sort(np.arctan2(tangent[..., 0], tangent[..., 1]))
    return np.diff(angle, append=angle[:, :1] + 2 * np.pi).max(axis=1)
