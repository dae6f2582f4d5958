"""Builds the graph of a plant from its stalks and its labelled parts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from plantcept.graph.axes import prolong
from plantcept.graph.bearing import Bearing
from plantcept.graph.foliage import gather_known, gather_strays, is_compound_leaved
from plantcept.graph.leaflets import log_odds
from plantcept.graph.nodes import number_nodes, put_in_order
from plantcept.graph.plant_graph import Axis, Lateral, Part, PlantGraph
from plantcept.graph.skeleton import skeleton_of
from plantcept.graph.tracing import SHORTEST_BRANCH, Tracer
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, unit

FEWEST_POINTS = 20
_THICKER = 1.3  # than its petioles, a stem
_ALIKE = 2.0  # the log odds that one compound leaf adds for the other leaves of its plant


def build_graph(
    stalks: np.ndarray,
    foot: np.ndarray,
    parts: Sequence[Part],
    gather: bool = False,
    leaves: Sequence[Sequence[int]] = (),
    is_stem: np.ndarray | None = None,
    last_id: int = 0,
) -> PlantGraph:
    """`stalks` are the points of stems, branches and petioles, in random order. The plant stands at `foot`, +z up.

    With `gather`, blades that share a stalk as leaflets do become one leaf. If the ids of the blades of all
    `leaves` are known, as from other scans, those decide. If the labels tell the stem from branches or petioles,
    the main stem keeps to the points for which `is_stem` holds. Compound leaves get ids above `last_id` and all parts'.
    """
    if len(stalks) < FEWEST_POINTS:
        return _numbered(_arranged(_stemless(foot, parts), stalks, foot), last_id)
    bearing = Bearing(skeleton_of(stalks, foot), parts, is_stem)

    def traced(is_one_leaf: Callable[[int], bool]) -> PlantGraph:
        return _arranged(Tracer(bearing, is_one_leaf).stem, stalks, foot)

    if leaf_of := {id: number for number, leaf in enumerate(leaves) for id in leaf}:
        known = [leaf_of.get(part.id, -1 - row) if part.kind == "leaf" else -1 - row for row, part in enumerate(parts)]
        graph = traced(lambda start: len({known[each] for each in bearing.beyond[start]}) == 1)
        gather_known(graph, leaf_of)
        return _numbered(graph, last_id)
    return _numbered(_gathered(bearing, traced) if gather else traced(lambda _: False), last_id)


def _gathered(bearing: Bearing, traced: Callable[[Callable[[int], bool]], PlantGraph]) -> PlantGraph:
    """Each answer about a leaf changes the axes around it, so the plant is traced again as more is known."""
    odds = cache(partial(log_odds, bearing))

    def beyond(start: int) -> list[Part]:
        return [bearing.parts[each] for each in bearing.beyond[start]]

    graph = traced(lambda start: odds(start) > 0)
    if all(len(each.parts) < 2 for each in graph.laterals):
        return graph
    if not (sure := {part for each in graph.laterals if len(each.parts) > 2 for part in each.parts}):
        return traced(lambda _: False)  # a pair of blades is as likely a twig
    graph = traced(lambda start: odds(start) > (-_ALIKE if sure.isdisjoint(beyond(start)) else 0))
    if not is_compound_leaved(graph):
        return traced(lambda _: False)
    if gather_strays(graph):
        leaf_of = {part: leaf for leaf in graph.laterals for part in leaf.parts}
        graph = traced(lambda start: len({leaf_of[part] for part in beyond(start)}) == 1)
        gather_strays(graph)
    return graph


def _arranged(stem: Axis, stalks: np.ndarray, foot: np.ndarray) -> PlantGraph:
    is_rosette = not stem.is_seen.any() or _is_rosette(stem, foot)
    axes = [stem]
    for axis in axes:  # which grows meanwhile
        _dissolve_branches(axis, np.inf if is_rosette else SHORTEST_BRANCH * stem.scale)
        put_in_order(axis, is_rosette and axis is stem)
        axes += [lateral.axis for lateral in axis.borne if lateral.axis]
    return PlantGraph(stem, stalks, is_rosette)


def _numbered(graph: PlantGraph, last_id: int) -> PlantGraph:
    for axis in graph.axes:
        number_nodes(axis)
    for kind in ("branch", "truss"):
        for number, lateral in enumerate(graph.of_kind(kind), 1):
            lateral.id = number
    last = max([last_id, *(part.id for lateral in graph.laterals for part in lateral.parts)])
    for number, leaf in enumerate((each for each in graph.laterals if len(each.parts) > 1), last + 1):
        leaf.id = number
    return graph


def _stemless(foot: np.ndarray, parts: Sequence[Part]) -> Axis:
    """As a rosette looks from above: every part springs from the foot."""
    curve = Curve(foot + np.outer([0, 1e-3 * max((part.size for part in parts), default=1.0)], [0, 0, 1]))
    stem = Axis("stem", curve, np.zeros(2), np.zeros(2, bool), np.zeros(0, int))
    for part in parts:
        stem.borne.append(Lateral(part.kind, part.id, stem, 0.0, foot, unit(part.centre - foot), None, [part]))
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
    # The youngest petioles stand together and look like a stem, but like one that is no thicker than the others.
    petioles = [np.median(leaf.axis.radii) for leaf, _ in leaves if leaf.axis]
    share = 2 / 3 if petioles and np.median(stem.radii) < _THICKER * np.median(petioles) else 0.75
    is_crowded = np.quantile([place for _, place in leaves], share) < 0.4 * nearest and stem.curve.length < 2 * nearest
    return bool(is_crowded or stem.curve.length < 3 * np.median(stem.radii))
