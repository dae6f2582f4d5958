"""Chooses what stands around some plants, and where their neighbours are."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.pots import potted, supports
from plantcept.simulate.anyscene.props import stake, tag
from plantcept.simulate.anyscene.site import Site, Things, moved, towards
from plantcept.simulate.anyscene.soil import soil
from plantcept.simulate.anyscene.walls import backdrop
from plantcept.simulate.furniture import block, squircle
from plantcept.simulate.mesh import Mesh

GROUNDS = {"pot": 0.68, "soil": 0.16, "nothing": 0.16}

_CHANCES = {"stake": 0.42, "tag": 0.36, "cube": 0.12, "wall": 0.33}


@dataclass(frozen=True)
class Clutter:
    """Things that are no plant. With a wall among them, the scene is open only towards the azimuth `front`."""

    things: Things
    front: float | None = None


def clutter_around(sites: Sequence[Site], ground: str, rng: np.random.Generator) -> Clutter:
    """One of GROUNDS under the plants, and any mix of stakes, tags, a cube and a wall."""
    size, things = sites[0].size, []
    soil_radius, floor = 0.25 * size, min(0.0, *(site.coord[:, 2].min() for site in sites))
    if ground == "pot":
        pots = potted(sites, rng)
        under, floor = supports(pots, sites, rng)
        things, soil_radius = pots.things + under, 0.8 * pots.radius
    elif ground == "soil":
        things = [("soil", open_soil(sites, rng))]

    # Without ground, something else is likelier, or the scene would be one more bare plant.
    wanted = {name for name, chance in _CHANCES.items() if rng.random() < chance * (1 if things else 1.4)}
    for name, make in (("stake", stake), ("tag", tag)):
        if name in wanted:
            served = [sites[0], *(site for site in sites[1:] if rng.random() < 0.7)]
            things += [(name, make(site, soil_radius, rng)) for site in served]
    if "cube" in wanted:
        things.append(("cube", _cube(sites[0], 1.7 * soil_radius if ground == "pot" else 0.1 * size, floor, rng)))
    if "wall" not in wanted:
        return Clutter(things)
    front = rng.uniform(0, 360)
    standing = np.vstack([np.empty((0, 3)), *(mesh.vertices for name, mesh in things if name in ("pot", "cube"))])
    return Clutter([*things, ("wall", backdrop(sites, standing, floor, front, rng))], front)


def open_soil(sites: Sequence[Site], rng: np.random.Generator) -> Mesh:
    """A round or square patch under all the plants."""
    feet = np.array([site.foot for site in sites])
    half_length, half_width = np.ptp(feet[:, :2], axis=0) / 2 + sites[0].room * rng.uniform(0.3, 0.9, 2)
    curve = squircle(rng.choice([2, 30]) if len(sites) == 1 else 30, half_length / half_width)
    return soil(sites, (feet.min(axis=0) + feet.max(axis=0)) / 2, curve, half_width, rng)


def _cube(site: Site, clear: float, floor: float, rng: np.random.Generator) -> Mesh:
    edge = site.size * scaled(rng, 0.04, 0.22)
    place = site.foot + towards(rng.uniform(0, 360)) * (clear + edge * rng.uniform(0.7, 1.6))
    return moved(block(edge / 2, floor, floor + edge, paint("cube", rng)), place, rng.uniform(0, 90))


def neighbour_feet(site: Site, count: int, is_close: bool, rng: np.random.Generator) -> np.ndarray:
    """Where up to two more plants stand: so close that they share a pot, or from well entangled to well apart."""
    distance = site.room * (rng.uniform(0.1, 0.33) if is_close else scaled(rng, 0.45, 1.5))
    azimuths = rng.uniform(0, 360) + np.array([0, rng.uniform(65, 180)])
    return site.foot + distance * np.array([towards(azimuth) for azimuth in azimuths[:count]]).reshape(-1, 3)


def is_inside_crop(coord: np.ndarray, away: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which points are left of a neighbour in the direction `away`, when the scan is cropped to its subject."""
    distance = coord @ away
    return distance <= np.quantile(distance, rng.uniform(0.08, 0.55))
