"""The shape of a pot and of the soil in it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cleaning.sample import Frame, Sample, deviation
from plantcept.cleaning.sheet import Sheet
from plantcept.cleaning.wall import SECTORS, Wall, sector_of
from plantcept.ops.cells import greatest

LIP = 0.25  # of the radius
_DEEPEST_SOIL = 1.3  # radii under the rim


@dataclass(frozen=True)
class Pot:
    """A wall whose top is the rim, with what it holds. `soil` is None where the scan does not show it."""

    wall: Wall
    rim: float
    inner: np.ndarray  # at each of the wall's levels, in outlines
    outer: np.ndarray
    tolerance: float
    soil: Sheet | None

    @property
    def frame(self) -> Frame:
        return self.wall.frame

    @property
    def middle_of_rim(self) -> np.ndarray:
        return self.frame.placed(np.array([[0, 0, self.rim]]))

    def clearance(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many tolerances each point is clear of the pot with all that is under it, and of its soil."""
        wall = self.wall
        size, _, z = wall.polar(points)
        scale = wall.radius / self.tolerance
        outside = (size - np.interp(z, wall.levels, self.outer)) * scale
        inside = (np.interp(z, wall.levels, self.inner) - size) * scale
        hollow = np.minimum(inside, (z - max(wall.levels[0], self.rim - _DEEPEST_SOIL * wall.radius)) / self.tolerance)
        of_pot = np.maximum.reduce([outside, hollow, (z - self.rim) / self.tolerance])
        if self.soil is None:
            return of_pot, np.full(len(points), np.inf)
        of_soil = np.where(inside > 0, self.soil.height(points) / self.soil.tolerance, np.inf)
        is_buried = of_soil < -2
        return np.where(is_buried, 0, of_pot), np.where(is_buried, np.inf, of_soil)

    def width(self, points: np.ndarray) -> float:
        """Across the outside of the rim: a round pot's diameter, or the shorter side of any other."""
        wall = self.wall
        size, angle, z = wall.polar(points)
        is_rim = (np.abs(z - self.rim + wall.step / 2) < wall.step) & (np.abs(size - self.outer[-1]) < LIP / 2)
        sector = sector_of(angle[is_rim])
        edges = [np.quantile(size[is_rim][sector == each], 0.9) for each in np.unique(sector)]
        turn = np.linspace(-np.pi, np.pi, 180, endpoint=False)
        around = np.array([np.cos(turn), np.sin(turn)])
        outline = wall.radius_at(turn) * around
        widths = np.ptp(outline.T @ around, axis=0) * (np.median(edges) if edges else self.outer[-1])
        return float(widths.mean() if widths.max() < 1.12 * widths.min() else widths.min())


def pot_of(sample: Sample, wall: Wall) -> Pot:
    """The pot that has the top of this wall as its rim."""
    size, angle, z = wall.polar(sample.points)
    off = size - np.interp(z, wall.levels, wall.sizes)
    size, angle, z, off = (values[np.abs(off) < LIP] for values in (size, angle, z, off))
    sector = sector_of(angle)
    inner, outer = np.empty((2, len(wall.levels)))
    for number, level in enumerate(wall.levels):
        own = np.flatnonzero(np.abs(z - level) <= wall.step * (1 if level == wall.levels[-1] else 0.5))
        inner[number] = -np.median(_outermost(sector[own], -size[own]))
        outer[number] = np.median(_outermost(sector[own], size[own]))
    at_top = (np.abs(off) < LIP / 2) & (np.abs(z - wall.levels[-1]) < 2 * wall.step)
    tops = _outermost(sector[at_top], z[at_top])
    rim = np.median(tops)
    tolerance = max(2 * wall.roughness(sample) * wall.radius, 1.5 * deviation(tops - rim), 0.02 * wall.radius)
    pot = Pot(wall, rim, -_widened(-inner), _widened(outer), tolerance, None)
    return replace(pot, soil=_soil(sample, pot))


def _outermost(sector: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The greatest in each sector that has any."""
    found = greatest(sector, values, SECTORS)
    return found[found > -np.inf]


def _widened(values: np.ndarray) -> np.ndarray:
    """The greatest of each and its two neighbours."""
    return np.max([np.r_[values[0], values[:-1]], values, np.r_[values[1:], values[-1]]], axis=0)


def _soil(sample: Sample, pot: Pot) -> Sheet | None:
    """The lowest layer across the upper part of the pot that the plant rises from."""
    wall = pot.wall
    size, _, z = wall.polar(sample.points)
    deepest = pot.rim - min(_DEEPEST_SOIL * wall.radius, 0.8 * (pot.rim - wall.levels[0]))
    is_level = np.abs(sample.normals @ wall.frame.up) > 0.6
    neck = np.interp(z, wall.levels, np.minimum.accumulate(wall.sizes[::-1])[::-1])  # leaves out the top of a stand
    rows = np.flatnonzero(is_level & (size < 0.9 * neck) & (z > deepest) & (z < pot.rim + 0.3 * wall.radius))
    area = np.pi * (0.9 * wall.sizes[-1] * wall.radius / sample.spacing) ** 2
    rows = rows[z[rows].argsort()]
    layers = list(filter(None, (_lowest_layer(sample, pot, rows[skip * len(rows) // 4 :], area) for skip in range(3))))
    # A layer that nothing rises from may be the pot's bottom, seen through holes in the soil.
    for layer in layers:
        height = layer.height(sample.points) - 2 * layer.tolerance
        if ((size < 0.8 * neck) & (height > 0) & (height < 0.2 * wall.radius)).any():
            return layer
    return next(iter(layers), None)


def _lowest_layer(sample: Sample, pot: Pot, rows: np.ndarray, area: float) -> Sheet | None:
    """Among these rows, one that covers a good part of an area, which is in points, and is not above the rim."""
    if len(rows) < max(6, 0.35 * area):
        return None
    wall, points = pot.wall, sample.points[rows]
    z = wall.frame.local(points)[:, 2]
    level = np.sort(z)[int(min(len(rows) / 2, 0.2 * area))]
    frame = Frame(wall.frame.placed(np.array([0, 0, level])), wall.frame.axes)
    layer = Sheet.flat(frame, sample.points[wall.rows], 0.1 * wall.radius).fitted(points, sample.spacing / 3)
    own = z[np.abs(layer.height(points)) <= layer.tolerance]
    is_soil = len(own) >= 0.35 * area and np.quantile(own, 0.3) < pot.rim + pot.tolerance + 0.1 * wall.radius
    return layer if is_soil else None
