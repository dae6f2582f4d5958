"""Leaf traits as the CAVF-PointNet++ sesame paper defines them, so that results compare with its own."""

from __future__ import annotations

import numpy as np
from scipy.spatial import ConvexHull

from plantcept.interfaces import Trait
from plantcept.traits import Organ, Reading, blade_of

_STEPS = 10


def _in_plane(leaf: Organ) -> np.ndarray:
    """The points on the plane of their first two principal axes."""
    points = leaf.fit(blade_of).points
    centred = points - points.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, 1:]


class LeafLength(Trait):
    """A path between the two points that are farthest apart, in steps over the points nearest to the line."""

    organ, unit, trait_id, crop = "leaf", "mm", "TO:0000135", "sesame"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        outer = blade.points[ConvexHull(organ.fit(_in_plane)).vertices]
        spans = np.linalg.norm(outer[:, None] - outer, axis=2)
        start, end = outer[list(np.unravel_index(spans.argmax(), spans.shape))]
        targets = np.linspace(start, end, _STEPS + 1)
        path = blade.points[np.linalg.norm(blade.points - targets[:, None], axis=2).argmin(axis=1)]
        return Reading(float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum()), blade.flag)


class LeafWidth(Trait):
    """The side of the leaf's bounding box that lies across its midrib."""

    organ, unit, trait_id, crop = "leaf", "mm", "TO:0000370", "sesame"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        across = blade.section.points[-1] - blade.section.points[0]
        return Reading(float(np.ptp(blade.points @ across) / np.linalg.norm(across)), blade.flag)


class LeafArea(Trait):
    """The Delaunay triangles of the points on their principal plane, which together are their convex hull."""

    organ, unit, trait_id, crop = "leaf", "mm2", "TO:0000540", "sesame"

    def __call__(self, organ: Organ) -> Reading:
        return Reading(ConvexHull(organ.fit(_in_plane)).volume, organ.fit(blade_of).flag)
