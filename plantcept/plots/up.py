"""Finds which way is up in a plot: from its ground, or else from the shape of its plants."""

from __future__ import annotations

import numpy as np

from plantcept.conventions import AXES
from plantcept.data.frames import frame
from plantcept.data.prepare import radius
from plantcept.ops.cells import cells_of
from plantcept.ops.geometry.columns import median_point, squared_distances
from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows
from plantcept.plots.terrain import Terrain, slope_under
from plantcept.up import snapped

_POINTS = 6_000
_TRIALS, _VOTERS = 150, 800
_STEEPEST = 20  # degrees. Ground that slopes less is a hillside, and any other a scan that was not levelled


def find_up(coord: np.ndarray) -> np.ndarray:
    """A unit vector, from finite points without far strays."""
    rng = np.random.default_rng(0)
    points = _patch(coord.take(rng.permutation(len(coord)), axis=0))
    points = points[farthest_rows(points, _POINTS // 2)]
    if len(points) < 20:
        return np.array(AXES["+z"])
    points = (points - points.mean(axis=0)) / radius(points)
    around = points[KDTree(points).neighbours(10)[1]]
    around -= around.mean(axis=1, keepdims=True)
    scatter = around.transpose(0, 2, 1) @ around
    scatter /= np.trace(scatter, axis1=1, axis2=2)[:, None, None]
    normal = _ground_normal(points, scatter, rng)
    return _growth_direction(points, scatter) if normal is None else snapped(normal, _STEEPEST)


def _patch(coord: np.ndarray) -> np.ndarray:
    """A part of the scan that is small enough for the plants to stand out."""
    while len(coord) > _POINTS / 2:
        variances = np.linalg.eigvalsh(np.cov(coord[:_POINTS].T))
        if variances[2] < 8**2 * variances[0]:
            break
        centre = coord[squared_distances(coord, median_point(coord[:_POINTS])).argmin()]
        squared = squared_distances(coord, centre)
        if not (is_near := squared < np.median(squared)).any():
            break
        coord = coord.compress(is_near, axis=0)
    return coord[:_POINTS]


def _ground_normal(points: np.ndarray, scatter: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """Towards the plants, if a broad plane holds many of the points and nearly all others are on one side of it."""
    first, second, third = points[rng.integers(len(points), size=(3, _TRIALS))]
    normals = np.cross(second - first, third - first)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
    above = points[:_VOTERS] @ normals.T - (first * normals).sum(axis=1)
    on = np.abs(above) < 0.04
    votes = on.sum(axis=0) - np.minimum((above > 0.08).sum(axis=0), (above < -0.08).sum(axis=0))
    best = (votes * normals.any(axis=1)).argmax()
    if votes[best] < 0.1 * len(on):
        return None
    is_on = np.abs((points - first[best]) @ normals[best]) < 0.04
    ground = points[is_on]
    variances, axes = np.linalg.eigh(np.cov(ground.T))
    normal = axes[:, 0]
    heights = (points - ground.mean(axis=0)) @ normal
    side = 1 if (heights**3).mean() > 0 else -1
    covered, whole = (cells_of(each @ frame(normal)[:2].T, 0.2).max() + 1 for each in (ground, points))
    # The leaves of one plant, or one row, may also lie in a plane, but not all to one side of it.
    is_thin = np.sum(side * heights < -0.08) < 0.15 * len(ground) and np.sum(side * heights > 0.12) > 0.02 * len(ground)
    is_filled = covered * 0.2**2 > 0.7 * 12 * np.sqrt(variances[1] * variances[2])  # the area of such a rectangle
    is_smooth = np.median(scatter[is_on] @ normal @ normal) < 0.05
    return normal * side if is_thin and is_smooth and is_filled and covered > 0.6 * whole else None


def _growth_direction(points: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """The way that most stalks run or most leaves face, whichever agree better, from the bare end to the leafy one."""
    variances, directions = np.linalg.eigh(scatter)
    flat, long = (np.diff(variances) / variances[:, 2:]).T
    votes = np.zeros((3, 3))
    for direction, weight, say in ((directions[..., 0], flat, 1), (directions[..., 2], long**2, 2)):
        shares, axes = np.linalg.eigh(direction.T * weight @ direction / max(weight.sum(), 1e-12))
        votes += say * np.outer(axes[:, 2], axes[:, 2]) * (shares[2] - 1 / 3) ** 2
    axis = snapped(np.linalg.eigh(votes)[1][:, 2], _STEEPEST)

    rotation = frame(axis)
    upright, lean = points @ rotation.T, scatter @ axis @ rotation[:2].T
    bareness = np.log(_share_at_foot(upright * [1, 1, -1]) / _share_at_foot(upright))
    custom = 0.3 * axis[2]  # most scans have +z up
    return axis * (1 if 6 * _spreading(upright, lean) + bareness + custom >= 0 else -1)


def _spreading(upright: np.ndarray, lean: np.ndarray) -> float:
    """From -1 to 1: whether the surface leans away from dense columns as it rises, as leaves do from a stem."""
    distance, near = KDTree(upright * [1, 1, 0]).neighbours(12)
    outward = (upright - upright[near].mean(axis=1))[:, :2] / distance[:, -1:].clip(1e-3) ** 1.5
    return float((outward * lean).sum() / max(np.hypot(*outward.T) @ np.hypot(*lean.T), 1e-12))


def _share_at_foot(upright: np.ndarray) -> float:
    extent = float(np.ptp(upright, axis=0).max())
    heights = Terrain.without_ground(upright, extent / 40, slope_under(upright, extent / 6)).above(upright)
    return float(np.mean(heights < 0.12 * np.percentile(heights, 98))) + 1e-4
