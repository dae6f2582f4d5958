"""A round tube through points that may show one side of it only, among others that are not on it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, least_squares, powers, spanning
from plantcept.shapes.edges import Sampling

_ROUNDS = 6
_DAMPING = 2e-3  # holds the axis still in directions that the points say nothing about


@dataclass(frozen=True)
class Tube:
    axis: Curve  # from end to end
    radii: np.ndarray  # at the points of the axis
    scatter: float  # of the points about the wall
    cover: float  # how much of the way round the points go: 0 for a line, 0.36 for one half, 1 for all


def fit_tube(points: np.ndarray, axis: Curve, bends: int, tapers: int) -> Tube:
    """Start from `axis`. Its line and its radius are polynomials of degree `bends` and `tapers`."""
    places, offsets, _ = axis.project(points)
    distance = norms(offsets)
    radius, weight = np.full(len(points), np.median(distance)), np.ones(len(points))
    for _ in range(_ROUNDS):
        scatter = 1.48 * np.median(np.abs(distance - radius)) + 1e-3 * radius.mean()
        weight = 1 / (1 + (((distance - radius) / (3 * scatter)) ** 2) ** 2)
        basis, outwards = powers(spanning(places), max(bends, tapers)), offsets / (distance[:, None] + 1e-300)
        line, taper = basis[:, : bends + 1], basis[:, : tapers + 1]
        design = np.hstack([taper, (line[:, :, None] * outwards[:, None]).reshape(len(points), -1)])
        normal = design.T * weight @ design + 1e-9 * np.eye(design.shape[1])
        normal[tapers + 1 :, tapers + 1 :] += _DAMPING * np.kron(line.T @ line, np.eye(3))
        sizes, shifts = np.split(np.linalg.solve(normal, design.T @ (weight * distance)), [tapers + 1])
        axis = Curve.polynomial(least_squares(line, points - offsets) + shifts.reshape(-1, 3))
        places, offsets, _ = axis.project(points)
        distance, radius = norms(offsets), taper @ sizes

    scatter = float(np.sqrt(np.average((distance - radius) ** 2, weights=weight)))
    on = places[weight >= min(0.5, np.median(weight))]
    start, stop = (side * Sampling(scatter).far_end(side * on, 1.0) for side in (-1, 1))
    radii = (
        powers(np.linspace(start, stop, len(axis.points)).clip(0, axis.length) * 2 / axis.length - 1, tapers) @ sizes
    )
    # Noise moves more points out of a circle than into it.
    radii = np.sqrt(np.maximum(radii**2 - scatter**2, radii**2 / 2))
    return Tube(axis.between(start, stop), radii, scatter, 1 - float(norms(weight @ outwards) / weight.sum()))
