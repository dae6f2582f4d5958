"""Pots, and what they stand on."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh

_TURN = np.linspace(0, 2 * np.pi, 49)


def squircle(squareness: float = 2.0, aspect: float = 1.0) -> np.ndarray:
    """A closed curve that reaches 1 along y and `aspect` along x: a circle at 2, and nearly a square from 8."""
    cos, sin = np.cos(_TURN), np.sin(_TURN)
    norm = (np.abs(cos) ** squareness + np.abs(sin) ** squareness) ** (1 / squareness)
    return np.c_[aspect * cos, sin] / norm[:, None]


def lathed(curve: np.ndarray, sizes: ArrayLike, heights: ArrayLike, color: ArrayLike) -> Mesh:
    """A two-faced sheet of the curve at each size and height, or at a row of heights for its points."""
    sizes = np.asarray(sizes, float)
    grid = np.empty((len(sizes), len(curve), 3))
    grid[..., :2] = sizes[:, None, None] * curve
    grid[..., 2] = np.reshape(heights, (len(sizes), -1))
    return Mesh.from_grid(grid, color, two_faced=True)


def block(half_width: float, bottom: float, top: float, color: ArrayLike, squareness: float = 100.0) -> Mesh:
    """A box or a cylinder without an underside."""
    mesh = lathed(squircle(squareness), [0, half_width, half_width], [top, top, bottom], color)
    return replace(mesh, two_faced=~mesh.two_faced)


def terrain(curve: np.ndarray, size: float, relief: float, color: ArrayLike, rng: np.random.Generator) -> Mesh:
    """Soil that passes through the origin, rolls by about `relief`, and has lumps a third as high."""
    sizes = np.linspace(size, 0, 20)
    place = sizes[:, None, None] * curve / size
    waves, phases = rng.normal(0, 1, (2, 8)) * np.repeat([1.5, 10], 4), rng.uniform(0, 2 * np.pi, 8)
    heights = (np.sin(place @ waves + phases) - np.sin(phases)) @ np.repeat([relief / 2, relief / 6], 4)
    return lathed(curve, sizes, heights, np.asarray(color) * rng.uniform(0.7, 1.3, (*heights.shape, 1)))


def pot(
    curve: np.ndarray, radius: float, rim: float, bottom: float, color: ArrayLike, rng: np.random.Generator
) -> Mesh:
    """A wall that is `radius` wide inside its top, tapered or not, with no rim, a collar or a flange."""
    foot = radius * max(rng.choice([1, 1 - rng.uniform(0.05, 0.3) * (rim - bottom) / radius], p=[0.2, 0.8]), 0.6)
    outer = radius * (1 + rng.choice([0.01, rng.uniform(0.03, 0.14)]))
    collar = rim - (rim - bottom) * rng.choice([0.02, rng.uniform(0.08, 0.2)])
    return lathed(
        curve, [foot, radius, outer, outer, radius, radius], [bottom, collar, collar, rim, rim, collar], color
    )
