"""The room that a plant takes up."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import binary_erosion, label
from scipy.spatial import ConvexHull, QhullError

from plantcept.errors import PlantceptError
from plantcept.interfaces import Reading, Trait
from plantcept.ops.cells import rows_by_label
from plantcept.ops.search.farthest import farthest_rows
from plantcept.shapes.outline import outline
from plantcept.traits.silhouette import Silhouette, silhouette_of
from plantcept.traits.specimen import Organ

_DRAWN_CORNERS, _DRAWN_PIECES = 20, 12
_SPECK = 12  # pixels of edge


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


def _contour(silhouette: Silhouette) -> np.ndarray:
    """A loop round each of its largest pieces."""
    piece = label(silhouette.covered, np.ones((3, 3)))[0]
    edge = np.argwhere(silhouette.covered & ~binary_erosion(silhouette.covered))
    rims = sorted(rows_by_label(piece[tuple(edge.T)]), key=len, reverse=True)[:_DRAWN_PIECES] if len(edge) else []
    loops = [np.empty((0, 2))]
    for rim in (edge[rows] for rows in rims if len(rows) > _SPECK):
        # Points on a grid would tie for the disc's next touch.
        rows = outline(rim + np.random.default_rng(0).uniform(-0.1, 0.1, rim.shape), np.full(len(rim), 2.0))
        loops += [rim[np.append(rows, rows[0])], np.full((1, 2), np.nan)]
    with np.errstate(invalid="ignore"):
        return silhouette.corner + np.vstack(loops) @ silhouette.steps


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
