"""Finds a pot and its soil, and tells it from a stem, a whorl or a fruit."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from plantcept.cleaning.rings import Ring, find_rings
from plantcept.cleaning.sample import Frame, Sample, deviation, lengths
from plantcept.cleaning.sheet import DIRECTIONS, Sheet
from plantcept.cleaning.wall import SECTORS, Wall, follow_wall, sector_of, squared_to_lid

_WALLS = 6  # that are followed
_STEEPEST = np.cos(np.radians(35))  # from an up that is known
_LIP = 0.25  # of the radius
_DEEPEST_SOIL = 1.3  # radii under the rim
_LEAST_SHARE = 0.025  # of the scan's surface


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
        is_rim = (np.abs(z - self.rim + wall.step / 2) < wall.step) & (np.abs(size - self.outer[-1]) < _LIP / 2)
        sector = sector_of(angle[is_rim])
        edges = [np.quantile(size[is_rim][sector == each], 0.9) for each in np.unique(sector)]
        turn = np.linspace(-np.pi, np.pi, 180, endpoint=False)
        around = np.array([np.cos(turn), np.sin(turn)])
        outline = np.interp(turn, wall.angles, wall.radii, period=2 * np.pi) * around
        widths = np.ptp(outline.T @ around, axis=0) * (np.median(edges) if edges else self.outer[-1])
        return float(widths.mean() if widths.max() < 1.12 * widths.min() else widths.min())


def find_pot(sample: Sample, up: np.ndarray | None) -> Pot | None:
    """The pot that a plant grows out of."""
    best, best_area = None, _LEAST_SHARE * len(sample) * sample.spacing**2
    rings = [ring for ring in find_rings(sample) if up is None or abs(ring.axis @ up) > _STEEPEST]
    for _ in range(_WALLS):
        if not rings:
            break
        ring, *rings = rings
        rings = [other for other in rings if not _is_like(ring, other)]
        close = sample.closer(ring.centre, 4 * ring.radius, ring.radius / 10)
        wall = follow_wall(close, ring)
        if wall is None:
            continue
        rings = [other for other in rings if abs(other.axis @ wall.frame.up) < 0.8 or not _holds(wall, other.centre)]
        is_dented = 0.6 < wall.cover.mean() < 0.95
        for each in filter(None, [wall, is_dented and squared_to_lid(close, wall)]):
            area = len(each.rows) * close.spacing**2 * each.cover.mean()
            if area > best_area and _is_vessel(close, each) and (pot := _right_way_up(close, each, up)):
                best, best_area = pot, area
        if best and best.wall.cover.mean() > 0.95:
            break
    return best


def _right_way_up(sample: Sample, wall: Wall, up: np.ndarray | None) -> Pot | None:
    ends = [_pot(sample, end) for end in (wall, wall.flipped()) if up is None or end.frame.up @ up > _STEEPEST]
    evidence = [_evidence(sample, end) for end in ends]
    return ends[np.argmax(evidence)] if max(evidence, default=-np.inf) > -np.inf else None


def _is_like(ring: Ring, other: Ring) -> bool:
    return bool(lengths(other.centre - ring.centre) < 0.3 * ring.radius and abs(other.axis @ ring.axis) > 0.9)


def _holds(wall: Wall, point: np.ndarray) -> bool:
    size, _, z = wall.polar(point[None])
    return bool(size[0] < 0.7 and wall.levels[0] - wall.step < z[0] < wall.levels[-1] + wall.step)


def _is_vessel(sample: Sample, wall: Wall) -> bool:
    """Smooth, convex, most of the way round, and no ball."""
    outline = wall.radii * np.array([np.cos(wall.angles), np.sin(wall.angles)])
    reach = outline.T @ DIRECTIONS
    dents = (reach.max(axis=0) - reach).min(axis=1) / wall.radius
    is_round = np.sort(wall.cover)[-2] >= 0.75 and wall.cover.mean() >= 0.7
    is_convex, is_wide = np.quantile(dents, 0.8) < 0.08, wall.radius > 4.5 * sample.spacing
    return bool(is_round and is_convex and is_wide and _bulge(sample, wall) < 0.6)


def _bulge(sample: Sample, wall: Wall) -> float:
    """How fast the wall's normals turn upwards with height: 0 on a cone, and 1 on a ball."""
    local, normals = wall.frame.local(sample.points[wall.rows]), sample.normals[wall.rows] @ wall.frame.axes.T
    rise = normals[:, 2] * np.sign((normals * local)[:, :2].sum(axis=1))
    lower, upper = np.array_split(np.c_[rise, local[:, 2] / wall.radius][local[:, 2].argsort()], 2)
    turn, height = np.median(upper, axis=0) - np.median(lower, axis=0)
    return float(turn / max(height, 0.5))


def _pot(sample: Sample, wall: Wall) -> Pot:
    size, angle, z = wall.polar(sample.points)
    sector, off = sector_of(angle), size - np.interp(z, wall.levels, wall.sizes)
    is_near = np.abs(off) < _LIP
    inner, outer = np.empty((2, len(wall.levels)))
    for number, level in enumerate(wall.levels):
        own = is_near & (np.abs(z - level) <= wall.step * (1 if level == wall.levels[-1] else 0.5))
        inner[number] = -np.median(_greatest(sector[own], -size[own]))
        outer[number] = np.median(_greatest(sector[own], size[own]))
    at_top = (np.abs(off) < _LIP / 2) & (np.abs(z - wall.levels[-1]) < 2 * wall.step)
    tops = _greatest(sector[at_top], z[at_top])
    rim = float(np.median(tops))
    tolerance = max(2 * wall.roughness(sample) * wall.radius, 1.5 * deviation(tops - rim), 0.02 * wall.radius)
    pot = Pot(wall, rim, minimum_filter1d(inner, 3), maximum_filter1d(outer, 3), tolerance, None)
    return replace(pot, soil=_soil(sample, pot))


def _greatest(sector: np.ndarray, values: np.ndarray) -> np.ndarray:
    """In each sector that has any."""
    greatest = np.full(SECTORS, -np.inf)
    np.maximum.at(greatest, sector, values)
    return greatest[greatest > -np.inf]


def _soil(sample: Sample, pot: Pot) -> Sheet | None:
    """The lowest layer across the upper part of the pot."""
    wall = pot.wall
    size, _, z = wall.polar(sample.points)
    deepest = pot.rim - min(_DEEPEST_SOIL * wall.radius, 0.8 * (pot.rim - wall.levels[0]))
    is_level = np.abs(sample.normals @ wall.frame.up) > 0.6
    rows = np.flatnonzero(is_level & (size < 0.9 * wall.sizes[-1]) & (z > deepest) & (z < pot.rim + 0.3 * wall.radius))
    area = np.pi * (0.9 * wall.sizes[-1] * wall.radius / sample.spacing) ** 2
    if len(rows) < max(6, 0.2 * area):
        return None
    level = float(np.sort(z[rows])[int(min(len(rows) / 2, 0.2 * area))])
    frame = Frame(wall.frame.placed(np.array([0, 0, level])), wall.frame.axes)
    soil = Sheet.flat(frame, sample.points[wall.rows], 0.1 * wall.radius).fitted(
        sample.points[rows], sample.spacing / 3
    )
    on = rows[np.abs(soil.height(sample.points[rows])) <= soil.tolerance]
    is_soil = len(on) >= 0.35 * area and np.quantile(z[on], 0.3) < pot.rim + pot.tolerance + 0.05 * wall.radius
    return soil if is_soil else None


def _evidence(sample: Sample, pot: Pot) -> float:
    """How much speaks for a plant that grows out of this end; minus infinity if none does."""
    wall, soil = pot.wall, pot.soil
    size, _, z = wall.polar(sample.points)
    size, over = size / wall.sizes[-1], z - pot.rim
    is_clear = np.minimum(*pot.clearance(sample.points)) > 1.5
    is_growing = is_clear & (size < 0.8) & (soil is not None or over > 0)
    start = (over if soil is None else soil.height(sample.points)).min(where=is_growing, initial=np.inf)
    if np.count_nonzero(is_growing) < 4 or start > 0.5 * wall.radius + 3 * sample.spacing:
        return -np.inf
    # A stem or a whorl goes on beyond the place where it stops being a ring.
    band = (np.abs(size - 1) < _LIP) & (over > wall.step) & (over < wall.step + 0.4 * wall.radius)
    goes_on = np.count_nonzero(band) * sample.spacing**2 / (2 * np.pi * 0.4 * wall.radius**2)
    taper = np.median(np.diff(wall.sizes) / np.diff(wall.levels)) * wall.radius
    cover, height = wall.cover.mean(), (pot.rim - wall.levels[0]) / wall.radius
    is_plain = cover > 0.9 and wall.roughness(sample) < 0.03
    if taper < -0.2 or goes_on > (0.7 if is_plain else 0.3):
        return -np.inf
    if (height > 4 or cover < 0.82) if soil is None else (height > 4 and not is_plain):
        return -np.inf
    greener = np.clip(10 * (sample.greenness[is_growing].mean() - sample.greenness[wall.rows].mean()), 0, 2)
    ends = [
        np.count_nonzero((size < 0.8) & is_end) + 5 for is_end in (over > wall.step, z < wall.levels[0] - wall.step)
    ]
    fuller = np.clip(np.log(ends[0] / ends[1]), -2, 2)
    return float(np.clip(20 * taper, -2, 2) + 1.5 * (soil is not None) + greener + fuller)
