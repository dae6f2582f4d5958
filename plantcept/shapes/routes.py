"""Shortest paths through a set of points."""

from __future__ import annotations

import numpy as np
from numba import njit

from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows


class SampleGraph:
    """Up to `count` evenly spread `nodes` that stand for many points, each of which has a `cell`."""

    def __init__(self, points: np.ndarray, count: int) -> None:
        self.nodes = points[farthest_rows(points, count, 0)]
        tree = KDTree(self.nodes)
        self.cell = tree.nearest(points, 1)[1][:, 0]
        self.link = 2 * float(np.median(tree.neighbours(2)[0][:, -1]))  # nodes nearer than this are neighbours

    def routes(self, start: int) -> tuple[np.ndarray, np.ndarray]:
        """How far each node is from `start`, and the node before it. Gaps are crossed where they are narrowest."""
        count = len(self.nodes)
        cost, distance, before = np.full(count, np.inf), np.zeros(count), np.full(count, start)
        _spread(self.nodes, max(self.link, 1e-300), start, cost, distance, before, np.arange(count))
        return distance, before

    def lengthwise(self) -> np.ndarray:
        """Roughly how far each point is along the longest route."""
        from_end = self.routes(int(norms(self.nodes - self.nodes.mean(axis=0)).argmax()))[0]
        from_other = self.routes(int(from_end.argmax()))[0]
        from_end = self.routes(int(from_other.argmax()))[0]
        return (from_end - from_other)[self.cell] / 2


@njit(cache=True, nogil=True)
def _spread(
    nodes: np.ndarray, link: float, node: int, cost: np.ndarray, distance: np.ndarray, before: np.ndarray,
    waiting: np.ndarray,
) -> None:  # fmt: skip
    """Dijkstra's search among all pairs, in which a step longer than `link` costs the cube of its length."""
    cost[node], slot = 0.0, node
    for left in range(len(nodes) - 1, 0, -1):
        waiting[slot] = waiting[left]
        x, y, z, least = nodes[node, 0], nodes[node, 1], nodes[node, 2], np.inf
        for index in range(left):
            other = waiting[index]
            squared = (nodes[other, 0] - x) ** 2 + (nodes[other, 1] - y) ** 2 + (nodes[other, 2] - z) ** 2
            step = np.sqrt(squared)
            total = cost[node] + step * max(1.0, squared / (link * link))
            if total < cost[other]:
                cost[other], distance[other], before[other] = total, distance[node] + step, node
            if cost[other] < least:
                least, slot = cost[other], index
        node = waiting[slot]
