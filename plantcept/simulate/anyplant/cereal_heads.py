"""The ears, tassels, spikes and panicles of grasses. Each is one organ."""

from __future__ import annotations

import numpy as np

from plantcept.simulate.anyplant import colors
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.anyplant.roughness import lumpy
from plantcept.simulate.blades import blade
from plantcept.simulate.fruits import berry
from plantcept.simulate.paths import arc, heading, point_along
from plantcept.simulate.plant import Part
from plantcept.simulate.shoots import Node
from plantcept.simulate.tubes import tube

_HUSK = np.array([0.4, 0.75, 0.93, 1, 1, 0.97, 0.9, 0.78, 0.62, 0.42, 0.22])  # relative diameters along an arc


def ear(node: Node, azimuth: float, length: float, rng: np.random.Generator) -> list[Part]:
    """A maize ear in its husk, with silks. It leans out of an axil, and a few hang."""
    elevation = rng.uniform(55, 80) if rng.random() < 0.92 else rng.uniform(-60, 30)
    path = arc(node.surface(azimuth), azimuth, elevation, length, rng.uniform(-8, 12))
    husk = colors.blend(GREEN, colors.straw(rng), rng.uniform(-1.5, 1.2))
    parts = [tube(path, length * rng.uniform(0.16, 0.26) * _HUSK, husk, rng.uniform(0.85, 1.15))]
    silk = colors.blend(colors.straw(rng), colors.purple(rng), rng.random())
    for _ in range(rng.integers(2, 7)):
        pose = azimuth + rng.normal(0, 60), elevation, length * rng.uniform(0.15, 0.4), rng.uniform(60, 190)
        parts.append(tube(arc(path[-1], *pose, steps=5), length * rng.uniform(0.015, 0.04), silk))
    for _ in range(rng.integers(0, 3)):  # the free tips of husk leaves
        frame, size = heading(azimuth + rng.normal(0, 50), elevation - 15), length * rng.uniform(0.2, 0.45)
        parts.append(blade(path[-3], frame, size, 0.2 * size, husk, widest=0.3, pointed=0.5, droop=rng.uniform(0, 70)))
    return parts


def tassel(base: np.ndarray, length: float, color: np.ndarray, rng: np.random.Generator) -> list[Part]:
    """A central spike with long branches from its lower part."""
    axis = arc(base, rng.uniform(0, 360), rng.uniform(80, 90), length, rng.uniform(0, 25))
    thickness, lean, droop = length * scaled(rng, 0.01, 0.025), rng.uniform(12, 65), scaled(rng, 5, 90)
    parts = [tube(axis, 1.3 * thickness * rng.uniform(0.8, 1.2, len(axis)), color)]
    for _ in range(round(scaled(rng, 2, 20))):
        pose = rng.uniform(0, 360), 90 - lean * rng.uniform(0.5, 1.4), length * rng.uniform(0.3, 0.7), droop
        path = arc(point_along(axis, rng.uniform(0.02, 0.4)), *pose)
        parts.append(tube(path, thickness * rng.uniform(0.6, 1.3, len(path)), color))
    return parts


def spike(
    base: np.ndarray, length: float, breadth: float, awn: float, nod: float, color: np.ndarray, rng: np.random.Generator
) -> list[Part]:
    """A spike like wheat's or millet's, which turns down by `nod`. `breadth` and `awn` are fractions of its length."""
    azimuth, elevation = rng.uniform(0, 360), 90 - nod * rng.uniform(0.1, 0.5)
    axis = arc(base, azimuth, elevation, length, nod, steps=20)
    diameters = length * breadth * np.sin(np.linspace(0.1, 3.1, len(axis))) ** 0.4
    diameters[::2] *= 0.75  # between spikelets
    parts = [tube(axis, diameters, color, rng.uniform(1, 1.5))]
    for index in range(2, len(axis) if awn else 0):
        frame = heading(0, rng.uniform(10, 28)) @ heading(
            azimuth, elevation - nod * index / len(axis), rng.uniform(0, 360)
        )
        parts.append(
            tube(
                np.array([axis[index], axis[index] + awn * length * frame[0]]), [0.012 * length, 0.004 * length], color
            )
        )
    return parts


def dense_panicle(base: np.ndarray, length: float, color: np.ndarray, rng: np.random.Generator) -> list[Part]:
    """A lumpy head, like sorghum's."""
    frame, diameter = heading(rng.uniform(0, 360), rng.uniform(75, 90)), length * rng.uniform(0.22, 0.45)
    core = berry(base, frame, length, diameter, color, taper=rng.uniform(-0.2, 0.4), oblong=0.3)
    parts = [lumpy(core, 0.06 * diameter, 0.4 * diameter, rng)]
    for height in np.linspace(0, 0.65, 10):
        own = heading(0, rng.uniform(20, 35)) @ heading(0, 0, rng.uniform(0, 360)) @ frame
        parts.append(berry(base + height * length * frame[0], own, 1.1 * diameter, 0.35 * diameter, color))
    return parts


def open_panicle(
    base: np.ndarray, length: float, nod: float, color: np.ndarray, rng: np.random.Generator
) -> list[Part]:
    """Thin branches strung with grains, like those of rice or oats. It turns down by `nod`."""
    azimuth = rng.uniform(0, 360)
    axis = arc(base, azimuth, 85, length, nod)
    parts = [tube(axis, 0.008 * length, color)]
    for along in np.linspace(0.1, 0.9, rng.integers(6, 12)):
        own = azimuth + rng.normal(0, 3000 / (nod + 15))
        pose = own, rng.uniform(35, 70) - nod * along, length * (0.45 - 0.2 * along), rng.uniform(10, 50)
        path = arc(point_along(axis, along), *pose)
        grains = np.where(np.arange(len(path)) % 2, 0.022, 0.007)
        grains[:3] = 0.005
        parts.append(tube(path, length * grains, color))
    return parts
