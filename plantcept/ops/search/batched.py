"""Finds rows of a batch by their positions. No search looks beyond a point's own cloud.

Each takes `Point`s with `coord` and `offset`. The result is on the device of the points; without Triton, it is found
on the host. A group with too few members repeats its first, so every entry is a valid row.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from plantcept.ops.gpu import uses_triton
from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows
from plantcept.point import Point


def farthest_points(point: Point, ratio: float) -> Point:
    """Farthest-point sampling of each cloud to this share, rounded up. The result's `rows` are the rows taken."""
    counts = [min(math.ceil(ratio * size), size) for size in point.sizes()]
    if uses_triton(point.coord.device):
        from plantcept.ops.gpu import search

        return point.subset(search.farthest_rows(point, counts))
    parts = [start + farthest_rows(coord, count) for (start, coord), count in zip(_clouds(point), counts, strict=True)]
    return point.subset(torch.from_numpy(np.concatenate(parts)).to(point.coord.device))


def knn(point: Point, count: int, queries: Point | None = None) -> Tensor:
    """M x `count`: the rows nearest to each query, nearest first. Without `queries`, each point is its own first."""
    if uses_triton(point.coord.device):
        from plantcept.ops.gpu import search

        return search.knn(point, count, point if queries is None else queries)

    def nearest(tree: KDTree, centres: np.ndarray) -> np.ndarray:
        return (tree.neighbours(count) if queries is None else tree.nearest(centres, count))[1]

    return _searched(point, queries, count, nearest)


def ball_query(point: Point, radius: float, count: int, queries: Point | None = None) -> Tensor:
    """M x `count`: the first rows within `radius` of each query. An empty ball takes the nearest point.

    As `thin` and `farthest_points` order a cloud, its first rows in a ball cover that ball evenly.
    """
    if uses_triton(point.coord.device):
        from plantcept.ops.gpu import search

        return search.ball_query(point, radius, count, point if queries is None else queries)
    return _searched(point, queries, count, lambda tree, centres: tree.within(centres, radius, count))


def is_padding(rows: Tensor) -> Tensor:
    """Which entries of a search's result only repeat the first of their group."""
    repeats = rows == rows[:, :1]
    repeats[:, 0] = False
    return repeats


def _searched(
    point: Point, queries: Point | None, count: int, search: Callable[[KDTree, np.ndarray], np.ndarray]
) -> Tensor:
    queries = point if queries is None else queries
    table = np.empty((len(queries.coord), count), np.int64)
    for (start, coord), (first, centres) in zip(_clouds(point), _clouds(queries), strict=True):
        found, part = start + search(KDTree(coord), centres), table[first : first + len(centres)]
        part[:, : found.shape[1]], part[:, found.shape[1] :] = found, found[:, :1]
    return torch.from_numpy(table).to(point.coord.device)


def _clouds(point: Point) -> list[tuple[int, np.ndarray]]:
    coord = point.coord.detach().cpu().numpy()
    return [(span.start, coord[span]) for span in point.spans()]
