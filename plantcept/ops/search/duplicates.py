"""Finds the points that repeat an earlier one."""

from __future__ import annotations

import numpy as np
from numba import njit, uint64


def without_duplicates(coord: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` whose coordinates no earlier one has, in order."""
    coord, mask = np.ascontiguousarray(coord), (1 << len(rows).bit_length()) - 1
    keys, is_first = np.empty(len(rows), np.int64), np.ones(len(rows), np.bool_)
    _hash(coord, rows, mask, keys)
    keys.sort()  # quicker than a hash table, which waits for memory
    _mark_duplicates(coord, rows, mask, keys, is_first)
    return rows if is_first.all() else rows[is_first]


@njit(cache=True, nogil=True)
def _hash(coord: np.ndarray, rows: np.ndarray, mask: int, keys: np.ndarray) -> None:
    """Each key holds a hash of its point above its place in `rows`."""
    for place in range(len(rows)):
        mixed = uint64(0)
        for axis in range(3):
            bits = np.float64(coord[rows[place], axis] + 0.0).view(np.uint64)  # makes -0.0 into 0.0
            mixed = (mixed ^ bits ^ (bits >> uint64(32))) * uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> uint64(29)
        keys[place] = np.int64(mixed) & ~mask | place


@njit(cache=True, nogil=True)
def _mark_duplicates(coord: np.ndarray, rows: np.ndarray, mask: int, keys: np.ndarray, is_first: np.ndarray) -> None:
    for later in range(1, len(keys)):
        for earlier in range(later - 1, -1, -1):
            if keys[earlier] & ~mask != keys[later] & ~mask:
                break
            one, other = rows[keys[earlier] & mask], rows[keys[later] & mask]
            if (
                coord[one, 0] == coord[other, 0]
                and coord[one, 1] == coord[other, 1]
                and coord[one, 2] == coord[other, 2]
            ):
                is_first[keys[later] & mask] = False
                break
