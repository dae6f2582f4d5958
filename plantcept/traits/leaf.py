"""The traits of a leaf or leaflet."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.interfaces import Reading, Trait
from plantcept.shapes.curve import degrees_between
from plantcept.traits.blades import blade_of
from plantcept.traits.records import flags
from plantcept.traits.shoot import Shoot, shoot_of
from plantcept.traits.specimen import Organ
from plantcept.traits.stem import angle_to

_UPRIGHT = 85.0  # a steeper leaf points nowhere in particular
_BUD_POINTS = 12  # too few to show a direction, as of the youngest leaf
_WHORL = 0.12  # the share of the stem, at its top, from which leaves spring at no telling height


class LeafLength(Trait):
    """Along the midrib, from the base of the blade to its tip."""

    organ, unit, trait_id = "leaf", "mm", "TO:0000135"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        return Reading(blade.midrib.length, blade.midrib_flag, "length", blade.midrib.points[::2])


class LeafWidth(Trait):
    """The greatest, across the midrib and along the surface."""

    organ, unit, trait_id = "leaf", "mm", "TO:0000370"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        return Reading(blade.width, blade.midrib_flag, "width", blade.section.points[::2])


class LeafArea(Trait):
    """Of one side, within the outline."""

    organ, unit, trait_id = "leaf", "mm2", "TO:0000540"

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        return Reading(blade.area, blade.flag)


class LeafAngle(Trait):
    """Between the upward main stem, where the leaf joins it, and the line from the blade's base to its tip."""

    organ, unit, trait_id, needs_up = "leaf", "deg", "TO:0000206", True

    def __call__(self, organ: Organ) -> Reading:
        blade, shoot = organ.fit(blade_of), organ.plant.whole.fit(shoot_of)
        upwards = shoot.stem.direction(shoot.attachments[organ].place)
        return replace(angle_to(upwards, *blade.midrib.points[[0, -1]]), flag=flags(blade.midrib_flag, shoot.flag))


class LeafInclination(Trait):
    """Of the line from base to tip, above the horizontal. A leaf that hangs has a negative one."""

    organ, unit, needs_up = "leaf", "deg", True

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        x, y, z = blade.chord
        return Reading(np.degrees(np.arctan2(z, np.hypot(x, y))), blade.midrib_flag)


class LeafAzimuth(Trait):
    """Of the line from base to tip, anticlockwise from above."""

    organ, unit, needs_up = "leaf", "deg", True

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        x, y, z = blade.chord
        steep = "the leaf is nearly vertical" if np.degrees(np.arctan2(abs(z), np.hypot(x, y))) > _UPRIGHT else ""
        return Reading(np.degrees(np.arctan2(y, x)) % 360, flags(blade.midrib_flag, steep))


class LeafRank(Trait):
    """1 for the leaf that joins the main stem lowest. The leaflets of a leaf share its rank."""

    organ, unit, needs_up = "leaf", "count", True

    def __call__(self, organ: Organ) -> Reading:
        ranks, flag = organ.plant.whole.fit(_ranks)
        return Reading(ranks[organ], flag)


def _ranks(whole: Organ) -> tuple[dict[Organ, int], str]:
    plant = whole.plant
    try:
        shoot = whole.fit(shoot_of)
    except PlantceptError:
        # The old leaves of a rosette lie outermost and lowest.
        lean = {
            leaf: degrees_between(leaf.points.mean(axis=0) - plant.foot, np.eye(3)[2]) for leaf in plant.organs("leaf")
        }
        order = sorted(lean, key=lambda leaf: -lean[leaf])
        return {leaf: rank for rank, leaf in enumerate(order, 1)}, "without a stem, ranked from the outermost inwards"
    attachments = shoot.attachments
    ranks: dict[object, int] = {}
    owners = {leaf: each.stalk if plant.leaf_instance == "leaflet" else leaf for leaf, each in attachments.items()}
    for leaf in sorted(attachments, key=lambda leaf: _rank_order(leaf, shoot)):
        ranks.setdefault(owners[leaf], len(ranks) + 1)
    return {leaf: ranks[owner] for leaf, owner in owners.items()}, shoot.flag


def _rank_order(leaf: Organ, shoot: Shoot) -> tuple[float, float]:
    """Lowest first. The leaves of a whorl all leave the stem at its top, and there the older lean out further."""
    place, length = shoot.attachments[leaf].place, shoot.stem.axis.length
    if place < (1 - _WHORL) * length or leaf.plant.leaf_instance == "leaflet":
        return place, leaf.points[:, 2].mean()
    if len(leaf.points) < _BUD_POINTS:
        return length, 0.0
    outwards = leaf.points.mean(axis=0) - shoot.stem.axis.points[-1]
    return length, -degrees_between(outwards, shoot.stem.direction(length))
