"""Small copies of labelled scans, taken while each scan is in memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT, REMOVED, UNLABELLED
from plantcept.data.frames import frame
from plantcept.graph.plant_graph import PlantGraph
from plantcept.labels.kinds import STALKS, kind_of
from plantcept.ops.kdtree import KDTree
from plantcept.report.skeleton import Stretch, skeleton_lines
from plantcept.traits.records import Mark, PlantTraits

_MOST_POINTS = 40_000
_PAGE_POINTS = 2_500_000  # 20 MB, shared between the scans of a page
_SMALL_PART = 200  # a part keeps about this many points, however small its share
_MOST_MARK_POINTS, _MOST_OUTLINE_POINTS = 32, 200
_SLACK = 0.008  # of a line's size
_REACH = 8  # in radii of the bulk of the points; whatever lies further out would cost the rest its precision
_REMOVED_REACH = 1.2  # times the size of the plant
_STEPS = np.iinfo(np.uint16).max


class Label(NamedTuple):
    """A class's name and, if its organs are told apart, an organ's id."""

    name: str
    id: int | None = None


@dataclass(frozen=True, eq=False)
class Preview:
    """Points as 16-bit steps with +z up, part after part. Within a part, their order is random.

    sizes  The number of points in each part.
    panes  For each titled way of labelling the scan, each part's label.
    marks  Lines in the same steps as the points. So is the `skeleton`.
    step   The length of a step, in `unit`.
    owners For each part, the organ or branch whose stalk it is, or the compound leaf of which it is a leaflet.
    """

    points: np.ndarray
    sizes: np.ndarray
    panes: Mapping[str, Sequence[Label]]
    marks: Sequence[Mark]
    step: float
    unit: str
    skeleton: Sequence[Stretch] = ()
    owners: Sequence[Label | None] = ()

    def among(self, scans: int) -> Preview:
        """This preview, thinned to its share of the points on a page of so many scans."""
        sizes = _quotas(self.sizes, _PAGE_POINTS // scans)
        rank = np.arange(len(self.points)) - np.repeat(self.sizes.cumsum() - self.sizes, self.sizes)
        return replace(self, points=self.points[rank < np.repeat(sizes, self.sizes)], sizes=sizes)


def preview(cloud: Cloud, traits: PlantTraits | None = None) -> Preview:
    """A copy of the scan for a report, with its skeleton and the lines along which its traits were measured."""
    labels, part = labelled_parts(cloud)
    if cloud.segment is not None:
        part[_removed_and_not_shown(cloud)] = -1
    up = traits.up if traits else np.array(AXES[cloud.up or "+z"])
    if traits is None or traits.graph is None:
        return preview_parts(cloud, part, {"": labels}, up, traits.marks if traits else ())
    rows = _sample(_finite(cloud, part))  # so that only these are looked up in the graph
    shown = Cloud(cloud.coord.take(rows, axis=0), unit=cloud.unit)
    pairs, part = _owned_parts(shown.coord, part[rows], labels, traits.graph)
    labels, owners = [label for label, _ in pairs], [owner for _, owner in pairs]
    return preview_parts(shown, part, {"": labels}, up, traits.marks, skeleton_lines(traits.graph), owners)


def _owned_parts(
    points: np.ndarray, part: np.ndarray, labels: Sequence[Label], graph: PlantGraph
) -> tuple[list[tuple[Label, Label | None]], np.ndarray]:
    """The parts, with the stalks shared out among the graph's axes: each one's label and owner, and each point's."""
    owners = [None, *(Label(lateral.kind, lateral.id) for lateral in graph.laterals)]
    of_stalk = np.zeros(len(graph.stalks), int)
    leaf_of: dict[tuple[str, int | None], int] = {}
    for number, lateral in enumerate(graph.laterals, 1):
        of_stalk[lateral.axis.rows if lateral.axis else []] = number
        leaf_of |= {("leaf", each.id): number for each in lateral.parts if len(lateral.parts) > 1}
    owner = np.array([leaf_of.get((kind_of(name), id), 0) for name, id in labels], np.intp)[part]
    is_stalk = np.array([kind_of(label.name) in STALKS for label in labels], bool)[part]
    if is_stalk.any() and len(graph.stalks):
        origin = graph.stalks[0]
        owner[is_stalk] = of_stalk[KDTree(graph.stalks - origin).nearest(points[is_stalk] - origin, 1)[1][:, 0]]
    keys, part = np.unique(part * len(owners) + owner, return_inverse=True)
    return [(labels[key // len(owners)], owners[key % len(owners)]) for key in keys], part


def _finite(cloud: Cloud, part: np.ndarray) -> np.ndarray:
    x, y, z = cloud.coord.T
    return np.where(np.isfinite(x) & np.isfinite(y) & np.isfinite(z), part, -1)


def _removed_and_not_shown(cloud: Cloud) -> np.ndarray:
    """The removed rows to hide: those far from the plant, and as many more as outnumber the plant's points."""
    is_removed, rng = np.asarray(cloud.segment) == REMOVED, np.random.default_rng(0)
    removed, kept = np.flatnonzero(is_removed), np.flatnonzero(~is_removed)
    plant = cloud.coord[kept[:: len(kept) // 1000 + 1]]
    plant = plant[np.isfinite(plant).all(axis=1)]
    if len(removed) and len(plant):
        reach = _REMOVED_REACH * np.ptp(plant, axis=0).max()
        near = removed[(np.abs(cloud.coord[removed] - np.median(plant, axis=0)) < reach).all(axis=1)]
        is_removed[rng.choice(near, min(len(near), len(kept)), replace=False)] = False
    return is_removed


def labelled_parts(cloud: Cloud) -> tuple[list[Label], np.ndarray]:
    """The labels that occur in a cloud, and each point's place among them."""
    key = np.full(len(cloud), UNLABELLED) if cloud.segment is None else cloud.segment.astype(np.int64)
    counted = np.isin(key, [each.id for each in cloud.classes if each.counted])
    ids = np.where(counted, np.int64(-1 if cloud.instance is None else cloud.instance), -1)
    organs, organ = np.unique(ids, return_inverse=True)
    keys, part = np.unique(key * len(organs) + organ, return_inverse=True)
    names = {REMOVED: "removed", UNLABELLED: "unlabelled"} | {each.id: each.name for each in cloud.classes}
    pairs = zip((keys // len(organs)).tolist(), organs[keys % len(organs)].tolist(), strict=True)
    return [Label(names.get(each, f"class {each}"), organ if organ >= 0 else None) for each, organ in pairs], part


def preview_parts(
    cloud: Cloud,
    part: np.ndarray,
    panes: Mapping[str, Sequence[Label]],
    up: np.ndarray,
    marks: Sequence[Mark] = (),
    skeleton: Sequence[Stretch] = (),
    owners: Sequence[Label | None] = (),
) -> Preview:
    """`part` is each point's place in the panes' lists of labels, or -1 to leave the point out."""
    rows = _sample(_finite(cloud, part))
    unit, scale = ("mm", MILLIMETRES_PER_UNIT[cloud.unit]) if cloud.unit else ("scan units", 1.0)
    if not len(rows):
        return Preview(np.empty((0, 3), np.uint16), np.empty(0, int), dict.fromkeys(panes, ()), (), 1.0, unit)

    points = cloud.coord.take(rows, axis=0)
    centre, axes = np.median(points, axis=0), frame(up / np.linalg.norm(up))
    points = (points - centre) @ axes.T
    distance = reduce(np.maximum, np.abs(points).T)
    reach = _REACH * np.quantile(distance, 0.98, method="lower") or distance.max()
    points, rows = points[distance <= reach], rows[distance <= reach]
    marks = [mark for mark in marks if len(mark.points) > 1 and np.isfinite(mark.points).all()]
    lines = [*map(_shortened, marks), *(each.points for each in skeleton)]
    lines = [((line - centre) @ axes.T).clip(-reach, reach) for line in lines]

    everything = np.concatenate([points, *lines])
    low, step = everything.min(axis=0), float(np.ptp(everything, axis=0).max()) / _STEPS or 1.0
    points, *lines = (np.rint((each - low) / step).astype(np.uint16) for each in (points, *lines))
    kept, sizes = np.unique(part[rows], return_counts=True)
    return Preview(
        points,
        sizes,
        {title: [labels[each] for each in kept] for title, labels in panes.items()},
        [replace(mark, points=line) for mark, line in zip(marks, lines[: len(marks)], strict=True)],
        step * scale,
        unit,
        [each._replace(points=line) for each, line in zip(skeleton, lines[len(marks) :], strict=True)],
        [owners[each] for each in kept] if owners else (),
    )


def _quotas(sizes: np.ndarray, most: int) -> np.ndarray:
    """Every part gets a few points, and the rest are shared by size."""
    if sizes.sum() <= most:
        return sizes
    least = np.minimum(sizes, np.clip(most // (3 * np.count_nonzero(sizes)), 1, _SMALL_PART))
    share = max(most - least.sum(), 0) / max((sizes - least).sum(), 1)
    return least + (share * (sizes - least)).astype(int)


def _sample(part: np.ndarray) -> np.ndarray:
    """Rows drawn at random from each part, part after part."""
    sizes = np.bincount(part + 1)[1:]
    quotas = _quotas(sizes, _MOST_POINTS)
    luck = np.random.default_rng(0).random(len(part), np.float32)
    # Too many are drawn at first, so that only those need sorting and each part still fills its quota.
    rows = np.flatnonzero(luck < np.append((2 * quotas + 20) / sizes.clip(1), 0)[part])
    rows = rows[np.argsort(part[rows] + luck[rows].astype(np.float64))]
    drawn = part[rows]
    return rows[np.arange(len(rows)) - drawn.searchsorted(drawn) < quotas[drawn]]


def _shortened(mark: Mark) -> np.ndarray:
    """Every other point is dropped for as long as that hardly moves the line."""
    line, most = mark.points, _MOST_OUTLINE_POINTS if mark.kind == "outline" else _MOST_MARK_POINTS
    slack = _SLACK * np.ptp(line, axis=0).max()
    while len(line) > 3 and len(line) % 2 and np.abs(np.diff(line, 2, axis=0)[::2]).max() / 2 < slack:
        line = line[::2]
    return line[np.linspace(0, len(line) - 1, min(len(line), most)).round().astype(int)]
