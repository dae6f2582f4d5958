"""The centre lines of a plant's stalks, as a tree of short segments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plantcept.ops.cells import rows_by_label
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.routes import SampleGraph

_AT_FORK, _BELOW_FORK = 0.05, 0.2
_STRAY = 4.0  # no gap is bridged that is so many times as long as all that lies beyond it
_NODES = 4_000
_POINTS_PER_NODE = 3
_STEP = 1.3  # in links between nodes
_JOINED = 1.0  # nodes within so many links are of one band
_TWIG = 1.2  # the shortest, in steps
_TWIG_RADII = 2.0  # and in radii of its parent


@dataclass(frozen=True, eq=False)
class Skeleton:
    """A segment is a connected band of points at about one distance from the foot. Parents come before children.

    centres  The middle of each segment.
    parent   The segment below each. The first, at the foot, has -1.
    radii    How far each segment's points are from its centre line.
    gaps     How much of the way from each segment's parent shows no points.
    points   Those of the stalks.
    areas    The share of surface that each point stands for, so that a densely scanned side counts no more.
    segment  Each point's segment, or -1 for a stray.
    step     About how long a segment is.
    """

    centres: np.ndarray
    parent: np.ndarray
    radii: np.ndarray
    gaps: np.ndarray
    points: np.ndarray
    areas: np.ndarray
    segment: np.ndarray
    step: float

    def __len__(self) -> int:
        return len(self.parent)

    @cached_property
    def children(self) -> list[list[int]]:
        children: list[list[int]] = [[] for _ in range(len(self))]
        for segment, parent in enumerate(self.parent.tolist()[1:], 1):
            children[parent].append(segment)
        return children

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The points of each segment."""
        return rows_by_label(self.segment, len(self))

    @cached_property
    def lengths(self) -> np.ndarray:
        """From each segment's parent."""
        return norms(self.centres - self.centres[self.parent.clip(0)])

    @cached_property
    def plainness(self) -> np.ndarray:
        """1 for a segment of one stalk, and less at and just below a fork."""
        plainness = np.ones(len(self))
        forks = np.flatnonzero(np.bincount(self.parent[1:], minlength=len(self)) > 1)
        plainness[self.parent[forks].clip(0)] = _BELOW_FORK
        plainness[forks] = _AT_FORK
        return plainness

    def carried(self, amounts: np.ndarray) -> np.ndarray:
        """For each segment, the sum of `amounts` over itself and all that grows from it."""
        totals, parents = amounts.tolist(), self.parent.tolist()
        for segment in range(len(self) - 1, 0, -1):
            totals[parents[segment]] += totals[segment]
        return np.array(totals)

    def way_down(self, segment: int, count: int) -> list[int]:
        """Up to `count` segments, from this one towards the foot."""
        way = [segment]
        while len(way) < count and way[-1] > 0:
            way.append(int(self.parent[way[-1]]))
        return way

    def way_between(self, start: int, end: int) -> list[int]:
        """From one segment up to another that grows from it."""
        way = self.way_down(end, len(self))
        return way[way.index(start) :: -1]

    def paths(self) -> Iterator[list[int]]:
        """The tree cut into paths that end at tips, the longest first."""
        reach, parents = self.lengths.tolist(), self.parent.tolist()
        heir, beyond = [-1] * len(self), [0.0] * len(self)
        for segment in range(len(self) - 1, 0, -1):
            reach[segment] += beyond[segment]
            if reach[segment] >= beyond[parents[segment]]:
                beyond[parents[segment]], heir[parents[segment]] = reach[segment], segment
        starts = [each for each in range(1, len(self)) if heir[parents[each]] != each]
        for start in [0, *sorted(starts, key=lambda each: -reach[each])]:
            path = [start]
            while heir[path[-1]] >= 0:
                path.append(heir[path[-1]])
            yield path


def skeleton_of(points: np.ndarray, foot: np.ndarray) -> Skeleton:
    """Of the points of stems, branches and petioles. Gaps are bridged, and bumps on a stalk make no twigs."""
    return _pruned(_pruned(_bands(points, foot)))  # the first pass straightens the paths that the second judges by


def _bands(points: np.ndarray, foot: np.ndarray) -> Skeleton:
    graph = SampleGraph(points, min(_NODES, int(len(points) / _POINTS_PER_NODE)))
    distance, before = graph.routes(int(norms(graph.nodes - foot).argmin()))
    step = _STEP * graph.link
    level = (distance / step).astype(int)
    apart, rows = KDTree(graph.nodes).neighbours(9)
    band = connected_pieces(rows, (level[rows] == level[:, None]) & (apart < _JOINED * graph.link))

    order = distance.argsort()
    entries = order[np.sort(np.unique(band[order], return_index=True)[1])]
    band = band[entries].argsort()[band]
    parent = np.append(-1, band[before[entries[1:]]])
    gaps = np.maximum(norms(graph.nodes[entries] - graph.nodes[before[entries]]) - graph.link, 0)
    return _measured(points, 1 / np.bincount(graph.cell)[graph.cell], band[graph.cell], parent, gaps, step)


def _measured(
    points: np.ndarray, areas: np.ndarray, segment: np.ndarray, parent: np.ndarray, gaps: np.ndarray, step: float
) -> Skeleton:
    own, rows = points[segment >= 0], segment[segment >= 0]
    counts = np.bincount(rows, minlength=len(parent))
    centres = np.column_stack([np.bincount(rows, axis, len(parent)) / counts for axis in own.T])
    offsets = own - centres[rows]
    # A band is as long as a step, so that much of its spread says nothing of its radius.
    spread = np.bincount(rows, (offsets**2).sum(axis=1), len(parent)) / counts
    return Skeleton(
        centres, parent, np.sqrt(np.maximum(spread - step**2 / 12, spread / 4)), gaps, points, areas, segment, step
    )


def _pruned(skeleton: Skeleton) -> Skeleton:
    """Without the paths that hardly stand out from a longer one, or that are mostly gap."""
    centres, radii, step = skeleton.centres, skeleton.radii, skeleton.step
    owner, is_kept = np.arange(len(skeleton)), np.zeros(len(skeleton), bool)
    is_stray = skeleton.gaps > _STRAY * skeleton.carried((skeleton.lengths - skeleton.gaps).clip(0, step))
    for segment in range(1, len(skeleton)):
        is_stray[segment] |= is_stray[skeleton.parent[segment]]
    owner[is_stray] = -1
    for whole in skeleton.paths():
        if not (path := [segment for segment in whole if not is_stray[segment]]) or path[0] == 0:
            is_kept[path] = True
            continue
        kept = np.flatnonzero(is_kept)
        apart = norms(centres[path][:, None] - centres[kept])
        nearest = kept[apart.argmin(axis=1)]
        clear = apart.min(axis=1) - radii[nearest]
        below = skeleton.way_down(int(skeleton.parent[path[0]]), 6)
        length = skeleton.lengths[path].sum() - skeleton.gaps[path].sum()
        least = _TWIG_RADII * np.median(radii[below])
        if clear.max() > 0.5 * max(step, least) and length > max(_TWIG * step, least):
            is_kept[path] = True
        else:
            owner[path] = np.where(clear < step, nearest, -1)
    parent = skeleton.parent.copy()
    for segment in range(1, len(skeleton)):
        while not is_kept[parent[segment]]:
            parent[segment] = skeleton.parent[parent[segment]]
    number = np.append(np.cumsum(is_kept) - 1, -1)
    segment = number[np.append(owner, -1)[skeleton.segment]]
    return _measured(skeleton.points, skeleton.areas, segment, number[parent[is_kept]], skeleton.gaps[is_kept], step)
