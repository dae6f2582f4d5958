"""The ground of a plot, and its weeds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.simulate.blades import blade
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import heading

_SOIL = np.array([0.36, 0.27, 0.19])
_WEED = np.array([0.3, 0.48, 0.2])
_WAVES = 5
_STEPS_PER_ROW = 12


@dataclass(frozen=True)
class Relief:
    """A slope with swells, and a ridge under each row. Rows run along x, and the first lies at y = 0."""

    slope: np.ndarray  # the rise for each mm of x and of y
    waves: np.ndarray  # 2 x K, in radians a mm
    phases: np.ndarray
    swell: float
    row_gap: float
    ridge: float

    @classmethod
    def random(cls, row_gap: float, rng: np.random.Generator) -> Relief:
        """Up to 10 degrees steep. Half of all plots have ridges."""
        slope = np.tan(np.radians(rng.uniform(0, 10))) * heading(rng.uniform(0, 360), 0)[0, :2]
        waves = rng.normal(0, 1.5 / row_gap, (2, _WAVES))
        swell, ridge = row_gap * rng.uniform(0.003, 0.02), row_gap * max(rng.uniform(-0.1, 0.1), 0)
        return cls(slope, waves, rng.uniform(0, 2 * np.pi, _WAVES), swell, row_gap, ridge)

    def __call__(self, places: np.ndarray) -> np.ndarray:
        """The height at ... x 2 places."""
        swells = self.swell * np.sin(places @ self.waves + self.phases).sum(axis=-1)
        return places @ self.slope + swells + self.ridge * np.cos(np.pi * places[..., 1] / self.row_gap) ** 2

    def soil(self, low: np.ndarray, high: np.ndarray, rng: np.random.Generator) -> Mesh:
        """A rectangle of this ground, with clods."""
        step = self.row_gap / _STEPS_PER_ROW
        axes = [np.arange(start, end + step, step) for start, end in zip(low, high, strict=True)]
        places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        clods = rng.normal(size=places.shape[:2]).clip(-2, 2)
        grid = np.dstack([places, self(places) + rng.uniform(0.02, 0.1) * step * clods])
        return Mesh.from_grid(grid, _SOIL * rng.uniform(0.6, 1.4) * (1 + 0.12 * clods[..., None]))


def weed(size: float, rng: np.random.Generator) -> Mesh:
    """A tuft of grass or a flat rosette at the origin, with leaves of about `size`."""
    elevations, width = ((40, 80), 0.08) if rng.random() < 0.5 else ((10, 40), 0.45)
    green = _WEED * rng.uniform(0.8, 1.2, 3)
    leaves = [
        blade((0, 0, 0), heading(azimuth, rng.uniform(*elevations)), length, width * length, green, droop=25).mesh
        for azimuth, length in rng.uniform([0, 0.6 * size], [360, size], (rng.integers(4, 8), 2))
    ]
    return Mesh.join(leaves)
