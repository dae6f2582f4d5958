"""Pots with their soil and saucers, and the stands and tables under them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from plantcept.simulate.anyplant.random_draws import ripples, scaled
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.site import Site, Things, moved
from plantcept.simulate.anyscene.soil import soil
from plantcept.simulate.furniture import block, lathed, pot, squircle
from plantcept.simulate.mesh import Mesh, lengths


@dataclass(frozen=True)
class Pots:
    """Pots of one make, which stand at the height `bottom`. `radius` is that of the soil in each."""

    things: Things
    centres: np.ndarray
    radius: float
    bottom: float


def potted(sites: Sequence[Site], rng: np.random.Generator) -> Pots:
    """A pot for each plant, or one for all if they stand close together."""
    feet, size = np.array([site.foot for site in sites]), sites[0].size
    share = scaled(rng, 0.07, 0.45) if rng.random() < 0.9 else rng.uniform(0.45, 0.9)  # or a seedling in a tub
    radius = min(share * size, _clear(sites))
    gap = np.sort(lengths(feet[:, None] - feet), axis=1)[:, 1].min() if len(sites) > 1 else np.inf
    is_shared = gap < 0.35 * sites[0].room
    groups = [list(sites)] if is_shared else [[site] for site in sites]
    centres = feet.mean(axis=0, keepdims=True) if is_shared else feet
    if is_shared:
        radius = max(radius, lengths(feet - centres).max() * rng.uniform(1.4, 2.2))
    else:
        radius = min(radius, 0.42 * gap)
    centres = centres + rng.uniform(-0.18, 0.18, centres.shape) * [radius, radius, 0]

    is_round = rng.random() < 0.65
    aspect = rng.uniform(1, 1.8) if len(centres) == 1 and rng.random() < 0.3 else 1
    curve = squircle() if is_round else squircle(scaled(rng, 3.5, 30), aspect)
    curve = curve @ _turn(rng.uniform(0, 2 * np.pi))
    rim, bottom = radius * scaled(rng, 0.02, 0.5), -radius * scaled(rng, 0.5, 2.6)
    color = paint("pot", rng)
    makers = [pot, _bellied, _bag]
    vessel = makers[rng.choice(3, p=[0.65, 0.23, 0.12])](curve, radius, rim, bottom, color, rng)
    if rng.random() < 0.22:
        sizes, heights = radius * np.array([0, 1.05, rng.uniform(1.15, 1.5)]), [0, 0, radius * rng.uniform(0.1, 0.35)]
        saucer = lathed(curve, sizes, np.add(bottom, heights), color if rng.random() < 0.5 else paint("pot", rng))
        vessel = Mesh.join([vessel, saucer])
    things: Things = [("pot", moved(vessel, centre)) for centre in centres]
    if rng.random() < 0.9:  # else it is too dark or too deep to be seen
        things += [
            ("soil", soil(group, centre, curve, 0.97 * radius, rng))
            for group, centre in zip(groups, centres, strict=True)
        ]
    return Pots(things, centres, radius, bottom)


def supports(pots: Pots, sites: Sequence[Site], rng: np.random.Generator) -> tuple[Things, float]:
    """Stands or turntables, a table or floor, both or neither; and the height of what is lowest."""
    things: Things = []
    level, size = pots.bottom, sites[0].size
    hanging = min(float(site.coord[:, 2].min()) for site in sites)
    if rng.random() < 0.3 or hanging < level:
        depth = pots.radius * (scaled(rng, 0.1, 0.4) if rng.random() < 0.5 else rng.uniform(0.5, 2.5))
        foot = min(level - depth, hanging)
        stand = _stand(pots.radius * rng.uniform(1.05, 2), foot, level, rng)
        things, level = [("table", moved(stand, centre)) for centre in pots.centres], foot
    if rng.random() < 0.5:
        middle = pots.centres.mean(axis=0)
        least = lengths(pots.centres - middle).max() + pots.radius * rng.uniform(1.6, 3.5)
        things.append(("table", _table(middle, max(least, size * rng.uniform(0.2, 0.8)), level, rng)))
    return things, level


def _table(middle: np.ndarray, half_width: float, level: float, rng: np.random.Generator) -> Mesh:
    """A round or square top at this height, with an edge or, like a floor, without. Some are benches of slats."""
    color, edge = paint("table", rng), half_width * max(rng.uniform(-0.08, 0.12), 1e-3)
    top = block(half_width, level - edge, level, color, rng.choice([2, 100, 100]))
    if rng.random() < 0.12:
        count = int(rng.integers(5, 16))
        slat = block(half_width, level - edge, level, color).placed((0, 0, 0), np.diag([1, 0.7 / count, 1]))
        top = Mesh.join([moved(slat, np.array([0, y, 0])) for y in np.linspace(-half_width, half_width, count)])
    return moved(top, middle + half_width * rng.uniform(-0.25, 0.25, 3) * [1, 1, 0], rng.uniform(0, 360))


def _clear(sites: Sequence[Site]) -> float:
    """The radius within which nothing hangs far below the soil, unless it hangs close to the stem."""
    hanging = np.concatenate([site.reach[site.coord[:, 2] < -0.04 * site.size] for site in sites])
    return max(0.85 * float(hanging.min(initial=np.inf)), 0.08 * sites[0].size)


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _bellied(
    curve: np.ndarray, radius: float, rim: float, bottom: float, color: np.ndarray, rng: np.random.Generator
) -> Mesh:
    """A bowl, a vase or a ribbed tub, with a lip that is rolled or flares."""
    up = np.linspace(0, 1, 24)
    sizes = 1 - rng.uniform(0.1, 0.45) * (1 - up) ** rng.uniform(1, 3) + rng.uniform(0, 0.2) * np.sin(np.pi * up)
    sizes += max(rng.uniform(-0.03, 0.03), 0) * np.sin(up * rng.uniform(12, 36))
    lip, flare = 1 + rng.uniform(0.02, 0.25), rng.uniform(-0.02, 0.1) * radius
    heights = [*(bottom + up * (rim - bottom)), rim + flare, rim + flare - 0.06 * radius]
    return lathed(curve, radius * np.array([*sizes, lip, lip + 0.02]), heights, color)


def _bag(
    curve: np.ndarray, radius: float, rim: float, bottom: float, color: np.ndarray, rng: np.random.Generator
) -> Mesh:
    """A grow bag, or a pot wrapped in foil: creased, with an uneven top."""
    up = np.linspace(0, 1, 12)
    bag = lathed(curve, radius * (1.05 - 0.2 * (1 - up) ** 6), bottom + up * (rim - bottom), color)
    creases = ripples(bag.vertices * [1, 1, 0.3], radius * rng.uniform(0.4, 1.2), rng, 3)
    return replace(bag, vertices=bag.vertices + radius * rng.uniform(0.02, 0.06) * creases)


def _stand(half_width: float, foot: float, top: float, rng: np.random.Generator) -> Mesh:
    """A box, a drum or an upturned bucket, or a plate on a post or on legs."""
    color, squareness, chance = paint("table", rng), rng.choice([2, 2, 5, 100]), rng.random()
    if chance < 0.6:
        return lathed(squircle(squareness), half_width * np.array([0, 1, rng.uniform(1, 1.3)]), [top, top, foot], color)
    plate = block(half_width, top - min(0.12 * half_width, (top - foot) / 2), top, color, squareness)
    if chance < 0.8:
        return Mesh.join([plate, block(half_width * rng.uniform(0.08, 0.4), foot, top, color, 2)])
    leg = block(half_width * rng.uniform(0.04, 0.1), foot, top, color)
    return Mesh.join([plate, *(moved(leg, 0.6 * half_width * np.array([x, y, 0])) for x in (-1, 1) for y in (-1, 1))])
