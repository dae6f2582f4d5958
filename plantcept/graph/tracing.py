"""Walks the skeleton from the foot. At each fork it says what each arm is, and goes on along one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from plantcept.graph.axes import cut, first_stretch, fit_axis, from_junction, junction
from plantcept.graph.bearing import Bearing
from plantcept.graph.plant_graph import Axis, Lateral, Part
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import degrees_between, unit

SHORTEST_BRANCH = 0.8  # in `Axis.scale` of the main stem
_STUB_RADII, _STUB_STEPS = 6.0, 3.0  # a bare branch is also longer than these
_BARE = 0.5  # a stalk that goes on beyond its one organ, by this share of its size, is a branch
_TURN, _NARROWING = 25.0, 0.7  # either tells the last petiole from the stem that it seems to continue
_TURN_AS_A_WHOLE = 18.0
# A stretch is petiole too if it is so many times as long as any internode, and is most of its leaf's stalk.
_LONGER, _MOST_OF_STALK, _FEWEST_NODES = 3.0, 0.7, 3
_NEAR = 4.0  # the stretch of a side axis that shows where it comes from, in steps
_FAR = 10.0  # and the stretch that shows which way it faces
_REACH = 4.0  # how far a side axis is followed back, in steps


class _Shoot(NamedTuple):
    axis: Axis
    way: list[int]
    organs: dict[int, list[int]]  # the parts of each arm that is the stalk of one organ


class Tracer:
    """`is_one_leaf` says of a segment whether the several parts beyond it are leaflets."""

    def __init__(self, bearing: Bearing, is_one_leaf: Callable[[int], bool]) -> None:
        self.bearing, self.skeleton, self.is_one_leaf = bearing, bearing.skeleton, is_one_leaf
        self._waiting: list[_Shoot] = []
        self.stem = stem = self._shoot("stem", 0)
        radius = float(np.median(stem.radii))
        self._stub = max(SHORTEST_BRANCH * stem.scale, _STUB_RADII * radius, _STUB_STEPS * self.skeleton.step)
        while self._waiting:
            self._add_laterals(*self._waiting.pop())

    def _shoot(self, kind: str, start: int) -> Axis:
        """The axis from this segment to where only the stalks of single organs go on."""
        way = [start]
        organs: dict[int, list[int]] = {}
        is_open = self.bearing.to_stem | (kind != "stem")
        while children := self.skeleton.children[way[-1]]:
            if len(children) > 1 or self.bearing.on[way[-1]] or not is_open[children[0]]:
                organs |= {child: own for child in children if (own := self._one_organ(child))}
            if not (onward := [child for child in children if child not in organs and is_open[child]]):
                lasts = (self._last_internode(way, child, organs[child]) for child in children if is_open[child])
                if last := [each for each in max(lasts, key=len, default=[]) if is_open[each]]:
                    way, parts = way + last, organs.pop(last[0])
                    organs |= {child: parts for child in self.skeleton.children[way[-1]] if self.bearing.beyond[child]}
                break
            way.append(self.bearing.next(way, onward, 1.0 if kind == "stem" else 0.0))
        self._waiting.append(_Shoot(fit_axis(kind, self.skeleton, way), way, organs))
        return self._waiting[-1].axis

    def _add_laterals(self, axis: Axis, way: list[int], organs: dict[int, list[int]]) -> None:
        for segment in way:
            axis.borne += [self._sessile(axis, part) for part in self.bearing.on[segment]]
            for child in self.skeleton.children[segment]:
                if child in organs:
                    axis.borne.append(self._stalked(axis, child, organs[child]))
                elif child not in way and (self.bearing.beyond[child] or self.bearing.bare[child] >= self._stub):
                    axis.borne.append(self._branch(axis, child))
        last = max((lateral.place for lateral in axis.borne), default=0.0)
        goes_on_as_stalk = self.skeleton.children[way[-1]] and self.bearing.beyond[way[-1]]
        if last > axis.curve.length or (goes_on_as_stalk and last > 0):
            cut(axis, last)

    def _one_organ(self, start: int) -> list[int]:
        """The parts beyond this segment, the terminal one first, if they are one organ and this is its stalk."""
        parts = self.bearing.beyond[start]
        if len(parts) == 1:
            return parts if self.bearing.bare[start] < _BARE * self.bearing.parts[parts[0]].size else []
        return self.bearing.terminal_first(start) if parts and self.is_one_leaf(start) else []

    def _longest_internode(self, way: list[int]) -> float:
        """In segments, or infinite until there are enough nodes to tell."""
        carried = np.array([len(self.bearing.beyond[segment]) for segment in way])
        nodes = np.append(np.flatnonzero(np.diff(carried)), len(way) - 1)
        return float(np.diff(nodes).max()) if len(nodes) >= _FEWEST_NODES else np.inf

    def _last_internode(self, way: list[int], start: int, parts: list[int]) -> list[int]:
        """The segments of the last organ's stalk that are still stem, since they neither turn nor narrow."""
        skeleton, centres = self.skeleton, self.skeleton.centres
        below = skeleton.way_down(skeleton.parent[start], 12)
        plain = [each for each in below if skeleton.plainness[each] == 1][:6]
        plain = plain if len(plain) > 2 else below
        behind, radius = centres[plain[0]] - centres[plain[-1]], np.quantile(skeleton.radii[plain], 0.3)
        above = skeleton.way_between(start, self.bearing.segment[parts[0]])
        if len(parts) > 1:  # it ends below the first leaflets
            above = [each for each in above if len(self.bearing.beyond[each]) == len(parts)][:-1]
        line = centres[[below[0], *above]]
        for count in range(len(above)):
            first = max(min(count + 1, len(above) - 3), 0)
            ahead, own = line[min(first + 3, len(above))] - line[first], skeleton.radii[above[count : count + 3]]
            if degrees_between(behind, ahead) > _TURN or np.median(own) < _NARROWING * radius:
                # The turn shows a little ahead, so go on for as long as the way stays within the stem.
                aside = norms(np.cross(line[count + 1 : count + 4] - line[count], unit(behind)))
                above = above[: count + int((aside < radius).cumprod().sum())] if count else []
                break
        if len(above) > max(_LONGER * self._longest_internode(way), _MOST_OF_STALK * len(line)):
            return []
        return above if degrees_between(behind, line[len(above)] - line[0]) < _TURN_AS_A_WHOLE else []

    def _sessile(self, parent: Axis, index: int) -> Lateral:
        part, base = self.bearing.parts[index], self.bearing.bases[index]
        heading = unit((part.midrib.at(np.array(0.3 * part.midrib.length)) if part.midrib else part.centre) - base)
        gap = float(norms(base - self.skeleton.centres[self.bearing.segment[index]]))
        place, position = junction(parent, base, heading, 2 * gap + 1e-300)
        rays = (part.midrib.points if part.midrib else part.centre[None]) - base
        heading = unit(rays[norms(np.cross(rays, parent.direction(place))).argmax()])
        return Lateral(part.kind, part.id, parent, place, position, heading, None, [part])

    def _stalked(self, parent: Axis, start: int, own: list[int]) -> Lateral:
        parts = [self.bearing.parts[each] for each in own]
        way = self.skeleton.way_between(start, self.bearing.segment[own[0]])
        axis = fit_axis("petiole" if parts[0].kind == "leaf" else "peduncle", self.skeleton, way)
        return self._attached(parts[0].kind, axis, parent, start, parts)

    def _branch(self, parent: Axis, start: int) -> Lateral:
        """It is a truss if it bears only fruit or flowers."""
        kinds = {self.bearing.parts[each].kind for each in self.bearing.beyond[start]}
        if kinds and "leaf" not in kinds:
            return self._attached("truss", self._shoot("peduncle", start), parent, start, [])
        return self._attached("branch", self._shoot("branch", start), parent, start, [])

    def _attached(self, kind: str, axis: Axis, parent: Axis, start: int, parts: list[Part]) -> Lateral:
        skeleton = self.skeleton
        first, heading = first_stretch(axis, parent, skeleton, _NEAR * skeleton.step)
        place, position = junction(parent, first, heading, _REACH * skeleton.step + 2 * skeleton.gaps[start])
        heading = first_stretch(axis, parent, skeleton, _FAR * skeleton.step)[1]
        from_junction(axis, position, first)
        # The points of its foot may have gone to the parent.
        axis.is_seen[0] |= norms(skeleton.points - axis.curve.points[:2].mean(axis=0)).min() < 1.5 * axis.radii[0]
        return Lateral(kind, parts[0].id if parts else 0, parent, place, position, heading, axis, parts)
