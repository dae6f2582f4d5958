"""Palmately lobed blades."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.blades import measured_blade, veined_sheet
from plantcept.simulate.plant import Part

_OUTWARD = np.array([0, 0.3, 0.55, 0.8, 1])[:, None]  # from the petiole to the margin
_STEPS_PER_LOBE = 8


def palmate_blade(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    width: float,
    color: ArrayLike,
    *,
    lobes: int = 5,
    lobe_depth: float = 0.4,
    pointed: float = 0.5,
    sinus: float = 60.0,
    droop: float = 0.0,
    stiff: float = 0.0,
    twist: float = 0.0,
    fold: float = 0.0,
    curl: float = 0.0,
    pleat: float = 0.0,
    waves: int = 0,
    ruffle: float = 25.0,
) -> Part:
    """A blade with an odd number of `lobes` that spread from `base`. The middle one is `length` long.

    lobe_depth  How far the cuts between lobes reach towards the base.
    pointed     From 0 for round lobes to 1 for sharp ones.
    sinus       The angle of the gap between the two lowest lobes.
    pleat       How steeply the surface rises from a lobe's vein to the cuts beside it.

    The other keywords and the traits are those of `blade`, but `length` and `width` are those of its plan before it
    is bent.
    """
    place = np.linspace(-lobes / 2, lobes / 2, _STEPS_PER_LOBE * lobes + 1)  # whole numbers are veins
    angle = place / lobes * math.radians(360 - sinus)
    off_vein = 2 * np.abs(place - place.round())
    cut = pointed * np.sin(np.pi / 2 * off_vein) + (1 - pointed) * off_vein**2
    radius = length * _OUTWARD * (0.7 + 0.3 * np.cos(angle)) * (1 - lobe_depth * cut)
    ahead, left = radius * np.cos(angle), radius * np.sin(angle)
    left *= width / np.ptp(left)

    slope = (fold - curl * np.abs(left) / width) * np.abs(np.sin(angle)) + twist * np.sin(angle) * ahead / length
    slope += pleat * off_vein * np.pi / lobes / 2
    if waves:
        slope += ruffle / 3 * _OUTWARD * np.sin((waves + 2) * angle + 1)
    rise = radius * np.sin(np.radians(slope))

    # The chord to a point on an arc has turned half as far as the arc.
    turned = math.radians(droop) / 2 * np.sign(ahead) * np.abs(ahead / length) ** (1 + stiff)
    cos, sin = np.cos(turned), np.sin(turned)
    grid = np.stack([ahead * cos + rise * sin, left, rise * cos - ahead * sin], axis=-1) @ frame + np.asarray(base)
    mesh = veined_sheet(grid, color, off_vein == 0)
    return measured_blade(mesh, length, width, grid[-1, len(place) // 2] - grid[0, 0], droop / 2 * 0.2 ** (1 + stiff))
