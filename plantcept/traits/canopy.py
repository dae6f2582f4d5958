"""The room that a plant takes up."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import binary_erosion
from scipy.spatial import ConvexHull, QhullError

from plantcept.errors import PlantceptError
from plantcept.interfaces import Reading, Trait
from plantcept.ops.search.farthest import farthest_rows
from plantcept.shapes.outline import outline
from plantcept.traits.silhouette import Silhouette, silhouette_of
from plantcept.traits.specimen import Organ

_DRAWN_CORNERS = 20


class ProjectedArea(Trait):
    """Of the ground that the plant covers, seen from straight above. Where organs overlap, it counts once."""

    organ, unit, needs_up = "plant", "mm2", True

    def __call__(self, organ: Organ) -> Reading:
        silhouette = organ.fit(silhouette_of)
        return Reading(silhouette.area, "", "outline", _contour(silhouette))


class HullVolume(Trait):
    """Of the convex hull of the plant's points."""

    organ, unit = "plant", "mm3"

    def __call__(self, organ: Organ) -> Reading:
        organ.require(10)
        try:
            hull = ConvexHull(organ.points)
        except QhullError:
            raise PlantceptError("the points lie in one plane") from None
        return Reading(hull.volume, "", "outline", _wire_frame(organ.points[hull.vertices]))


def _contour(silhouette: Silhouette) -> np.ndarray | None:
    edge = np.argwhere(silhouette.covered & ~binary_erosion(silhouette.covered))
    if len(edge) < 3 or np.linalg.matrix_rank(edge - edge[0]) < 2:
        return None
    # Points on a grid tie for the disc's next touch.
    rows = outline(edge + np.random.default_rng(0).uniform(-0.1, 0.1, edge.shape), np.full(len(edge), 2.0))
    return silhouette.corner + edge[np.append(rows, rows[0])] @ silhouette.steps


def _wire_frame(corners: np.ndarray) -> np.ndarray:
    """One line along every edge of the hull of a few of the corners. It goes back the way that it came."""
    corners = corners[farthest_rows(corners, min(len(corners), _DRAWN_CORNERS), 0)]
    faces = ConvexHull(corners, qhull_options="QJ").simplices
    edges = {frozenset(pair) for a, b, c in faces.tolist() for pair in ((a, b), (b, c), (c, a))}
    line, trail = [], [int(faces[0, 0])]
    while trail:
        line.append(trail[-1])
        if edge := next((each for each in edges if trail[-1] in each), None):
            edges.remove(edge)
            trail.append(min(edge - {trail[-1]}))
        elif edges:
            trail.pop()
        else:
            break
    return corners[line]
