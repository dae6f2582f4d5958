"""Finds where plants leave the ground.

Every low end of the vegetation is a candidate: stems, but also hanging leaves and weeds. Each voxel goes to the
candidate with the cheapest path to it. A candidate is dropped if another could reach its voxels nearly as cheaply.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from plantcept.ops.cells import cells_of, commonest
from plantcept.ops.kdtree import KDTree
from plantcept.plots.paths import two_cheapest
from plantcept.plots.stand import Stand
from plantcept.plots.voxel_graph import VoxelGraph, links_to

# Lengths are in plant heights.
WIDEST_GAP = 0.3
_HIGHEST_BASE, _SHORTEST_PLANT = 0.17, 0.38
_CANDIDATE_GAP = 0.08
_CLIMBING, _DESCENDING = 0.075, 0.4  # what a path pays, as a share of the same length on the level
_LEAST_COST, _UNREACHED = 0.02, 5.0
_NEIGHBOURS = 8


class Rules(NamedTuple):
    """The thresholds that a stem base must pass."""

    height_toll: float  # that its paths pay for its height above the ground
    stem_toll: float  # and for having no stem above it
    least_saving: float
    least_sizes: tuple[float, float]  # of its plant, in typical ones: if it is on the ground, and if well above


# If a scan may show a single plant, a false base is the worse mistake. In a plot, a missed one is as bad.
CAUTIOUS, IN_PLOT = Rules(0.5, 0.04, 0.16, (0, 0)), Rules(1.0, 0.15, 0.09, (0.2, 0.5))


def find_stem_bases(
    nodes: np.ndarray, above: np.ndarray, edge: float, plant_height: float, rules: Rules
) -> Stand | None:
    """`nodes` are the means of voxels of that `edge`, and lie so far `above` the ground."""
    coord, heights = nodes / plant_height, above / plant_height
    # Links up and down cross the gaps that leaves cause in the scan of a stem.
    near = KDTree(coord * [1, 1, 0.2]).neighbours(5)[1]
    is_close = np.abs(coord[near] - coord[:, None]).max(axis=2) < 1
    graph = VoxelGraph.of(nodes / edge, _NEIGHBOURS, WIDEST_GAP * plant_height / edge, links_to(near, is_close))
    dx, dy, dz = (graph.coord.take(graph.ends, axis=0) - graph.coord.take(graph.origins, axis=0)).T
    level = np.hypot(dx, dy)
    length = np.hypot(level, dz)
    costs = np.hypot(level, np.where(dz > 0, _CLIMBING, _DESCENDING) * dz) * (length - 0.5).clip(1, 9)  # gaps are dear

    goes_lower = np.bincount(graph.origins, (dz < -0.5 * level) & (length < 2.5), len(nodes)) > 0
    bases = _lowest(coord, heights, np.flatnonzero(~goes_lower & (heights < _HIGHEST_BASE)))
    tolls = rules.height_toll * heights[bases].clip(0) + rules.stem_toll * _stemlessness(coord, bases)
    costs *= edge / plant_height
    while len(bases):
        base_of, cost_of = two_cheapest(graph.starts, graph.ends, costs, bases, tolls, _UNREACHED)
        is_reached = base_of[:, 0] >= 0
        (plant, other), (cost, next_cost) = base_of[is_reached].T, cost_of[is_reached].T + _LEAST_COST
        stand = Stand(nodes[is_reached], above[is_reached], plant, 1 - cost / next_cost, nodes[bases], above[bases])
        is_false = _false_bases(stand, other, plant_height, rules.least_saving)
        if not is_false.any():  # only now do the plants have their full sizes
            least_size = np.interp(heights[bases], [0.03, 0.15], rules.least_sizes)
            is_false = stand.sizes < least_size * np.median(stand.sizes[plant])
        if not is_false.any():
            return stand
        bases, tolls = bases[~is_false], tolls[~is_false]
    return None


def _lowest(coord: np.ndarray, heights: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Of these nodes, the lowest in each column."""
    low = low[np.argsort(heights[low], kind="stable")]
    return low[np.unique(cells_of(coord[low, :2], _CANDIDATE_GAP), return_index=True)[1]] if len(low) else low


def _stemlessness(coord: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """From 0 if something runs straight up from a stem base, to 1 if nothing is in a narrow cone above it."""
    rises = np.linspace(0.05, 0.35, 7)
    probes = coord[bases, None] + np.outer(rises, [0, 0, 1])
    gaps = KDTree(coord).nearest(probes.reshape(-1, 3), 1)[0].reshape(-1, len(rises))
    return np.minimum(gaps / (0.05 + 0.25 * rises), 1).mean(axis=1)


def _false_bases(stand: Stand, other: np.ndarray, plant_height: float, least_saving: float) -> np.ndarray:
    """Which bases to drop now. `other` is each node's next best plant. Of two that share a stem, the weaker goes."""
    count, size = len(stand.bases), stand.sizes
    is_shared = other >= 0
    rival, shared = commonest(stand.plant[is_shared], other[is_shared], count)
    rival = np.where(shared, rival, np.arange(count))
    saving = stand.clearness * size
    lopsidedness = stand.leans / (stand.radii + 0.1 * plant_height)  # a leaf's tip lies to one side of the leaf
    is_short = stand.greatest(stand.heights) < _SHORTEST_PLANT * plant_height
    is_weak = is_short | (saving * np.exp(-lopsidedness) < least_saving * (size + size[rival]) / 2)
    is_slight = is_short & (5 * size <= size[rival])
    is_weaker = (saving < saving[rival]) | ((saving == saving[rival]) & (np.arange(count) >= rival))
    return is_weak & (is_slight | ~is_weak[rival] | is_weaker)
