"""Changes a model's labels of one scan, as the plant's other scans call for."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from plantcept.cloud import Cloud
from plantcept.conventions import NO_INSTANCE
from plantcept.labels.kinds import kind_of
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.routes import SampleGraph
from plantcept.traits.tracking.mistakes import FalseBlade, Merged, Mistakes

_SAMPLE, _NODES, _ROUNDS = 2000, 300, 4
_GAP = 0.3  # that a piece may lie from its blade, as a share of its own length
_CONTACT = 0.1  # the share of a piece's points by which it touches something
_WAIST, _SHARE_ERROR = 0.04, 0.35  # the share of the points to either side of a waist, and the error in ln share


@dataclass
class Relabelled:
    """`done` says what was changed, and `blades` which ids have gained or lost much."""

    cloud: Cloud
    done: list[str] = field(default_factory=list)
    blades: set[int] = field(default_factory=set)


def relabelled(cloud: Cloud, mistakes: Mistakes) -> Relabelled:
    if not any(mistakes):
        return Relabelled(cloud)
    result = Relabelled(replace(cloud, segment=np.array(cloud.segment), instance=np.array(cloud.instance)))
    is_leaf = np.isin(np.asarray(cloud.segment), [each.id for each in cloud.classes if kind_of(each.name) == "leaf"])
    blade = np.where(is_leaf, np.asarray(cloud.instance), NO_INSTANCE)
    for false in mistakes.false:
        _remove(false, result, blade, np.isin(blade, [each.id for each in mistakes.false]))
    for number, merged in enumerate(mistakes.merged, int(np.max(np.asarray(cloud.instance))) + 1):
        rows = np.flatnonzero(is_leaf & (result.cloud.instance == merged.id))
        np.asarray(result.cloud.instance)[rows[_is_other(cloud.coord[rows], merged)]] = number
        result.done.append("two merged leaves were parted")
        result.blades |= {merged.id, number}
    return result


def numbered_like(cloud: Cloud, earlier: Cloud) -> Cloud:
    """Each organ gets the id that most of it has in the `earlier` labels of the same scan, or else a new one."""
    if cloud.instance is None or earlier.instance is None:
        return cloud
    shared = np.zeros((cloud.instance.max() + 2, earlier.instance.max() + 2))  # no instance counts in the last
    np.add.at(shared, (cloud.instance, earlier.instance), 1)
    ids = np.r_[earlier.instance.max() + 1 + np.arange(len(shared) - 1), NO_INSTANCE]
    rows, columns = scipy.optimize.linear_sum_assignment(shared[:-1, :-1], maximize=True)
    ids[rows] = np.where(shared[rows, columns] > 0, columns, ids[rows])
    return replace(cloud, instance=ids[cloud.instance])


def _remove(false: FalseBlade, result: Relabelled, blade: np.ndarray, is_false: np.ndarray) -> None:
    coord, segment, instance = result.cloud.coord, np.asarray(result.cloud.segment), np.asarray(result.cloud.instance)
    if not len(rows := np.flatnonzero(blade == false.id)):
        return
    piece = _sample(coord[rows])
    is_allowed = {"scrap": segment >= 0, "false": blade >= 0, "doubtful": np.isin(blade, false.hosts)}[false.verdict]
    host = _touched(piece, coord, is_allowed & ~is_false, blade)
    if host is not None and false.verdict != "scrap":
        stalks = _sample(coord[(segment >= 0) & (blade < 0)])
        host = host if _continues(piece, _sample(coord[blade == blade[host]]), stalks) else None
        result.blades |= set() if host is None else {int(blade[host])}
    if host is not None:
        segment[rows], instance[rows] = segment[host], instance[host]
        result.done.append("a piece was joined to its leaf" if blade[host] >= 0 else "a false leaf was removed")
    elif false.verdict != "doubtful":
        instance[rows] = NO_INSTANCE
        result.done.append("a false leaf was removed")


def _touched(piece: np.ndarray, coord: np.ndarray, is_allowed: np.ndarray, blade: np.ndarray) -> int | None:
    """A row of the blade, or of the rest, with which the piece has most contact."""
    if not len(rows := np.flatnonzero(is_allowed)):
        return None
    gaps, nearest = (each[:, 0] for each in KDTree(coord[rows]).nearest(piece, 1))
    if gaps.min() > _GAP * 2 * norms(piece - piece.mean(axis=0)).max():
        return None
    touched = rows[nearest[gaps <= np.quantile(gaps, _CONTACT)]]
    return int(touched[np.bincount(blade[touched] + 1)[blade[touched] + 1].argmax()])


def _continues(piece: np.ndarray, host: np.ndarray, stalks: np.ndarray) -> bool:
    """Whether one begins at the outer end of the other. Two leaves meet at their bases, or cross."""
    if not len(stalks):
        return True
    tree, places = KDTree(stalks), []
    for own, other in ((piece, host), (host, piece)):
        gaps, outwards = KDTree(other).nearest(own, 1)[0][:, 0], tree.nearest(own, 1)[0][:, 0]
        places.append((outwards < np.median(outwards[gaps <= np.quantile(gaps, _CONTACT)])).mean())
    return bool(min(places) < 1 / 3 and max(places) > 2 / 3)


def _sample(points: np.ndarray) -> np.ndarray:
    return points[:: len(points) // _SAMPLE + 1]


def _is_other(points: np.ndarray, merged: Merged) -> np.ndarray:
    """About the share of the points that is nearest, along the surface, to the other blade's expected middle."""
    sample, offsets = SampleGraph(points, _NODES), points - points.mean(axis=0)
    towards = np.array(merged.towards) * np.sqrt((norms(offsets) ** 2).mean())
    middles = points.mean(axis=0) + np.outer([-merged.share, 1 - merged.share], towards)
    for _ in range(_ROUNDS):
        own, other = (sample.routes(int(norms(sample.nodes - middle).argmin()))[0] for middle in middles)
        nearness = (own - other)[sample.cell] + 1e-3 * offsets @ merged.towards  # which settles ties within a cell
        is_other = np.argsort(np.argsort(-nearness)) < _waist(np.sort(-nearness), merged.share)
        middles = np.array([points[~is_other].mean(axis=0), points[is_other].mean(axis=0)])
    return is_other


def _waist(places: np.ndarray, share: float) -> int:
    """How many of these sorted places lie before their sparsest stretch, if that is near the expected share."""
    counts, reach = np.arange(1, len(places)), max(int(_WAIST * len(places)), 1)
    sparseness = places[(counts + reach - 1).clip(max=len(places) - 1)] - places[(counts - reach).clip(0)]
    gaps = sparseness + np.diff(places)  # within a stretch, the widest step
    return int(counts[(gaps * np.exp(-((np.log(counts / len(places) / share) / _SHARE_ERROR) ** 2) / 2)).argmax()])
