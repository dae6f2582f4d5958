"""Cell trays and flats."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.site import Things, moved
from plantcept.simulate.furniture import lathed, pot, squircle, terrain
from plantcept.simulate.mesh import Mesh

_CORNERS = slice(None, None, 3)  # a cell's outline needs few, and these include those of a square


@dataclass(frozen=True)
class Tray:
    """Its parts, the `places` where a seedling may stand, and the height of its underside."""

    things: Things
    places: np.ndarray
    bottom: float


def cell_tray(columns: int, rows: int, gap: float, rng: np.random.Generator) -> Tray:
    """Round or square cells in one or more plates. Places are `gap` apart, in every cell or every other."""
    step = 2 if rng.random() < 0.3 else 1
    pitch, color = gap / step, paint("pot", rng)
    cells = np.mgrid[: columns * step, : rows * step, :1].reshape(3, -1).T
    is_place = (cells % step == 0).all(axis=1)
    centres = cells * pitch
    if columns >= 4 and rng.random() < 0.4:
        centres[:, 0] += cells[:, 0] // (step * rng.integers(2, columns - 1)) * pitch * rng.uniform(0.2, 1.2)

    hole = squircle(rng.choice([2, scaled(rng, 4, 20)]))[_CORNERS] * pitch * rng.uniform(0.39, 0.48)
    rim = pitch * scaled(rng, 0.02, 0.2)
    # Scanners often get nothing from the steep, dark walls.
    depth = pitch * rng.uniform(0.7, 1.5) if rng.random() < 0.6 else 0.02 * pitch
    plate = squircle(100)[_CORNERS] * pitch / 2 if rng.random() < 0.75 else 1.05 * hole  # or pots side by side
    rings = [(plate, rim), (hole, rim), (hole * (1 - 0.2 * depth / pitch), -depth)]
    cell = Mesh.from_grid(np.array([np.c_[ring, np.full(len(ring), z)] for ring, z in rings]), color, two_faced=True)
    things: Things = [("pot", Mesh.join([moved(cell, centre) for centre in centres]))]

    plug, filled = lathed(hole, [0.97, 0.65, 0.3, 0], np.zeros(4), paint("soil", rng)), is_place | (rng.random() < 0.5)
    plugs = Mesh.join([moved(plug, centre) for centre in centres[filled]])
    lumps = rng.normal(0, pitch * scaled(rng, 0.005, 0.04), plugs.vertices.shape) * [0, 0, 1]
    things.append(("soil", replace(plugs, vertices=plugs.vertices + lumps)))
    return Tray(things, _jittered(centres[is_place], 0.08 * pitch, rng), -depth)


def flat(columns: int, rows: int, gap: float, rng: np.random.Generator) -> Tray:
    """One shallow box of soil, sown in lines."""
    places = np.mgrid[:columns, :rows, :1].reshape(3, -1).T * gap
    half_length, half_width = (np.array([columns, rows]) + rng.uniform(0.2, 0.8)) * gap / 2
    curve, bottom = squircle(30, half_length / half_width), -gap * rng.uniform(0.3, 1)
    box = pot(curve, half_width, gap * scaled(rng, 0.04, 0.3), bottom, paint("pot", rng), rng)
    bed = terrain(curve, half_width, gap * scaled(rng, 0.005, 0.03), paint("soil", rng), rng)
    things = [(name, moved(mesh, places.mean(axis=0))) for name, mesh in (("pot", box), ("soil", bed))]
    return Tray(things, _jittered(places, gap * rng.uniform(0.03, 0.16), rng), bottom)


def _jittered(places: np.ndarray, error: float, rng: np.random.Generator) -> np.ndarray:
    return places + rng.normal(0, error, places.shape).clip(-2 * error, 2 * error) * [1, 1, 0]
