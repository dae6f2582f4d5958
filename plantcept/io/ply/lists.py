"""Walks binary PLY records that hold lists, and so differ in length."""

from __future__ import annotations

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def walk(
    data: np.ndarray, at: int, count: int, sizes: np.ndarray, item_sizes: np.ndarray, big_endian: bool,
    out: np.ndarray, starts: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Return how many of the `count` records that start `at` are whole, and where they end, or -1 if `data` ends first.

    Each property takes `sizes` bytes. If it has an item size, they are the length of a list that follows. The bytes
    of the others are packed into `out`, and the place of each record goes to `starts`, unless those are empty.
    """
    filled = 0
    for record in range(count):
        if len(starts):
            starts[record] = at
        for position in range(len(sizes)):
            size = sizes[position]
            if at + size > len(data):
                return record, -1
            if item_sizes[position]:
                length = np.int64(0)
                for byte in range(size):
                    length = length * 256 + np.int64(data[at + (byte if big_endian else size - 1 - byte)])
                    if length > len(data):
                        return record, -1
                at += length * item_sizes[position]
            elif len(out):
                for byte in range(size):
                    out[filled + byte] = data[at + byte]
                filled += size
            at += size
        if at > len(data):
            return record, -1
    return count, at
