"""Which segment of the skeleton bears each blade, fruit and flower."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile

import numpy as np

from plantcept.graph.plant_graph import Part
from plantcept.graph.skeleton import Skeleton
from plantcept.ops.cells import greatest
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.curve import Curve, unit

_SAMPLE = 200
_HELD = 3  # a part on one of the last so many segments of a stalk is at its end
_TOUCHING = 1.5  # in steps
_STRAIGHT = 1.5  # the weight of going straight on, against the logarithm of the load
_PASSING = 0.5  # how much nearer a passing stalk must be than one that ends there, in steps
_BEHIND = 0.5  # the share of a gap that is forgiven, if it lies in line with the midrib
_STEM_SHARE = 0.25  # of the stem's points in a fork's best arm. The foot of any side axis has a few


class Bearing:
    """A skeleton with its parts.

    bases    Where each part begins.
    segment  The segment that bears each part.
    on       For each segment, the parts that it bears itself.
    beyond   For each segment, the parts that it and all that grows from it bear.
    load     For each segment, the share of the plant that it carries.
    to_stem  For each segment, whether the main stem may pass through it, since it leads to points labelled so.
    """

    def __init__(self, skeleton: Skeleton, parts: Sequence[Part], is_stem: np.ndarray | None = None) -> None:
        self.skeleton, self.parts = skeleton, parts
        is_tip = np.array([not each for each in skeleton.children])
        found = [self._attachment(part, is_tip) for part in parts]
        self.segment, self.bases = [segment for segment, _ in found], np.array([base for _, base in found])
        self._claim_free_stalks()
        self.on: list[list[int]] = [[] for _ in range(len(skeleton))]
        for part, segment in enumerate(self.segment):
            self.on[segment].append(part)
        self.beyond = [list(each) for each in self.on]
        for segment in range(len(skeleton) - 1, 0, -1):
            self.beyond[skeleton.parent[segment]] += self.beyond[segment]
        bulk = skeleton.lengths * skeleton.radii + 1e-300
        sizes = np.bincount(np.array(self.segment, int), [part.size for part in parts], len(skeleton))
        self.load = skeleton.carried(bulk / bulk.sum() + sizes / max(sizes.sum(), 1e-300))
        self.to_stem = np.ones(len(skeleton), bool)
        if is_stem is not None and is_stem.any() and not is_stem.all():
            fork = skeleton.parent + 1
            ahead = skeleton.carried(np.array([is_stem[rows].sum() for rows in skeleton.rows]))
            self.to_stem = ahead > _STEM_SHARE * greatest(fork, ahead, len(skeleton) + 1)[fork]

    @cached_property
    def bare(self) -> np.ndarray:
        """For each segment, the longest way on from it that leads to no part and does not lie along one."""
        skeleton = self.skeleton
        lengths = np.where([bool(each) for each in self.beyond], 0, skeleton.lengths - skeleton.gaps).clip(0)
        if self.parts and len(rows := np.flatnonzero(lengths)):
            # A model may take a midrib for a stalk.
            parts = KDTree(np.vstack([part.points[: 5 * _SAMPLE] for part in self.parts]))
            lengths[rows[parts.nearest(skeleton.centres[rows], 1)[0][:, 0] < skeleton.radii[rows] + skeleton.step]] = 0
        beyond = np.zeros(len(skeleton))
        for segment in range(len(skeleton) - 1, 0, -1):
            parent = skeleton.parent[segment]
            beyond[parent] = max(beyond[parent], beyond[segment] + lengths[segment])
        return beyond + lengths

    def next(self, way: Sequence[int], children: Sequence[int], upright: float) -> int:
        """The child that continues a way: it carries much, and goes straight on or, by so much, `upright`."""
        if len(children) == 1:
            return children[0]
        skeleton = self.skeleton
        fork = skeleton.centres[way[-1]]
        behind = unit(fork - skeleton.centres[skeleton.way_down(way[-1], 5)[-1]])
        ahead = unit(np.array([skeleton.centres[self.heaviest(child, 4)[-1]] for child in children]) - fork)
        straight = ahead @ behind + upright * ahead[:, 2]
        return children[int((np.log(self.load[list(children)]) + _STRAIGHT * straight).argmax())]

    def heaviest(self, start: int, count: int) -> list[int]:
        """Up to `count` segments from this one, always by the child that carries most."""
        way = [start]
        while len(way) < count and (children := self.skeleton.children[way[-1]]):
            way.append(max(children, key=self.load.__getitem__))
        return way

    def terminal_first(self, start: int) -> list[int]:
        """The parts beyond this segment, from the end of its heaviest way back."""
        own = self.beyond[start]
        if len(own) < 2:
            return own
        way = Curve(self.skeleton.centres[[self.skeleton.parent[start], *self.heaviest(start, len(self.skeleton))]])
        places = way.project(np.array([self.parts[each].centre + self.bases[each] for each in own]) / 2)[0]
        return [own[each] for each in np.argsort(-places, kind="stable")]

    def _claim_free_stalks(self) -> None:
        """A stalk that bears nothing and ends at a blade is that blade's, even if its base seemed to lie elsewhere."""
        skeleton, taken = self.skeleton, set(self.segment)
        free, held = [], set()
        for tip in (each for each in range(1, len(skeleton)) if not skeleton.children[each]):
            run = list(takewhile(lambda each: len(skeleton.children[each]) < 2, skeleton.way_down(tip, len(skeleton))))
            if taken.isdisjoint(run):
                free.append((len(run), tip))
            held.update(run[:_HELD])
        loose = [index for index, segment in enumerate(self.segment) if segment not in held]
        for length, tip in sorted(free, reverse=True):
            gaps = [norms(self.parts[each].points[:_SAMPLE] - skeleton.centres[tip]).min() for each in loose]
            if length >= _HELD and min(gaps, default=np.inf) < _TOUCHING * skeleton.step:
                self.segment[loose.pop(int(np.argmin(gaps)))] = tip

    def _attachment(self, part: Part, is_tip: np.ndarray) -> tuple[int, np.ndarray]:
        """A stalk ends at its own organ, and only passes by others."""
        centres, step = self.skeleton.centres, self.skeleton.step
        passing = np.where(is_tip, 0, _PASSING * step) - self.skeleton.radii
        if part.midrib is None:
            apart = norms(part.points[:_SAMPLE, None] - centres) + passing
            row, segment = np.unravel_index(apart.argmin(), apart.shape)
            return int(segment), part.points[row]
        base = part.midrib.points[0]
        backwards = unit(base - part.midrib.at(np.array(0.3 * part.midrib.length)))
        rays = centres - base
        # Across a gap, the stalk lies behind the base.
        return int((norms(rays) - _BEHIND * np.maximum(rays @ backwards - step, 0) + passing).argmin()), base
