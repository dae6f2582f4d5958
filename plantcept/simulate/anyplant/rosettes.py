"""Rosettes: flat, lobed or closed into a head, and some with flowering stems or berries."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from plantcept.simulate.anyplant import colors
from plantcept.simulate.anyplant.adults import Adult
from plantcept.simulate.anyplant.branching import Architecture
from plantcept.simulate.anyplant.flower_kinds import Flower
from plantcept.simulate.anyplant.foliage import BUD, Foliage
from plantcept.simulate.anyplant.fruit_kinds import Berry, Pod
from plantcept.simulate.anyplant.inflorescences import Raceme, Truss
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.anyplant.roughness import crinkled_blade
from plantcept.simulate.fruits import berry
from plantcept.simulate.growth import GOLDEN_ANGLE
from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Plant
from plantcept.simulate.shoots import Shoot

_UNEXPANDED = 0.2  # the small leaves in the middle of a rosette are in plain view, so fewer count as buds


def flat_rosette(rng: np.random.Generator) -> Plant:
    """Spoon-shaped leaves close to the soil, like those of Arabidopsis."""
    leaves = round(scaled(rng, 5, 26))
    return _flat(rng, leaves, leaves**0.6 * scaled(rng, 1.7, 9))


def lobed_rosette(rng: np.random.Generator) -> Plant:
    """Lyrate or pinnately lobed leaves, like those of rapeseed, radish or rocket."""
    leaves = round(scaled(rng, 4, 14))
    return _lobed(rng, leaves, leaves**0.5 * scaled(rng, 25, 80))


def head(rng: np.random.Generator) -> Plant:
    """Upright, crinkled leaves: cupped round each other like a lettuce's, or on petioles like a beet's."""
    length, outer = scaled(rng, 70, 280), rng.uniform(40, 80)
    shape = partial(crinkled_blade, crinkle=rng.uniform(0.008, 0.025), midrib=rng.uniform(0.03, 0.06), rng=rng)
    frills = {"waves": int(rng.integers(3, 7))}
    if rng.random() < 0.4:
        outline = {"widest": rng.uniform(0.3, 0.5), "pointed": rng.uniform(0, 0.25), "heart": rng.uniform(0, 0.5)}
        foliage = Foliage(
            outline, rng.uniform(0.45, 0.75), rng.uniform(0.4, 1), hang=10, ruffle=rng.uniform(20, 55), shape=shape
        )
        return _rosette(
            rng, foliage, int(rng.integers(5, 18)), 0.8 * length, (0.8 * outer, 8), stalk=0.055, form=frills
        )
    outline = {"widest": rng.uniform(0.58, 0.72), "clasp": rng.uniform(0.1, 0.5)}
    foliage = Foliage(outline, rng.uniform(0.5, 1), 0, hang=0, ruffle=scaled(rng, 12, 60), disorder=6, shape=shape)
    cupped = {**frills, "curl": -rng.uniform(20, 70), "fold": 5, "twist": 0}
    droops = rng.uniform(-15, 45), rng.uniform(-60, 10)
    return _rosette(
        rng, foliage, int(rng.integers(8, 28)), length, (outer, 18), form=cupped, droops=droops, youngest=0.5
    )


def bolting_rosette(rng: np.random.Generator) -> Plant:
    """A rosette under racemes of siliques with flowers on top, from Arabidopsis to rapeseed."""
    size = scaled(rng, 1, 5)
    length = 24 * size * rng.uniform(0.8, 1.4)
    plant = (
        _flat(rng, int(rng.integers(7, 18)), length)
        if size < 2.2
        else _lobed(rng, int(rng.integers(4, 9)), 1.4 * length)
    )
    stems = Architecture(
        nodes=rng.uniform(2.5, 5 + size),
        internode=size**0.5 * rng.uniform(22, 45),
        diameter=size**1.2 * rng.uniform(1.1, 1.9),
        branching=rng.uniform(0, 1),
        zone=(0, 0.9),
        vigor=0.35,
        angles=(55, 20),
        lean=scaled(rng, 2, 14),
        most_nodes=18,
        taper=0.55,
    )
    color = (colors.white if size < 2.2 else colors.yellow)(rng)
    flower, silique = Flower(3.8 * size, color, colors.yellow(rng), 4, 30), Pod.silique(rng, size * rng.uniform(10, 16))
    raceme = Raceme(
        flower, silique, size**0.6 * rng.uniform(5, 9), 0.35 * size**0.8, 32, size**0.3 * rng.uniform(5, 11)
    )
    foliage = Foliage({"widest": 0.4, "pointed": 0.3}, rng.uniform(0.22, 0.4), 0, hang=5)
    maturity = rng.uniform(0.1, 1)
    bearing: dict = {"inflorescence": raceme, "terminal": True, "maturity": (0.3 * maturity, maturity)}
    return Adult(stems, foliage, length, dwindling=0.5, expanding=0.5, lost=0.2, **bearing).grow(rng, plant)


def berry_rosette(rng: np.random.Generator) -> Plant:
    """Trifoliate or palmate leaves on long petioles, with trusses between them, like a strawberry's."""
    length = scaled(rng, 35, 85)
    outline = {"widest": rng.uniform(0.5, 0.65), "wedge": rng.uniform(0, 0.3), "teeth": int(rng.integers(8, 14))}
    foliage = Foliage(
        outline,
        rng.uniform(0.7, 0.95),
        rng.uniform(1.4, 3),
        pairs=1,
        petiolule=rng.uniform(0.07, 0.16),
        droop=25,
        hang=45,
    )
    if rng.random() < 0.25:
        foliage = Foliage.palmate(rng).having(petiole=foliage.petiole)
    plant = _rosette(
        rng, foliage, round(scaled(rng, 4, 18)), length, (rng.uniform(40, 70), 8), stalk=0.04, youngest=0.4
    )
    fruit = replace(Berry.random(rng, length * rng.uniform(0.35, 0.55)), taper=rng.uniform(0.3, 0.7), ribs=0, calyx=1.1)
    flower = Flower(0.35 * length, colors.white(rng), colors.yellow(rng), cup=10)
    truss = Truss(flower, fruit, 0.5 * length, 0.025 * length, 5, length * foliage.petiole * 0.8)
    crown = np.array([0, 0, 0.15 * length])
    for _ in range(rng.integers(0, 5)):
        truss.add(plant, crown, rng.uniform(0, 360), rng.uniform(45, 75), rng.uniform(-0.1, 1.2), rng)
    return plant


def _flat(rng: np.random.Generator, leaves: int, length: float) -> Plant:
    outline = {"widest": rng.uniform(0.45, 0.68), "wedge": rng.uniform(0, 0.5), "pointed": rng.uniform(0, 0.15)}
    outline["clasp"] = 0.2  # so that the blade runs into its petiole without a neck
    breadth = float(np.interp(leaves, [6, 22], [0.85, 0.5])) * rng.uniform(0.7, 1.15)
    foliage = Foliage(outline, breadth, scaled(rng, 0.25, 1), droop=25, hang=8, ruffle=rng.uniform(0, 15), disorder=5)
    leans, form = (rng.uniform(72, 86), rng.uniform(35, 65)), {"twist": 0, "fold": 0, "curl": rng.uniform(0, 50)}
    return _rosette(rng, foliage, leaves, length, leans, stalk=rng.uniform(0.07, 0.12), form=form)


def _lobed(rng: np.random.Generator, leaves: int, length: float) -> Plant:
    stalk = rng.uniform(0.025, 0.05)
    shape = partial(crinkled_blade, crinkle=rng.uniform(0.003, 0.014), midrib=0.75 * stalk, rng=rng)
    leans = rng.uniform(50, 80), rng.uniform(10, 35)
    foliage = Foliage.lyrate(rng).having(shape=shape) if rng.random() < 0.5 else Foliage.parted(rng, 0.75 * stalk)
    return _rosette(rng, foliage, leaves, length, leans, stalk=stalk)


def _rosette(
    rng: np.random.Generator,
    foliage: Foliage,
    leaves: int,
    length: float,
    leans: tuple[float, float],
    *,
    stalk: float = 0.05,
    form: Mapping[str, float] | None = None,
    droops: tuple[float, float] | None = None,
    youngest: float = 0.15,
) -> Plant:
    """A spiral of leaves round a bud. `leans` and `droops` are those of the oldest and of the youngest.

    The diameter of a petiole (`stalk`) and the length of the `youngest` blade are fractions of the longest blade's
    `length`. `form` holds keywords of `blade` that all leaves share.
    """
    plant, foot = Plant(), length * (stalk + scaled(rng, 0.02, 0.2))
    heights = foot + np.linspace(0, length * leaves * rng.uniform(0.005, 0.015), leaves)
    diameter = length * stalk * rng.uniform(1.5, 2.5)
    stem = Shoot([0, foot, heights[-1]], [0.8 * diameter, diameter, 0.5 * diameter], GREEN, rng)
    plant.add("stem", stem.part)
    plant.add(BUD, berry(stem.node(heights[-1] - diameter / 2).position, heading(0, 90), diameter, diameter, GREEN))
    azimuth, turn = rng.uniform(0, 360), GOLDEN_ANGLE * rng.choice([-1, 1])
    sizes = rng.uniform(0.45, 0.9), 1, 0.85, youngest * rng.uniform(0.7, 2)
    for youth, height in zip(np.linspace(0, 1, leaves), heights, strict=True):
        size = float(np.interp(youth, [0, 0.3, 0.6, 1], sizes)) * rng.uniform(0.88, 1.12)
        grown = min(size, 1) if youth > 0.6 else 1
        azimuth += turn + rng.normal(0, 9)
        leaf = foliage.leaf(azimuth, size * length, grown, stalk * length * size**0.5, rng)
        own = {**leaf.form, **(form or {})}
        if droops:
            own["droop"] = float(np.interp(youth, [0, 0.8], droops)) + rng.normal(0, 10)
        lean = float(np.interp(youth, [0, 1], leans)) + rng.normal(0, 4)
        leaf = replace(leaf, lean=lean, sag=leaf.sag / 2, form=own, clearance=-0.05 * length)
        leaf.add_to(plant, stem.node(height), rng, blade_class=BUD if size < _UNEXPANDED else "leaf")
    return plant
