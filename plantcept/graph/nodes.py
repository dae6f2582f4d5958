"""Puts what an axis bears in order of age, and groups it into nodes."""

from __future__ import annotations

import numpy as np

from plantcept.graph.plant_graph import Axis, Lateral
from plantcept.shapes.curve import degrees_between

_BUD_POINTS = 12  # too few to show a direction, as of the youngest leaf
_WHORL = 0.12  # the share of the stem, at its top, from which leaves spring at no telling height
_NODE = 1.0  # how far apart the organs of one node may be, in radii


def put_in_order(axis: Axis, is_rosette: bool) -> None:
    """Lowest first. In a rosette, and in the whorl at the top of a stem, the older leaves lean out further."""
    length = axis.curve.length
    top, upwards = axis.curve.points[-1], np.eye(3)[2] if is_rosette else axis.direction(length)

    def key(lateral: Lateral) -> tuple[float, float]:
        if not lateral.parts or not (is_rosette or lateral.place >= (1 - _WHORL) * length):
            return lateral.place, 0.0
        if len(lateral.parts[0].points) < _BUD_POINTS:
            return length, 0.0
        return length, -degrees_between(lateral.parts[0].centre - top, upwards)

    axis.borne.sort(key=key)


def number_nodes(axis: Axis) -> None:
    """What is attached within a radius of a node's first organ shares that node."""
    node, start = -1, -np.inf
    for lateral in axis.borne:
        if lateral.place - start > _NODE * axis.radius(lateral.place):
            node, start = node + 1, lateral.place
        lateral.node = node
