"""The traits of the main stem and of petioles."""

from __future__ import annotations

import numpy as np

from plantcept.data.frames import frame
from plantcept.errors import PlantceptError
from plantcept.interfaces import Reading, Trait
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, circle, degrees_between
from plantcept.shapes.tube import fit_tube
from plantcept.traits.records import flags
from plantcept.traits.shoot import petiole_of, shoot_of
from plantcept.traits.specimen import Organ

_RING_POINTS = 60
_SWOLLEN = 1.5  # times the radius lower down; a stem narrows upwards, so such a circle takes in petioles


class StemLength(Trait):
    """Along the main stem, from the soil or its foot to its last node."""

    organ, unit, trait_id, needs_up = "stem", "mm", "TO:0000576", True

    def __call__(self, organ: Organ) -> Reading:
        shoot = organ.plant.whole.fit(shoot_of)
        axis = shoot.stem.axis.between(_soil_level(organ, shoot.stem.axis), shoot.stem.axis.length)
        return Reading(axis.length, shoot.flag, line=axis.points[::2])


class StemDiameter(Trait):
    """Of the circle that fits the main stem at `diameter_height` above its base."""

    organ, unit, trait_id, needs_up = "stem", "mm", "TO:0020083", True

    def __call__(self, organ: Organ) -> Reading:
        plant = organ.plant
        shoot = plant.whole.fit(shoot_of)
        axis, flag = shoot.stem.axis, ""
        place = _soil_level(organ, axis) + plant.diameter_height
        if not plant.has_unit:
            place, flag = axis.length / 10, "the scan has no unit, so this was taken a tenth of the way up"
        if place > axis.length:
            raise PlantceptError(f"the stem is shorter than {plant.diameter_height:g} mm")

        places, offsets, _ = axis.project(shoot.points)
        radius, away = float(shoot.stem.radius(place)), np.abs(places - place)
        away[norms(offsets) > 2 * radius + 3 * shoot.stem.scatter] = np.inf
        # A sparse scan needs a longer piece of stem to show its circle.
        half = np.clip(np.sort(away)[:_RING_POINTS][-1], 1.5 * radius, 8 * radius)
        if (away <= half).sum() < 10:
            raise PlantceptError("too few points on the stem at that height")
        ring = fit_tube(shoot.points[away <= half], axis.between(place - half, place + half), 1, 0)
        radius = float(ring.radii[0])
        if ring.cover < 0.1 or ring.scatter > 0.7 * radius:
            raise PlantceptError("the points at that height do not show a circle")
        if ring.scatter > 0.4 * radius:
            flag = "the points at that height lie loosely on a circle"
        if radius > _SWOLLEN * np.median(shoot.stem.radius(np.linspace(0, place, 9))):
            flag = flags(flag, "much thicker than lower down, as where leaves join; try another --diameter-height")
        centre = ring.axis.at(ring.axis.project(axis.at(np.array([place])))[0])
        line = circle(centre, radius, frame(ring.axis.tangents[0]))
        return Reading(2 * radius, flags(flag, shoot.flag), "diameter", line)


class PetioleLength(Trait):
    """Along its axis, from the stem to the blade."""

    organ, unit, trait_id = "petiole", "mm", "TO:0000766"

    def __call__(self, organ: Organ) -> Reading:
        axis = organ.fit(petiole_of)
        return Reading(axis.length, line=axis.points[::4])


class PetioleAngle(Trait):
    """Between the upward stem and the line from one end of the petiole to the other."""

    organ, unit, trait_id, needs_up = "petiole", "deg", "TO:0000206", True

    def __call__(self, organ: Organ) -> Reading:
        stem = organ.plant.whole.fit(shoot_of).stem
        ends = organ.fit(petiole_of).points[[0, -1]]
        return angle_to(stem.direction(stem.axis.project(ends[:1])[0][0]), *ends)


def angle_to(direction: np.ndarray, start: np.ndarray, end: np.ndarray) -> Reading:
    arm = start + direction * norms(end - start) / 2
    return Reading(degrees_between(direction, end - start), kind="angle", line=np.array([arm, start, end]))


def _soil_level(stem: Organ, axis: Curve) -> float:
    return float(axis.project(stem.plant.base[None])[0][0]) if len(stem.plant.points("ground")) else 0.0
