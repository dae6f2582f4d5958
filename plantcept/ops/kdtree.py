"""Nearest neighbours, on a k-d tree.

The tree is implicit: node n has the children 2n and 2n + 1, and each holds half of its parent's points.
"""

from __future__ import annotations

import numpy as np
from numba import njit

from plantcept.ops.farthest import farthest_rows

_LEAF_POINTS = 24
_COUNTED_ROWS = 256


class KDTree:
    """An index of N x 3 finite points. Queries release the GIL."""

    def __init__(self, coord: np.ndarray) -> None:
        if len(coord) == 0:
            raise ValueError("a k-d tree needs at least one point")
        self._points = np.array(coord, dtype=np.float64, order="C")
        self._order = np.arange(len(coord))
        leaves = 1 << ((len(coord) - 1) // _LEAF_POINTS).bit_length()
        self._spans = np.zeros((2 * leaves, 2), np.int64)
        self._boxes = np.empty((2 * leaves, 2, 3))
        _build(self._points, self._order, self._spans, self._boxes)

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances and rows of the `count` points nearest to each query, or of all if there are fewer."""
        shape = len(queries), min(count, len(self._points))
        squared, found = np.full(shape, np.inf), np.zeros(shape, np.int64)
        queries = np.ascontiguousarray(queries, dtype=np.float64)
        _search(self._points, self._spans, self._boxes, queries, squared, found)
        return np.sqrt(squared), self._order[found]

    def neighbours(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """`nearest` for the tree's own points, each of which is its own first neighbour."""
        # In the tree's order one query resembles the last, which suits the cache and the branch predictor.
        distance, rows = self.nearest(self._points, count)
        place = np.empty_like(self._order)
        place[self._order] = np.arange(len(place))
        return distance[place], rows[place]

    def within(self, queries: np.ndarray, radius: float, count: int) -> np.ndarray:
        """The `count` lowest rows within `radius` of each query, filled up with the first; else the nearest row."""
        queries, found = np.ascontiguousarray(queries, dtype=np.float64), np.empty((len(queries), count), np.int64)
        _collect(self._points, self._order, self._spans, self._boxes, queries, float(radius) ** 2, found)
        if len(empty := np.flatnonzero(found[:, 0] < 0)):
            found[empty] = self.nearest(queries[empty], 1)[1]
        return found

    def farthest(self, count: int, start: int) -> np.ndarray:
        """Up to `count` rows from `start`, each the farthest from those before it. Twins are never taken."""
        return self._order[farthest_rows(self._points, count, int(np.argmax(self._order == start)))]


@njit(cache=True, nogil=True)
def _build(points: np.ndarray, order: np.ndarray, spans: np.ndarray, boxes: np.ndarray) -> None:
    spans[1, 1] = len(points)
    for node in range(1, len(spans)):
        start, stop = spans[node, 0], spans[node, 1]
        longest, length = 0, -1.0
        for axis in range(3):
            low, high = np.inf, -np.inf
            for row in range(start, stop):
                low, high = min(low, points[row, axis]), max(high, points[row, axis])
            boxes[node, 0, axis], boxes[node, 1, axis] = low, high
            if high - low > length:
                longest, length = axis, high - low
        if 2 * node < len(spans):
            middle = (start + stop) // 2
            _select(points, order, start, stop - 1, middle, longest)
            spans[2 * node, 0], spans[2 * node, 1] = start, middle
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, stop


@njit(cache=True, inline="always")
def _select(points: np.ndarray, order: np.ndarray, first: int, last: int, middle: int, axis: int) -> None:
    """Quickselect: put the rows below the median along `axis` before `middle`."""
    while first < last:
        # A scrambled pivot, since scanners write their points in orders that defeat a fixed one.
        pivot = points[first + (first * 7919 + last * 104729) % 1000003 % (last - first + 1), axis]
        left, right = first, last
        while left <= right:
            while points[left, axis] < pivot:
                left += 1
            while points[right, axis] > pivot:
                right -= 1
            if left <= right:
                for column in range(3):
                    points[left, column], points[right, column] = points[right, column], points[left, column]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        if right < middle:
            first = left
        if middle < left:
            last = right


@njit(cache=True, inline="always")
def _to_box(boxes: np.ndarray, node: int, x: float, y: float, z: float) -> float:
    dx = max(boxes[node, 0, 0] - x, x - boxes[node, 1, 0], 0.0)
    dy = max(boxes[node, 0, 1] - y, y - boxes[node, 1, 1], 0.0)
    dz = max(boxes[node, 0, 2] - z, z - boxes[node, 1, 2], 0.0)
    return dx * dx + dy * dy + dz * dz


@njit(cache=True, inline="always")
def _to_point(points: np.ndarray, row: int, x: float, y: float, z: float) -> float:
    dx, dy, dz = points[row, 0] - x, points[row, 1] - y, points[row, 2] - z
    return dx * dx + dy * dy + dz * dz


@njit(cache=True, nogil=True)
def _search(
    points: np.ndarray, spans: np.ndarray, boxes: np.ndarray, queries: np.ndarray, squared: np.ndarray,
    found: np.ndarray,
) -> None:  # fmt: skip
    last = squared.shape[1] - 1
    stack, bounds = np.empty(64, np.int64), np.empty(64)
    for query in range(len(queries)):
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        stack[0], bounds[0], depth, worst = 1, 0.0, 1, np.inf
        while depth:
            depth -= 1
            node = stack[depth]
            if bounds[depth] >= worst:
                continue
            if 2 * node < len(spans):
                left, right = _to_box(boxes, 2 * node, x, y, z), _to_box(boxes, 2 * node + 1, x, y, z)
                nearer = 2 * node + (right < left)
                stack[depth], bounds[depth] = nearer ^ 1, max(left, right)
                stack[depth + 1], bounds[depth + 1] = nearer, min(left, right)
                depth += 2
                continue
            for row in range(spans[node, 0], spans[node, 1]):
                distance = _to_point(points, row, x, y, z)
                if distance < worst:
                    slot = last
                    while slot and squared[query, slot - 1] > distance:
                        squared[query, slot], found[query, slot] = (
                            squared[query, slot - 1],
                            found[query, slot - 1],
                        )
                        slot -= 1
                    squared[query, slot], found[query, slot] = distance, row
                    worst = squared[query, last]


@njit(cache=True, nogil=True)
def _collect(
    points: np.ndarray, order: np.ndarray, spans: np.ndarray, boxes: np.ndarray, queries: np.ndarray, reach: float,
    found: np.ndarray,
) -> None:  # fmt: skip
    stack, inside = np.empty(64, np.int64), np.empty(len(points) + 1, np.int32)
    for query in range(len(queries)):
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        stack[0], depth, members = 1, 1, 0
        while depth:
            depth -= 1
            node = stack[depth]
            if _to_box(boxes, node, x, y, z) > reach:
                continue
            if 2 * node < len(spans):
                stack[depth], stack[depth + 1], depth = 2 * node, 2 * node + 1, depth + 2
                continue
            for row in range(spans[node, 0], spans[node, 1]):
                inside[members] = order[row]
                members += _to_point(points, row, x, y, z) <= reach
        _lowest_first(inside[:members], found[query])


@njit(cache=True, nogil=True)
def _lowest_first(rows: np.ndarray, out: np.ndarray) -> None:
    """Few rows are sorted by counting the lower ones, which has no branch to mispredict."""
    if len(rows) > _COUNTED_ROWS:
        rows = np.sort(rows)[: len(out)]
    out[0] = -1
    for row in rows:
        place = np.int32(0)
        for other in range(len(rows)):
            place = np.int32(place + (rows[other] < row))
        if place < len(out):
            out[place] = row
    for spare in range(len(rows), len(out)):
        out[spare] = out[0]
