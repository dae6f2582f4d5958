"""Decides which way is up."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.ops.kdtree import KDTree

_SNAP = np.cos(np.radians(35))
_LEANING = np.cos(np.radians([105, 22]))  # any nearer is within the labels' error, and any farther is likely one


def nearest_axis(direction: np.ndarray) -> str:
    return max(AXES, key=lambda axis: float(direction @ AXES[axis]))


def describe_direction(direction: np.ndarray) -> str:
    axis = nearest_axis(direction)
    return axis if np.allclose(direction, AXES[axis]) else "({:.2f}, {:.2f}, {:.2f})".format(*direction)


def snapped(direction: np.ndarray) -> np.ndarray:
    """The nearest axis if it is close, since most scans stand on one; else the direction, of length 1."""
    axis, length = np.array(AXES[nearest_axis(direction)]), np.linalg.norm(direction)
    return axis if direction @ axis >= _SNAP * length else direction / length


def standing_axis(own: np.ndarray | None, planned: str) -> np.ndarray:
    """What a training plant is stood on: the plan's axis, or its own if the labels show that it leans."""
    if own is None or not own.any():
        return np.array(AXES.get(planned, AXES["+z"]))
    own = own / np.linalg.norm(own)
    axis = np.array(AXES.get(planned) or AXES[nearest_axis(own)])
    return own if _LEANING[0] < own @ axis < _LEANING[1] else axis


def up_from_labels(cloud: Cloud) -> np.ndarray | None:
    """A unit vector from what carries the plant (stem, soil, pot) to what it carries, if both are labelled."""
    segment = np.asarray(cloud.segment)
    carried_ids = [each.id for each in cloud.classes if each.counted or each.name.casefold().startswith("lea")]
    if len(carried_ids) in (0, len(cloud.classes)):
        carried_ids = [max(cloud.classes, key=lambda each: int((segment == each.id).sum())).id]
    is_carried = np.isin(segment, carried_ids)
    carried, support = cloud.coord[is_carried], cloud.coord[~is_carried & (segment >= 0)]
    if len(carried) == 0 or len(support) == 0:
        return None
    # Petioles lie among the leaves; the foot of the stem is the support that is farthest from any.
    remoteness = KDTree(carried).nearest(support, 1)[0][:, 0] ** 2
    foot = np.average(support, axis=0, weights=remoteness)
    direction = (cloud.coord.mean(axis=0) - foot) + (carried.mean(axis=0) - support.mean(axis=0))
    length = np.linalg.norm(direction)
    return direction / length if length > 0 else None
