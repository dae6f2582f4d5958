"""The main stem, and where along it each leaf and petiole is attached."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, degrees_between
from plantcept.shapes.routes import SampleGraph
from plantcept.shapes.tube import Tube, fit_tube
from plantcept.traits.blades import blade_of
from plantcept.traits.specimen import Organ, Specimen
from plantcept.traits.stalks import StalkTree

_FEWEST_POINTS = 20
_TUBE_POINTS = 1_500
_LEAFLETS = 9  # the most that one leaf is taken to have
_TURN, _NARROWING = 15.0, 0.7  # either tells the last petiole from the stem that it seems to continue


class Attachment(NamedTuple):
    place: float  # along the main stem's axis
    stalk: object  # equal for the leaflets of one leaf


@dataclass(frozen=True)
class Shoot:
    stem: Tube  # from the foot to the last node
    points: np.ndarray  # of the main stem
    attachments: dict[Organ, Attachment]  # of leaves

    @property
    def flag(self) -> str:
        """A path through a thicket of sparse stalks gives a wide tube with its points all over."""
        loose = self.stem.scatter > max(0.025 * self.stem.axis.length, 0.3 * np.median(self.stem.radii))
        return "the main stem could not be traced clearly" if loose else ""


def shoot_of(whole: Organ) -> Shoot:
    """Use as `plant.whole.fit(shoot_of)`."""
    plant = whole.plant
    plant.organs("stem")
    if len(plant.points("stem")) < _FEWEST_POINTS:
        raise PlantceptError("too few points on the stem")
    points = plant.points("stem")
    tree = StalkTree(points, plant.foot)
    joints = _joints(plant)
    borne = tree.nearest(np.array([*joints.values()]).reshape(-1, 3))
    leaves = tree.carried(np.bincount(borne, minlength=len(tree.parent)))
    path = tree.heaviest_path(leaves + 3 * tree.carried(tree.mass))
    path = path[: _last_node(tree, path, points, leaves, 2 if plant.leaf_instance == "leaflet" else 0) + 1]
    if len(path) < 2:
        raise PlantceptError("a rosette has no stem")

    guess = Curve(tree.centres[path])
    radius = float(np.median(norms(guess.project(points[np.isin(tree.segment, path)][:_TUBE_POINTS])[1])))
    bends = int(min(2 + guess.length / (30 * radius + 1e-300), 8, len(path) - 1))
    guess = Curve.through(guess.points, guess.places, max(bends - 1, 1))
    stem = fit_tube(points[np.isin(tree.segment, path)][:_TUBE_POINTS], guess, max(bends - 1, 1), 1)
    # Petioles pull that fit aside where they are crowded, so fit again to the points that it shows to be stem.
    places, offsets, _ = stem.axis.project(points)
    own = points[(norms(offsets) < 1.3 * stem.radius(places) + 3 * stem.scatter) & (places < stem.axis.length)]
    stem = fit_tube(own[:_TUBE_POINTS], stem.axis, bends, min(bends, 3))

    main = {*path.tolist()}
    attachments = {
        leaf: _attachment(stem, tree, joint, tree.way_down(int(segment), main))
        for (leaf, joint), segment in zip(joints.items(), borne, strict=True)
    }
    if _is_rosette(stem, attachments, plant):
        raise PlantceptError("a rosette has no stem")
    return Shoot(stem, own, attachments)


def petiole_of(petiole: Organ) -> Curve:
    """A petiole's axis, from the stem to the blade. Use as `petiole.fit(petiole_of)`."""
    petiole.require(8)
    points = petiole.points[:600]
    axis = Curve.through(points, SampleGraph(points, 24).lengthwise(), 2 if len(points) > 30 else 1)
    places, offsets, _ = axis.project(points)
    bends = 1 if len(points) < 30 else int(min(1 + axis.length / (10 * norms(offsets).mean() + 1e-300), 3))
    axis = fit_tube(points, Curve.through(points, places, bends), bends, 1).axis
    stem, ends = petiole.plant.points("stem")[:3000], axis.points[[0, -1]]
    gaps = norms(ends[:, None] - (stem if len(stem) else petiole.plant.foot[None])).min(axis=1)
    return Curve(axis.points[::-1]) if (gaps + 0.05 * ends[:, 2]).argmin() else axis


def _joints(plant: Specimen) -> dict[Organ, np.ndarray]:
    """Where each leaf meets the stem class: at its blade's base, or at the foot of its own petiole."""
    petioles, joints = [], {}
    for petiole in plant.organs("petiole") if "petiole" in plant.kinds else []:
        with suppress(PlantceptError):
            petioles.append(petiole.fit(petiole_of))
    for leaf in plant.organs("leaf") if "leaf" in plant.kinds else []:
        try:
            joints[leaf] = base = leaf.fit(blade_of).midrib.points[0]
        except Exception:  # the leaf's own traits report it; it still has a place on the stem
            joints[leaf] = base = leaf.points[plant.gap_to_stalks(leaf.points).argmin()]
        if petioles:
            own = min(petioles, key=lambda axis: float(norms(axis.points[-1] - base)))
            if norms(own.points[-1] - base) < 0.5 * own.length:
                joints[leaf] = own.points[0]
    return joints


def _last_node(tree: StalkTree, path: np.ndarray, points: np.ndarray, leaves: np.ndarray, spare: int) -> int:
    """The place on the path beyond which it is only the stalk of one leaf, or else its end.

    That leaf has at most `spare` blades more than the one that it parts from.
    """
    if len(path) < 4:
        return len(path) - 1
    centres = tree.centres[path]
    tangents, radii = Curve(centres).tangents, []
    for segment, centre, tangent in zip(path, centres, tangents, strict=True):
        radii.append(np.median(norms(np.cross(points[tree.segment == segment] - centre, tangent))))
    beyond, parted = leaves[path[1:]], -np.diff(leaves[path])
    for fork in np.flatnonzero((parted > 0) & (beyond <= np.minimum(parted + spare, _LEAFLETS))).tolist():
        below, above = max(fork - 6, 0), centres[-1] - centres[fork]
        radius = np.quantile(radii[below : fork + 1], 0.3)
        turn = degrees_between(centres[fork] - centres[below], above)
        if norms(above) > 5 * radius and (turn > _TURN or np.median(radii[fork + 1 :]) < _NARROWING * radius):
            return fork
    return len(path) - 1


def _attachment(stem: Tube, tree: StalkTree, joint: np.ndarray, way: list[int]) -> Attachment:
    """Follow a leaf's stalk down. It seems to merge with the stem too early, so its last stretch is continued."""
    places, offsets, _ = stem.axis.project(np.vstack([joint, tree.centres[way[1:-1]]]))
    gaps = norms(offsets) - stem.radius(places)
    clear = np.flatnonzero(gaps > 0.3 * tree.step)
    if len(clear) == 0 or clear[0] > 0:
        return Attachment(float(places[0]), object())
    last = clear[-4:]
    place = places[last[-1]]
    if np.ptp(gaps[last]) > 0.2 * tree.step:
        place = np.clip(np.polyfit(gaps[last], places[last], 1)[1], place - 4 * tree.step, place + tree.step)
    return Attachment(float(place), way[last[-1]])


def _is_rosette(stem: Tube, attachments: dict[Organ, Attachment], plant: Specimen) -> bool:
    """Its leaves spring from the foot, on stalks that are far longer than what they share."""
    if len(attachments) < 3:
        return False
    shared = np.quantile([each.place for each in attachments.values()], 0.75)
    reach = np.median([norms(leaf.points - plant.foot).min() for leaf in attachments])
    return bool(shared < 0.4 * reach)
