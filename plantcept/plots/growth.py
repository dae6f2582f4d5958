"""Grows each plant from its stem base, along its surface."""

from __future__ import annotations

import numpy as np

from plantcept.ops.cells import commonest, greatest
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.kdtree import KDTree
from plantcept.ops.planes import fit_planes
from plantcept.plots.paths import grow, link_costs
from plantcept.plots.stem_bases import WIDEST_GAP
from plantcept.plots.voxel_graph import VoxelGraph

# In plant heights.
_STEM_REACH = 0.06
_TALLEST_WEED = 0.3

_NEIGHBOURS, _PLANE_NODES = 12, 9  # links reach far enough to step over a leaf that crosses their way
_CLEAR_LEAD = 20.0  # in cost, over the next plant
_MAJORITY = 0.7  # of a blade. With less, it is likely to be two that touch


def grow_plants(
    coord: np.ndarray, heights: np.ndarray, bases: np.ndarray, plant_height: float
) -> tuple[np.ndarray, np.ndarray]:
    """The plant of each node, or -1 for weeds and whatever is out of reach, and how sure each plant is, in 0-1.

    All lengths are in voxels.
    """
    graph = VoxelGraph.of(coord, _NEIGHBOURS, WIDEST_GAP * plant_height)
    # A stem may be hidden in places, so growth can also start anywhere above a stem base, at a price.
    aside, nearest = (each[:, 0] for each in KDTree(bases * [1, 1, 0]).nearest(coord * [1, 1, 0], 1))
    is_start = aside < max(_STEM_REACH * plant_height, 2)
    rivals, cost = np.full((len(coord), 2), -1), np.full((len(coord), 2), np.inf)
    rivals[is_start, 0] = nearest[is_start]
    cost[is_start, 0] = (6 * aside**2 + np.abs(coord[:, 2] - bases[nearest, 2]))[is_start]
    near = np.ascontiguousarray(graph.near[:, :_PLANE_NODES])
    _, normals, spread = fit_planes(coord, near)
    flatness = 1 - (spread[:, 0] / spread[:, 1].clip(1e-9)) ** 2  # a stalk has no normal to speak of
    costs = link_costs(coord, normals * flatness[:, None], graph.starts, graph.ends)
    grow(coord, graph.starts, graph.ends, costs, bases, rivals, cost)
    plant = _by_vote(np.where(cost[:, 1] < cost[:, 0], *rivals.T[::-1]), _blades(coord, near, normals, flatness))
    plant[_is_weed(graph.piece, heights / plant_height, is_start)] = -1
    rows = np.flatnonzero((plant >= 0) & (rivals[:, 0] >= 0))
    leads = np.minimum(np.abs(cost[rows, 0] - cost[rows, 1]) / _CLEAR_LEAD, 1)
    return plant, np.bincount(plant[rows], leads, len(bases)) / np.bincount(plant[rows], minlength=len(bases)).clip(1)


def _blades(coord: np.ndarray, near: np.ndarray, normals: np.ndarray, flatness: np.ndarray) -> np.ndarray:
    """The smooth patch that each node is in. Those of stalks, and of creases between leaves, are alone in theirs."""
    is_flat, cosine = flatness > 0.8, np.einsum("nkd,nd->nk", normals.take(near, axis=0), normals)
    off_plane = np.einsum("nkd,nd->nk", coord.take(near, axis=0) - coord[:, None], normals)
    is_smooth = is_flat[:, None] & is_flat[near] & (np.abs(cosine) > 0.95) & (np.abs(off_plane) < 0.3)
    return connected_pieces(near, is_smooth)


def _by_vote(plant: np.ndarray, blade: np.ndarray) -> np.ndarray:
    """Each blade goes as a whole to the plant that has most of it."""
    sizes = np.bincount(blade)
    winner, votes = commonest(blade, plant + 1, len(sizes))
    return np.where(((winner > 0) & (votes >= _MAJORITY * sizes))[blade], winner[blade] - 1, plant)


def _is_weed(piece: np.ndarray, heights: np.ndarray, is_stem: np.ndarray) -> np.ndarray:
    """Whether each node is in a low piece that stands on the ground, away from every stem."""
    count = piece.max() + 1
    is_low, is_rooted = greatest(piece, heights, count) < _TALLEST_WEED, np.bincount(piece, heights < 0.05) > 0
    return (is_low & is_rooted & (np.bincount(piece, is_stem) == 0))[piece]
