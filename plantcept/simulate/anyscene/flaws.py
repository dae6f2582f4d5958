"""Gaps, shadows and floaters for any cloud of finite points, simulated or real, in any unit."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import GROUND_NAMES, NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.labels.plots import PLANT_FIELD
from plantcept.simulate.anyplant.random_draws import ripples, scaled
from plantcept.simulate.anyscene.labels import LARGE, NO_PLANT, clutter_labels, is_of, labelled
from plantcept.simulate.anyscene.sampling import Sampling
from plantcept.simulate.mesh import lengths
from plantcept.simulate.occlusion import depth_behind
from plantcept.simulate.scenes import floating

MOST_LOST = 0.25  # the share of the points that gaps may take

_FEWEST_POINTS = 20  # of a cloud, and of an organ that gets a gap
_MOST_GAPS = 80
_LEAST_LEFT = 0.45  # of an organ's points


def check_upright(cloud: Cloud) -> None:
    if cloud.up not in (None, "+z"):
        raise PlantceptError(f"{cloud.name}: turn it so that +z is up, not {cloud.up}")
    _check_points(cloud)


def _check_points(cloud: Cloud) -> None:
    if len(cloud) < _FEWEST_POINTS or not np.isfinite(cloud.coord).all():
        raise PlantceptError(f"{cloud.name}: it needs at least {_FEWEST_POINTS} points, all finite")


def with_gaps(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """With blades and stalks cut into pieces or narrowed to a neck, as a lidar in the field leaves them."""
    _check_points(cloud)
    chance = rng.uniform(0.15, 0.7)
    cuts = [(rows, share) for rows, share in _parts(cloud) for _ in range(rng.binomial(round(3 / share**0.6), chance))]
    is_kept, budget = np.ones(len(cloud), bool), int(MOST_LOST * len(cloud))
    for number in rng.permutation(len(cuts))[:_MOST_GAPS]:
        rows, share = cuts[number]
        lost = rows[_in_gap(cloud.coord[rows], share, rng) & is_kept[rows]]
        if len(lost) <= budget and is_kept[rows].sum() - len(lost) >= _LEAST_LEFT * len(rows):
            is_kept[lost] = False
            budget -= len(lost)
    return cloud[is_kept]


def _parts(cloud: Cloud) -> list[tuple[np.ndarray, float]]:
    """The rows of each organ, or of a plant's class without instances; and the share of their extent that one spans."""
    unknown = np.full(len(cloud), NO_INSTANCE)
    given = cloud.segment, cloud.instance, cloud.fields.get(PLANT_FIELD)
    segment, instance, plant = (unknown if each is None else each for each in given)
    clutter = [each.id for each in cloud.classes if each.name in (*NO_PLANT, *GROUND_NAMES) and each.name != "stake"]
    order = np.lexsort([segment, instance, plant])
    starts = 1 + np.flatnonzero(np.diff(np.c_[segment, instance, plant][order], axis=0).any(axis=1))
    parts = [rows for rows in np.split(order, starts) if len(rows) >= _FEWEST_POINTS]
    return [(rows, 1 if instance[rows[0]] >= 0 else 0.22) for rows in parts if segment[rows[0]] not in clutter]


def _in_gap(coord: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Which points lie in a band across an organ that is about this `share` of their extent long."""
    length = share * float(np.linalg.norm(np.ptp(coord, axis=0)))
    # Narrow places are lost first, so the gap is put at the sparser of two.
    trials = coord[rng.integers(len(coord), size=2)]
    offsets = coord - min(trials, key=lambda place: np.count_nonzero(lengths(coord - place) < 0.05 * length))
    is_near = lengths(offsets) <= 0.3 * length
    middle = offsets[is_near].mean(axis=0)
    _, across, along = np.linalg.eigh((offsets[is_near] - middle).T @ (offsets[is_near] - middle))[1].T
    aside = np.abs(offsets @ across)
    # The pieces mostly taper towards the gap.
    half_width = length * scaled(rng, 0.02, 0.11) + rng.uniform(0, 1.2) * np.minimum(aside, 0.06 * length)
    is_lost = is_near & (np.abs(offsets @ (along + rng.normal(0, 0.25) * across)) < half_width)
    return is_lost & (aside > 0.008 * length) if rng.random() < 0.25 else is_lost


def seen_from_above(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """The points that a camera overhead would see."""
    return seen_from(cloud, (rng.uniform(0, 360), rng.uniform(72, 90)))


def seen_from_one_side(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """The points that one camera beside the plant would see."""
    return seen_from(cloud, (rng.uniform(0, 360), rng.uniform(0, 45)))


def seen_from(cloud: Cloud, view: tuple[float, float]) -> Cloud:
    """The points that nothing hides from a distant camera at this azimuth and elevation."""
    check_upright(cloud)
    # A pixel must hold several points of a surface, or what is behind would show through.
    pixel = max(2 * Sampling.of(cloud.coord).spacing, np.ptp(cloud.coord, axis=0).max() / 2000)
    return cloud[depth_behind(cloud.coord, view, pixel) < 1.8 * pixel]


def frayed(cloud: Cloud, lost: int, rng: np.random.Generator) -> Cloud:
    """Without so many points of its ground and walls, which fade out in patches towards the edge of a scan."""
    rows = np.flatnonzero(is_of(cloud.segment, *LARGE))
    if not lost or not len(rows):
        return cloud
    distance = lengths(cloud.coord[rows] - np.median(cloud.coord, axis=0))
    spread = float(np.sqrt(np.mean(distance**2))) or 1.0
    patches = ripples(cloud.coord[rows], spread * scaled(rng, 0.3, 1.5), rng)[:, 0]
    faintness = distance / spread + scaled(rng, 0.05, 0.5) * patches
    faintness += rng.normal(0, scaled(rng, 0.01, 0.15), len(rows))
    return cloud[np.delete(np.arange(len(cloud)), rows[np.argsort(-faintness)[:lost]])]


def floaters(cloud: Cloud, count: int, size: float, rng: np.random.Generator) -> Cloud:
    """Stray points for a scene whose plant has this `size`: in clumps, far off, or in a haze near surfaces."""
    source = cloud[rng.integers(len(cloud), size=count)]
    if (chance := rng.random()) < 0.5:
        coord = floating(cloud.coord, count, rng)
    elif chance < 0.62:
        coord = source.coord + rng.normal(0, size * scaled(rng, 0.3, 2.5), (count, 3))
    else:
        away = rng.normal(size=(count, 3))
        distance = size * scaled(rng, 0.015, 0.06) * (1 + rng.exponential(size=count))
        coord = source.coord + away * (distance / lengths(away))[:, None]
    color = source.color
    if color is not None:
        color = color + rng.random((count, 1)) * rng.random() * (rng.random() - color)
    return labelled(coord, color, clutter_labels("noise", count))
