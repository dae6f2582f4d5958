"""Passes over all of a scan's points, for which NumPy's usual calls take two to six times as long."""

from __future__ import annotations

import numpy as np


def norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def median(values: np.ndarray) -> float:
    """The median of finite numbers. `np.median` is slower: it selects several ranks, without vector instructions."""
    middle = len(values) // 2
    parted = np.partition(values, middle)
    return float(parted[: len(values) - middle].max() + parted[middle]) / 2


def median_point(coord: np.ndarray) -> np.ndarray:
    return np.array([median(values) for values in coord.T])


def rows_within(coord: np.ndarray, low: np.ndarray | float, high: np.ndarray | float) -> np.ndarray:
    """The rows of the N x 3 points that lie in or on a box. Points with NaN are left out."""
    sides = zip(coord.T, np.broadcast_to(low, 3), np.broadcast_to(high, 3), strict=True)
    return np.flatnonzero(np.all([(values >= least) & (values <= most) for values, least, most in sides], axis=0))


@np.errstate(over="ignore")  # some scanners write the largest float for "no return"
def squared_distances(coord: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The squared distance of each of N x 3 points from `centre`."""
    return (coord[:, 0] - centre[0]) ** 2 + (coord[:, 1] - centre[1]) ** 2 + (coord[:, 2] - centre[2]) ** 2
