"""Connected components of a table of neighbours."""

from __future__ import annotations

import numpy as np
from numba import njit


def connected_pieces(near: np.ndarray, is_linked: np.ndarray) -> np.ndarray:
    """The piece of each row, numbered by first appearance. A row joins those of its `near` rows that are linked."""
    piece = np.arange(len(near))
    _join(np.ascontiguousarray(near), np.ascontiguousarray(is_linked), piece)
    return piece


@njit(cache=True, inline="always")
def _root(parent: np.ndarray, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@njit(cache=True, nogil=True)
def _join(near: np.ndarray, is_linked: np.ndarray, parent: np.ndarray) -> None:
    for row in range(len(near)):
        own = _root(parent, row)
        for slot in range(near.shape[1]):
            if is_linked[row, slot]:
                other = _root(parent, near[row, slot])
                parent[max(own, other)] = min(own, other)
                own = min(own, other)
    count = 0
    for row in range(len(near)):  # a parent comes before its children, so it has its number already
        is_root = parent[row] == row
        parent[row] = count if is_root else parent[parent[row]]
        count += is_root
