"""Soil in a pot or in the open, with mounds, clods and mulch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.site import Site, moved
from plantcept.simulate.furniture import lathed, squircle, terrain
from plantcept.simulate.mesh import Mesh, revolve
from plantcept.simulate.paths import heading

_SPHERE = revolve(-np.cos(np.linspace(0, np.pi, 5)), np.sin(np.linspace(0, np.pi, 5)), 6)
_CHIP = np.array([[[-1, -1, 0], [-1, 1, 0]], [[1, -1, 0], [1, 1, 0]]], float)
_MOUND_RINGS = np.linspace(0.02, 1, 6)


def soil(sites: Sequence[Site], centre: np.ndarray, curve: np.ndarray, radius: float, rng: np.random.Generator) -> Mesh:
    """Soil of this outline and `radius` around `centre`. It mostly rises to a mound at each stem."""
    color, size = paint("soil", rng), min(radius, sites[0].size)
    rise = size * scaled(rng, 0.02, 0.14) * (rng.random() < 0.65)
    bed = terrain(curve, radius, size * scaled(rng, 0.005, 0.05), color, rng)
    bed = moved(bed, centre - np.array([0, 0, rise]))
    meshes = [bed]
    if rise:
        meshes += [_mound(site.foot, min(rise * rng.uniform(2, 5), 0.6 * radius), rise, color, rng) for site in sites]
    if rng.random() < 0.5:
        meshes.append(_strewn(Mesh.from_grid(_SPHERE, color), bed, size * scaled(rng, 0.015, 0.06), 20, rng))
    if rng.random() < 0.2:
        chip = Mesh.from_grid(_CHIP * [1, scaled(rng, 0.05, 0.6), 1], paint("mulch", rng), two_faced=True)
        meshes.append(_strewn(chip, bed, size * scaled(rng, 0.04, 0.12), 14, rng))
    return Mesh.join(meshes)


def _mound(foot: np.ndarray, radius: float, height: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    drop = 1.3 * height * (1 - np.cos(np.pi * _MOUND_RINGS ** rng.uniform(0.5, 1))) / 2
    mound = lathed(squircle(2, rng.uniform(0.8, 1.25)), radius * _MOUND_RINGS, -drop, color)
    return moved(mound, foot, rng.uniform(0, 360))


def _strewn(shape: Mesh, bed: Mesh, size: float, tilt: float, rng: np.random.Generator) -> Mesh:
    """Copies of a shape of radius 1 that lie about on the bed, each bent out of shape."""
    count, centre = round(scaled(rng, 8, 120)), bed.vertices.mean(axis=0)
    # Vertices crowd in the middle of a bed, so those farther out are taken more often.
    distance = np.hypot(*(bed.vertices - centre)[:, :2].T)
    places = rng.choice(bed.vertices, count, p=distance / distance.sum())
    places[:, :2] += (centre - places)[:, :2] * rng.uniform(0.08, 0.15, (count, 1))
    copies = []
    for place, azimuth, (pitch, roll) in zip(
        places, rng.uniform(0, 360, count), rng.normal(0, tilt, (count, 2)), strict=True
    ):
        frame = heading(azimuth, pitch, roll) * size * rng.uniform(0.4, 1.3, (3, 1))
        copies.append(
            replace(shape, vertices=shape.vertices @ frame + place, color=shape.color * rng.uniform(0.7, 1.3))
        )
    return Mesh.join(copies)
