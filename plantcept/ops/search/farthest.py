"""Exact farthest-point sampling that measures as few points as it can.

A point's gap is its squared distance to the sample. A bucket of points only notes each new sample near it, and
keeps a bound on its widest gap; it is measured when that bound is the highest of all. The buckets are the leaves
of an implicit tree. Its nodes come in groups that are tested at once, and group n + 1 holds node n's children.
"""

from __future__ import annotations

import numpy as np
from numba import njit, uint64

from plantcept.ops.search.buckets import bucketed

_GROUP = 16
_WIDEST = 6  # the row of the nodes' bounds, after their boxes' lowest and highest corners
_NOTES = 14  # samples that a bucket can note before it has to be measured
_NOTED, _HOLDER = _NOTES, _NOTES + 1  # further columns of the notes: their number, and who has the widest gap
_UNKNOWN = -1


def farthest_rows(coord: np.ndarray, count: int, start: int | None = None) -> np.ndarray:
    """Up to `count` rows of N x 3 finite points, each the farthest from those before it.

    So every prefix covers the points evenly, and no duplicate is taken.
    Without `start`, the first is an end of the cloud's longest chord, so row order, frame and unit do not matter.
    """
    coord, count = np.ascontiguousarray(coord, dtype=np.float64), min(count, len(coord))
    if count < 1:
        return np.empty(0, np.int64)
    order, cuts = bucketed(coord, max(64, 3 * len(coord) // count))
    buckets, first = len(cuts) - 1, 0  # the node of the first bucket
    while (_GROUP - 1) * first + _GROUP < buckets:
        first = (first + 1) * _GROUP
    nodes = np.zeros((7, -(-(first + buckets) // _GROUP) * _GROUP))
    nodes[:3], nodes[3:6] = np.inf, -np.inf
    points = np.empty((4, len(coord)))  # x, y, z and the gap
    centre = coord[0] + _build(coord, order, points, cuts, nodes, first)
    chosen = np.empty(count, np.int64)
    chosen[0] = _end_of_chord(points, cuts, nodes, first, centre) if start is None else np.argmax(order == start)
    notes = np.zeros((buckets, _NOTES + 2), np.int32)
    notes[:, _HOLDER] = _UNKNOWN
    return order[chosen[: _spread(points, cuts, nodes, first, notes, chosen)]]


@njit(cache=True, nogil=True)
def _build(
    coord: np.ndarray, order: np.ndarray, points: np.ndarray, cuts: np.ndarray, nodes: np.ndarray, first: int
) -> np.ndarray:
    """Fill in the points and the tree, and return the centroid's offset from the first row."""
    for place in range(len(order)):  # a loop of its own lets the processor overlap its cache misses
        row = uint64(order[place])
        points[0, place], points[1, place], points[2, place] = coord[row, 0], coord[row, 1], coord[row, 2]
        points[3, place] = np.inf
    centre = np.zeros(3)
    for bucket in range(len(cuts) - 1):
        for axis in range(3):
            low, high, offsets = np.inf, -np.inf, 0.0
            for place in range(uint64(cuts[bucket]), uint64(cuts[bucket + 1])):
                value = points[axis, place]
                low, high, offsets = min(low, value), max(high, value), offsets + (value - coord[0, axis])
            centre[axis] += offsets / len(order)
            node = first + bucket
            while node >= 0:
                nodes[axis, node], nodes[3 + axis, node] = min(nodes[axis, node], low), max(nodes[3 + axis, node], high)
                nodes[_WIDEST, node] = np.inf
                node = node // _GROUP - 1
    return centre


@njit(cache=True)
def _to_point(points: np.ndarray, place: int, x: float, y: float, z: float) -> float:
    at = uint64(place)
    dx, dy, dz = points[0, at] - x, points[1, at] - y, points[2, at] - z
    return dx * dx + dy * dy + dz * dz


@njit(cache=True)
def _to_near_side(nodes: np.ndarray, node: int, x: float, y: float, z: float) -> float:
    at = uint64(node)
    dx = min(max(x, nodes[0, at]), nodes[3, at]) - x
    dy = min(max(y, nodes[1, at]), nodes[4, at]) - y
    dz = min(max(z, nodes[2, at]), nodes[5, at]) - z
    return dx * dx + dy * dy + dz * dz


@njit(cache=True)
def _to_far_corner(nodes: np.ndarray, node: int, x: float, y: float, z: float) -> float:
    dx = max(x - nodes[0, node], nodes[3, node] - x)
    dy = max(y - nodes[1, node], nodes[4, node] - y)
    dz = max(z - nodes[2, node], nodes[5, node] - z)
    return dx * dx + dy * dy + dz * dz


@njit(cache=True)
def _highest(values: np.ndarray, row: int, start: int, stop: int) -> int:
    """Where the highest of some numbers lies. None is negative, so they compare as integers, which vectorises."""
    highest, where = np.int64(0), np.int64(stop)
    for place in range(uint64(start), uint64(stop)):
        highest = np.maximum(highest, np.float64(values[row, place]).view(np.int64))
    for place in range(uint64(start), uint64(stop)):
        is_highest = np.float64(values[row, place]).view(np.int64) == highest
        where = np.minimum(where, np.int64(place) if is_highest else stop)
    return int(where)


@njit(cache=True, nogil=True)
def _end_of_chord(points: np.ndarray, cuts: np.ndarray, nodes: np.ndarray, first: int, centre: np.ndarray) -> int:
    end, x, y, z = 0, centre[0], centre[1], centre[2]
    for _ in range(3):
        longest = -1.0
        for bucket in range(len(cuts) - 1):
            if _to_far_corner(nodes, first + bucket, x, y, z) > longest:
                for place in range(cuts[bucket], cuts[bucket + 1]):
                    squared = _to_point(points, place, x, y, z)
                    if squared > longest:
                        longest, end = squared, place
        x, y, z = points[0, end], points[1, end], points[2, end]
    return end


@njit(cache=True, nogil=True)
def _measure(
    points: np.ndarray, start: int, stop: int, nodes: np.ndarray, node: int, notes: np.ndarray, bucket: int,
    sample: np.ndarray,
) -> None:  # fmt: skip
    """Bring a bucket's gaps up to date with its notes, and find the widest."""
    for note in range(notes[bucket, _NOTED]):
        taken = notes[bucket, note]
        x, y, z = sample[taken, 0], sample[taken, 1], sample[taken, 2]
        if _to_near_side(nodes, node, x, y, z) <= nodes[_WIDEST, node]:
            for place in range(uint64(start), uint64(stop)):
                points[3, place] = min(points[3, place], _to_point(points, place, x, y, z))
    holder = _highest(points, 3, start, stop)
    nodes[_WIDEST, node], notes[bucket, _HOLDER], notes[bucket, _NOTED] = points[3, holder], holder - start, 0


@njit(cache=True, nogil=True)
def _spread(
    points: np.ndarray, cuts: np.ndarray, nodes: np.ndarray, first: int, notes: np.ndarray, chosen: np.ndarray
) -> int:
    """Fill in `chosen` after its first place, and return how many there are."""
    sample, queue = np.empty((len(chosen), 3)), np.empty(nodes.shape[1] + 2, np.int64)
    near = np.empty(_GROUP, np.int64)
    best = np.full(first + 1, first)  # for each group, the bucket's node with the highest bound below it
    for taken in range(len(chosen) - 1):
        x, y, z = points[0, chosen[taken]], points[1, chosen[taken]], points[2, chosen[taken]]
        sample[taken, 0], sample[taken, 1], sample[taken, 2] = x, y, z
        queue[0], opened, queued = -1, 0, 1
        while opened < queued and queue[opened] < first:
            children = (queue[opened] + 1) * _GROUP
            for slot in range(_GROUP):
                near[slot] = _to_near_side(nodes, children + slot, x, y, z) < nodes[_WIDEST, uint64(children + slot)]
            for slot in range(_GROUP):
                queue[uint64(queued)] = children + slot
                queued += near[slot]
            opened += 1
        for index in range(opened, queued):
            node = queue[index]
            bucket = node - first
            holder = notes[bucket, _HOLDER]
            if holder != _UNKNOWN and _to_point(points, cuts[bucket] + holder, x, y, z) < nodes[_WIDEST, node]:
                notes[bucket, _HOLDER] = _UNKNOWN
            nodes[_WIDEST, node] = min(nodes[_WIDEST, node], _to_far_corner(nodes, node, x, y, z))
            notes[bucket, notes[bucket, _NOTED]] = taken
            notes[bucket, _NOTED] += 1
            if notes[bucket, _NOTED] == _NOTES:
                kept = 0
                for note in range(_NOTES):  # older samples may no longer be the nearest to any point
                    old = notes[bucket, kept] = notes[bucket, note]
                    side = _to_near_side(nodes, node, sample[old, 0], sample[old, 1], sample[old, 2])
                    kept += side <= nodes[_WIDEST, node]
                notes[bucket, _NOTED] = kept
                if kept == _NOTES:
                    _measure(points, cuts[bucket], cuts[bucket + 1], nodes, node, notes, bucket, sample)
        for index in range(opened - 1, -1, -1):
            _refresh(nodes, first, best, queue[index])
        while notes[best[0] - first, _HOLDER] == _UNKNOWN:
            node = best[0]
            bucket = node - first
            _measure(points, cuts[bucket], cuts[bucket + 1], nodes, node, notes, bucket, sample)
            while node >= 0:
                node = node // _GROUP - 1
                _refresh(nodes, first, best, node)
        if nodes[_WIDEST, best[0]] <= 0:
            return taken + 1
        chosen[taken + 1] = cuts[best[0] - first] + notes[best[0] - first, _HOLDER]
    return len(chosen)


@njit(cache=True)
def _refresh(nodes: np.ndarray, first: int, best: np.ndarray, parent: int) -> None:
    """Take a node's bound from its children. The root is node -1."""
    child = _highest(nodes, _WIDEST, (parent + 1) * _GROUP, (parent + 2) * _GROUP)
    best[parent + 1] = child if child >= first else best[child + 1]
    if parent >= 0:
        nodes[_WIDEST, parent] = nodes[_WIDEST, child]
