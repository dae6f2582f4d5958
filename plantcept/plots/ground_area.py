"""The ground that the plants of a plot have to themselves."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from plantcept.plots.rows import along_rows, in_rows


class GroundArea(NamedTuple):
    corners: np.ndarray  # N x 2, anticlockwise
    rows: int
    plant_spacing: float | None
    row_spacing: float | None

    @property
    def area(self) -> float:
        return float(ConvexHull(self.corners).volume)

    def holds(self, places: np.ndarray) -> np.ndarray:
        sides = ConvexHull(self.corners).equations
        return (places @ sides[:, :2].T + sides[:, 2] <= 0).all(axis=1)


def ground_area(feet: np.ndarray, width: float) -> GroundArea:
    """The convex hull of N x 2 stem bases, widened by half the spacing of plants along the rows, and of rows across.

    Where there is no neighbour to give a spacing, as across a single row, it is the `width` of a plant.
    """
    rows, way = in_rows(feet)[0], along_rows(feet)
    turned = feet @ [1, 1j] / way
    members = [turned[rows == row] for row in range(1, rows.max() + 1)]
    gaps = np.concatenate([np.diff(np.sort(each.real)) for each in members])
    along = float(np.median(gaps)) if len(gaps) else None
    across = float(np.median(np.diff([np.median(each.imag) for each in members]))) if len(members) > 1 else None
    astray = np.median(np.concatenate([np.abs(each.imag - np.median(each.imag)) for each in members]))
    if along and astray > along and len(feet) > 3:  # they stand in no rows, so take a square grid of their density
        along = across = float(np.sqrt(ConvexHull(feet).volume) / (np.sqrt(len(feet)) - 1))
    half = np.array([1, 1, -1, -1]) * (along or width) / 2 + np.array([1j, -1j, 1j, -1j]) * (across or width) / 2
    widened = ((turned[:, None] + half) * way).ravel()
    corners = np.column_stack([widened.real, widened.imag])
    return GroundArea(corners[ConvexHull(corners).vertices], len(members), along, across)
