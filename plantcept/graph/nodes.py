"""Puts what an axis bears in order of age, and groups it into nodes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.graph.plant_graph import Axis, Lateral
from plantcept.shapes.curve import unit

# Of the columns of `youth_cues`. `weights/graph.py` fits them.
WEIGHTS = np.array([8.03, -1.76, 1.03, 2.92, -1.78])
_DOUBT = 4.0  # how far from its true node a leaf may seem to be, in radii; twice that without a petiole
_OPPOSITE, _AXIL = 1.7, 4.0  # how far apart along the axis the organs of one node may seem to be, in radii
_ALIKE = 1.35  # the ratio of the sizes of opposite organs


def put_in_order(axis: Axis, is_rosette: bool) -> None:
    """Lowest first. Where leaves are crowded, as in a whorl or a rosette, their looks say more than their places."""
    places = {lateral: lateral.place for lateral in axis.borne}
    if len(leaves := [lateral for lateral in axis.borne if lateral.kind == "leaf"]) > 1:
        shifts = youth_cues(leaves, is_rosette)[:, 1:] @ WEIGHTS[1:] / WEIGHTS[0] * max(leaf.reach for leaf in leaves)
        if not is_rosette:
            limit = np.where([leaf.axis is None for leaf in leaves], 2, 1) * _DOUBT * np.median(axis.radii) + 1e-300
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
    node: list[Lateral] = []
    for lateral in axis.borne:
        is_shared = any(_share_a_node(other, lateral) for other in node)
        lateral.node = node[0].node + (not is_shared) if node else 0
        node = [*node, lateral] if is_shared else [lateral]


def _share_a_node(first: Lateral, second: Lateral) -> bool:
    """As opposite organs do, and a leaf and what grows in its axil. Crowded alternate leaves have a node each."""
    axis = first.parent
    apart, along = abs(second.place - first.place), axis.direction(first.place)
    if first.kind != second.kind:
        return bool(apart <= (_AXIL if "leaf" in (first.kind, second.kind) else 1) * axis.radius(first.place))
    sides = unit(np.cross([first.heading, second.heading], along))
    is_alike = max(first.reach, second.reach) <= _ALIKE * min(first.reach, second.reach)
    return bool(apart <= _OPPOSITE * axis.radius(first.place) and is_alike and sides[0] @ sides[1] < -0.85)
