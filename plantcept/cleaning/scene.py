"""Classifies a subsample of a scan as plant, pot, soil and so on, and carries that to any other point."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.colour import GREEN, greenness
from plantcept.cleaning.cube import cube_edges
from plantcept.cleaning.noise import Surfaces
from plantcept.cleaning.part_grid import PartGrid
from plantcept.cleaning.parts import Part
from plantcept.cleaning.pieces import sort_pieces
from plantcept.cleaning.sample import Sample, deviation, drawn, gaps_to
from plantcept.cleaning.support import FRINGE, find_support
from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.ops.geometry.columns import median_point

FEWEST_POINTS = 200

_POINTS = 120_000
_PIECE_POINTS, _CUBE_POINTS = 4_000, 1_000_000
_CUBE_CLEARANCES = 1.5, 3.0, 6.0, 12.0  # tolerances


class Scene:
    """Of a cloud of FEWEST_POINTS or more distinct, finite points. Inside, they are centred and scaled.

    up    Against gravity, if a pot or the ground shows it.
    soil  Points of the soil under the plant, in the scan's frame.
    """

    def __init__(self, cloud: Cloud) -> None:
        rows = drawn(cloud.coord, _POINTS)
        coord = cloud.coord.take(rows, axis=0)
        self._origin = median_point(coord)
        self._size = float(np.linalg.norm(coord[len(rows) * 9 // 10] - self._origin)) or 1.0
        points = self._scaled(coord)
        green = np.zeros(len(rows)) if cloud.color is None else greenness(cloud.color.take(rows, axis=0))
        self._surfaces = surfaces = Surfaces(points)
        is_surface = ~surfaces.isolated()
        given = np.array(AXES[cloud.up]) if cloud.up else None
        self._support = find_support(points.compress(is_surface, axis=0), green[is_surface], surfaces.spacing, given)
        self._part = self._classified(points, green, is_surface)
        self._grid = PartGrid(points, self._part, surfaces.spacing)

        plant = np.flatnonzero(self._part == Part.PLANT)
        self._noise_level = surfaces.noise_level(plant)
        self.up, self.soil = None, np.empty((0, 3))
        if self._support and len(plant):
            few = points[plant[:: len(plant) // _PIECE_POINTS + 1]]
            self.up, self.soil = self._support.up(few), self._support.soil_under(few) * self._size + self._origin

    def parts(self, coord: np.ndarray) -> np.ndarray:
        """The `Part` of each of these finite points of the scan."""
        surfaces, part = self._surfaces, self._grid.parts(coord, self._origin, self._size)
        unsure = np.flatnonzero(part < 0)
        distance, near = (each[:, 0] for each in surfaces.tree.nearest(self._scaled(coord.take(unsure, axis=0)), 1))
        is_far = distance > np.maximum(surfaces.widest_gap, 1.5 * surfaces.reach[near])
        part[unsure] = np.where(is_far & (self._part[near] == Part.PLANT), Part.FLOATERS, self._part[near])
        if self._noise_level:
            rows = np.flatnonzero(part == Part.PLANT)
            part[rows[surfaces.is_noise(self._scaled(coord.take(rows, axis=0)), self._noise_level)]] = Part.NOISE
        return part

    def pot_width(self) -> float | None:
        pot = self._support.pot
        return None if pot is None else pot.width(self._surfaces.points) * self._size

    def cube_edges(self, coord: np.ndarray) -> list[float]:
        """Of the cubes among some distinct points of the scan. A small one needs more than were looked at so far."""
        points = self._scaled(coord[drawn(coord, _CUBE_POINTS)])
        clearance = self._support.nearest(points)[1]
        # A cloud from photos rounds off the corner between cube and table, so it may have to be cut higher.
        found = (cube_edges(points[clearance > least]) for least in _CUBE_CLEARANCES)
        return [edge * self._size for edge in next(filter(None, found), [])]

    def _scaled(self, coord: np.ndarray) -> np.ndarray:
        return (coord - self._origin) / self._size

    def _classified(self, points: np.ndarray, green: np.ndarray, is_surface: np.ndarray) -> np.ndarray:
        nearest, clearance, tolerance = self._support.nearest(points)
        is_clear = clearance > FRINGE
        is_soil = (np.abs(clearance) <= FRINGE) & (nearest == (Part.SOIL if self._support.pot else Part.GROUND))
        if is_soil.any() and (is_leaf := is_clear & (green > GREEN)).any():
            # Leaves that lie on the soil show only by their colour.
            usual = np.median(green[is_soil])
            above_soil = usual + max(GREEN, 4 * deviation(green[is_soil] - usual))
            is_clear |= is_soil & (green > max(GREEN, above_soil, 0.6 * np.median(green[is_leaf])))
        part = np.where(is_clear, Part.FLOATERS, nearest).astype(np.int8)
        if self._support and (is_clear & is_surface).any():
            is_surface = ~self._surfaces.isolated(usual=is_clear & is_surface)  # the pot may be far denser
        rows = np.flatnonzero(is_clear & is_surface)
        if len(rows) > 1:
            sample = Sample(clear := points.take(rows, axis=0), green[rows], _PIECE_POINTS)
            own = sort_pieces(sample, self._support)
            part[rows] = own[sample.tree.nearest(clear, 1)[1][:, 0]] if own.any() else Part.PLANT
        fringe = np.flatnonzero(~is_clear & (clearance > 1))
        gaps = gaps_to(points[(part == Part.PLANT) & (clearance < 2 * FRINGE)], points[fringe])
        part[fringe[gaps < tolerance[fringe] + self._surfaces.spacing]] = Part.PLANT
        return part
