"""Builds the graph of a plant from its stalks and its labelled parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from plantcept.graph.axes import cut, first_stretch, fit_axis, from_junction, junction, prolong
from plantcept.graph.bearing import Bearing
from plantcept.graph.foliage import gather_strays, is_compound_leaved
from plantcept.graph.leaflets import log_odds
from plantcept.graph.nodes import number_nodes, put_in_order
from plantcept.graph.plant_graph import Axis, Lateral, Part, PlantGraph
from plantcept.graph.skeleton import skeleton_of
from plantcept.ops.cells import rows_by_label
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.curve import Curve, degrees_between, unit

_FEWEST_POINTS = 20
_TURN, _NARROWING = 15.0, 0.7  # either tells the last petiole from the stem that it seems to continue
_ALIKE = 2.0  # the log odds that one compound leaf adds for the others of its plant
_CROOK = 0.3  # a branch curves upwards, so its line meets the parent too low; this share of the way to the fork
_BARE = 0.5  # a stalk that goes on beyond its one organ, by this share of its size, is a branch
_REACH = 4.0  # how far a side axis is followed back, in steps
_STUB_RADII = 6.0  # the shortest bare branch, in radii of its parent
_STUB = 0.8
_STUB_STEPS = 3.0


def build_graph(stalks: np.ndarray, foot: np.ndarray, parts: Sequence[Part], gather: bool = False) -> PlantGraph:
    """`stalks` are the points of stems, branches and petioles, in random order. The plant stands at `foot`, +z up.

    With `gather`, blades that share a stalk as leaflets do become one leaf.
    """
    if len(stalks) < _FEWEST_POINTS:
        return _finished(_stemless(foot, parts), stalks, foot, parts)
    bearing = Bearing(skeleton_of(stalks, foot), parts)

    def built(is_one_leaf: Callable[[int], bool]) -> PlantGraph:
        return _finished(Builder(bearing, stalks, is_one_leaf).stem(), stalks, foot, parts)

    if not gather:
        return built(lambda _: False)
    odds = cache(partial(log_odds, bearing))
    graph = built(lambda start: odds(start) > 0)
    if not (sure := {part for each in graph.laterals if len(each.parts) > 1 for part in each.parts}):
        return graph
    graph = built(lambda start: odds(start) > (-_ALIKE if sure.isdisjoint(parts[i] for i in bearing.beyond[start]) else 0))
    if not is_compound_leaved(graph):
        return built(lambda _: False)
    if gather_strays(graph):
        leaves = PlantGraph(graph.stem, stalks, graph.is_rosette).laterals
        leaf_of = {part: leaf for leaf in leaves for part in leaf.parts}
        graph = built(lambda start: len({leaf_of[parts[each]] for each in bearing.beyond[start]}) == 1)
        gather_strays(graph)
    return _finished(graph.stem, stalks, foot, parts)


def _finished(stem: Axis, stalks: np.ndarray, foot: np.ndarray, parts: Sequence[Part]) -> PlantGraph:
    """With everything in order, and numbered."""
    is_rosette = not stem.is_seen.any() or _is_rosette(stem, foot)
    axes = [stem]
    for axis in axes:  # which grows meanwhile
        _dissolve_branches(axis, np.inf if is_rosette else _STUB * stem.scale)
        put_in_order(axis, is_rosette and axis is stem)
        number_nodes(axis)
        axes += [lateral.axis for lateral in axis.borne if lateral.axis]
    graph = PlantGraph(stem, stalks, is_rosette)
    for kind in ("branch", "truss"):
        for number, lateral in enumerate(graph.of_kind(kind), 1):
            lateral.id = number
    compound = [leaf for leaf in graph.of_kind("leaf") if len(leaf.parts) > 1]
    for number, leaf in enumerate(compound, 1 + max((part.id for part in parts), default=0)):
        leaf.id = number
    return graph


class Builder:
    """Walks the skeleton from the foot. At each fork it says what each arm is, and goes on along one."""

    def __init__(self, bearing: Bearing, stalks: np.ndarray, is_one_leaf: Callable[[int], bool]) -> None:
        self.bearing, self.skeleton, self.stalks, self.is_one_leaf = bearing, bearing.skeleton, stalks, is_one_leaf
        self.rows = rows_by_label(self.skeleton.segment, len(self.skeleton))
        self.bare = self._bare_lengths()
        self._pending: list[tuple[Axis, list[int], dict[int, list[int]]]] = []

    def stem(self) -> Axis:
        stem = self._shoot("stem", 0)
        self._stub = max(_STUB * stem.scale, _STUB_RADII * np.median(stem.radii), _STUB_STEPS * self.skeleton.step)
        while self._pending:
            self._furnish(*self._pending.pop())
        return stem

    def _shoot(self, kind: str, start: int) -> Axis:
        """The axis from this segment to where only the stalks of single organs go on."""
        way = [start]
        organs: dict[int, list[int]] = {}
        while children := self.skeleton.children[way[-1]]:
            if len(children) > 1 or self.bearing.on[way[-1]]:
                organs |= {child: own for child in children if (own := self._one_organ(child))}
            onward = [child for child in children if child not in organs]
            bearing = [child for child in onward if self.bearing.beyond[child]]
            straight = [child for child in children if child in organs and self._continues(way, child, organs[child])]
            if not (choices := bearing or onward or straight):
                break
            way.append(self.bearing.next(way, choices, 1.0 if kind == "stem" else 0.0))
            organs.pop(way[-1], None)
        axis = self._axis(kind, way)
        self._pending.append((axis, way, organs))
        return axis

    def _furnish(self, axis: Axis, way: list[int], organs: dict[int, list[int]]) -> None:
        for segment in way:
            axis.borne += [self._sessile(axis, part) for part in self.bearing.on[segment]]
            for child in (each for each in self.skeleton.children[segment] if each not in way):
                lateral = self._stalked(axis, child, organs[child]) if child in organs else self._side(axis, child)
                axis.borne += [lateral] if lateral else []
        if axis.borne:
            last = max(lateral.place for lateral in axis.borne)
            if last > axis.curve.length or (self.skeleton.children[way[-1]] and last > 0):
                cut(axis, last)

    def _one_organ(self, start: int) -> list[int]:
        """The parts beyond this segment, the terminal one first, if they are one organ and this is its stalk."""
        parts = self.bearing.beyond[start]
        if len(parts) == 1:
            return parts if self.bare[start] < _BARE * self.bearing.parts[parts[0]].size else []
        return self.bearing.terminal_first(start) if parts and self.is_one_leaf(start) else []

    def _continues(self, way: list[int], child: int, parts: list[int]) -> bool:
        """Whether the stalk of the last blade is still stem, as the sheath of a grass is."""
        centres, radii = self.skeleton.centres, self.skeleton.radii
        if len(parts) > 1:
            return False
        above, below = (
            self.skeleton.way_between(child, self.bearing.segment[parts[0]]),
            self.skeleton.way_down(way[-1], 7),
        )
        ahead, radius = centres[above[-1]] - centres[way[-1]], np.quantile(radii[below], 0.3)
        behind = centres[way[-1]] - centres[below[-1]]
        return degrees_between(behind, ahead) < _TURN and bool(np.median(radii[above]) > _NARROWING * radius)

    def _axis(self, kind: str, way: list[int]) -> Axis:
        rows = np.sort(np.concatenate([self.rows[segment] for segment in way]))
        return fit_axis(kind, self.skeleton, way, self.stalks, rows)

    def _attached(self, kind: str, axis: Axis, parent: Axis, start: int, parts: list[Part]) -> Lateral:
        first, heading = first_stretch(axis, parent, self.stalks, self.skeleton.step)
        reach = _REACH * self.skeleton.step + 2 * self.skeleton.gaps[start]
        place, position = junction(parent, first, heading, reach)
        if kind == "branch":
            fork = parent.curve.project(self.skeleton.centres[[self.skeleton.parent[start]]])[0][0]
            place = max(place + _CROOK * (fork - place), 0.0)
            position = parent.curve.at(np.array(place))
        from_junction(axis, position, first)
        return Lateral(kind, parts[0].id if parts else 0, parent, place, position, heading, axis, parts)

    def _stalked(self, parent: Axis, start: int, own: list[int]) -> Lateral:
        parts, way = (
            [self.bearing.parts[each] for each in own],
            self.skeleton.way_between(start, self.bearing.segment[own[0]]),
        )
        axis = self._axis("petiole" if parts[0].kind == "leaf" else "peduncle", way)
        return self._attached(parts[0].kind, axis, parent, start, parts)

    def _side(self, parent: Axis, start: int) -> Lateral | None:
        """A branch, or a truss if it bears only fruit or flowers. None if it is bare and a mere stub."""
        kinds = {self.bearing.parts[each].kind for each in self.bearing.beyond[start]}
        if not kinds and self.bare[start] < self._stub:
            return None
        is_truss = kinds and "leaf" not in kinds
        axis = self._shoot("peduncle" if is_truss else "branch", start)
        return self._attached("truss" if is_truss else "branch", axis, parent, start, [])

    def _sessile(self, parent: Axis, index: int) -> Lateral:
        part, base = self.bearing.parts[index], self.bearing.bases[index]
        gap = float(norms(base - self.skeleton.centres[self.bearing.segment[index]]))
        place, position = junction(parent, base, heading := _heading(part, base), 2 * gap + 1e-300)
        return Lateral(part.kind, part.id, parent, place, position, heading, None, [part])

    def _bare_lengths(self) -> np.ndarray:
        """For each segment, the longest way on from it that leads to no part and does not lie along one."""
        skeleton, bearing = self.skeleton, self.bearing
        lengths = np.where([bool(each) for each in bearing.beyond], 0, skeleton.lengths - skeleton.gaps).clip(0)
        if bearing.parts and len(rows := np.flatnonzero(lengths)):
            # A model may take a midrib for a stalk.
            apart = KDTree(np.vstack([part.points[:1000] for part in bearing.parts])).nearest(
                skeleton.centres[rows], 1
            )[0]
            lengths[rows[apart[:, 0] < skeleton.radii[rows] + skeleton.step]] = 0
        beyond = np.zeros(len(skeleton))
        for segment in range(len(skeleton) - 1, 0, -1):
            parent = skeleton.parent[segment]
            beyond[parent] = max(beyond[parent], beyond[segment] + lengths[segment])
        return beyond + lengths


def _heading(part: Part, base: np.ndarray) -> np.ndarray:
    return unit((part.midrib.at(np.array(0.3 * part.midrib.length)) if part.midrib else part.centre) - base)


def _stemless(foot: np.ndarray, parts: Sequence[Part]) -> Axis:
    """As a rosette looks from above: every part springs from the foot."""
    height = 1e-3 * max((part.size for part in parts), default=1.0)
    stem = Axis(
        "stem", Curve(foot + np.outer([0, height], [0, 0, 1])), np.zeros(2), np.zeros(2, bool), np.zeros(0, int)
    )
    stem.borne = [
        Lateral(part.kind, part.id, stem, 0.0, foot, unit(part.centre - foot), None, [part]) for part in parts
    ]
    return stem


def _dissolve_branches(axis: Axis, shortest: float) -> None:
    """Stalks that set out side by side look like one short branch. Give what it bears to its parent."""
    for branch in axis.borne:  # which grows meanwhile
        if branch.kind == "branch" and branch.axis and branch.axis.borne and branch.axis.curve.length < shortest:
            shared, branch.kind = branch.axis, ""
            for lateral in shared.borne:
                if lateral.axis:
                    prolong(lateral.axis, shared, lateral.place)
                lateral.parent, lateral.place, lateral.position = axis, branch.place, branch.position
            axis.borne += shared.borne
    axis.borne = [lateral for lateral in axis.borne if lateral.kind]


def _is_rosette(stem: Axis, foot: np.ndarray) -> bool:
    """Its leaves spring from the foot, on stalks that are far longer than what they share, and it has not bolted."""
    leaves, waiting = [], [(lateral, lateral.place) for lateral in stem.borne]
    for lateral, place in waiting:  # which grows meanwhile
        leaves += [(lateral, place)] if lateral.kind == "leaf" else []
        waiting += [(each, place) for each in lateral.axis.borne] if lateral.axis else []
    if len(leaves) < 3:
        return False
    nearest = np.median([min(norms(part.points - foot).min() for part in leaf.parts) for leaf, _ in leaves])
    is_crowded = np.quantile([place for _, place in leaves], 0.75) < 0.4 * nearest and stem.curve.length < 2 * nearest
    return bool(is_crowded or stem.curve.length < 3 * np.median(stem.radii))
