"""The colours of a made-up species. Plants are grown in one green, which `painted` then replaces."""

from __future__ import annotations

import colorsys
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.anyplant.random_draws import GREEN
from plantcept.simulate.plant import Organ, Plant

_Range = tuple[float, float]


def drawn_color(rng: np.random.Generator, hue: _Range, saturation: _Range, value: _Range) -> np.ndarray:
    """A colour from these ranges, with the hue in degrees."""
    return np.array(colorsys.hsv_to_rgb(rng.uniform(*hue) / 360 % 1, rng.uniform(*saturation), rng.uniform(*value)))


def blend(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> np.ndarray:
    return np.asarray(first) + np.clip(share, 0, 1) * (np.asarray(second) - np.asarray(first))


def bark(rng: np.random.Generator) -> np.ndarray:
    return drawn_color(rng, (10, 45), (0.1, 0.6), (0.2, 0.55))


def straw(rng: np.random.Generator) -> np.ndarray:
    return drawn_color(rng, (28, 52), (0.3, 0.65), (0.45, 0.85))


def white(rng: np.random.Generator) -> np.ndarray:
    return drawn_color(rng, (30, 58), (0, 0.15), (0.8, 0.98))


def yellow(rng: np.random.Generator) -> np.ndarray:
    return drawn_color(rng, (42, 58), (0.55, 0.95), (0.7, 0.95))


def purple(rng: np.random.Generator) -> np.ndarray:
    return drawn_color(rng, (-50, 10), (0.35, 0.75), (0.2, 0.55))


def petal_color(rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.5:
        return (white if rng.random() < 0.5 else yellow)(rng)
    return drawn_color(rng, (-150, 40), (0.25, 0.9), (0.6, 0.95))


def ripe_color(rng: np.random.Generator) -> np.ndarray:
    """Mostly red to yellow. Some fruit is purple, and some stays green."""
    chance = rng.random()
    if chance < 0.2:
        return np.array(GREEN)
    return purple(rng) if chance < 0.35 else drawn_color(rng, (-8, 45), (0.7, 0.95), (0.55, 0.9))


@dataclass(frozen=True)
class _Palette:
    leaf: np.ndarray
    pale: np.ndarray  # of buds, green fruit and sepals
    stalk: np.ndarray
    foot: np.ndarray  # of the stalks near the soil
    withered: np.ndarray
    senescence: float  # the share of the plant's height up to which leaves wither

    @classmethod
    def random(cls, rng: np.random.Generator) -> _Palette:
        leaf = drawn_color(rng, (70, 140), (0.3, 0.8), (0.22, 0.62))
        pale = blend(leaf, drawn_color(rng, (65, 100), (0.35, 0.7), (0.5, 0.8)), rng.uniform(0, 1))
        stalk = blend(pale, purple(rng), rng.uniform(0.4, 1) * (rng.random() < 0.2))
        foot = blend(stalk, (purple if rng.random() < 0.5 else bark)(rng), rng.uniform(-0.7, 1))
        if rng.random() < 0.05:
            leaf = blend(leaf, purple(rng), rng.uniform(0.5, 1))
        withered = blend(yellow(rng), straw(rng), rng.uniform(0, 1.5))
        if rng.random() < 0.04:  # dry all over
            return cls(withered, straw(rng), straw(rng), bark(rng), bark(rng), rng.random())
        return cls(leaf, pale, stalk, foot, withered, rng.uniform(0.05, 0.7) * (rng.random() < 0.45))

    def color(self, organ: Organ, level: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """An organ's colour at its base and at its tip. It joins the plant at this `level`, from 0 to 1."""
        if organ.class_name == "stem":
            return blend(self.foot, self.stalk, 3 * level), self.stalk
        if organ.class_name != "leaf":
            return self.pale, self.pale
        color = blend(self.leaf, self.pale, rng.uniform(0, 0.3) + rng.random() * level**4)
        withering = rng.uniform(0, 2) * (1 - level / self.senescence) if level < self.senescence else 0
        return blend(color, self.withered, withering - 0.4), blend(color, self.withered, withering)


def painted(plant: Plant, rng: np.random.Generator) -> Plant:
    """The plant with colours of its own wherever it was green. Bark, petals and ripe fruit keep theirs."""
    palette, organs = _Palette.random(rng), []
    bases = np.array([organ.parts[0].mesh.vertices[0, 2] for organ in plant.organs])
    for organ, level in zip(plant.organs, (bases / max(bases.max(), 1)).clip(0, 1), strict=True):
        base, tip = palette.color(organ, level, rng)
        brightness, parts = rng.uniform(0.88, 1.12), []
        for part in organ.parts:
            old = part.mesh.color
            # Vertices run from an organ's base to its tip.
            new = base + np.arange(len(old))[:, None] / len(old) * (tip - base)
            if organ.class_name == "leaf":
                new += old - GREEN  # its veins
            is_green = old[:, 1:2] > np.maximum(old[:, :1], old[:, 2:])
            color = np.minimum(brightness * np.where(is_green, new, old), 1)
            parts.append(replace(part, mesh=replace(part.mesh, color=color)))
        organs.append(replace(organ, parts=tuple(parts)))
    return Plant(organs)
