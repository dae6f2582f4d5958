"""How far each point of a large cloud is from its nearest neighbours, without keeping which they are."""

from __future__ import annotations

import numpy as np

from plantcept.ops.kdtree import KDTree
from plantcept.ops.runtime.thread_pool import for_each

_DISTANCES_AT_ONCE = 1 << 16


def neighbour_distances(coord: np.ndarray, count: int, tree: KDTree | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the greatest distance from each of N x 3 finite points to its `count` nearest, itself included.

    Give the `tree` of `coord` if there is one.
    """
    mean, greatest = np.empty((2, len(coord)))
    if len(coord) == 0:
        return mean, greatest
    index, coord = tree or KDTree(coord), np.ascontiguousarray(coord)

    def fill(rows: np.ndarray) -> None:
        distance = index.nearest(coord.take(rows, axis=0), count)[0]
        mean[rows], greatest[rows] = np.einsum("nk->n", distance) / distance.shape[1], distance[:, -1]

    for_each(np.array_split(index.order, len(coord) * count // _DISTANCES_AT_ONCE + 1), fill)
    return mean, greatest
