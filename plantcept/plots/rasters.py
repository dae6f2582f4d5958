"""Filters for rasters of heights, in which infinity stands for an empty cell."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np
from numba import njit

from plantcept.ops.kdtree import KDTree

_BELL = np.exp(-0.5 * (np.arange(-3, 4) / 0.8) ** 2)
_LEAN = 1.0e-3, 1.3e-3, 0.0  # chooses among cells that are equally near, alike in every tile


def are_pits(levels: np.ndarray, depth: float) -> np.ndarray:
    """Which cells lie over `depth` below the third lowest of the 5 x 5 around them."""
    known, low = np.zeros((2, *levels.shape), np.uint8)
    for around in _shifted(levels - depth, 2):
        known += around < np.inf
        low += around <= levels
    return (known >= 3) & (low < 3)


def envelope(levels: np.ndarray, rise: float) -> np.ndarray:
    """The highest surface under all cells that climbs no more than `rise` a cell."""
    for _ in range(4):
        ramp = rise * np.arange(levels.shape[1])
        levels = (np.minimum.accumulate(levels - ramp, axis=1) + ramp).T[::-1]
    return levels


def filled(values: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Smoothed, with each gap taking after the known cells nearest to it. Unknown values must be 0."""
    if not is_known.any():
        return values
    sums, weights = _smoothed(values), _smoothed(is_known)
    is_reached = weights > 1e-3
    smooth = sums / np.where(is_reached, weights, 1)
    if not is_reached.all():
        is_edge = is_reached & ~np.logical_and.reduce([*_shifted(is_reached, 1)])
        edge, gaps = (np.argwhere(each[..., None]) for each in (is_edge, ~is_reached))
        smooth[~is_reached] = smooth[is_edge][KDTree(edge).nearest(gaps + _LEAN, 1)[1][:, 0]]
    return smooth


@njit(cache=True, nogil=True)
def interpolate(levels: np.ndarray, x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    """Fill in the level at each place, which is in cells. Beyond the raster, its edge goes on."""
    last_x, last_y = levels.shape[0] - 1, levels.shape[1] - 1
    for row in range(len(out)):
        along, across = min(x[row], last_x) if x[row] > 0 else 0.0, min(y[row], last_y) if y[row] > 0 else 0.0
        i, j = int(along), int(across)
        next_i, next_j = min(i + 1, last_x), min(j + 1, last_y)
        near = levels[i, j] + (across - j) * (levels[i, next_j] - levels[i, j])
        far = levels[next_i, j] + (across - j) * (levels[next_i, next_j] - levels[next_i, j])
        out[row] = near + (along - i) * (far - near)


def _shifted(values: np.ndarray, reach: int) -> Iterator[np.ndarray]:
    """The raster, moved by each step up to `reach` along both axes."""
    (rows, columns), steps = values.shape, range(2 * reach + 1)
    padded = np.full((rows + 2 * reach, columns + 2 * reach), np.inf).astype(values.dtype)
    padded[reach:-reach, reach:-reach] = values
    return (padded[i : i + rows, j : j + columns] for i, j in product(steps, steps))


def _smoothed(values: np.ndarray) -> np.ndarray:
    """By a Gaussian, with zeros beyond the raster."""
    for _ in range(2):
        padded = np.zeros((len(values) + len(_BELL) - 1, values.shape[1]))
        padded[: len(values)] = values  # so that one column can follow another, with zeros between them
        flat = np.convolve(padded.T.ravel(), _BELL / _BELL.sum(), "same")
        values = flat.reshape(padded.shape[::-1])[:, : len(values)]
    return values
