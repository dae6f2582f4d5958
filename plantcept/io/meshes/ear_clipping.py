"""Cuts concave polygons into triangles."""

from __future__ import annotations

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def clip_ears(
    coord: np.ndarray, corners: np.ndarray, starts: np.ndarray, sizes: np.ndarray, firsts: np.ndarray, out: np.ndarray
) -> None:
    """Write each polygon's triangles, as positions in `corners`, to the rows of `out` from its one of `firsts`."""
    for polygon in range(len(starts)):
        start, size = starts[polygon], sizes[polygon]
        x, y = _flattened(coord, corners[start : start + size])
        following, before = np.arange(1, size + 1) % size, 0
        for done in range(size - 2):
            for _ in range(size - done):  # one that crosses itself may have no ear, and then any corner serves
                if _is_ear(x, y, following, before):
                    break
                before = following[before]
            tip = following[before]
            row = out[firsts[polygon] + done]
            row[0], row[1], row[2] = start + before, start + tip, start + following[tip]
            following[before] = following[tip]


@njit(cache=True)
def _flattened(coord: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The polygon as seen along the axis that shows most of it, anticlockwise."""
    largest, seen = 0.0, (0, 1)
    for one in range(3):
        other, area = (one + 1) % 3, 0.0
        for at in range(2, len(rows)):
            area += _turn(coord[:, one], coord[:, other], rows[0], rows[at - 1], rows[at])
        if abs(area) > largest:
            largest, seen = abs(area), (one, other) if area > 0 else (other, one)
    return coord[:, seen[0]][rows], coord[:, seen[1]][rows]


@njit(cache=True)
def _is_ear(x: np.ndarray, y: np.ndarray, following: np.ndarray, a: int) -> bool:
    b = following[a]
    c = following[b]
    if _turn(x, y, a, b, c) < 0:
        return False
    other = following[c]
    while other != a:
        if _turn(x, y, a, b, other) > 0 and _turn(x, y, b, c, other) > 0 and _turn(x, y, c, a, other) >= 0:
            return False
        other = following[other]
    return True


@njit(cache=True)
def _turn(x: np.ndarray, y: np.ndarray, a: int, b: int, c: int) -> float:
    return (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a])
