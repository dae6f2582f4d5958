"""Finds a flattened blade's midline and widest place from its two margins."""

from __future__ import annotations

import numpy as np
from numba import njit

from plantcept.shapes.curve import least_squares, powers, spanning

STATIONS = np.linspace(0, 1, 41)
SLENDER = 4.5  # the ratio of length to width above which a blade is expected to have no lobes

_STRAIGHT = 3.0  # how hard the midline of a round blade is held straight, where a slice weighs 1
_ANCHOR = 3.0  # the weight of the base in the midline of a round blade, where a slice weighs 1


def slices(u: np.ndarray, points_each: int = 25) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows in order of `u`, and where in that order each slice across the blade starts and how many it has."""
    order = np.argsort(u)
    cuts = np.linspace(u[order[0]], u[order[-1]], min(max(len(u) // points_each, 4), 24), endpoint=False)
    starts = np.unique(np.searchsorted(u[order], cuts))
    return order, starts, np.diff(starts, append=len(u))


def midline(chart: np.ndarray, hidden: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The smooth line on the chart that is halfway between the margins, and each point's v from it.

    Along the `hidden` share of its length from the base, the margins count for little.
    """
    u, v = chart.T
    order, starts, counts = slices(u)
    place, slenderness = spanning(u), np.ptp(u) / np.ptp(v)
    left, right = np.maximum.reduceat(v[order], starts), np.minimum.reduceat(v[order], starts)
    degree = max(int(min(slenderness / 2 + 1.2, 6, len(starts) - 2)), 1)
    weight = np.sqrt(counts / (left - right + 0.2 * np.ptp(v)))
    weight /= weight.mean()
    # Where one margin comes in and the other does not, it may be hidden.
    widths = left - right
    uneven = np.abs(taut(left) - left - (taut(-right) + right))
    weight /= 1 + (np.minimum(uneven, taut(widths) - widths) / (0.12 * widths.max())) ** 2
    middles = np.add.reduceat(place[order], starts) / counts
    weight[middles < 2 * hidden - 1] *= 0.2
    basis = powers(middles, degree) * weight[:, None]
    # Any line through its centre halves a round blade, so the rounder it is, the more its base is held in place.
    anchor = _ANCHOR / slenderness**4 * powers(np.array([-1.0]), degree)
    straight = _STRAIGHT / slenderness**2 * np.eye(degree + 1)[2:]
    values = np.append((left + right) / 2 * weight, np.zeros(degree))
    coefficients = least_squares(np.vstack([basis, anchor, straight]), values)
    line = np.column_stack([u.min() + np.ptp(u) * STATIONS, powers(2 * STATIONS - 1, degree) @ coefficients])
    return line, v - powers(place, degree) @ coefficients


def runs(mask: np.ndarray) -> list[slice]:
    """Each run of true values."""
    padded = np.concatenate([[False], mask, [False]])
    return [slice(*ends) for ends in np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()]


def taut(heights: np.ndarray) -> np.ndarray:
    """The heights of a string that is pulled taut over these."""
    return _taut(np.array(heights, float))


@njit(cache=True, nogil=True)
def _taut(heights: np.ndarray) -> np.ndarray:
    corner = 0
    while corner < len(heights) - 1:
        following, steepest = corner + 1, -np.inf
        for index in range(corner + 1, len(heights)):
            slope = (heights[index] - heights[corner]) / (index - corner)
            if slope >= steepest:
                following, steepest = index, slope
        for index in range(corner + 1, following):
            heights[index] = heights[corner] + steepest * (index - corner)
        corner = following
    return heights
