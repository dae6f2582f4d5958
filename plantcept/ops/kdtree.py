"""Nearest neighbours, on a k-d tree.

Queries that fall into one leaf search together, each in a lane of the processor's vectors. A candidate is a squared
distance with its point's place in the lowest bits, so that a sorted list takes it in without a branch.
"""

from __future__ import annotations

import numpy as np
from numba import njit, uint64

from plantcept.ops.lanes import lanes_above, least, most
from plantcept.ops.simd.double_lanes import LANES, load, store, tagged

_LEAF_POINTS = 24
_START, _STOP, _CHILD, _AXIS = range(4)  # a node's links. A leaf has no child, and the second follows the first
_CUT = 6  # in a node's box, after its lowest and highest corner
_SHORT_LIST = 4  # taking a candidate in costs less than asking whether to
_TINY = 1e-300  # keeps a candidate from being subnormal, which a processor may be set to take for zero
_COUNTED_ROWS = 256
_DESCENDING = 16


class KDTree:
    """An index of N x 3 finite points. Queries release the GIL.

    order  Its rows, such that most are near to the one before.
    """

    def __init__(self, coord: np.ndarray) -> None:
        if len(coord) == 0:
            raise ValueError("a k-d tree needs at least one point")
        self._points = _checked(np.array(coord, dtype=np.float64, order="C"))
        self.order, self._leaf = np.arange(len(coord)), np.empty(len(coord), np.int64)
        room = len(coord) // 2 + 1
        links, boxes = np.empty((room, 4), np.int64), np.empty((room, 7))
        nodes = _build(self._points, self.order, self._leaf, links, boxes)
        self._links, self._boxes = links[:nodes].copy(), boxes[:nodes].copy()

    def nearest(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances and rows of the `count` points nearest to each query, or of all if there are fewer."""
        queries, keys = _checked(queries), np.empty(len(queries), np.int64)
        _descend(self._links, self._boxes, queries, keys)
        keys.sort()
        rows = keys & 0xFFFFFFFF
        return self._searched(queries.take(rows, axis=0), keys >> 32, rows, count)

    def neighbours(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """`nearest` for the tree's own points, each of which is its own first neighbour."""
        return self._searched(self._points, self._leaf, self.order, count)

    def within(self, queries: np.ndarray, radius: float, count: int) -> np.ndarray:
        """The `count` lowest rows within `radius` of each query, filled up with the first; else the nearest row."""
        if count < 1:
            raise ValueError(f"a ball holds at least one row, not {count}")
        queries, found = _checked(queries), np.empty((len(queries), count), np.int64)
        _collect(self._points, self.order, self._links, self._boxes, queries, float(radius) ** 2, found)
        if len(empty := np.flatnonzero(found[:, 0] < 0)):
            found[empty] = self.nearest(queries[empty], 1)[1]
        return found

    def _searched(
        self, queries: np.ndarray, leaf: np.ndarray, rows: np.ndarray, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The queries come leaf by leaf, and `rows` says where the answer to each goes."""
        shape = len(queries), min(count, len(self._points))
        distance, found = np.empty(shape), np.empty(shape, np.int64)
        if found.size:
            _search(self._points, self.order, self._links, self._boxes, queries, leaf, rows, distance, found)
        return distance, found


def _checked(coord: np.ndarray) -> np.ndarray:
    coord = np.ascontiguousarray(coord, dtype=np.float64)
    if coord.shape[1:] != (3,):
        raise ValueError(f"a k-d tree takes N x 3 points, not an array of {coord.shape}")
    return coord


@njit(cache=True, nogil=True, fastmath={"nnan", "nsz"})
def _build(points: np.ndarray, order: np.ndarray, leaf: np.ndarray, links: np.ndarray, boxes: np.ndarray) -> int:
    """Halve each node's box along its longest side, while there is room, and return the number of nodes.

    `leaf` gets, for each place, the first place of its leaf.
    """
    links[0, _START], links[0, _STOP] = 0, len(points)
    node, nodes = 0, 1
    while node < nodes:
        start, stop = links[node, _START], links[node, _STOP]
        x0 = y0 = z0 = np.inf
        x1 = y1 = z1 = -np.inf
        for place in range(uint64(start), uint64(stop)):
            x, y, z = points[place, 0], points[place, 1], points[place, 2]
            x0, y0, z0, x1, y1, z1 = min(x0, x), min(y0, y), min(z0, z), max(x1, x), max(y1, y), max(z1, z)
        boxes[node, 0], boxes[node, 1], boxes[node, 2] = x0, y0, z0
        boxes[node, 3], boxes[node, 4], boxes[node, 5] = x1, y1, z1
        if stop - start <= _LEAF_POINTS or nodes + 2 > len(links):
            links[node, _CHILD], links[node, _AXIS] = 0, 0
            for place in range(uint64(start), uint64(stop)):
                leaf[place] = start
        else:
            axis = 0 if x1 - x0 >= max(y1 - y0, z1 - z0) else 1 if y1 - y0 >= z1 - z0 else 2
            cut, middle = (boxes[node, axis] + boxes[node, 3 + axis]) / 2, start
            for place in range(uint64(start), uint64(stop)):  # swapping always is quicker than deciding
                at, is_low = uint64(middle), points[place, uint64(axis)] < cut
                for column in range(3):
                    points[at, column], points[place, column] = points[place, column], points[at, column]
                order[at], order[place] = order[place], order[at]
                middle += is_low
            if not start < middle < stop:  # duplicates
                middle = (start + stop) // 2
            links[node, _CHILD], links[node, _AXIS], boxes[node, _CUT] = nodes, axis, cut
            links[nodes, _START], links[nodes, _STOP] = start, middle
            links[nodes + 1, _START], links[nodes + 1, _STOP] = middle, stop
            nodes += 2
        node += 1
    return nodes


@njit(cache=True, nogil=True)
def _descend(links: np.ndarray, boxes: np.ndarray, queries: np.ndarray, keys: np.ndarray) -> None:
    """Each key holds the start of its query's leaf above the query's row."""
    for first in range(0, len(queries), _DESCENDING):
        own, nodes, deeper = queries[first : first + _DESCENDING], keys[first : first + _DESCENDING], 1
        nodes[:] = 0
        while deeper:  # side by side and without a branch, since each step of one query waits for its last
            deeper = 0
            for query in range(uint64(len(own))):
                node = uint64(nodes[query])
                child, is_high = links[node, _CHILD], own[query, uint64(links[node, _AXIS])] >= boxes[node, _CUT]
                nodes[query] = max(nodes[query], child + is_high * (child > 0))
                deeper |= child
        for query in range(len(own)):
            nodes[query] = links[nodes[query], _START] << 32 | first + query


@njit(cache=True, inline="always")
def _to_point(points: np.ndarray, place: int, x: float, y: float, z: float) -> float:
    dx, dy, dz = points[place, 0] - x, points[place, 1] - y, points[place, 2] - z
    return dx * dx + dy * dy + dz * dz


@njit(cache=True, nogil=True)
def _search(
    points: np.ndarray, order: np.ndarray, links: np.ndarray, boxes: np.ndarray, queries: np.ndarray,
    leaf: np.ndarray, rows: np.ndarray, distance: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    count, mask = distance.shape[1], 1
    while mask < len(points):
        mask = 2 * mask + 1
    own, best, stack = np.empty((3, LANES)), np.empty((count, LANES)), np.empty(len(links), np.int64)
    first, bits = 0, best.view(np.int64)
    while first < len(queries):
        last = first + 1
        while last < min(first + LANES, len(queries)) and leaf[last] == leaf[first]:
            last += 1
        for lane in range(LANES):
            for axis in range(3):
                own[axis, lane] = queries[uint64(min(first + lane, last - 1)), axis]
        best.fill(np.inf)
        _fill_lists(points, links, boxes, own, mask, stack, best)
        for query in range(first, last):
            row, x, y, z = uint64(rows[query]), queries[query, 0], queries[query, 1], queries[query, 2]
            for rank in range(count):
                place = uint64(bits[rank, uint64(query - first)] & mask)
                distance[row, rank], found[row, rank] = np.sqrt(_to_point(points, place, x, y, z)), order[place]
        first = last


@njit(cache=True, inline="always")
def _fill_lists(
    points: np.ndarray, links: np.ndarray, boxes: np.ndarray, own: np.ndarray, mask: int, stack: np.ndarray,
    best: np.ndarray,
) -> None:  # fmt: skip
    """Each column of `best` gets the candidates nearest to that column of `own`."""
    x, y, z, worst = load(own, 0), load(own, 1), load(own, 2), load(best, 0)
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        node = uint64(stack[uint64(depth)])
        dx = least(most(x, boxes[node, 0]), boxes[node, 3]) - x
        dy = least(most(y, boxes[node, 1]), boxes[node, 4]) - y
        dz = least(most(z, boxes[node, 2]), boxes[node, 5]) - z
        if not lanes_above(worst, tagged(dx * dx + dy * dy + dz * dz + _TINY, mask, mask)):
            continue
        child = links[node, _CHILD]
        if child:
            side = int(own[uint64(links[node, _AXIS]), 0] >= boxes[node, _CUT])
            stack[uint64(depth)], stack[uint64(depth + 1)] = child + 1 - side, child + side
            depth += 2
            continue
        for place in range(uint64(links[node, _START]), uint64(links[node, _STOP])):
            dx, dy, dz = x - points[place, 0], y - points[place, 1], z - points[place, 2]
            candidate = tagged(dx * dx + dy * dy + dz * dz + _TINY, mask, place)
            if len(best) <= _SHORT_LIST or lanes_above(worst, candidate):
                for rank in range(len(best)):
                    held = load(best, rank)
                    worst, candidate = least(candidate, held), most(candidate, held)
                    store(best, rank, worst)


@njit(cache=True, nogil=True)
def _collect(
    points: np.ndarray, order: np.ndarray, links: np.ndarray, boxes: np.ndarray, queries: np.ndarray, reach: float,
    found: np.ndarray,
) -> None:  # fmt: skip
    stack, inside = np.empty(len(links), np.int64), np.empty(len(points) + 1, np.int32)
    for query in range(len(queries)):
        x, y, z = queries[query, 0], queries[query, 1], queries[query, 2]
        stack[0], depth, members = 0, 1, 0
        while depth:
            depth -= 1
            node = stack[depth]
            dx = max(boxes[node, 0] - x, x - boxes[node, 3], 0.0)
            dy = max(boxes[node, 1] - y, y - boxes[node, 4], 0.0)
            dz = max(boxes[node, 2] - z, z - boxes[node, 5], 0.0)
            if dx * dx + dy * dy + dz * dz > reach:
                continue
            if links[node, _CHILD]:
                stack[depth], stack[depth + 1], depth = links[node, _CHILD], links[node, _CHILD] + 1, depth + 2
                continue
            for place in range(links[node, _START], links[node, _STOP]):
                inside[members] = order[place]
                members += _to_point(points, place, x, y, z) <= reach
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
