"""Flowers, and the rings of petals or sepals that they are made from."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh, revolve
from plantcept.simulate.plant import Part

_ALONG = np.array([0, 0.2, 0.45, 0.7, 0.9, 1])
_ROUND_OUTLINE = np.array([0.1, 0.45, 0.9, 1, 0.65, 0])
_POINTED_OUTLINE = np.array([0.4, 0.9, 1, 0.6, 0.2, 0])
_DOME = np.linspace(0, np.pi / 2, 4)


def whorl(
    centre: ArrayLike,
    frame: np.ndarray,
    diameter: float,
    color: ArrayLike,
    *,
    count: int = 5,
    cup: float = 0.0,
    pointed: bool = False,
) -> Part:
    """A ring of round petals or `pointed` sepals that faces along `frame`, tilted forward by `cup`.

    Trait: the `diameter` of the circle through their tips.
    """
    outline = _POINTED_OUTLINE if pointed else _ROUND_OUTLINE
    radial = _ALONG[:, None] * (diameter / 2)
    sideways = outline[:, None] * np.array([-1, 1]) * (diameter / count)
    turn = (2 * np.pi / count * np.arange(count))[:, None, None]
    grid = np.empty((count, len(_ALONG), 2, 3))
    grid[..., 0] = radial * math.tan(math.radians(cup))
    grid[..., 1] = radial * np.cos(turn) - sideways * np.sin(turn)
    grid[..., 2] = radial * np.sin(turn) + sideways * np.cos(turn)
    mesh = Mesh.join([Mesh.from_grid(petal, color, two_faced=True) for petal in grid])
    return Part(mesh.placed(centre, frame), {"diameter": diameter})


def flower(
    centre: ArrayLike,
    frame: np.ndarray,
    diameter: float,
    color: ArrayLike,
    centre_color: ArrayLike,
    *,
    petals: int = 5,
    cup: float = 0.0,
) -> Part:
    """A `whorl` of petals around a domed centre. Trait: `diameter`."""
    corolla = whorl(centre, frame, diameter, color, count=petals, cup=cup)
    radius = diameter / 6
    dome = Mesh.from_grid(revolve(radius * np.sin(_DOME), radius * np.cos(_DOME), 8), centre_color)
    return Part(Mesh.join([corolla.mesh, dome.placed(centre, frame)]), corolla.traits)
