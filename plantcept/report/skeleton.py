"""Turns a plant's graph into lines for the viewer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from plantcept.graph.junctions import part_ends, part_junction
from plantcept.graph.plant_graph import Axis, Lateral, PlantGraph
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree

_STRIDE = 1 / 30  # between the points of a line, as a share of the plant's size
_SHORTEST = 1 / 80  # a shorter gap is not worth showing


class Stretch(NamedTuple):
    """A line of the skeleton and the organ that it belongs to. The points of `nodes` are not joined."""

    organ: str
    organ_id: int | None
    kind: Literal["stem", "branch", "petiole", "bridged", "nodes"]
    points: np.ndarray


def skeleton_lines(graph: PlantGraph) -> list[Stretch]:
    """The stalks of fruit and flowers are drawn as petioles."""
    size = max([graph.stem.curve.length, *(lateral.reach for lateral in graph.laterals)])
    lines = [*_axis("stem", None, graph.stem, size)]
    stalks = KDTree(graph.stalks - graph.stem.curve.points[0]) if len(graph.stalks) else None
    for lateral in graph.laterals:
        lines += _axis(lateral.kind, lateral.id, lateral.axis, size) if lateral.axis else ()
        for link in _links(lateral, size):
            middle, half = link.mean(axis=0, keepdims=True) - graph.stem.curve.points[0], norms(link[1] - link[0]) / 2
            is_seen = stalks is not None and stalks.nearest(middle, 1)[0][0, 0] < max(half / 2, _SHORTEST * size)
            lines.append(Stretch(lateral.kind, lateral.id, "petiole" if is_seen else "bridged", link))
    return lines


def _axis(organ: str, id: int | None, axis: Axis, size: float) -> Iterator[Stretch]:
    places = axis.curve.places
    is_seen = axis.is_seen[:-1] & axis.is_seen[1:]  # of each step
    turns = np.flatnonzero(np.diff(is_seen)) + 1
    for start, stop in zip([0, *turns], [*turns, len(is_seen)], strict=True):
        is_seen[start:stop] |= places[stop] - places[start] < _SHORTEST * size
    turns = np.flatnonzero(np.diff(is_seen)) + 1
    seen_as: Literal["stem", "branch", "petiole"] = (
        "stem" if organ == "stem" else "branch" if organ == "branch" else "petiole"
    )
    for start, stop in zip([0, *turns], [*turns, len(is_seen)], strict=True):
        count = 2 + int((places[stop] - places[start]) / (_STRIDE * size))
        points = axis.curve.at(np.linspace(places[start], places[stop], count))
        yield Stretch(organ, id, seen_as if is_seen[start] else "bridged", points)
    if nodes := {lateral.node: lateral.place for lateral in reversed(axis.borne)}:
        yield Stretch(organ, id, "nodes", axis.curve.at(np.array(list(nodes.values()))))


def _links(lateral: Lateral, size: float) -> Iterator[np.ndarray]:
    """From where each part is attached to its base, if that lies some way off."""
    for part in lateral.parts:
        link = np.array([part_junction(lateral, part)[1], part_ends(lateral, part)[0]])
        if norms(link[1] - link[0]) > _SHORTEST * size:
            yield link
