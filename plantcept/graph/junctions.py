"""Where the blades, fruit and flowers of a graph meet their stalks."""

from __future__ import annotations

import numpy as np

from plantcept.graph.plant_graph import Lateral, Part
from plantcept.ops.geometry.columns import norms


def part_ends(lateral: Lateral, part: Part) -> np.ndarray:
    """Its base and its tip. Without a midrib, they are its nearest point to its stalk, and its farthest."""
    if part.midrib:
        return part.midrib.points[[0, -1]]
    distance = norms(part.points - (lateral.axis.curve.points[-1] if lateral.axis else lateral.position))
    return part.points[[distance.argmin(), distance.argmax()]]


def part_junction(lateral: Lateral, part: Part) -> tuple[float, np.ndarray]:
    """The place along its organ's stalk at which it is attached, and that point. With no stalk, that of the organ."""
    if lateral.axis is None:
        return 0.0, lateral.position
    curve = lateral.axis.curve
    place = curve.project(part_ends(lateral, part)[:1])[0][0].clip(0, curve.length)
    return float(place), curve.at(place)
