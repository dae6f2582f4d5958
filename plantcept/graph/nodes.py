"""Puts what an axis bears in order of age, and groups it into nodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.graph.plant_graph import Axis, Lateral
from plantcept.shapes.curve import unit

# Of the columns of `youth_cues`. `weights/graph.py` fits them.
WEIGHTS = np.array([7.4, -1.7, 1.5, 4.0, -3.3])
_DOUBT = 4.0  # how far from its true node a leaf may seem to be, in radii
_NODE = 1.0  # how far apart the organs of one node may be, in radii


def put_in_order(axis: Axis, is_rosette: bool) -> None:
    """Lowest first. Where leaves are crowded, as in a whorl or a rosette, their looks say more than their places."""
    places = {lateral: lateral.place for lateral in axis.borne}
    if len(leaves := [lateral for lateral in axis.borne if lateral.kind == "leaf"]) > 1:
        shifts = youth_cues(leaves, is_rosette)[:, 1:] @ WEIGHTS[1:] / WEIGHTS[0] * max(leaf.reach for leaf in leaves)
        if not is_rosette:
            limit = _DOUBT * np.median(axis.radii) + 1e-300
            shifts = limit * np.tanh((shifts - np.median(shifts)) / limit)
        places |= {leaf: leaf.place + shift for leaf, shift in zip(leaves, shifts, strict=True)}
    axis.borne.sort(key=places.__getitem__)


def youth_cues(leaves: Sequence[Lateral], is_rosette: bool) -> np.ndarray:
    """Young leaves are high and upright. A small leaf is one of the oldest or one of the youngest."""
    axis = leaves[0].parent
    places = np.array([leaf.place for leaf in leaves])
    upwards = np.array([np.eye(3)[2] if is_rosette else axis.direction(place) for place in places])
    rays = unit(np.array([leaf.parts[0].centre for leaf in leaves]) - axis.curve.at(places))
    lean = np.arccos((rays * upwards).sum(axis=1).clip(-1, 1))
    sizes = np.log([sum(part.size**2 for part in leaf.parts) + 1e-300 for leaf in leaves]) / 2
    small, height = sizes.max() - sizes, places / (max(leaf.reach for leaf in leaves) + 1e-300)
    side = np.tanh(10 * (height - np.median(height)))
    return np.column_stack([height, lean, small, small * side, small * (lean - lean.mean())])


def number_nodes(axis: Axis) -> None:
    """What is attached within a radius of a node's first organ shares that node."""
    node, start = -1, -np.inf
    for lateral in axis.borne:
        if lateral.place - start > _NODE * axis.radius(lateral.place):
            node, start = node + 1, lateral.place
        lateral.node = node
