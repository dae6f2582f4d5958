"""Walls, corners and cloth behind the plants."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.simulate.anyplant.random_draws import ripples, scaled
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.site import Site, towards
from plantcept.simulate.mesh import Mesh

_COLUMNS, _ROWS = 60, 10


def backdrop(sites: Sequence[Site], clutter: np.ndarray, floor: float, front: float, rng: np.random.Generator) -> Mesh:
    """What faces the azimuth `front` from behind the plants and these points of `clutter`. Some leaves touch it."""
    size, color, chance = sites[0].size, paint("wall", rng), rng.random()
    coord = np.vstack([clutter, *(site.coord for site in sites)])
    top = max(site.height for site in sites) + size * rng.uniform(-0.25, 0.5)
    heights = floor, max(top, floor + 0.4 * size)
    if chance < 0.22:
        first, second = towards(front - 45), towards(front + 45)
        corner = first * _behind(coord @ first, size, rng) + second * _behind(coord @ second, size, rng)
        ends = [
            corner + way * (((coord - corner) @ way).max() + size * rng.uniform(-0.1, 0.3)) for way in (first, second)
        ]
        return Mesh.join([Mesh.from_grid(_sheet(corner, end, *heights), color, two_faced=True) for end in ends])

    ahead, across = towards(front), towards(front + 90)
    middle, spread = ahead * _behind(coord @ ahead, size, rng), coord @ across
    left, right = spread.min() - size * rng.uniform(0.02, 0.45), spread.max() + size * rng.uniform(0.02, 0.45)
    grid = _sheet(middle + left * across, middle + right * across, *heights)
    if chance < 0.55:
        grid += _folds(grid, size, rng)[..., None] * ahead
    return Mesh.from_grid(grid, color, two_faced=True)


def _behind(depths: np.ndarray, size: float, rng: np.random.Generator) -> float:
    gap = rng.uniform(-0.02, 0.01) if rng.random() < 0.35 else scaled(rng, 0.02, 0.5)
    return float(depths.min()) - size * gap


def _sheet(start: np.ndarray, end: np.ndarray, bottom: float, top: float) -> np.ndarray:
    """The grid of an upright rectangle."""
    return np.linspace(start, end, _COLUMNS)[:, None] + np.linspace([0, 0, bottom], [0, 0, top], _ROWS)


def _folds(grid: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """How far cloth stands out from its plane. Folds run downwards, and the sides may curve round the plants."""
    wavelength = size * scaled(rng, 0.12, 0.6)
    waves = ripples(grid.reshape(-1, 3) * [1, 1, scaled(rng, 0.05, 0.6)], wavelength, rng).reshape(grid.shape[:2])
    sides = size * max(rng.uniform(-0.3, 0.3), 0) * np.linspace(-1, 1, _COLUMNS)[:, None] ** 4
    return wavelength * rng.uniform(0.03, 0.15) * (waves - 1) + sides
