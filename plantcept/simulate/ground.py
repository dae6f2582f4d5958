"""The soil and pot under a plant."""

from __future__ import annotations

import numpy as np

from plantcept.simulate.mesh import Mesh, revolve
from plantcept.simulate.paths import heading

_SIDES = 32
_RIM_HEIGHT = 4.0
_RIM_WIDTH = 4.0
_SMALLEST_RADIUS = 20.0
_SOIL = np.array([0.27, 0.19, 0.13])
_POT_COLORS = np.array([[0.12, 0.12, 0.13], [0.66, 0.35, 0.22], [0.75, 0.74, 0.7], [0.16, 0.3, 0.22]])


def ground_under(plant: Mesh, rng: np.random.Generator, *, pot: bool) -> Mesh:
    """Lumpy soil around z = 0, sized to the plant and narrow enough that hanging organs clear it."""
    x, y, z = plant.vertices.T
    reach = np.hypot(x, y)
    hanging = (z < 0) & (reach > _SMALLEST_RADIUS)
    wanted = rng.uniform(0.25, 0.45) * reach.max() + _SMALLEST_RADIUS
    radius = float(reach.min(where=hanging, initial=wanted)) - _RIM_WIDTH
    meshes = [_soil(radius, rng), _pot(radius, rng)] if pot else [_soil(radius, rng)]
    return Mesh.join(meshes).placed((0, 0, 0), heading(0, 90))


def _soil(radius: float, rng: np.random.Generator) -> Mesh:
    rings = np.linspace(radius, 0, 12)
    grid = revolve(np.zeros_like(rings), rings, _SIDES)
    lumps = rng.normal(size=grid.shape[:2]).clip(-2, 2)
    lumps[:, -1] = lumps[:, 0]  # the first and last columns are the same vertices
    grid[..., 0] = rng.uniform(0.5, 2) * lumps * np.sqrt(rings / radius)[:, None]
    return Mesh.from_grid(grid, _SOIL * rng.uniform(0.6, 1.4) * (1 + 0.15 * lumps[..., None]))


def _pot(radius: float, rng: np.random.Generator) -> Mesh:
    depth = radius * rng.uniform(0.6, 1.7)
    lip, outer = -0.15 * depth, radius + _RIM_WIDTH
    height = [-depth, lip, lip, _RIM_HEIGHT, _RIM_HEIGHT, -_RIM_HEIGHT]
    radii = [radius * rng.uniform(0.7, 0.9), radius, outer, outer, radius, radius]
    return Mesh.from_grid(revolve(height, radii, _SIDES), rng.choice(_POT_COLORS))
