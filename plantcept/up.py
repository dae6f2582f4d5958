"""Decides which way is up: as given, else as the pot or ground shows, else as a network or the labels suggest."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.labels.kinds import kind_of
from plantcept.ops.kdtree import KDTree
from plantcept.ops.planes import fit_planes

_SAMPLE = 2_000
_PLANT_ERROR, _SOIL_ERROR = 35.0, 8.0  # degrees, of an estimate from the one and from the other


def decide_up(
    cloud: Cloud, support: np.ndarray | None = None, estimate: Callable[[], np.ndarray] | None = None
) -> np.ndarray:
    """A unit vector. `support` is the axis of a pot or the normal of the ground, if one was found.

    `estimate` is called only if neither that nor the cloud says. Without it, the cloud's labels decide.
    """
    if cloud.up:
        return np.array(AXES[cloud.up])
    if support is not None:
        return support
    return estimate() if estimate else up_from_labels(cloud)


def nearest_axis(direction: np.ndarray) -> str:
    return max(AXES, key=lambda axis: float(direction @ AXES[axis]))


def axis_along(direction: np.ndarray) -> str | None:
    """The axis that this direction is, or None if it slants."""
    return axis if np.allclose(direction, AXES[axis := nearest_axis(direction)]) else None


def describe_direction(direction: np.ndarray) -> str:
    return axis_along(direction) or "({:.2f}, {:.2f}, {:.2f})".format(*direction)


def snapped(direction: np.ndarray, degrees: float = _PLANT_ERROR) -> np.ndarray:
    """Most scans stand on an axis, so an estimate that is within its own error of one is taken to be that axis."""
    axis, length = np.array(AXES[nearest_axis(direction)]), np.linalg.norm(direction)
    return axis if direction @ axis >= np.cos(np.radians(degrees)) * length else direction / length


def up_from_labels(cloud: Cloud, degrees: float = _PLANT_ERROR) -> np.ndarray:
    """`up_from_organs` for any classes. Without leaves or counted organs, the commonest class stands for them."""
    segment = np.asarray(cloud.segment)
    ground = [each.id for each in cloud.classes if kind_of(each.name) == "ground"]
    own = [each for each in cloud.classes if each.id not in ground]
    carried = [each.id for each in own if each.counted or kind_of(each.name) == "leaf"]
    if own and len(carried) in (0, len(own)):
        carried = [max(own, key=lambda each: int((segment == each.id).sum())).id]
    stalks = [each.id for each in own if each.id not in carried]
    return up_from_organs(*(cloud.coord[np.isin(segment, ids)] for ids in (stalks, carried, ground)), degrees=degrees)


def up_from_organs(
    stalks: np.ndarray, leaves: np.ndarray, ground: np.ndarray, *, degrees: float = _PLANT_ERROR
) -> np.ndarray:
    """A unit vector, which is an axis if one lies within so many `degrees`. Any of the three may have no points."""
    stalks, leaves, ground = map(_sample, (stalks, leaves, ground))
    plant = np.vstack([stalks, leaves])
    if len(plant) < 3:
        return np.array(AXES["+z"])
    if len(ground) >= 10:
        up = plant.mean(axis=0) - ground.mean(axis=0)
        foot = plant[KDTree(ground).nearest(plant, 1)[0].argmin()]
        soil = fit_planes(ground, KDTree(ground).nearest(foot[None], max(10, len(ground) // 4))[1])
        (normal,), ((thickness, width, _),) = soil.normal, soil.spread
        if thickness < 0.2 * width and abs(normal @ up) > 0.7 * np.linalg.norm(up):
            return snapped(normal * np.sign(normal @ up), _SOIL_ERROR)
    elif len(stalks) > 3 and len(leaves) > 3:
        up = _along_stalks(stalks, leaves)
    else:
        # With one kind of organ there is little to go on: a plant is usually narrow below and heavy above.
        axis = np.linalg.eigh(np.cov(plant.T))[1][:, 2]
        up = axis * (1 if (((plant - plant.mean(axis=0)) @ axis) ** 3).mean() < 0 else -1)
    return snapped(up, degrees)


def _sample(points: np.ndarray) -> np.ndarray:
    return points[np.random.default_rng(0).choice(len(points), min(_SAMPLE, len(points)), replace=False)]


def _along_stalks(stalks: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """The axis that best agrees with the way the stalks rise, the leaves' place above them and their facing."""
    tree = KDTree(leaves)
    # Petioles lie among the leaves; the foot is the stalk that is farthest from any.
    remoteness = tree.nearest(stalks, 1)[0][:, 0] ** 4 + 1e-300
    scatter, middle = np.cov(stalks.T), stalks.mean(axis=0)
    rises = np.array([middle - np.average(stalks, axis=0, weights=remoteness), leaves.mean(axis=0) - middle])
    rises /= np.sqrt(np.trace(scatter))
    normals = fit_planes(leaves, tree.nearest(leaves[:200], 30)[1]).normal
    capped = rises / np.maximum(np.linalg.norm(rises, axis=1), 1)[:, None]
    votes = normals.T @ normals / len(normals) + capped.T * [1.0, 0.4] @ capped
    # A stem without branches or petioles, as a grass has, shows the axis best of all.
    straightness = np.linalg.eigvalsh(scatter)[2] / np.trace(scatter)
    votes += np.interp(straightness, [0.7, 0.9], [0, 2]) * scatter / np.trace(scatter)
    axis = np.linalg.eigh(votes)[1][:, 2]
    return axis * np.sign(axis @ (0.5 * rises[0] + rises[1]))
