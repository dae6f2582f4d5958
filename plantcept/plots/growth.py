"""Grows each plant from its foot, along its surface."""

from __future__ import annotations

import numpy as np

from plantcept.ops.kdtree import KDTree
from plantcept.ops.planes import fit_planes
from plantcept.plots.cells import greatest
from plantcept.plots.feet import WIDEST_GAP
from plantcept.plots.paths import grow, link_costs
from plantcept.plots.web import Web

# In plant heights.
_STEM_REACH = 0.06
_TALLEST_WEED = 0.3


def grow_plants(coord: np.ndarray, heights: np.ndarray, feet: np.ndarray, plant_height: float) -> np.ndarray:
    """The plant of each node, or -1 for weeds and whatever is out of reach. All lengths are in voxels."""
    web = Web.of(coord, WIDEST_GAP * plant_height)
    # A stem may be hidden in places, so growth can also start anywhere above a foot, at a price.
    aside, plant = (each[:, 0] for each in KDTree(feet * [1, 1, 0]).nearest(coord * [1, 1, 0], 1))
    cost = 6 * aside**2 + np.abs(coord[:, 2] - feet[plant, 2])
    is_start = aside < max(_STEM_REACH * plant_height, 2)
    plant, cost = np.where(is_start, plant, -1), np.where(is_start, cost, np.inf)
    _, normals, spread = fit_planes(coord, web.near)
    flatness = 1 - (spread[:, :1] / spread[:, 1:2].clip(1e-9)) ** 2  # a stalk has no normal to speak of
    costs = link_costs(coord, normals * flatness, web.starts, web.ends)
    grow(coord, web.starts, web.ends, costs, feet, plant, cost)
    return np.where(_is_weed(web.piece, heights / plant_height, is_start), -1, plant)


def _is_weed(piece: np.ndarray, heights: np.ndarray, is_stem: np.ndarray) -> np.ndarray:
    """Whether each node is in a low piece that stands on the ground, away from every stem."""
    count = piece.max() + 1
    is_low, is_rooted = greatest(piece, heights, count) < _TALLEST_WEED, np.bincount(piece, heights < 0.05) > 0
    return (is_low & is_rooted & (np.bincount(piece, is_stem) == 0))[piece]
