"""Sorts points along a Morton curve into small, compact buckets, in a fraction of a k-d tree's time."""

from __future__ import annotations

import numpy as np
from numba import njit

_CROWDED = 16  # times the wanted size; such a bucket is sorted again on a grid of its own


def bucketed(coord: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """An order of the rows, and the places in it between which lie buckets of about `size` points or fewer."""
    row_bits = len(coord).bit_length()
    keys, cuts = np.empty(len(coord), np.int64), np.empty(len(coord) + 1, np.int64)
    _morton_keys(coord, *bounding_cube(coord), row_bits, keys)
    keys.sort()
    cuts = cuts[: _cut(keys, row_bits, size, cuts)].copy()
    order = np.bitwise_and(keys, (1 << row_bits) - 1, out=keys)
    if len(cuts) == 2:  # few points, or all duplicates
        return order, cuts
    parts = [cuts]
    for bucket in np.flatnonzero(np.diff(cuts) > _CROWDED * size):
        rows = order[cuts[bucket] : cuts[bucket + 1]]
        inner_order, inner_cuts = bucketed(coord[rows], size)
        rows[:] = rows[inner_order]
        parts.append(cuts[bucket] + inner_cuts[1:-1])
    return order, np.sort(np.concatenate(parts))


@njit(cache=True, nogil=True)
def bounding_cube(coord: np.ndarray) -> tuple[tuple[float, float, float], float]:
    """The lowest corner and the edge of a cube around the points."""
    x0 = y0 = z0 = np.inf
    x1 = y1 = z1 = -np.inf
    for row in range(len(coord)):
        x, y, z = coord[row, 0], coord[row, 1], coord[row, 2]
        x0, y0, z0, x1, y1, z1 = min(x0, x), min(y0, y), min(z0, z), max(x1, x), max(y1, y), max(z1, z)
    extent = max(x1 - x0, y1 - y0, z1 - z0)
    return (x0, y0, z0), extent if extent > 0 else 1.0


@njit(cache=True, nogil=True)
def _morton_keys(
    coord: np.ndarray, corner: tuple[float, float, float], extent: float, row_bits: int, keys: np.ndarray
) -> None:
    """Each key holds its point's cell, with the axes' bits interleaved, above its row."""
    cells = 1 << min((63 - row_bits) // 3, row_bits // 2 + 3)
    spaced = np.zeros(cells, np.int64)
    for cell in range(1, cells):
        spaced[cell] = spaced[cell >> 1] << 3 | cell & 1
    scale = (cells - 0.5) / extent
    for row in range(len(coord)):
        key = 0
        for axis in range(3):
            key = key << 1 | spaced[np.uint64(int((coord[row, axis] - corner[axis]) * scale) & cells - 1)]
        keys[row] = key << row_bits | row


@njit(cache=True, nogil=True)
def _cut(keys: np.ndarray, row_bits: int, size: int, cuts: np.ndarray) -> int:
    """End each bucket at the curve's widest jump within `size` points. Returns the number of cuts."""
    start, made = 0, 1
    cuts[0] = 0
    while start < len(keys):
        stop = min(start + size, len(keys))
        while stop < len(keys) and keys[stop] >> row_bits == keys[start] >> row_bits:
            stop += 1
        if stop < len(keys):
            differing, jump = keys[start] ^ keys[stop], row_bits
            while differing >> jump > 1:
                jump += 1
            while keys[stop - 1] >> jump != keys[start] >> jump:
                stop -= 1
        cuts[made], start, made = stop, stop, made + 1
    return made
