"""Sorts the rows of a labelled cloud into clean organs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from plantcept.cloud import Cloud
from plantcept.labels.kinds import COUNTED, STALKS, kind_of
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.traits.cleaning import attached, distinct, drawn, pieces, touching

# Beyond these, more points add time and no accuracy.
_CLASS_POINTS = 50_000  # shared among the organs of a counted class
_ORGAN_POINTS = (500, 5_000)
_WHOLE_POINTS = 15_000  # of a class that is one organ, such as the stem

_FEWEST_POINTS = 4
_SPECK = 0.005  # of the points of a typical organ of the class
_LONE = 5.0  # in typical distances to the nearest few points
_STRAY = 6.0  # in radii of the plant


class Found(NamedTuple):
    kind: str
    id: int | None
    points: np.ndarray
    spacing: np.ndarray


@dataclass
class Gathering:
    """Organs, about `origin` and in the scan's unit, and what was left out."""

    origin: np.ndarray
    stalks: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # with the sparse pieces that organs lack
    is_stem: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # of each of those, by its class
    organs: list[Found] = field(default_factory=list)
    fragments: list[Found] = field(default_factory=list)  # pieces that lie too far from the rest of their organ
    specks: Counter[str] = field(default_factory=Counter)  # how many were left out, by kind
    unnumbered: set[str] = field(default_factory=set)  # kinds whose organs had to be told apart by the gaps

    def add(
        self, kind: str, id: int | None, points: np.ndarray, others: Callable[[], np.ndarray] | None = None
    ) -> None:
        spacing, is_own, is_fragment = attached(points, others)
        self.organs.append(Found(kind, id, points[is_own], spacing[is_own]))
        if is_fragment.any():
            self.fragments.append(Found(kind, id, points[is_fragment], spacing[is_fragment]))


def gather(cloud: Cloud) -> Gathering:
    x, y, z = cloud.coord.T
    segment = np.where(np.isfinite(x) & np.isfinite(y) & np.isfinite(z), np.asarray(cloud.segment), -1)
    usable = np.flatnonzero(segment >= 0)
    sample = cloud.coord[usable[:: len(usable) // 1000 + 1]]
    gathering = Gathering(np.median(sample, axis=0) if len(sample) else np.zeros(3))
    class_ids: dict[str, list[int]] = {}
    for each in cloud.classes:
        kind = kind_of(each.name)
        class_ids.setdefault(kind, []).append(each.id)
    counted = {kind_of(each.name) for each in cloud.classes if each.counted} - {"ground", *STALKS} | {*COUNTED}
    for kind, ids in class_ids.items():
        if kind in counted:
            for class_id in ids:
                _add_counted(gathering, kind, cloud, np.flatnonzero(segment == class_id))
        elif len(points := cloud.coord.compress(np.isin(segment, ids), axis=0) - gathering.origin):
            points = points[drawn(distinct(points), _WHOLE_POINTS)]
            if kind == "ground":
                gathering.organs.append(Found(kind, None, points, np.zeros((len(points), 2))))
            else:
                gathering.add(kind, None, points)
    stalk_ids = [each for kind in STALKS for each in class_ids.get(kind, ())]
    is_stalk = np.isin(segment, stalk_ids)
    if len(points := cloud.coord.compress(is_stalk, axis=0) - gathering.origin):
        rows = drawn(distinct(points), _WHOLE_POINTS)
        rows = rows[_has_neighbours(points[rows])]
        gathering.stalks, gathering.is_stem = points[rows], np.isin(segment[is_stalk][rows], class_ids.get("stem", []))
    _drop_strays(gathering)
    return gathering


def whole_plant(gathering: Gathering, kinds: Collection[str]) -> Found:
    """The organs of these kinds, and the fragments that touch them, such as a stem's tip beyond a mislabelled part."""
    body, fragments = (_joined(parts, kinds) for parts in (gathering.organs, gathering.fragments))
    if len(body.points) == 0 or len(fragments.points) == 0:
        return body
    rows = touching(body.points, body.spacing, fragments.points)
    return _joined([body, Found("plant", None, fragments.points[rows], fragments.spacing[rows])], ["plant"])


def _joined(parts: Sequence[Found], kinds: Collection[str]) -> Found:
    parts = [each for each in parts if each.kind in kinds]
    points = np.vstack([np.empty((0, 3)), *(each.points for each in parts)])
    return Found("plant", None, points, np.vstack([np.empty((0, 2)), *(each.spacing for each in parts)]))


def _add_counted(gathering: Gathering, kind: str, cloud: Cloud, rows: np.ndarray) -> None:
    if len(rows) == 0:
        return
    points = cloud.coord.take(rows, axis=0) - gathering.origin
    ids = np.full(len(rows), -1) if cloud.instance is None else cloud.instance[rows].astype(np.int64)
    is_blade = kind == "leaf" and ids.max() >= 0
    if ids.max() < 0:
        gathering.unnumbered.add(kind)
        points = points[drawn(distinct(points), _CLASS_POINTS)]
        ids = pieces(points)[0]
    order = np.argsort(ids.astype(np.int16) if ids.max() < 2**15 else ids, kind="stable")  # int16 sorts by radix
    groups = np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
    members = {int(ids[group[0]]): points.take(group, axis=0) for group in groups if ids[group[0]] >= 0}
    own_rows = {number: distinct(own) for number, own in members.items()}
    sizes = np.array([len(own) for own in own_rows.values()])
    fewest = max(_FEWEST_POINTS, _SPECK * np.quantile(sizes, 0.5, weights=sizes, method="inverted_cdf"))
    most = int(np.clip(_CLASS_POINTS // max((sizes >= fewest).sum(), 1), *_ORGAN_POINTS))
    for number, own in own_rows.items():
        if len(own) < fewest:
            gathering.specks[kind] += 1
        else:
            others = partial(_all_but, cloud, rows, ids, number, gathering.origin) if is_blade else None
            gathering.add(kind, number, members[number][drawn(own, most)], others)


def _all_but(cloud: Cloud, rows: np.ndarray, ids: np.ndarray, number: int, origin: np.ndarray) -> np.ndarray:
    """The labelled points that are not of one organ, where `ids` are those of the `rows` of its class."""
    is_other = np.asarray(cloud.segment) >= 0
    is_other[rows[ids == number]] = False
    return cloud.coord[is_other] - origin


def _has_neighbours(points: np.ndarray) -> np.ndarray:
    reach = KDTree(points).neighbours(_FEWEST_POINTS)[0][:, -1]
    return reach <= _LONE * np.median(reach)


def _drop_strays(gathering: Gathering) -> None:
    living = [organ.points[::8] for organ in gathering.organs if organ.kind != "ground"]
    if not living:
        return
    points = np.vstack(living)
    centre = np.median(points, axis=0)
    limit = _STRAY * np.quantile(norms(points - centre), 0.75)
    near = [each.id is None or norms(each.points - centre).min() <= limit for each in gathering.organs]
    gathering.specks.update(each.kind for each, kept in zip(gathering.organs, near, strict=True) if not kept)
    gathering.organs = [each for each, kept in zip(gathering.organs, near, strict=True) if kept]
