"""Mean shift: seeds climb to the peaks of a cloud's density, and each point goes to the nearest peak."""

from __future__ import annotations

import numpy as np
from numba import njit, uint64

from plantcept.ops.kdtree import KDTree

_GAUSSIAN_REACH = 3.5  # bandwidths; the weight there is 0.2%
_STEPS, _SETTLED = 300, 1e-3  # a seed stops after so many steps, or at one shorter than this many bandwidths
_BITS = 20  # of a cell's key, for each axis


def mean_shift(coord: np.ndarray, bandwidth: float, *, gaussian: bool, seeds: np.ndarray | None = None) -> np.ndarray:
    """Each point's cluster, densest first. The default seeds are the occupied cells of a grid of the bandwidth.

    With the flat kernel this is scikit-learn's `MeanShift(bandwidth, bin_seeding=True)`.
    """
    if seeds is None:
        cells = np.round(coord / bandwidth)
        occupied = np.unique(_keys(cells), return_index=True)[1]
        seeds = coord if len(occupied) == len(coord) else cells[occupied] * bandwidth
    corner, reach = coord.min(axis=0), _GAUSSIAN_REACH if gaussian else 1.0
    points, peaks = (coord - corner) / bandwidth, (seeds - corner) / bandwidth
    keys = _keys(np.floor(points / reach))
    order = np.argsort(keys, kind="stable")
    density = _climb(np.ascontiguousarray(points[order].T), keys[order], peaks, reach, gaussian)
    peaks = peaks[np.lexsort((*peaks.T[::-1], density))[::-1]][: np.count_nonzero(density)]
    return KDTree(peaks[_outstanding(peaks)]).nearest(points, 1)[1][:, 0]


def _keys(cells: np.ndarray) -> np.ndarray:
    return (cells - cells.min(axis=0)).astype(np.int64) @ np.array([1 << 2 * _BITS, 1 << _BITS, 1])


@njit(cache=True, nogil=True, fastmath=True)
def _climb(points: np.ndarray, keys: np.ndarray, seeds: np.ndarray, reach: float, gaussian: bool) -> np.ndarray:
    """Move the seeds in place, and return the density where each ends. Lengths are in bandwidths."""
    density, runs, last = np.zeros(len(seeds)), np.zeros((9, 2), np.int64), -(1 << 62)
    for seed in range(len(seeds)):
        x, y, z = seeds[seed, 0], seeds[seed, 1], seeds[seed, 2]
        for _ in range(_STEPS + 1):
            key = (int(x // reach) << 2 * _BITS) + (int(y // reach) << _BITS) + int(z // reach)
            if key != last:  # the 27 cells around are nine runs of the sorted points
                last = key
                for run in range(9):
                    middle = key + (run // 3 - 1 << 2 * _BITS) + (run % 3 - 1 << _BITS)
                    runs[run, 0], runs[run, 1] = np.searchsorted(keys, middle - 1), np.searchsorted(keys, middle + 2)
            total = pull_x = pull_y = pull_z = 0.0
            for run in range(9):
                for row in range(uint64(runs[run, 0]), uint64(runs[run, 1])):
                    dx, dy, dz = points[0, row] - x, points[1, row] - y, points[2, row] - z
                    squared = dx * dx + dy * dy + dz * dz
                    weight = (_bell(squared) if gaussian else 1.0) if squared <= reach * reach else 0.0
                    total += weight
                    pull_x, pull_y, pull_z = pull_x + weight * dx, pull_y + weight * dy, pull_z + weight * dz
            density[seed] = total
            if total == 0:
                break
            x, y, z = x + pull_x / total, y + pull_y / total, z + pull_z / total
            if pull_x**2 + pull_y**2 + pull_z**2 <= (_SETTLED * total) ** 2:
                break
        seeds[seed, 0], seeds[seed, 1], seeds[seed, 2] = x, y, z
    return density


@njit(cache=True, fastmath=True)
def _bell(squared: float) -> float:
    """exp(-squared / 2) to within 1e-4, in a form that vectorises."""
    small = squared / 128
    value = 1 - small + 0.5 * small * small
    for _ in range(6):
        value *= value
    return value


@njit(cache=True, nogil=True)
def _outstanding(peaks: np.ndarray) -> np.ndarray:
    """The rows of the peaks, given densest first, that have no denser one of these within a bandwidth."""
    kept, count = np.empty(len(peaks), np.int64), 0
    for row in range(len(peaks)):
        kept[count], alone = row, True
        for other in kept[:count]:
            dx, dy, dz = (
                peaks[row, 0] - peaks[other, 0],
                peaks[row, 1] - peaks[other, 1],
                peaks[row, 2] - peaks[other, 2],
            )
            alone &= dx * dx + dy * dy + dz * dz > 1
        count += alone
    return kept[:count]
