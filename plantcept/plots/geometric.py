"""Splits a piece of a plot without a trained model: the terrain, then the stem bases, then growth from each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.cleaning.filters import radius_filter
from plantcept.data.base import foot_of
from plantcept.ops.cells import greatest, rows_by_label, voxel_means
from plantcept.plots.growth import grow_plants
from plantcept.plots.lengths import Lengths
from plantcept.plots.stand import Stand
from plantcept.plots.stem_bases import CAUTIOUS, IN_PLOT, Rules, find_stem_bases
from plantcept.plots.terrain import Terrain

_COARSE_VOXELS, _FINE_VOXELS = 30, 80  # to the height of a plant
_ISOLATED = 5.0  # voxels within which a floater has no two others
_FEWEST_NODES = 20


@dataclass(frozen=True)
class Found:
    """The plants among some upright points."""

    plant: np.ndarray  # of each point, or -1
    bases: np.ndarray  # of each plant: where it leaves the ground, or its lower end if the scan shows no ground
    scores: np.ndarray  # of each plant: a confidence in 0-1
    ids: np.ndarray | None = None  # of each plant, if the scan itself gave them


@dataclass(frozen=True)
class Vegetation:
    """What rises above the ground, without floaters, as the means of voxels."""

    nodes: np.ndarray
    heights: np.ndarray  # of the nodes, above the ground
    node: np.ndarray  # of each point, or -1
    ground: Terrain | None
    lengths: Lengths

    @classmethod
    def of(cls, coord: np.ndarray, lengths: Lengths, edge: float) -> Vegetation | None:
        ground = None if lengths.roughness is None else lengths.terrain(coord)
        rows = np.arange(len(coord)) if ground is None else np.flatnonzero(ground.above(coord) > lengths.roughness)
        if len(rows) < _FEWEST_NODES:
            return None
        nodes, voxel = voxel_means(coord.take(rows, axis=0), edge)
        is_kept = radius_filter(nodes, 2, _ISOLATED * edge)
        if len(nodes := nodes[is_kept]) < _FEWEST_NODES:
            return None
        node = np.full(len(coord), -1)
        node[rows] = np.where(is_kept, is_kept.cumsum() - 1, -1)[voxel]
        return cls(nodes, (ground or lengths.terrain(nodes)).above(nodes), node, ground, lengths)

    def stand(self, rules: Rules = CAUTIOUS) -> Stand | None:
        edge = coarse_edge(self.lengths)
        nodes, voxel = voxel_means(self.nodes, edge)
        heights = np.bincount(voxel, self.heights) / np.bincount(voxel)
        return find_stem_bases(nodes, heights, edge, self.lengths.height, rules)


def coarse_edge(lengths: Lengths) -> float:
    """Of the voxels among which stem bases are sought."""
    return max(lengths.height / _COARSE_VOXELS, 1.5 * lengths.spacing)


def split_geometrically(coord: np.ndarray, lengths: Lengths, is_one_plant: bool) -> Found:
    edge = max(lengths.height / _FINE_VOXELS, lengths.spacing)
    vegetation = Vegetation.of(coord, lengths, edge)
    if vegetation is None or (stand := vegetation.stand(CAUTIOUS if is_one_plant else IN_PLOT)) is None:
        return Found(np.full(len(coord), -1), np.empty((0, 3)), np.empty(0))
    kept = [stand.sizes.argmax()] if is_one_plant else slice(None)
    bases = stand.bases[kept]
    plant, leads = grow_plants(vegetation.nodes / edge, vegetation.heights / edge, bases / edge, lengths.height / edge)
    plant = np.append(plant, -1)[vegetation.node]
    scores = np.sqrt(leads * stand.clearness[kept])
    return Found(plant, _grounded(bases, coord, plant, vegetation.ground, lengths), scores)


def with_bases(coord: np.ndarray, plant: np.ndarray, scores: np.ndarray, lengths: Lengths) -> Found:
    """Plants that were told apart in another way. `plant` holds indices into `scores`, or -1."""
    own = rows_by_label(plant, len(scores))
    bases = np.array([foot_of(coord[rows]) if len(rows) else coord[0] for rows in own]).reshape(-1, 3)
    ground = None if lengths.roughness is None else lengths.terrain(coord)
    return Found(plant, _grounded(bases, coord, plant, ground, lengths), scores)


def _grounded(
    bases: np.ndarray, coord: np.ndarray, plant: np.ndarray, ground: Terrain | None, lengths: Lengths
) -> np.ndarray:
    """Stem bases lowered to the ground, or else to the lowest point of their own `plant` nearby."""
    if ground:
        return bases - np.outer(ground.above(bases), [0, 0, 1])
    rows = np.flatnonzero(plant >= 0)
    rows = rows[np.hypot(*(coord[rows, :2] - bases[plant[rows], :2]).T) < 0.05 * lengths.height]
    return np.column_stack([bases[:, :2], np.minimum(-greatest(plant[rows], -coord[rows, 2], len(bases)), bases[:, 2])])
