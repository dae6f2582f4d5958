"""Berries, capsules and pods."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh, revolve
from plantcept.simulate.paths import arc
from plantcept.simulate.plant import Part
from plantcept.simulate.tubes import tube

_LATITUDE = np.linspace(0, np.pi, 13)
_SIDES = 20
_FURROW_DEPTH = 0.15  # of the radius


def berry(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    diameter: float,
    color: ArrayLike,
    *,
    taper: float = 0.0,
    oblong: float = 0.0,
    ribs: int = 0,
) -> Part:
    """A closed fruit that points from `base` along `frame`: a spheroid, or a blunt cone as `taper` nears 1.

    As `oblong` nears 1 its sides become parallel, like a capsule's. With `ribs` it is furrowed, like a pepper.

    Traits: `length`, the greatest `diameter`, surface `area` and `volume`.
    """
    radius = np.sin(_LATITUDE).round(12) ** (1 - 0.7 * oblong) * (1 + taper * np.cos(_LATITUDE))
    grid = revolve(length * (1 - np.cos(_LATITUDE)) / 2, radius * (diameter / 2 / radius.max()), _SIDES)
    if ribs:
        grid[..., 1:] *= 1 - _FURROW_DEPTH * np.sin(np.linspace(0, ribs * np.pi, _SIDES + 1)[:, None]) ** 4
    mesh = Mesh.from_grid(grid, color)
    traits = {"length": length, "diameter": diameter, "area": mesh.area(), "volume": mesh.volume()}
    return Part(mesh.placed(base, frame), traits)


def pod(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    diameter: float,
    color: ArrayLike,
    *,
    flat: float = 1.0,
    bend: float = 0.0,
    seeds: int = 0,
) -> Part:
    """A long fruit with pointed ends that leaves `base` along `frame`, turns down by `bend` and bulges at its `seeds`.

    It is `flat` times as deep as it is wide. Traits: `length` along its axis, the greatest `diameter` as of a `tube`.
    """
    steps = 2 * seeds + 2 if seeds else 6
    profile = np.sin(np.linspace(0.03, np.pi - 0.01, steps + 1)) ** 0.35
    profile[[0, -1]] *= 0.5
    if seeds:
        profile[1::2] *= 0.8
    # A slight bend fixes the plane that it is flat in.
    path = arc((0, 0, 0), 0, 0, length, bend or 1, steps)
    part = tube(path, diameter * profile / profile.max(), color, 1 / flat)
    return Part(part.mesh.placed(base, frame), part.traits)
