"""Finds a flattened blade's midline and widest place from its two margins."""

from __future__ import annotations

import numpy as np

from plantcept.shapes.curve import least_squares, powers, spanning

STATIONS = np.linspace(0, 1, 41)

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
    middles = np.add.reduceat(place[order], starts) / counts
    weight[middles < 2 * hidden - 1] *= 0.2
    basis = powers(middles, degree) * weight[:, None]
    # Any line through its centre halves a round blade, so the rounder it is, the more its base is held in place.
    anchor = _ANCHOR / slenderness**4 * powers(np.array([-1.0]), degree)
    coefficients = least_squares(np.vstack([basis, anchor]), np.append((left + right) / 2 * weight, 0))
    line = np.column_stack([u.min() + np.ptp(u) * STATIONS, powers(2 * STATIONS - 1, degree) @ coefficients])
    return line, v - powers(place, degree) @ coefficients


def widest_place(u: np.ndarray, v: np.ndarray) -> float:
    """Where along a closed outline it is widest."""
    stations = (u.min() + np.ptp(u) * STATIONS[1:-1])[:, None]
    next_u, next_v = np.roll(u, -1), np.roll(v, -1)
    crossed = (u <= stations) != (next_u <= stations)
    margins = v + (stations - u) * (next_v - v) / np.where(next_u == u, 1, next_u - u)
    widths = margins.max(axis=1, where=crossed, initial=-np.inf) - margins.min(axis=1, where=crossed, initial=np.inf)
    return float(stations[np.convolve(widths, [1, 2, 1], "same").argmax(), 0])
