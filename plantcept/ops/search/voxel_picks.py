"""Picks the most central points of each voxel, on a grid that is sized to give a wanted number."""

from __future__ import annotations

import numpy as np
from numba import njit

from plantcept.ops.search.buckets import bounding_cube

_BITS = 21  # of a voxel's key, for each axis
_FINEST = 2.0**-20  # of the cloud's extent; points that share such a voxel are duplicates
_MARGIN = 0.381966  # voxels before the cloud's corner, which keeps a scanner's own lattice off their faces
# Two points are equally far from their centroid. Leaning one way keeps rounding, and so the unit, from choosing.
_LEAN = 1.0e-3, 1.3e-3, 1.7e-3


def central_rows(coord: np.ndarray, count: int, quota: np.ndarray | None = None) -> np.ndarray:
    """At least `count` rows without duplicates, and seldom 2% more; or all, if there are no more.

    A voxel gives its points nearest to their centroid: one, or as many as the lowest `quota` among them.
    """
    coord = np.ascontiguousarray(coord)
    quota = np.ones(len(coord), np.uint8) if quota is None else quota
    corner, extent = bounding_cube(coord)
    edge, before, patience = extent / np.cbrt(count), 0, 0.005
    voxel = np.empty(len(coord), np.int32)
    while True:
        # The edge at most halves, so a voxel meets no more than 27 of the next grid's.
        voxels = _number_voxels(coord, corner, edge, min(len(coord), 27 * count), voxel)
        rows = _pick(coord, corner, edge, voxel, voxels, quota)
        if len(rows) >= min(count, len(coord)) or edge <= extent * _FINEST:
            return rows
        patience *= 1 if len(rows) > before else 4  # a cloud may have no more to give
        shrink = np.clip((len(rows) / count) ** 0.45 - patience, 0.5, 1)
        edge, before = max(edge * shrink, extent * _FINEST), len(rows)


@njit(cache=True, nogil=True)
def _number_voxels(
    coord: np.ndarray, corner: tuple[float, float, float], edge: float, most: int, voxel: np.ndarray
) -> int:
    """Fill in each point's voxel, numbered by first appearance, and return how many there are."""
    bits = 1
    while 1 << bits < 2 * most:
        bits += 1
    table, keys, found, scale = np.zeros(1 << bits, np.int32), np.empty(most + 1, np.int64), 0, 1 / edge
    for row in range(len(coord)):
        key = 0
        for axis in range(3):
            key = key << _BITS | int((coord[row, axis] - corner[axis]) * scale + _MARGIN)
        slot = key * -7046029254386353131 >> 64 - bits & len(table) - 1  # Fibonacci hashing
        while table[slot] and keys[table[slot]] != key:
            slot = slot + 1 & len(table) - 1
        if not table[slot]:
            found += 1
            table[slot], keys[found] = found, key
        voxel[row] = table[slot] - 1
    return found


@njit(cache=True, nogil=True)
def _pick(
    coord: np.ndarray, corner: tuple[float, float, float], edge: float, voxel: np.ndarray, voxels: int,
    quota: np.ndarray,
) -> np.ndarray:  # fmt: skip
    sums, allowed = np.zeros((voxels, 4)), np.full(voxels, 255, np.uint8)
    for row in range(len(coord)):
        own = voxel[row]
        for axis in range(3):
            sums[own, axis] += coord[row, axis] - corner[axis]
        sums[own, 3] += 1
        allowed[own] = min(allowed[own], quota[row])
    rounds = 1
    for own in range(voxels):
        rounds = max(rounds, allowed[own])
        for axis in range(3):
            sums[own, axis] = sums[own, axis] / sums[own, 3] + _LEAN[axis] * edge
        sums[own, 3] = -1.0  # from here on, the squared distance of the voxel's last pick
    rows, taken = np.empty(voxels * rounds, np.int64), 0
    for turn in range(rounds):
        least, holder = np.full(voxels, np.inf), np.full(voxels, -1, np.int64)
        for row in range(len(coord)):
            own, squared = voxel[row], 0.0
            for axis in range(3):
                squared += (coord[row, axis] - corner[axis] - sums[own, axis]) ** 2
            if squared < least[own] and squared > sums[own, 3]:
                least[own], holder[own] = squared, row
        for own in range(voxels):
            sums[own, 3] = least[own]
            if holder[own] >= 0 and turn < allowed[own]:
                rows[taken] = holder[own]
                taken += 1
    return rows[:taken]
