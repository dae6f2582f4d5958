"""Berries and capsules."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh, revolve
from plantcept.simulate.plant import Part

_LATITUDE = np.linspace(0, np.pi, 13)
_SIDES = 20


def berry(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    diameter: float,
    color: ArrayLike,
    *,
    taper: float = 0.0,
    oblong: float = 0.0,
) -> Part:
    """A closed fruit that points from `base` along `frame`: a spheroid, or a blunt cone as `taper` nears 1.

    As `oblong` nears 1 its sides become parallel, like a capsule's.

    Traits: `length`, the greatest `diameter`, surface `area` and `volume`.
    """
    radius = np.sin(_LATITUDE).round(12) ** (1 - 0.7 * oblong) * (1 + taper * np.cos(_LATITUDE))
    grid = revolve(length * (1 - np.cos(_LATITUDE)) / 2, radius * (diameter / 2 / radius.max()), _SIDES)
    mesh = Mesh.from_grid(grid, color)
    traits = {"length": length, "diameter": diameter, "area": mesh.area(), "volume": mesh.volume()}
    return Part(mesh.placed(base, frame), traits)
