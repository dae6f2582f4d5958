"""Grown cereals at their real sizes. Each function draws a species and grows one plant of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.simulate.anyplant import colors
from plantcept.simulate.anyplant.cereal_heads import dense_panicle, ear, open_panicle, spike, tassel
from plantcept.simulate.anyplant.foliage import BUD
from plantcept.simulate.anyplant.grasses import Culm, Kind, add_culm, drawn_kind
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.paths import arc
from plantcept.simulate.plant import Plant
from plantcept.simulate.tubes import tube

PANICLE = "fruit or flower"  # it looks much the same in flower and in grain


def maize(rng: np.random.Generator) -> Plant:
    """A tall culm with long, wavy, broken or hanging blades. Most have a tassel and ears, and a few have tillers."""
    plant, leaves, length = Plant(), int(rng.integers(8, 17)), rng.uniform(550, 1000)
    kind = _kind(rng, rng.uniform(8, 14), leaves, length, height=leaves * rng.uniform(95, 140))
    culm = add_culm(plant, kind, leaves, length, rng, is_grown=True)
    if rng.random() < 0.88:
        base = _add_peduncle(plant, culm, rng.uniform(40, 180), rng)
        plant.add("flower", *tassel(base, rng.uniform(200, 420), _head_color(rng), rng))
        highest = round(len(culm.axils) * rng.uniform(0.35, 0.55))
        for number in range(rng.choice([0, 1, 1, 1, 1, 2, 2])):
            node, azimuth = culm.axils[highest - number]
            plant.add("fruit", *ear(node, azimuth + rng.normal(0, 15), rng.uniform(170, 310) * 0.8**number, rng))
    for _ in range(rng.integers(1, 3) * (rng.random() < 0.12)):
        add_culm(plant, kind, int(rng.integers(4, 8)), length * rng.uniform(0.5, 0.8), rng, culm.shoot.node(10))
    return plant


def sorghum(rng: np.random.Generator) -> Plant:
    """Up to three stout culms, each with a dense panicle or, like millet, a long spike."""
    plant, leaves, length = Plant(), int(rng.integers(6, 13)), rng.uniform(400, 800)
    kind = _kind(rng, rng.uniform(9, 17), leaves, length, height=leaves * rng.uniform(70, 150))
    color, size, is_millet = _head_color(rng), rng.uniform(150, 300), rng.random() < 0.3
    for culm in _add_tuft(plant, kind, leaves, length, int(rng.choice([0, 0, 1, 2])), rng):
        base, own = _add_peduncle(plant, culm, rng.uniform(60, 300), rng), size * rng.uniform(0.8, 1.1)
        if is_millet:
            plant.add("fruit", *spike(base, own, rng.uniform(0.1, 0.15), 0, scaled(rng, 3, 110), color, rng))
        else:
            plant.add(PANICLE, *dense_panicle(base, own, color, rng))
    return plant


def small_grain(rng: np.random.Generator) -> Plant:
    """A tuft of tillers with narrow blades: with spikes like wheat, open panicles like rice, or neither yet."""
    plant, leaves, length = Plant(), int(rng.integers(4, 7)), rng.uniform(180, 400)
    has_heads, has_spikes = rng.random() < 0.8, rng.random() < 0.65
    height = rng.uniform(350, 750) if has_heads else rng.uniform(70, 250)
    kind = replace(_kind(rng, rng.uniform(16, 32), leaves, length, height), ruffle=8, broken=0.15, wander=(2, 10))
    color, size, nod = _head_color(rng), rng.uniform(65, 115), scaled(rng, 5, 130)
    awn = rng.uniform(0.4, 1) * (rng.random() < 0.55)
    culms = _add_tuft(plant, kind, leaves, length, round(scaled(rng, 1, 12)) - 1, rng)
    for culm in culms if has_heads else []:
        base, own = _add_peduncle(plant, culm, rng.uniform(40, 180), rng), size * rng.uniform(0.8, 1.15)
        if has_spikes:
            plant.add("fruit", *spike(base, own, rng.uniform(0.12, 0.17), awn, nod * rng.uniform(0.3, 1), color, rng))
        else:
            plant.add(PANICLE, *open_panicle(base, 2.2 * own, nod, color, rng))
    return plant


def _kind(rng: np.random.Generator, slender: float, leaves: int, length: float, height: float) -> Kind:
    """A grass whose culms are about `height` tall."""
    spread = rng.uniform(0.08, 0.35)
    return replace(
        drawn_kind(slender, leaves, 0, rng),
        stature=height / (0.16 * leaves * length),
        broken=0.8 * rng.random() ** 2,
        wavy=rng.uniform(0, 18),
        droop=rng.uniform(25, 150) if rng.random() < 0.55 else rng.uniform(150, 300),
        lean=rng.uniform(20, 58),
        first=(0.35, 0.8),
        wander=(1, 5),
        spread=(spread + 0.5, spread),
        scale=height / 500,
        core_class=BUD,
    )


def _add_tuft(
    plant: Plant, kind: Kind, leaves: int, length: float, tillers: int, rng: np.random.Generator
) -> list[Culm]:
    culms = [add_culm(plant, kind, leaves, length, rng, is_grown=True)]
    foot = culms[0].shoot.node(0.01 * length)
    for _ in range(tillers):
        culms.append(add_culm(plant, kind, leaves, length * rng.uniform(0.7, 1), rng, foot, is_grown=True))
    return culms


def _add_peduncle(plant: Plant, culm: Culm, length: float, rng: np.random.Generator) -> np.ndarray:
    """Add the bare stalk above the last leaf, and give its end."""
    top = culm.shoot.node(culm.shoot.part.traits["length"])
    x, y, z = culm.axils[-1][0].up
    path = arc(
        top.position, np.degrees(np.arctan2(y, x)), np.degrees(np.arcsin(z)), length, rng.uniform(-4, 8), steps=4
    )
    plant.add("stem", tube(path, top.radius * np.array([1.8, 1.1, 0.9, 0.8, 0.75]), GREEN))
    return path[-1]


def _head_color(rng: np.random.Generator) -> np.ndarray:
    ripe = colors.straw(rng) if rng.random() < 0.75 else colors.purple(rng)
    return colors.blend(GREEN, ripe, rng.uniform(-0.5, 2))
