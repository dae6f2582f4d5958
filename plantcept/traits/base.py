"""Finds which way is up from a plant's organs, and where its foot is."""

from __future__ import annotations

import numpy as np

from plantcept.conventions import AXES
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.traits.cleaning import drawn
from plantcept.traits.shapes.curve import degrees_between, local_planes, principal_axes, unit

_SAMPLE = 2_000
# Most scans stand on an axis, so an estimate that is within its own error of one is taken to be that axis.
_PLANT_ERROR, _SOIL_ERROR = 35.0, 8.0


def estimate_up(stalks: np.ndarray, leaves: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """A unit vector against gravity. Any of the three may have no points."""
    stalks, leaves, ground = (points[drawn(np.arange(len(points)), _SAMPLE)] for points in (stalks, leaves, ground))
    plant = np.vstack([stalks, leaves])
    if len(plant) < 3:
        return np.array(AXES["+z"])
    if len(ground) >= 10:
        foot = plant[KDTree(ground).nearest(plant, 1)[0].argmin()]
        up = unit(plant.mean(axis=0) - ground.mean(axis=0))
        soil = ground[np.argsort(norms(ground - foot))[: max(10, len(ground) // 4)]]
        axes = principal_axes(soil)
        spread = (soil @ axes.T).std(axis=0)
        if spread[2] < 0.2 * spread[1] and abs(axes[2] @ up) > 0.7:
            return _snapped(axes[2] * np.sign(axes[2] @ up), _SOIL_ERROR)
    elif len(stalks) > 3 and len(leaves) > 3:
        up = _from_organs(stalks, leaves)
    else:
        up = _from_shape(plant)
    return _snapped(up, _PLANT_ERROR)


def foot_of(points: np.ndarray) -> np.ndarray:
    """The middle of the lowest end of upright points, passing over whatever hangs down at the side."""
    aside = norms(points[:, :2] - np.median(points[:, :2], axis=0))
    start = points[(points[:, 2] + 0.5 * aside).argmin()]
    near = points[norms(points - start) <= 0.06 * np.ptp(points[:, 2])]
    return np.append(near[:, :2].mean(axis=0), near[:, 2].min())


def base_of(plant: np.ndarray, soil: np.ndarray) -> np.ndarray:
    """Where an upright plant leaves the soil, or else its foot."""
    base = foot_of(plant)
    if len(soil):
        base[2] = soil[np.hypot(*(soil - base)[:, :2].T).argmin(), 2]
    return base


def _snapped(up: np.ndarray, error: float) -> np.ndarray:
    axes = np.array(list(AXES.values()))
    nearest = axes[(axes @ up).argmax()]
    return nearest if degrees_between(nearest, up) < error or not up.any() else unit(up)


def _from_organs(stalks: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """The axis that best agrees with the way the stalks rise, the leaves' place above them and their facing."""
    # Petioles lie among the leaves; the foot is the stalk that is farthest from any.
    remoteness = KDTree(leaves).nearest(stalks, 1)[0][:, 0] ** 4 + 1e-300
    scatter, middle = np.cov(stalks.T), stalks.mean(axis=0)
    rises = np.array([middle - np.average(stalks, axis=0, weights=remoteness), leaves.mean(axis=0) - middle])
    rises /= np.sqrt(np.trace(scatter))
    normals = local_planes(leaves, 200, 30)[0]
    capped = rises / np.maximum(norms(rises), 1)[:, None]
    votes = normals.T @ normals / len(normals) + capped.T * [1.0, 0.4] @ capped
    # A stem without branches or petioles, as a grass has, shows the axis best of all.
    straightness = np.linalg.eigvalsh(scatter)[2] / np.trace(scatter)
    votes += np.interp(straightness, [0.7, 0.9], [0, 2]) * scatter / np.trace(scatter)
    axis = np.linalg.eigh(votes)[1][:, 2]
    return axis * np.sign(axis @ (0.5 * rises[0] + rises[1]))


def _from_shape(plant: np.ndarray) -> np.ndarray:
    """With one kind of organ there is little to go on: a plant is usually narrow below and heavy above."""
    axis = principal_axes(plant)[0]
    return axis * (1 if (((plant - plant.mean(axis=0)) @ axis) ** 3).mean() < 0 else -1)
