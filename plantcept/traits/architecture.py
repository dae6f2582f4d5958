"""Where organs and branches are attached, and the size and angle of branches."""

from __future__ import annotations

from statistics import fmean

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.graph.plant_graph import Axis, Lateral
from plantcept.interfaces import Reading, Trait
from plantcept.shapes.curve import Curve, degrees_between, unit
from plantcept.traits.specimen import Organ

_ARM = 1.3  # the length of a protractor's arms, in `Axis.scale` of the main stem
_UPRIGHT = 12.0  # degrees
_BRIDGED = 0.5  # the share of a length that may be unseen without a caution


class _OfLateral(Trait):
    organ, also, needs_up = "leaf", ("fruit", "flower", "branch"), True


class InsertionHeight(_OfLateral):
    """Of the place where it joins its parent, above the soil or else the plant's foot."""

    unit = "mm"

    def __call__(self, organ: Organ) -> Reading:
        position, base = organ.lateral.position, organ.plant.base
        flag = "" if organ.lateral.parent.is_seen.any() else "no stem shows, so it is taken to join at the foot"
        height = max(position[2] - base[2], 0.0)
        return Reading(height, flag, "height", position - np.outer([height, 0], [0, 0, 1]))


class InternodeLength(_OfLateral):
    """Along the parent, from the node below. The lowest node of an axis has none, nor has a rosette."""

    unit = "mm"

    def __call__(self, organ: Organ) -> Reading | None:
        lateral, graph = organ.lateral, organ.plant.graph
        others = _neighbours(lateral)
        below = max((each.node for each in others if each.node < lateral.node), default=None)
        if below is None or (graph.is_rosette and lateral.parent is graph.stem):
            return None
        start, stop = (_place([each for each in others if each.node == node]) for node in (below, lateral.node))
        line = lateral.parent.curve.at(np.linspace(start, stop, 7))
        if stop <= start:
            return Reading(0.0, "too crowded to tell its node from the one below", line=line)
        return Reading(stop - start, _unseen(lateral.parent, start, stop), line=line)


class DivergenceAngle(_OfLateral):
    """The turn about the parent from the organ below, anticlockwise from above."""

    unit = "deg"

    def __call__(self, organ: Organ) -> Reading | None:
        lateral, graph = organ.lateral, organ.plant.graph
        others = _neighbours(lateral)
        below = [
            each for each in others[: others.index(lateral)] if each.node < lateral.node or each.kind == lateral.kind
        ]
        if not below:
            return None
        before = max(reversed(below), key=lambda each: (each.node, each.kind == lateral.kind))
        is_rosette = graph.is_rosette and lateral.parent is graph.stem
        turn = _azimuth(lateral, is_rosette) - _azimuth(before, is_rosette)
        flag = "the order of a rosette's leaves is a guess" if is_rosette else ""
        return Reading(turn % 360, flag, "angle", _turn_line(lateral, is_rosette, turn % 360))


class BranchAngle(Trait):
    """Between the branch and its parent's continuation above the fork."""

    organ, unit, needs_up = "branch", "deg", True

    def __call__(self, organ: Organ) -> Reading:
        branch = organ.lateral
        parent, place = branch.parent, branch.place
        arm = _ARM * organ.plant.graph.stem.scale
        # Where the parent ends at the fork, its last stretch stands for it.
        start = min(place, max(parent.curve.length - arm / 2, 0))
        along, curve = _arm(parent.curve, start, place + arm), _own_axis(organ).curve
        return angle_to(unit(along), curve.points[0], curve.points[0] + _arm(curve, 0, arm))


class BranchLength(Trait):
    """Along the branch, from its parent to its last node or its tip."""

    organ, unit, needs_up = "branch", "mm", True

    def __call__(self, organ: Organ) -> Reading:
        axis = _own_axis(organ)
        return Reading(axis.curve.length, _unseen(axis, 0, axis.curve.length), line=axis.curve.points)


def angle_to(direction: np.ndarray, start: np.ndarray, end: np.ndarray, flag: str = "") -> Reading:
    """The angle between a unit vector and the line from `start` to `end`."""
    line = np.array([start + direction * np.linalg.norm(end - start) / 2, start, end])
    return Reading(degrees_between(direction, end - start), flag, "angle", line)


def _arm(curve: Curve, start: float, stop: float) -> np.ndarray:
    """The straight line from one place of a curve that fits it best up to another."""
    shares = np.linspace(0, 1, 9)
    points = curve.at(start + shares * (min(stop, curve.length) - start))
    return shares @ (points - points[0]) / (shares @ shares)


def _own_axis(branch: Organ) -> Axis:
    if (axis := branch.lateral.axis) is None:
        raise PlantceptError("it has no axis")
    return axis


def _neighbours(lateral: Lateral) -> list[Lateral]:
    """What its parent bears. A truss may stand between two leaves without making a node for them."""
    return [each for each in lateral.parent.borne if lateral.kind != "leaf" or each.kind in ("leaf", "branch")]


def _place(node: list[Lateral]) -> float:
    """A node is where its leaves are, if it has any."""
    return fmean(each.place for each in [each for each in node if each.kind == "leaf"] or node)


def _above(lateral: Lateral, is_rosette: bool) -> np.ndarray:
    """From where its parent is looked at: straight above, unless the parent leans too far for that."""
    along, up = lateral.parent.direction(lateral.place), np.eye(3)[2]
    lean = 0.0 if is_rosette else degrees_between(along, up)
    return unit(up + np.interp(lean, [_UPRIGHT, 2 * _UPRIGHT], [0, 1]) * (along - up))


def _azimuth(lateral: Lateral, is_rosette: bool) -> float:
    """Of the way in which it sets out, once its parent is stood upright."""
    upwards = _above(lateral, is_rosette)
    x, y, z = lateral.heading - upwards * (lateral.heading @ upwards)
    x, y = np.array([x, y]) - z * upwards[:2] / (1 + upwards[2] + 1e-9)
    return float(np.degrees(np.arctan2(y, x)))


def _turn_line(lateral: Lateral, is_rosette: bool, turn: float) -> np.ndarray:
    """Two arms from the parent's middle, square to it, and the arc between them, which may pass half a turn."""
    upwards = _above(lateral, is_rosette)
    arm = unit(lateral.heading - upwards * (lateral.heading @ upwards)) * lateral.reach / 2
    back = np.radians(np.linspace(0, -turn, 2 + int(turn // 20)))
    rays = np.outer(np.cos(back), arm) + np.outer(np.sin(back), np.cross(upwards, arm))
    return lateral.parent.curve.at(np.array(lateral.place)) + np.vstack([rays[-1], np.zeros(3), rays[0], rays / 2])


def _unseen(axis: Axis, start: float, stop: float) -> str:
    seen = np.interp(np.linspace(start, stop, 21), axis.curve.places, axis.is_seen).mean()
    return "most of it is bridged across a gap" if 1 - seen > _BRIDGED else ""
