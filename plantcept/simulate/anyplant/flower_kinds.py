"""The flowers of a made-up species. A dense head is one flower."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.simulate.anyplant import colors
from plantcept.simulate.anyplant.random_draws import GREEN
from plantcept.simulate.anyplant.roughness import lumpy
from plantcept.simulate.flowers import flower, whorl
from plantcept.simulate.fruits import berry
from plantcept.simulate.plant import Part
from plantcept.simulate.tubes import tube

_FUNNEL = np.array([0.1, 0.13, 0.2, 0.45])  # the diameters of a corolla's tube, over the flower's


@dataclass(frozen=True)
class Flower:
    """Petals round a centre, at the end of a tube if it has any `depth`."""

    diameter: float
    color: np.ndarray
    centre_color: np.ndarray
    petals: int = 5
    cup: float = 20.0
    depth: float = 0.0  # over the diameter

    @classmethod
    def random(cls, rng: np.random.Generator, diameter: float) -> Flower:
        petals, depth = int(rng.choice([4, 5, 5, 5, 6, 8])), rng.uniform(0.4, 1.6) * (rng.random() < 0.25)
        return cls(diameter, colors.petal_color(rng), colors.yellow(rng), petals, rng.uniform(-15, 60), depth)

    def parts(self, base: np.ndarray, frame: np.ndarray, rng: np.random.Generator) -> list[Part]:
        diameter = self.diameter * rng.uniform(0.75, 1.1)
        mouth, cup = base + self.depth * diameter * frame[0], min(self.cup + rng.normal(0, 8), 62)
        parts = [flower(mouth, frame, diameter, self.color, self.centre_color, petals=self.petals, cup=cup)]
        if self.depth:
            parts.append(tube(np.linspace(base, mouth, len(_FUNNEL)), diameter * _FUNNEL, self.color))
        return parts

    def bud(self, base: np.ndarray, frame: np.ndarray, rng: np.random.Generator) -> list[Part]:
        length = self.diameter * rng.uniform(0.25, 0.5)
        return [berry(base, frame, length, 0.55 * length, colors.blend(GREEN, self.color, rng.uniform(-0.5, 1)))]


@dataclass(frozen=True)
class Head(Flower):
    """A disc with a ring of rays, like a sunflower's, or a ball of florets if it has no `petals`."""

    disc: float = 0.5  # its diameter over the head's

    @classmethod
    def random(cls, rng: np.random.Generator, diameter: float) -> Head:
        rays, centre = int(rng.integers(12, 25)), (colors.yellow if rng.random() < 0.5 else colors.bark)(rng)
        if rng.random() < 0.3:
            return cls(0.6 * diameter, colors.petal_color(rng), centre, petals=0)
        return cls(diameter, colors.petal_color(rng), centre, rays, rng.uniform(-15, 30), disc=rng.uniform(0.25, 0.65))

    def parts(self, base: np.ndarray, frame: np.ndarray, rng: np.random.Generator) -> list[Part]:
        diameter = self.diameter * rng.uniform(0.7, 1.1)
        if not self.petals:
            ball = berry(base, frame, diameter * rng.uniform(0.7, 1.5), diameter, self.color)
            return [lumpy(ball, 0.04 * diameter, 0.25 * diameter, rng)]
        disc = self.disc * diameter
        middle = base + 0.2 * disc * frame[0]
        rays = whorl(middle, frame, diameter, self.color, count=self.petals, cup=self.cup)
        return [
            berry(base + 0.12 * disc * frame[0], frame, 0.3 * disc, disc, self.centre_color),
            lumpy(rays, 0.015 * diameter, 0.4 * diameter, rng),
            whorl(base, frame, 1.2 * disc, GREEN, count=10, cup=18, pointed=True),
        ]
