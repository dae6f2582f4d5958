"""Stems, petioles and other stalks."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh, cross, lengths
from plantcept.simulate.paths import arc
from plantcept.simulate.plant import Part

_SIDES = 10
_TURN = np.linspace(0, 2 * np.pi, _SIDES + 1)
# The corners lie a little outside the circle, so that the polygon has the circle's area.
_RING = np.array([np.sin(_TURN), np.cos(_TURN)]).T * np.sqrt(_TURN[1] / np.sin(_TURN[1]))


def tube(path: np.ndarray, diameter: ArrayLike, color: ArrayLike, oval: float = 1.0) -> Part:
    """An open tube along N x 3 points, with one diameter or N. Traits: `length`, the greatest `diameter`.

    It is round, or `oval` times as wide as it is deep in the plane in which it bends.
    """
    steps = path[1:] - path[:-1]
    step_lengths = lengths(steps)
    directions = steps / step_lengths[:, None]
    tangent = np.concatenate([directions[:1], directions[:-1] + directions[1:], directions[-1:]])
    tangent /= lengths(tangent)[:, None]
    # Rings are laid out from the direction that the path follows least, so that they never flip.
    _, axes = np.linalg.eigh(tangent.T @ tangent)
    left = cross(axes[:, 0], tangent)
    left /= lengths(left)[:, None]
    radii = np.reshape(diameter, (-1, 1, 1)) / 2
    grid = path[:, None] + _RING * [oval**-0.5, oval**0.5] * radii @ np.stack([left, cross(tangent, left)], axis=1)
    return Part(Mesh.from_grid(grid, color), {"length": float(step_lengths.sum()), "diameter": 2 * float(radii.max())})


def stem(length: float, diameter: float, color: ArrayLike) -> Part:
    """An upright tube from the origin."""
    return tube(arc((0, 0, 0), 0, 90, length), diameter, color)
