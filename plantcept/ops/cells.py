"""Groups rows by a label, or by the cells of a grid that starts at the origin, so that tiles group them alike."""

from __future__ import annotations

import numpy as np


def cells_of(coord: np.ndarray, edge: float) -> np.ndarray:
    """The cell of each point, in any number of dimensions, numbered from 0 in an order that no subset changes."""
    keys = np.zeros(len(coord), np.int64)
    for values in coord.T:
        steps = np.floor(values / edge).astype(np.int64)
        steps -= steps.min()
        if int(keys.max()) * int(steps.max()) > 1 << 61:  # cells that are tiny for the cloud
            keys, steps = _renumbered(keys), _renumbered(steps)
        keys = keys * (steps.max() + 1) + steps
    return _renumbered(keys)


def _renumbered(keys: np.ndarray) -> np.ndarray:
    """From 0 up without gaps, in the same order."""
    if keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    is_used, numbers = np.zeros(keys.max() + 1, bool), np.empty(keys.max() + 1, np.int64)
    is_used[keys] = True
    used = np.flatnonzero(is_used)
    numbers[used] = np.arange(len(used))
    return numbers[keys]


def voxel_means(coord: np.ndarray, edge: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each voxel's points, and each point's voxel."""
    voxel = cells_of(coord, edge)
    return np.column_stack([np.bincount(voxel, each) for each in coord.T]) / np.bincount(voxel)[:, None], voxel


def rows_by_label(labels: np.ndarray, count: int = 0) -> list[np.ndarray]:
    """The rows of each label from 0 up, for at least `count` labels. Those of -1 are left out."""
    shifted = (labels + 1).astype(np.min_scalar_type(labels.max(initial=0) + 1))  # small integers sort in linear time
    return np.split(np.argsort(shifted, kind="stable"), np.bincount(shifted, minlength=count + 1).cumsum())[1:-1]


def greatest(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The greatest value of each label, or minus infinity."""
    found = np.full(count, -np.inf)
    np.maximum.at(found, labels, values)
    return found


def commonest(labels: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each label's most frequent value from 0 up, the lowest of equals, and how often it has it; or 0 and 0."""
    kinds = values.max(initial=0) + 1
    pairs, times = np.unique(labels * kinds + values, return_counts=True)
    best = np.zeros(count, np.int64)
    np.maximum.at(best, pairs // kinds, times * kinds - pairs % kinds)
    return -best % kinds, -(-best // kinds)
