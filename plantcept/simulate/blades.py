"""Leaf blades."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh
from plantcept.simulate.plant import Part

_SMOOTH_STEPS = 20
_STRIPS = 3  # on each side of the midrib
_TOOTH_DEPTH = 0.16  # of the half width
_VEIN_PALENESS = 0.07


def blade(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    width: float,
    color: ArrayLike,
    *,
    widest: float = 0.5,
    droop: float = 0.0,
    fold: float = 0.0,
    curl: float = 0.0,
    teeth: int = 0,
    pleat: float = 0.0,
) -> Part:
    """A blade whose midrib leaves `base` along `frame` (see `heading`). By default it is a flat ellipse.

    widest  Where along the midrib it is widest: below 0.5 is ovate, above is obovate.
    droop   How far the midrib turns down from base to tip.
    fold    How steeply each half rises from the midrib.
    curl    How far each half turns down again from midrib to margin.
    teeth   The number of teeth on each margin.
    pleat   How far the surface tilts up and down between side veins.

    Traits: `length` along the midrib, `width` along the surface at its widest, one-sided `area`, and the
    `inclination` (above the horizontal) and `azimuth` of the line from base to tip.
    """
    steps = 2 * teeth + 2 if teeth else _SMOOTH_STEPS
    row = np.arange(steps + 1)
    along = (1 - np.cos(np.pi * row / steps)) / 2  # denser at the ends, where the outline turns fastest
    on_vein = row % 2 == 0

    skewed = along ** (math.log(0.5) / math.log(widest))
    outline = np.sqrt(skewed * (1 - skewed))
    if teeth:
        outline = np.maximum(outline - _TOOTH_DEPTH * on_vein * np.minimum(along, 0.5), 0)
    strip_width = outline * (width / 2 / _STRIPS / outline.max())

    # Both curves are built from steps of known length, so that bending changes neither length nor width.
    midrib_step = length * (along[1:] - along[:-1])
    midrib_slope = -math.radians(droop) * (along[1:] + along[:-1]) / 2
    midrib = np.zeros((2, steps + 1, 1))
    midrib[:, 1:, 0] = (midrib_step * [np.cos(midrib_slope), np.sin(midrib_slope)]).cumsum(axis=1)
    slope = np.radians(fold - curl * (np.arange(_STRIPS) + 0.5) / _STRIPS + pleat * (0.5 - on_vein[:, None]))
    half = np.zeros((2, steps + 1, _STRIPS + 1))
    half[..., 1:] = (strip_width[:, None] * [np.cos(slope), np.sin(slope)]).cumsum(axis=2)
    column = np.arange(-_STRIPS, _STRIPS + 1)
    sideways, rise = half[..., np.abs(column)]

    turned = math.radians(droop) * along[:, None]
    grid = np.empty((*rise.shape, 3))
    grid[..., 0] = midrib[0] + rise * np.sin(turned)
    grid[..., 1] = sideways * np.sign(column)
    grid[..., 2] = midrib[1] + rise * np.cos(turned)
    grid = grid @ frame + np.asarray(base)

    paleness = _VEIN_PALENESS * np.maximum(column == 0, on_vein[:, None] / 3)[..., None]
    mesh = Mesh.from_grid(grid, (1 - paleness) * np.asarray(color) + paleness, two_faced=True)
    x, y, z = grid[-1, _STRIPS] - grid[0, _STRIPS]
    traits = {
        "length": length,
        "width": width,
        "area": mesh.area(),
        "inclination": math.degrees(math.atan2(z, math.hypot(x, y))),
        "azimuth": math.degrees(math.atan2(y, x)) % 360,
    }
    return Part(mesh, traits)
