"""Numbers the plants of a plot: row by row, and as on an earlier date if they stand where they stood."""

from __future__ import annotations

import numpy as np

from plantcept.ops.kdtree import KDTree

_MATCHED = 0.7  # of the plants, for two scans to count as being in one frame


def in_rows(places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the number of each of N x 2 places, from 1. Rows run the way that nearest neighbours mostly lie."""
    if len(places) < 2:
        return np.ones(len(places), int), np.ones(len(places), int)
    turned, gap = places @ [1, 1j] / along_rows(places), np.median(_nearest(places, places, 2)[0][:, 1])
    across = np.argsort(turned.imag)
    row = np.empty(len(places), int)
    row[across] = np.append(True, np.diff(turned.imag[across]) > gap / 2).cumsum()
    return row, np.argsort(np.lexsort((turned.real, row))) + 1


def along_rows(places: np.ndarray) -> complex:
    """The direction of the rows, as x + iy of length 1."""
    if len(places) < 2:
        return 1 + 0j
    gaps, nearest = _nearest(places, places, 2)
    steps, gap = (places[nearest[:, 1]] - places) @ [1, 1j], float(np.median(gaps[:, 1]))
    # Fourfold angles agree on a square grid too. Twofold ones then say which of its sides the rows follow.
    angle = np.angle(np.sum(np.exp(4j * np.angle(steps)))) / 4
    angle += np.pi / 2 * (np.sum(np.cos(2 * (np.angle(steps) - angle))) < 0)
    ways = np.exp(1j * (angle + np.radians(np.linspace(-8, 8, 161))))  # over a long row, a degree is much
    return min(ways, key=lambda way: np.minimum(np.diff(np.sort((places @ [1, 1j] / way).imag)), gap / 2).sum())


class PlantNumbering:
    """Where each plant of one plot has stood."""

    def __init__(self) -> None:
        self._places = np.empty((0, 2))  # of plant 1, 2, ...

    def numbers(self, places: np.ndarray) -> np.ndarray | None:
        """New plants get new numbers. None if these places do not match the earlier ones."""
        order, numbers = np.argsort(in_rows(places)[1]), np.zeros(len(places), int)
        if len(self._places):
            gaps, nearest = (each[:, 0] for each in _nearest(self._places, places, 1))
            is_mutual = _nearest(places, self._places, 1)[1][nearest, 0] == np.arange(len(places))
            usual = np.median(_nearest(self._places, self._places, 2)[0][:, 1]) if len(self._places) > 1 else np.inf
            is_same = is_mutual & (gaps < 0.3 * usual)
            if is_same.sum() < _MATCHED * min(len(places), len(self._places)):
                return None
            numbers[is_same] = nearest[is_same] + 1
        new = order[numbers[order] == 0]
        numbers[new] = len(self._places) + 1 + np.arange(len(new))
        self._places = np.vstack([self._places, places[new]])
        return numbers


def _nearest(places: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    return KDTree(places @ np.eye(2, 3)).nearest(queries @ np.eye(2, 3), count)
