"""The traits of a leaf."""

from __future__ import annotations

import numpy as np
from scipy.spatial import ConvexHull

from plantcept.errors import PlantceptError
from plantcept.interfaces import Trait
from plantcept.traits.records import Reading
from plantcept.traits.specimen import Organ


def _flat(leaf: Organ) -> tuple[np.ndarray, np.ndarray, float]:
    """The long and short axes of a leaf in its own plane, and the area of its outline there."""
    if len(leaf.points) < 10:
        raise PlantceptError("too few points")
    centre = leaf.points.mean(axis=0)
    axes = np.linalg.svd(leaf.points - centre, full_matrices=False)[2][:2]
    flat = (leaf.points - centre) @ axes.T
    along, across = (centre + np.outer([u.min(), u.max()], axis) for u, axis in zip(flat.T, axes, strict=True))
    return along[np.argsort(np.linalg.norm(along - leaf.plant.base, axis=1))], across, ConvexHull(flat).volume


class LeafLength(Trait):
    organ, unit, trait_id = "leaf", "mm", "TO:0000135"

    def __call__(self, organ: Organ) -> Reading:
        line = organ.fit(_flat)[0]
        return Reading(float(np.linalg.norm(line[1] - line[0])), kind="length", line=line)


class LeafWidth(Trait):
    organ, unit, trait_id = "leaf", "mm", "TO:0000370"

    def __call__(self, organ: Organ) -> Reading:
        line = organ.fit(_flat)[1]
        return Reading(float(np.linalg.norm(line[1] - line[0])), kind="width", line=line)


class LeafArea(Trait):
    organ, unit, trait_id = "leaf", "mm2", "TO:0000540"

    def __call__(self, organ: Organ) -> float:
        return organ.fit(_flat)[2]


class LeafInclination(Trait):
    organ, unit, needs_up = "leaf", "deg", True

    def __call__(self, organ: Organ) -> Reading:
        base, tip = organ.fit(_flat)[0]
        x, y, z = tip - base
        line = np.array([tip, base, base + [x, y, 0]])
        return Reading(float(np.degrees(np.arctan2(z, np.hypot(x, y)))), kind="angle", line=line)


class LeafAzimuth(Trait):
    organ, unit, needs_up = "leaf", "deg", True

    def __call__(self, organ: Organ) -> float:
        base, tip = organ.fit(_flat)[0]
        return float(np.degrees(np.arctan2(*(tip - base)[1::-1])) % 360)


class LeafRank(Trait):
    organ, unit = "leaf", "count"

    def __call__(self, organ: Organ) -> float:
        lowest = organ.points[:, 2].min()
        return 1 + sum(leaf.points[:, 2].min() < lowest for leaf in organ.plant.organs("leaf"))
