"""Uneven surfaces: crinkled blades, and lumpy fruit and heads."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.anyplant.random_draws import ripples
from plantcept.simulate.blades import blade
from plantcept.simulate.mesh import Mesh, lengths
from plantcept.simulate.plant import Part
from plantcept.simulate.tubes import tube

_STRIPS = 6  # enough to show the crinkles


def lumpy(part: Part, depth: float, wavelength: float, rng: np.random.Generator) -> Part:
    """The part with bumps about `depth` high. Its first vertex stays, so it still joins its stalk. It has no traits."""
    vertices = part.mesh.vertices
    freedom = np.minimum(lengths(vertices - vertices[0]) / wavelength, 1)[:, None]
    return Part(replace(part.mesh, vertices=vertices + depth * freedom * ripples(vertices, wavelength, rng, 3)), {})


def crinkled_blade(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    width: float,
    color: ArrayLike,
    *,
    crinkle: float,
    midrib: float,
    rng: np.random.Generator,
    **form: Any,
) -> Part:
    """A `blade` with bumps, and a fleshy midrib that adds nothing to its area. Both are fractions of its length."""
    smooth = blade(base, frame, length, width, color, strips=_STRIPS, **form)
    sheet = lumpy(smooth, crinkle * length, 0.3 * length, rng).mesh
    axis = sheet.vertices[_STRIPS :: 2 * _STRIPS + 1][::2]
    rib = tube(axis, midrib * length * np.linspace(1, 0.1, len(axis)), np.asarray(color) + 0.12)
    return Part(Mesh.join([sheet, rib.mesh]), {**smooth.traits, "area": sheet.area()})
