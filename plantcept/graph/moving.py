"""Copies a graph into another frame and unit."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from plantcept.graph.plant_graph import Part, PlantGraph
from plantcept.shapes.curve import Curve


def moved(graph: PlantGraph, move: Callable[[np.ndarray], np.ndarray]) -> PlantGraph:
    """`move` may shift and turn points, and scale them equally along all axes."""
    steps = move(np.eye(3)) - move(np.zeros(3))
    scale = float(np.linalg.norm(steps[0]))

    def moved_part(part: Part) -> Part:
        return replace(part, points=move(part.points), midrib=part.midrib and Curve(move(part.midrib.points)))

    axes = {axis: replace(axis, curve=Curve(move(axis.curve.points)), radii=axis.radii * scale) for axis in graph.axes}
    for axis in axes.values():
        axis.borne = [
            replace(
                lateral,
                parent=axis,
                place=lateral.place * scale,
                position=move(lateral.position),
                heading=lateral.heading @ steps / scale,
                axis=lateral.axis and axes[lateral.axis],
                parts=list(map(moved_part, lateral.parts)),
            )
            for lateral in axis.borne
        ]
    return replace(graph, stem=axes[graph.stem], stalks=move(graph.stalks))
