"""How far each point is from its nearest neighbours, without finding out which they are.

The points of a small bucket share one list of candidates, which is measured with vector instructions.
"""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numba import njit, uint64

from plantcept.ops.buckets import bucketed
from plantcept.ops.kdtree import KDTree

_BUCKET_POINTS = 32
_BUCKETS_AT_ONCE = 2048
_ROWS_AT_ONCE = 4096
_MOST_CANDIDATES = 4096
_MARGIN = 1.7  # on the squared distance that sufficed for the last bucket


def neighbour_distances(coord: np.ndarray, count: int, tree: KDTree | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the greatest distance from each of N x 3 finite points to its `count` nearest, itself included.

    Points whose neighbours are far away, mostly outliers, are looked up in a `tree` of `coord`. Give one that exists.
    """
    coord, count = np.ascontiguousarray(coord, dtype=np.float64), min(count, len(coord))
    mean, greatest = np.full((2, len(coord)), np.nan)
    if len(coord) == 0:
        return mean, greatest

    def fill(first: int) -> None:
        last = min(first + _BUCKETS_AT_ONCE, len(cuts) - 1)
        _measure(points, order, cuts, boxes, first, last, count, mean, greatest)

    def search(rows: np.ndarray) -> None:
        distance = built.result().nearest(coord[rows], count)[0]
        mean[rows], greatest[rows] = distance.mean(axis=1), distance[:, -1]

    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:
        built = pool.submit(lambda: tree or KDTree(coord))
        order, cuts = bucketed(coord, _BUCKET_POINTS)
        points = np.ascontiguousarray(coord.take(order, axis=0).T)
        boxes = _box_tree(points, cuts)
        list(pool.map(fill, range(0, len(cuts) - 1, _BUCKETS_AT_ONCE)))
        left = order[np.isnan(mean[order])]
        list(pool.map(search, np.array_split(left, len(left) // _ROWS_AT_ONCE + 1)))
    return mean, greatest


def _box_tree(points: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Lowest corners and negated highest ones. Node n holds 2n and 2n + 1, and the second half are the buckets."""
    width = 1 << (len(cuts) - 2).bit_length()
    boxes = np.full((2 * width, 6), np.inf)
    low, high = (extreme.reduceat(points, cuts[:-1], axis=1) for extreme in (np.minimum, np.maximum))
    boxes[width : width + len(cuts) - 1] = np.vstack([low, -high]).T
    while width := width // 2:
        boxes[width : 2 * width] = np.minimum(boxes[2 * width : 4 * width : 2], boxes[2 * width + 1 : 4 * width : 2])
    return boxes


@njit(cache=True, nogil=True)
def _gather(
    points: np.ndarray, cuts: np.ndarray, boxes: np.ndarray, bucket: int, limit: float, near: np.ndarray,
    stack: np.ndarray,
) -> int:  # fmt: skip
    """Copy the points within a squared distance of the bucket's box, and return their number; 0 if too many."""
    width, found, depth = len(boxes) // 2, 0, 1
    own, stack[0] = width + bucket, 1
    x0, y0, z0, x1, y1, z1 = boxes[own, 0], boxes[own, 1], boxes[own, 2], -boxes[own, 3], -boxes[own, 4], -boxes[own, 5]
    while depth:
        depth -= 1
        node = stack[depth]
        dx = max(boxes[node, 0] - x1, x0 + boxes[node, 3], 0.0)
        dy = max(boxes[node, 1] - y1, y0 + boxes[node, 4], 0.0)
        dz = max(boxes[node, 2] - z1, z0 + boxes[node, 5], 0.0)
        if dx * dx + dy * dy + dz * dz > limit:
            continue
        if node < width:
            stack[depth], stack[depth + 1] = 2 * node, 2 * node + 1
            depth += 2
            continue
        start, stop = cuts[node - width], cuts[node - width + 1]
        if found + stop - start > near.shape[1]:
            return 0
        for row in range(uint64(start), uint64(stop)):
            x, y, z = points[0, row], points[1, row], points[2, row]
            near[0, uint64(found)], near[1, uint64(found)], near[2, uint64(found)] = x, y, z
            dx, dy, dz = max(x0 - x, x - x1, 0.0), max(y0 - y, y - y1, 0.0), max(z0 - z, z - z1, 0.0)
            found += dx * dx + dy * dy + dz * dz <= limit
    return found


@njit(cache=True, inline="always")
def _within(squared: np.ndarray, found: int, bound: float) -> int:
    inside = 0
    for slot in range(uint64(found)):
        inside += squared[slot] <= bound
    return inside


@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz", "nnan"}, error_model="numpy")
def _measure(
    points: np.ndarray, order: np.ndarray, cuts: np.ndarray, boxes: np.ndarray, first: int, last: int, count: int,
    mean: np.ndarray, greatest: np.ndarray,
) -> None:  # fmt: skip
    near, squared, stack = np.empty((3, _MOST_CANDIDATES)), np.empty(_MOST_CANDIDATES), np.empty(64, np.int64)
    usual = 0.0  # the squared distance to the last neighbour, of late
    for bucket in range(first, last):
        box = boxes[len(boxes) // 2 + bucket]
        if usual == 0:
            usual = ((box[0] + box[3]) ** 2 + (box[1] + box[4]) ** 2 + (box[2] + box[5]) ** 2) / 4
        limit = _MARGIN * usual
        found = _gather(points, cuts, boxes, bucket, limit, near, stack)
        usual *= found > 0
        for row in range(cuts[bucket], cuts[bucket + 1]):
            x, y, z = points[0, row], points[1, row], points[2, row]
            for slot in range(uint64(found)):
                squared[slot] = (near[0, slot] - x) ** 2 + (near[1, slot] - y) ** 2 + (near[2, slot] - z) ** 2
            low, high, fewer, more = 0.0, limit, 0, _within(squared, found, limit)
            if more < count:
                usual *= 1.1
                continue
            # On a surface the count grows as the squared distance does, so interpolation soon hits the bound.
            for _ in range(12):
                if more == count:
                    break
                bound = low + (high - low) * (count + 0.5 - fewer) / (more + 1 - fewer)
                inside = _within(squared, found, bound)
                if inside < count:
                    low, fewer = bound, inside
                else:
                    high, more = bound, inside
            taken = 0
            for slot in range(uint64(found)):
                value = squared[uint64(taken)] = squared[slot]
                taken += value <= high
            for size in range(taken, count, -1):  # ties and near ties
                squared[squared[:size].argmax()] = squared[size - 1]
            total, most = 0.0, 0.0
            for slot in range(uint64(count)):
                total, most = total + np.sqrt(squared[slot]), max(most, squared[slot])
            mean[order[row]], greatest[order[row]] = total / count, np.sqrt(most)
            usual += 0.1 * (most - usual)
