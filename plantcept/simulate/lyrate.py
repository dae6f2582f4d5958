"""Lyrate blades whose lobes stand apart on a bare midrib."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.blades import blade, measured_blade
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import arc, heading, point_along
from plantcept.simulate.plant import Part
from plantcept.simulate.tubes import tube


def lyrate_blade(
    base: ArrayLike,
    frame: np.ndarray,
    length: float,
    width: float,
    color: ArrayLike,
    *,
    rng: np.random.Generator,
    lobes: int = 2,
    lobed: float = 0.4,
    midrib: float = 0.03,
    droop: float = 0.0,
    **form: Any,
) -> Part:
    """A large end lobe, below which pairs of small, stalkless `lobes` take up the share `lobed` of the length.

    `midrib` is the diameter of the bare midrib, as a fraction of the length. The other keywords are those of `blade`,
    for the end lobe. So are the traits; the `area` is that of the lobes.
    """
    sag = droop * lobed / 2
    axis = arc((0, 0, 0), 0, 0, lobed * length, sag) @ frame + np.asarray(base)
    end = blade(axis[-1], heading(0, -sag) @ frame, (1 - lobed) * length, width, color, droop=droop - sag, **form)
    sheets = [end]
    for pair in range(lobes):
        for side in (1, -1):
            along = (pair + rng.uniform(0.2, 0.8)) / lobes
            size = width * (0.12 + 0.33 * along) * rng.uniform(0.7, 1.2)
            own = heading(side * rng.uniform(70, 105), rng.normal(10, 18), rng.normal(0, 20)) @ heading(0, -sag * along)
            lobe: dict = {"clasp": rng.uniform(0.2, 0.8), "droop": rng.uniform(0, 50), "curl": rng.uniform(0, 50)}
            breadth = min(size * rng.uniform(0.65, 1), 1.2 * lobed * length / lobes)
            sheets.append(blade(point_along(axis, along), own @ frame, size, breadth, color, **lobe))

    rib = tube(axis, midrib * length * np.linspace(1, 0.7, len(axis)), color)
    mesh = Mesh.join([rib.mesh, *(sheet.mesh for sheet in sheets)])
    whole = measured_blade(mesh, length, width, end.mesh.vertices[-1] - axis[0], 0.1 * sag / lobed)
    return Part(mesh, {**whole.traits, "area": sum(sheet.traits["area"] for sheet in sheets)})
