"""The traits of a leaf or leaflet."""

from __future__ import annotations

import numpy as np

from plantcept.interfaces import Reading, Trait
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import unit
from plantcept.traits.architecture import angle_to
from plantcept.traits.blades import blade_of
from plantcept.traits.records import flags
from plantcept.traits.specimen import Organ
from plantcept.traits.stem import main_stem

_UPRIGHT = 85.0  # a steeper leaf points nowhere in particular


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
        blade, stem = organ.fit(blade_of), main_stem(organ.plant)
        upwards = stem.direction(organ.plant.graph.on_stem(organ.lateral).place)
        return angle_to(upwards, blade.midrib.points[0], blade.midrib.points[-1], blade.midrib_flag)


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


class LeafBaseAngle(Trait):
    """Between the upward stem or branch that bears the leaf, and the first fifth of its midrib."""

    organ, unit, needs_up = "leaf", "deg", True

    def __call__(self, organ: Organ) -> Reading:
        blade, leaf, graph = organ.fit(blade_of), organ.lateral, organ.plant.graph
        upwards = np.eye(3)[2] if graph.is_rosette and leaf.parent is graph.stem else leaf.parent.direction(leaf.place)
        start, end = blade.midrib.at(blade.midrib.length * np.array([0, 0.2]))
        return angle_to(upwards, start, end, blade.midrib_flag)


class LeafDroop(Trait):
    """How far the midrib turns down, from its first fifth to its last. It is negative if the leaf curls up."""

    organ, unit, needs_up = "leaf", "deg", True

    def __call__(self, organ: Organ) -> Reading:
        blade = organ.fit(blade_of)
        stations = blade.midrib.at(np.linspace(0, blade.midrib.length, 6))
        fifths = np.diff(stations, axis=0)
        outwards = unit(blade.midrib.points[:, :2].mean(axis=0) - blade.midrib.points[0, :2])
        pitch = np.unwrap(np.arctan2(fifths[:, 2], np.copysign(norms(fifths * [1, 1, 0]), fifths[:, :2] @ outwards)))
        line = np.array([stations[4] + fifths[0], *stations[4:]])
        return Reading(np.degrees(pitch[0] - pitch[-1]), blade.midrib_flag, "angle", line)


class LeafRank(Trait):
    """1 for the leaf that joins the main stem lowest. The leaves of branches follow those of the main stem."""

    organ, unit, needs_up = "leaf", "count", True

    def __call__(self, organ: Organ) -> Reading:
        graph = organ.plant.graph
        flag = "without a stem, ranked from the outermost inwards" if graph.is_rosette else ""
        return Reading(graph.of_kind("leaf").index(organ.lateral) + 1, flag)


class LeafletLength(LeafLength):
    organ, trait_id = "leaflet", ""


class LeafletWidth(LeafWidth):
    organ, trait_id = "leaflet", ""


class LeafletArea(LeafArea):
    organ, trait_id = "leaflet", ""


class LeafletAngle(LeafAngle):
    organ, trait_id = "leaflet", ""


class LeafletInclination(LeafInclination):
    organ, trait_id = "leaflet", ""


class LeafletAzimuth(LeafAzimuth):
    organ, trait_id = "leaflet", ""
