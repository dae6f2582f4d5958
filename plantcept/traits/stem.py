"""The traits of the main stem and of petioles."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.data.frames import frame
from plantcept.errors import PlantceptError
from plantcept.graph.plant_graph import Axis
from plantcept.interfaces import Reading, Trait
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, circle
from plantcept.shapes.routes import SampleGraph
from plantcept.shapes.tube import fit_tube
from plantcept.traits.architecture import angle_to
from plantcept.traits.blades import blade_of
from plantcept.traits.blades.initial_surface import sensor_noise
from plantcept.traits.records import flags
from plantcept.traits.specimen import Organ, Specimen

_USUAL_HEIGHT = 20.0  # mm
_CLEARANCE = 3.0  # between a node and the middle of the ring, in radii
_TRIES = 12
_RING_POINTS, _FEWEST_POINTS = 60, 10
_SWOLLEN = 1.5  # times the radius nearby; such a circle takes in petioles, roots or soil


class StemLength(Trait):
    """Along the main stem, from the soil or its foot to its last node."""

    organ, unit, trait_id, needs_up = "stem", "mm", "TO:0000576", True

    def __call__(self, organ: Organ) -> Reading:
        curve = main_stem(organ.plant).curve
        curve = curve.between(_soil_level(organ.plant, curve), curve.length)
        return Reading(curve.length, line=curve.points)


class StemDiameter(Trait):
    """Of the circle that fits the main stem on a low internode, or at `diameter_height` above its base."""

    organ, unit, trait_id, needs_up = "stem", "mm", "TO:0020083", True

    def __call__(self, organ: Organ) -> Reading:
        plant = organ.plant
        stem = main_stem(plant)
        readings, problem, is_blurred = [], PlantceptError("no internode shows"), _is_blurred(plant)
        for place, room in _places(plant, stem):
            try:
                readings.append(_diameter(plant.graph.stalks, stem, place, room))
            except PlantceptError as error:
                problem = error
            if readings and not readings[-1].flag and not is_blurred:
                break
        if not readings:
            raise problem
        best = min(readings, key=lambda each: (bool(each.flag), each.value))  # noise and sheaths only ever add to it
        if is_blurred:  # no circle is clear, and leaves may lie along any internode
            best = sorted(readings, key=lambda each: each.value)[len(readings) // 4]
            best = replace(best, flag=flags(best.flag, "the scan is too coarse to show the stem's outline"))
        if plant.diameter_height is None or plant.has_unit:
            return best
        return replace(best, flag=flags("the scan has no unit, so this was taken a tenth of the way up", best.flag))


class PetioleLength(Trait):
    """Along its axis, from the stem to the blade or the first leaflets. Without a petiole class, it is the leaf's."""

    organ, also, unit, trait_id = "petiole", ("leaf",), "mm", "TO:0000766"

    def __call__(self, organ: Organ) -> Reading | None:
        if organ.kind == "petiole":
            axis = organ.fit(petiole_of)
            return Reading(axis.length, line=axis.points[::4])
        if organ.plant.has("petiole") or not organ.lateral.parent.is_seen.any():
            return None
        leaf, base = organ.lateral, organ.fit(blade_of).midrib.points[0]
        way = leaf.position[None]
        if leaf.axis:
            curve = leaf.axis.curve
            way = curve.points[: max(int(np.searchsorted(curve.places, curve.project(base[None])[0][0])), 1)]
        petiole = Curve(np.vstack([way, base]))
        is_seen = petiole.length > np.median(organ.spacing[:, 0])  # a mere residue would get a vast relative rate
        return Reading(petiole.length if is_seen else 0.0, line=petiole.points)


class PetioleAngle(Trait):
    """Between the upward stem and the line from one end of the petiole to the other."""

    organ, unit, trait_id, needs_up = "petiole", "deg", "TO:0000206", True

    def __call__(self, organ: Organ) -> Reading:
        stem, ends = main_stem(organ.plant), organ.fit(petiole_of).points[[0, -1]]
        return angle_to(stem.direction(stem.curve.project(ends[:1])[0][0]), *ends)


def main_stem(plant: Specimen) -> Axis:
    """Or an error, if the plant shows none."""
    plant.organs("stem")
    if not plant.graph.stem.is_seen.any():
        raise PlantceptError("too few points on the stem")
    if plant.graph.is_rosette:
        raise PlantceptError("a rosette has no stem")
    return plant.graph.stem


def petiole_of(petiole: Organ) -> Curve:
    """The axis of a labelled petiole, from the stem to the blade. Use as `petiole.fit(petiole_of)`."""
    petiole.require(8)
    points = petiole.points[:600]
    axis = Curve.through(points, SampleGraph(points, 24).lengthwise(), 2 if len(points) > 30 else 1)
    places, offsets, _ = axis.project(points)
    bends = 1 if len(points) < 30 else int(min(1 + axis.length / (10 * norms(offsets).mean() + 1e-300), 3))
    axis = fit_tube(points, Curve.through(points, places, bends), bends, 1).axis
    stem, ends = petiole.plant.points("stem")[:3000], axis.points[[0, -1]]
    gaps = norms(ends[:, None] - (stem if len(stem) else petiole.plant.foot[None])).min(axis=1)
    return Curve(axis.points[::-1]) if (gaps + 0.05 * ends[:, 2]).argmin() else axis


def _places(plant: Specimen, stem: Axis) -> list[tuple[float, float]]:
    """Places on the stem to try, the best first, and how far a ring may reach from each."""
    soil, length = _soil_level(plant, stem.curve), stem.curve.length
    height = _USUAL_HEIGHT if plant.diameter_height is None else plant.diameter_height
    wanted = soil + height if plant.has_unit else length / 10
    if plant.diameter_height is not None:
        if wanted > length:
            raise PlantceptError(f"the stem is shorter than {height:g} mm")
        return [(wanted, np.inf)]
    nodes = np.sort([max(soil, 0), *(lateral.place for lateral in stem.borne), length]).clip(0, length)
    clearance = min(_CLEARANCE * np.quantile(stem.radii, 0.3), np.diff(nodes).max() / 2)
    places = np.minimum(np.maximum(wanted, nodes[:-1] + clearance), nodes[1:] - clearance)
    places = np.append(places, (nodes[:-1] + nodes[1:]) / 2)
    rooms = np.abs(places[:, None] - nodes).min(axis=1)
    free = np.flatnonzero(rooms >= 0.99 * clearance)
    return [(places[each], rooms[each]) for each in free[np.abs(places[free] - wanted).argsort()][:_TRIES]]


def _diameter(stalks: np.ndarray, stem: Axis, place: float, room: float) -> Reading:
    """Of the tube through a short piece of the stem. Sparse scans need a longer piece to show its circle."""
    radius, centre = float(stem.radius(place)), stem.curve.at(np.array([place]))
    stalks = stalks[norms(stalks - centre) < 12 * radius]
    places, offsets, _ = stem.curve.project(stalks)
    away = np.where(norms(offsets) < 2.5 * radius, np.abs(places - place), np.inf)
    half = np.clip(np.sort(away)[:_RING_POINTS].max(initial=0), 1.5 * radius, np.clip(room, 4 * radius, 8 * radius))
    if len(points := stalks[away <= half]) < _FEWEST_POINTS:
        raise PlantceptError("too few points on the stem at that height")
    ring = fit_tube(points, Curve(centre + np.outer(np.linspace(-half, half, 9), stem.direction(place))), 1, 0)
    ring = fit_tube(points, ring.axis, 1, 0)  # if one side shows, the start was far off centre
    radius = float(ring.radii[0])
    if ring.cover < 0.1 or ring.scatter > 0.7 * radius:
        raise PlantceptError("the points at that height do not show a circle")
    nearby = min(np.median(stem.radius(np.linspace(0, end, 15))) for end in (place, stem.curve.length / 2))
    flag = flags(
        f"only {len(points)} points" if len(points) < _RING_POINTS / 2 else "",
        "the points at that height lie loosely on a circle" if ring.scatter > 0.4 * radius else "",
        "much thicker than the stem nearby, as where leaves join" if radius > _SWOLLEN * nearby else "",
    )
    line = circle(ring.axis.at(ring.axis.project(centre)[0]), radius, frame(ring.axis.tangents[0]))
    return Reading(2 * radius, flag, "diameter", line)


def _is_blurred(plant: Specimen) -> bool:
    try:
        return bool(plant.blades and plant.whole.fit(sensor_noise).blur)
    except Exception:  # the leaves' own traits report it
        return False


def _soil_level(plant: Specimen, axis: Curve) -> float:
    return float(axis.project(plant.base[None])[0][0]) if len(plant.points("ground")) else 0.0
