"""Finds the points that repeat an earlier one."""

from __future__ import annotations

import numpy as np
from numba import njit


def without_twins(coord: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of `rows` whose coordinates no earlier one has, in order, in time proportional to their number."""
    slots = np.full(1 << (len(rows) + len(rows) // 2).bit_length(), -1, np.int32)
    is_first = np.ones(len(rows), np.bool_)
    _mark_twins(np.ascontiguousarray(coord), rows, slots, is_first)
    return rows if is_first.all() else rows[is_first]


@njit(cache=True, nogil=True)
def _mark_twins(coord: np.ndarray, rows: np.ndarray, slots: np.ndarray, is_first: np.ndarray) -> None:
    point = np.empty(3)
    bits = point.view(np.uint64)
    homes = np.empty(256, np.int64)
    for start in range(0, len(rows), len(homes)):
        count = min(len(homes), len(rows) - start)
        # Hashing apart from probing lets the processor wait for many slots at once.
        for step in range(count):
            mixed = np.uint64(0)
            for axis in range(3):
                point[axis] = coord[rows[start + step], axis] + 0.0  # makes -0.0 into 0.0
                mixed = (mixed ^ bits[axis] ^ (bits[axis] >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(29)
            homes[step] = mixed & np.uint64(len(slots) - 1)
        for step in range(count):
            slot, row = homes[step], rows[start + step]
            while slots[slot] >= 0 and not _are_twins(coord, slots[slot], row):
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < 0:
                slots[slot] = row
            else:
                is_first[start + step] = False


@njit(cache=True, inline="always")
def _are_twins(coord: np.ndarray, one: int, other: int) -> bool:
    return coord[one, 0] == coord[other, 0] and coord[one, 1] == coord[other, 1] and coord[one, 2] == coord[other, 2]
