"""Takes a scan out of the user's frame and density: what is left is the plant's shape alone."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.interfaces import Sampler
from plantcept.ops.kdtree import KDTree
from plantcept.sampling.farthest import spread_evenly

_HUGE = 1e30  # some scanners write the largest float for "no return"
_STRAY_GAP = 3.0  # strays begin where the next point is this many times as far out as the last
_STRAY_SHARE = 0.02  # any more, and they are part of the scene


def subject_rows(cloud: Cloud) -> np.ndarray:
    """The rows that are finite and are not strays, far beyond everything else."""
    rows = np.flatnonzero(((cloud.coord > -_HUGE) & (cloud.coord < _HUGE)).all(axis=1))
    if len(rows) == 0:
        raise PlantceptError(f"{cloud.name} has no points with finite coordinates")
    if len(rows) < 10:
        return rows
    distance = np.zeros(len(rows))
    for values in cloud.coord.T:
        values = values[rows]
        distance = np.hypot(distance, values - np.median(values))
    inner = len(rows) - 1 - max(1, int(_STRAY_SHARE * len(rows)))
    outermost = np.sort(np.partition(distance, inner)[inner:])
    gaps = np.flatnonzero((outermost[1:] / _STRAY_GAP > outermost[:-1]) & (outermost[:-1] > 0))
    return rows[distance <= outermost[gaps[0]]] if len(gaps) else rows


def thin(cloud: Cloud, count: int, sampler: Sampler, rng: np.random.Generator) -> Cloud:
    """Up to `count` distinct points, in the order of `spread_evenly`."""
    if len(cloud) > count:
        cloud = cloud[sampler(cloud, count, rng)]
    return cloud[spread_evenly(cloud.coord, count)]


def transformed(cloud: Cloud, matrix: np.ndarray) -> Cloud:
    """The cloud's points and labels, centred and mapped by a 3 x 3 matrix."""
    coord = (cloud.coord - cloud.coord.mean(axis=0)) @ matrix.T
    return replace(cloud, coord=coord, normal=None, fields={}, unit=None, up=None, crs=None)


def radius(coord: np.ndarray) -> float:
    """A plant's size: the root mean square distance of an even sample from its centre."""
    return float(np.sqrt(np.ascontiguousarray(coord.T).var(axis=1).sum())) or 1.0


def neighbourhoods(coord: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """The rows of each point's `count` nearest others, padded with its own, and the cloud's spacing."""
    distance, rows = KDTree(coord).neighbours(count + 1)
    own = np.arange(len(coord))[:, None]
    rows = np.hstack([rows[:, 1:], np.repeat(own, count + 1 - rows.shape[1], axis=1)])
    if len(coord) == 1:
        return rows, 1.0
    # Four neighbours give nearly the same answer for even and for random samples; the nearest alone does not.
    # The floor keeps a cloud of tight clumps within the range of a voxel grid.
    spacing = np.median(distance[:, 1:5].mean(axis=1))
    return rows, float(max(spacing, np.ptp(coord, axis=0).max() / 4096)) or 1.0
