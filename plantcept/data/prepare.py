"""Thins, centres and scales a scan, so that its frame and density do not matter."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.interfaces import Sampler
from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows

_PAINTED_SHARE = 0.75


def thin(cloud: Cloud, count: int, sampler: Sampler, rng: np.random.Generator) -> Cloud:
    """Up to `count` distinct points, in the order of `farthest_rows`, and without colour if it is paint."""
    if len(cloud) > count and type(sampler) is not FarthestPoints:  # whose work is done below
        cloud = cloud[sampler(cloud, count, rng)]
    cloud = cloud[farthest_rows(cloud.coord, count)]
    if cloud.color is not None and is_painted(cloud.color, cloud.color[neighbourhoods(cloud.coord, 1)[0][:, 0]]):
        return replace(cloud, color=None)
    return cloud


def transformed(cloud: Cloud, matrix: np.ndarray) -> Cloud:
    """The cloud's points and labels, centred and mapped by a 3 x 3 matrix."""
    centred = replace(cloud, coord=cloud.coord - cloud.coord.mean(axis=0), fields={}, unit=None, up=None, crs=None)
    return mapped(centred, matrix)


def mapped(cloud: Cloud, matrix: np.ndarray, shift: np.ndarray | float = 0.0) -> Cloud:
    """Normals follow the surface, but keep no particular length."""
    normal = None if cloud.normal is None else cloud.normal @ np.linalg.inv(matrix)
    return replace(cloud, coord=cloud.coord @ matrix.T + shift, normal=normal)


def is_painted(color: np.ndarray, nearest_color: np.ndarray) -> bool:
    """Whether nearly every point has exactly its neighbour's colour. Such false colour often shows the labels."""
    return bool((color == nearest_color).all(axis=1).mean() > _PAINTED_SHARE)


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
