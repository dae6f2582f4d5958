"""Grown grasses in flower. Tassels, spikes and ears count as stem, so that they never pass for leaves."""

from __future__ import annotations

import numpy as np

from plantcept.simulate.anyplant.grasses import grown_culm
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.paths import arc
from plantcept.simulate.plant import Plant
from plantcept.simulate.shoots import Node
from plantcept.simulate.tubes import tube

_SPINDLE = np.sin(np.linspace(0.5, 2.9, 11))  # relative diameters along an arc


def cereal(rng: np.random.Generator) -> Plant:
    plant = Plant()
    culm = grown_culm(plant, rng)
    height, chance = culm.part.traits["length"], rng.random()
    if chance < 0.8:
        (_add_tassel if chance < 0.6 else _add_spike)(plant, culm.node(height), height * rng.uniform(0.2, 0.4), rng)
    ears = rng.integers(0, 3)
    for _ in range(ears if chance < 0.6 else 0):
        node, azimuth = culm.node(height * rng.uniform(0.3, 0.6)), rng.uniform(0, 360)
        path = arc(node.position, azimuth, rng.uniform(58, 78), node.radius * rng.uniform(12, 26))
        plant.add("stem", tube(path, node.radius * rng.uniform(2, 4.5) * _SPINDLE, GREEN))
    return plant


def _add_tassel(plant: Plant, top: Node, length: float, rng: np.random.Generator) -> None:
    axis, thickness = _head_axis(top, length, rng), top.radius * rng.uniform(0.4, 0.9)
    plant.add("stem", tube(axis, np.linspace(1.6 * top.radius, thickness, len(axis)), GREEN))
    lean, droop = rng.uniform(10, 55), scaled(rng, 5, 90)
    for _ in range(rng.integers(2, 13)):
        pose = rng.uniform(0, 360), 90 - lean * rng.uniform(0.5, 1.4), length * rng.uniform(0.3, 0.65), droop
        plant.add("stem", tube(arc(axis[rng.integers(2, 6)], *pose), thickness, GREEN))


def _add_spike(plant: Plant, top: Node, length: float, rng: np.random.Generator) -> None:
    neck = _head_axis(top, length * rng.uniform(0.2, 0.8), rng)
    spike = arc(neck[-1], rng.uniform(0, 360), rng.uniform(70, 90), length * rng.uniform(0.5, 1), scaled(rng, 2, 40))
    plant.add(
        "stem", tube(neck, 1.3 * top.radius, GREEN), tube(spike, top.radius * scaled(rng, 3, 8) * _SPINDLE, GREEN)
    )


def _head_axis(top: Node, length: float, rng: np.random.Generator) -> np.ndarray:
    return arc(top.position, rng.uniform(0, 360), rng.uniform(80, 90), length, rng.uniform(0, 15))
