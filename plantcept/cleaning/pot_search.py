"""Finds the pot that a plant grows out of, and tells it from a stem, a whorl or a fruit."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.pot import LIP, Pot, pot_of
from plantcept.cleaning.rings import Ring, find_rings
from plantcept.cleaning.sample import Sample
from plantcept.cleaning.sheet import DIRECTIONS
from plantcept.cleaning.wall import Wall, follow_wall, squared_to_lid
from plantcept.ops.geometry.columns import norms

_WALLS = 7  # that are followed
_STEEPEST = np.cos(np.radians(35))  # from an up that is known
_NARROWEST = 4.5  # spacings, as a radius
_DENTED, _WHOLE = 0.55, 0.95  # shares of the way round that a wall goes
_LEAST_SHARE = 0.025  # of the scan's surface


def find_pot(sample: Sample, up: np.ndarray | None) -> Pot | None:
    """The largest pot that a plant grows out of."""
    best, best_area = None, _LEAST_SHARE * len(sample) * sample.spacing**2
    rings = [ring for ring in find_rings(sample) if up is None or abs(ring.axis @ up) > _STEEPEST]
    for _ in range(_WALLS):
        if not rings or (best and best.wall.cover.mean() > _WHOLE):
            break
        ring, *rings = rings
        rings = [other for other in rings if not _is_like(ring, other)]
        close = sample.closer(ring.centre, 4 * ring.radius, ring.radius / 10)
        if ring.radius < 0.8 * _NARROWEST * close.spacing or (wall := follow_wall(close, ring)) is None:
            continue
        rings = [other for other in rings if abs(other.axis @ wall.frame.up) < 0.8 or not _holds(wall, other.centre)]
        is_dented = _DENTED < wall.cover.mean() < _WHOLE and not wall.is_tube and wall.radius > 6 * close.spacing
        for each in filter(None, [wall, squared_to_lid(close, wall) if is_dented else None]):
            area = len(each.rows) * close.spacing**2 * each.cover.mean()
            pot = _right_way_up(close, each, up) if area > best_area and _is_vessel(close, each) else None
            if pot and (each.is_plain(close) or _is_beyond_doubt(sample, close, pot)):
                best, best_area = pot, area
    return best


def _right_way_up(sample: Sample, wall: Wall, up: np.ndarray | None) -> Pot | None:
    upright = [end for end in (wall, wall.flipped()) if up is None or end.frame.up @ up > _STEEPEST]
    ends = [pot_of(sample, end) for end in upright if _taper(end) >= -0.2]
    evidence = [_evidence(sample, end) for end in ends]
    return ends[np.argmax(evidence)] if max(evidence, default=-np.inf) > -np.inf else None


def _taper(wall: Wall) -> float:
    """How fast it widens towards the top."""
    return float(np.median(np.diff(wall.sizes) / np.diff(wall.levels)) * wall.radius)


def _is_beyond_doubt(sample: Sample, close: Sample, pot: Pot) -> bool:
    """A dented or partial wall must be seen in some detail, and have little of the scan beside or under it."""
    is_clear = np.minimum(*pot.clearance(sample.points)) > 2
    is_low = pot.frame.local(sample.points)[:, 2] < pot.rim - pot.wall.step
    is_lowest = np.count_nonzero(is_clear & is_low) < 0.25 * np.count_nonzero(is_clear & ~is_low)
    return bool(is_lowest and pot.wall.radius > 6.5 * close.spacing)


def _is_like(ring: Ring, other: Ring) -> bool:
    return bool(norms(other.centre - ring.centre) < 0.3 * ring.radius and abs(other.axis @ ring.axis) > 0.9)


def _holds(wall: Wall, point: np.ndarray) -> bool:
    size, _, z = wall.polar(point[None])
    return bool(size[0] < 0.7 and wall.levels[0] - wall.step < z[0] < wall.levels[-1] + wall.step)


def _is_vessel(sample: Sample, wall: Wall) -> bool:
    """Smooth, convex, most of the way round, and no ball."""
    outline = wall.radii * np.array([np.cos(wall.angles), np.sin(wall.angles)])
    reach = outline.T @ DIRECTIONS
    dents = (reach.max(axis=0) - reach).min(axis=1) / wall.radius
    is_round = np.sort(wall.cover)[-2] >= 0.75 and wall.cover.mean() >= 0.66
    is_convex, is_wide = np.quantile(dents, 0.8) < 0.08, wall.radius > _NARROWEST * sample.spacing
    is_bellied = 0.25 <= wall.sizes.argmax() / (len(wall.sizes) - 1) <= 0.75
    return bool(is_round and is_convex and is_wide and not (is_bellied and _bulge(sample, wall) > 0.55))


def _bulge(sample: Sample, wall: Wall) -> float:
    """How fast the wall's normals turn upwards with height: 0 on a cone, and 1 on a ball."""
    local, normals = wall.frame.local(sample.points[wall.rows]), sample.normals[wall.rows] @ wall.frame.axes.T
    rise = normals[:, 2] * np.sign((normals * local)[:, :2].sum(axis=1))
    lower, upper = np.array_split(np.c_[rise, local[:, 2] / wall.radius][local[:, 2].argsort()], 2)
    turn, height = np.median(upper, axis=0) - np.median(lower, axis=0)
    return float(turn / max(height, 0.5))


def _evidence(sample: Sample, pot: Pot) -> float:
    """A score for this end being the pot's top; minus infinity if no plant grows out of it."""
    wall, soil = pot.wall, pot.soil
    size, _, z = wall.polar(sample.points)
    size, over = size / wall.sizes[-1], z - pot.rim
    is_clear = np.minimum(*pot.clearance(sample.points)) > 1.5
    grown = over if soil is None else soil.height(sample.points)
    is_growing = is_clear & (size < 0.8) & (grown > 0)
    start = grown.min(where=is_growing, initial=np.inf)
    if np.count_nonzero(is_growing) < 4 or start > 0.3 * wall.radius + 3 * sample.spacing:
        return -np.inf
    if soil is None and over[is_growing].max() < 0.7 * wall.radius:  # only a plant that rises well can hide its soil
        return -np.inf
    # A stem or a whorl goes on beyond the place where it stops being a ring.
    band = (np.abs(size - 1) < LIP) & (over > wall.step) & (over < wall.step + 0.4 * wall.radius)
    goes_on = np.count_nonzero(band) * sample.spacing**2 / (2 * np.pi * 0.4 * wall.radius**2)
    cover, height = wall.cover.mean(), (pot.rim - wall.levels[0]) / wall.radius
    is_plain = wall.is_plain(sample)
    if goes_on > (0.7 if is_plain else 0.3):
        return -np.inf
    if (height > 4 or cover < 0.82) if soil is None else (height > 4 and not is_plain):
        return -np.inf
    greener = np.clip(10 * (sample.greenness[is_growing].mean() - sample.greenness[wall.rows].mean()), 0, 2)
    ends = [
        np.count_nonzero((size < 0.8) & is_end) + 5 for is_end in (over > wall.step, z < wall.levels[0] - wall.step)
    ]
    fuller = np.clip(np.log(ends[0] / ends[1]), -2, 2)
    return float(np.clip(20 * _taper(wall), -2, 2) + 1.5 * (soil is not None) + greener + fuller)
