"""Leaf blades."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.mesh import Mesh
from plantcept.simulate.outlines import half_widths
from plantcept.simulate.plant import Part

SIDES = np.array([-1, 1])[:, None, None]  # the right half of a blade, and the left

_SMOOTH_STEPS = 20
_STEPS_PER_FEATURE = 8  # for each lobe or wave
_STRIPS = 3  # on each side of the midrib
_HOLED_STEPS, _HOLED_STRIPS = 48, 10
_VEIN_PALENESS = 0.07


def blade(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    width: float,
    color: ArrayLike,
    *,
    widest: float = 0.5,
    pointed: float = 0.0,
    wedge: float = 0.0,
    heart: float = 0.0,
    clasp: float = 0.0,
    teeth: int = 0,
    lobes: int = 0,
    lobe_depth: float = 0.5,
    lobed: float = 1.0,
    droop: float = 0.0,
    stiff: float = 0.0,
    twist: float = 0.0,
    fold: float = 0.0,
    curl: float = 0.0,
    pleat: float = 0.0,
    waves: int = 0,
    ruffle: float = 25.0,
    holes: Sequence[tuple[float, float, float]] = (),
    strips: int = _STRIPS,
) -> Part:
    """A blade whose midrib leaves `base` along `frame` (see `heading`). By default it is a flat ellipse.

    widest      Where along the midrib it is widest: below 0.5 is ovate, above is obovate.
    pointed     From 0 for a round tip to 1 for a long, drawn-out one.
    wedge       From 0 for a round base to 1 for one that narrows slowly into its stalk.
    heart       How far the margins reach back past the base, as a fraction of the half width there.
    clasp       At 1, the base is half as wide as the blade and wraps upwards, as a grass's does round its stem.
    teeth       The number of teeth on each margin.
    lobes       The number of cuts in each margin, which reach `lobe_depth` of the way to the midrib.
    lobed       The share of the length, from the base, that the lobes are spread over.
    droop       How far the midrib turns down from base to tip.
    stiff       Above 0, the base stays straight and the droop gathers towards the tip.
    twist       How far the tip is rolled about the midrib.
    fold        How steeply each half rises from the midrib.
    curl        How far each half turns down again from midrib to margin.
    pleat       How far the surface tilts up and down between side veins.
    waves       The number of waves in each margin, which tilt it by up to `ruffle`.
    holes       Each is (fraction of the length, fraction of the way to the left margin, radius as a fraction of
                the width). Midrib and margins stay whole.
    strips      The number of strips of faces on each side of the midrib, if there are no holes.

    Traits: `length` along the midrib, `width` along the surface at its widest, one-sided `area`, and the
    `inclination` (above the horizontal) and `azimuth` of the line from base to tip. `base_droop` is how far the first
    fifth of the midrib points below `frame`.
    """
    steps = 2 * teeth + 2 if teeth else _SMOOTH_STEPS
    steps = max(steps, _STEPS_PER_FEATURE * max(math.ceil((lobes + 1) / lobed), waves), _HOLED_STEPS if holes else 0)
    strips = _HOLED_STRIPS if holes else strips
    row, column = np.arange(steps + 1), np.arange(-strips, strips + 1)
    along = (1 - np.cos(np.pi * row / steps)) / 2  # denser at the ends, where the outline turns fastest
    on_vein = row[:, None] % 2 == 0
    cuts: dict = {"teeth": teeth, "lobes": lobes, "lobe_depth": lobe_depth, "lobed": lobed}
    half_width = (width / 2) * half_widths(along, widest=widest, pointed=pointed, clasp=clasp, wedge=wedge, **cuts)

    across, fraction = (np.arange(strips) + 0.5) / strips, along[:, None]
    slope = fold + (110 * clasp * np.exp(-7 * fraction) - curl) * across + pleat * (0.5 - on_vein)
    slope = slope + SIDES * twist * fraction
    if waves:
        slope = slope + ruffle * across * np.sin(2 * np.pi * waves * fraction + SIDES)
    grid = ribbon(length * np.diff(along), math.radians(droop) * along ** (1 + stiff), half_width, np.radians(slope))
    if heart:
        grid[..., 0] -= heart * np.abs(grid[..., 1]) * (1 - fraction) ** 3
    ahead, _, above = (np.interp(0.2, along, axis) for axis in grid[:, strips].T)
    grid = grid @ frame + np.asarray(base)

    mesh = veined_sheet(grid, color, np.maximum(column == 0, on_vein / 3))
    if holes:
        mesh = _pierced(mesh, along * length / width, half_width / width, holes)
    base_droop = math.degrees(math.atan2(-above, ahead))
    return measured_blade(mesh, length, width, grid[-1, strips] - grid[0, strips], base_droop)


def veined_sheet(grid: np.ndarray, color: ArrayLike, veins: np.ndarray) -> Mesh:
    """A two-faced mesh that is paler where `veins` nears 1."""
    paleness = _VEIN_PALENESS * veins[..., None]
    return Mesh.from_grid(grid, (1 - paleness) * np.asarray(color) + paleness, two_faced=True)


def measured_blade(mesh: Mesh, length: float, width: float, chord: np.ndarray, base_droop: float) -> Part:
    """The mesh with a blade's traits. `chord` runs from its base to its tip."""
    x, y, z = chord
    traits = {
        "length": length,
        "width": width,
        "area": mesh.area(),
        "inclination": math.degrees(math.atan2(z, math.hypot(x, y))),
        "azimuth": math.degrees(math.atan2(y, x)) % 360,
        "base_droop": base_droop,
    }
    return Part(mesh, traits)


def ribbon(steps: np.ndarray, turned: np.ndarray, half_width: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """The grid of a sheet whose midrib sets out along +x, in `steps` between its rows.

    At each row the midrib has `turned` down, and the strips of each half rise at `slope` (`SIDES` x rows x strips).
    Both are in radians. Curves are built from steps of known length, so that bending changes neither length nor width.
    """
    midrib_slope = -(turned[1:] + turned[:-1]) / 2
    midrib = np.zeros((2, len(turned), 1))
    midrib[:, 1:, 0] = (steps * [np.cos(midrib_slope), np.sin(midrib_slope)]).cumsum(axis=1)

    (right, left), (right_rise, left_rise) = (
        half_width[:, None] / slope.shape[2] * np.array([np.cos(slope), np.sin(slope)])
    ).cumsum(axis=3)
    middle = np.zeros((len(turned), 1))
    rise = np.hstack([right_rise[:, ::-1], middle, left_rise])

    grid = np.empty((*rise.shape, 3))
    grid[..., 0] = midrib[0] + rise * np.sin(turned[:, None])
    grid[..., 1] = np.hstack([-right[:, ::-1], middle, left])
    grid[..., 2] = midrib[1] + rise * np.cos(turned[:, None])
    return grid


def _pierced(
    mesh: Mesh, along: np.ndarray, half_width: np.ndarray, holes: Sequence[tuple[float, float, float]]
) -> Mesh:
    """The blade without the faces in its holes. Distances are on the flattened blade, in widths."""
    row, column = np.divmod(mesh.faces, 2 * _HOLED_STRIPS + 1)
    across = column / _HOLED_STRIPS - 1
    x, y = along[row].mean(axis=1), (half_width[row] * across).mean(axis=1)
    cut = np.zeros(len(x), dtype=bool)
    for ahead, left, radius in holes:
        centre = ahead * along[-1]
        cut |= np.hypot(x - centre, y - left * np.interp(centre, along, half_width)) < radius
    kept = ~cut | (column % _HOLED_STRIPS == 0).any(axis=1)
    return Mesh(mesh.vertices, mesh.faces[kept], mesh.color, mesh.two_faced[kept])
