"""The fruit of a made-up species. A calyx or a boll's bracts are part of it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from plantcept.simulate.anyplant import colors
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.anyplant.roughness import lumpy
from plantcept.simulate.blades import blade
from plantcept.simulate.flowers import whorl
from plantcept.simulate.fruits import berry, pod
from plantcept.simulate.growth import expansion
from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Part

_RIPENING = 0.7  # the maturity at which a fruit is grown and begins to change colour


@dataclass(frozen=True)
class Fruit(ABC):
    """What the fruit of one plant have in common."""

    length: float
    breadth: float  # the diameter over the length
    ripe: np.ndarray  # its colour
    elevation: float  # of the way it points

    def parts(self, base: np.ndarray, frame: np.ndarray, maturity: float, rng: np.random.Generator) -> list[Part]:
        """One fruit, from just set at a `maturity` of 0 to ripe at 1."""
        length = self.length * float(expansion(maturity, _RIPENING, 0.3)) * rng.uniform(0.85, 1.15)
        ripeness = (maturity - _RIPENING) / (1 - _RIPENING)
        return self._parts(base, frame, length, ripeness, rng)

    @abstractmethod
    def _parts(
        self, base: np.ndarray, frame: np.ndarray, length: float, ripeness: float, rng: np.random.Generator
    ) -> list[Part]: ...

    def _color(self, ripeness: float) -> np.ndarray:
        return colors.blend(GREEN, self.ripe, ripeness)


@dataclass(frozen=True)
class Berry(Fruit):
    """Round, ovoid or long, like a tomato, a pepper or a cucumber."""

    taper: float = 0.0
    oblong: float = 0.0
    ribs: int = 0
    calyx: float = 0.8  # its diameter over the fruit's

    @classmethod
    def random(cls, rng: np.random.Generator, diameter: float, *, long: bool = False) -> Berry:
        breadth = rng.uniform(0.2, 0.55) if long else rng.uniform(0.65, 1.3)
        return cls(
            diameter / breadth**0.7,
            breadth,
            colors.ripe_color(rng),
            elevation=rng.uniform(-90, -50) if long or rng.random() < 0.8 else rng.uniform(0, 80),
            taper=rng.uniform(-0.3, 0.7) * (rng.random() < 0.5),
            oblong=rng.uniform(0.3, 0.9) if long else rng.uniform(0, 0.4),
            ribs=int(rng.choice([0, 0, 4, 5])),
            calyx=rng.uniform(0.3, 1.1),
        )

    def _parts(
        self, base: np.ndarray, frame: np.ndarray, length: float, ripeness: float, rng: np.random.Generator
    ) -> list[Part]:
        diameter = length * self.breadth * rng.uniform(0.92, 1.08)
        form: dict = {"taper": self.taper, "oblong": self.oblong, "ribs": self.ribs}
        calyx = whorl(base, frame, self.calyx * diameter, GREEN, cup=rng.uniform(-20, 15), pointed=True)
        return [berry(base, frame, length, diameter, self._color(ripeness), **form), calyx]


@dataclass(frozen=True)
class Pod(Fruit):
    """A legume's flat pod, or a thin silique."""

    flat: float = 1.0
    bend: float = 10.0
    seeds: int = 0

    @classmethod
    def random(cls, rng: np.random.Generator, length: float) -> Pod:
        seeds = int(rng.integers(2, 6))
        breadth, elevation = rng.uniform(0.4, 0.7) / (seeds + 0.5), rng.uniform(-85, 10)
        return cls(length, breadth, colors.straw(rng), elevation, rng.uniform(1.3, 3), rng.uniform(10, 50), seeds)

    @classmethod
    def silique(cls, rng: np.random.Generator, length: float) -> Pod:
        return cls(length, scaled(rng, 0.045, 0.1), colors.straw(rng), elevation=rng.uniform(15, 70))

    def _parts(
        self, base: np.ndarray, frame: np.ndarray, length: float, ripeness: float, rng: np.random.Generator
    ) -> list[Part]:
        form: dict = {"flat": self.flat, "bend": self.bend * rng.uniform(0.3, 1.5), "seeds": self.seeds}
        return [pod(base, frame, length, length * self.breadth, self._color(ripeness), **form)]


@dataclass(frozen=True)
class Boll(Fruit):
    """A capsule in three bracts, which bursts into tufts of fibre when it is ripe."""

    bracts: float = 1.0  # their length over the capsule's

    @classmethod
    def random(cls, rng: np.random.Generator, length: float) -> Boll:
        return cls(length, rng.uniform(0.7, 0.95), colors.bark(rng), rng.uniform(-60, 70), rng.uniform(0.7, 1.25))

    def _parts(
        self, base: np.ndarray, frame: np.ndarray, length: float, ripeness: float, rng: np.random.Generator
    ) -> list[Part]:
        is_open = ripeness > 0.6
        if is_open:
            parts = _tufts(base, frame, length, rng)
        else:
            capsule = berry(base, frame, length, length * self.breadth, self._color(ripeness / 2), taper=0.25)
            parts = [lumpy(capsule, 0.025 * length, 0.7 * length, rng)]
        size = self.bracts * (length + self.length) / 2 * (0.8 if is_open else 1.1)
        for roll in (0, 120, 240):
            # A bract sets out sideways with its face to the capsule, and curves up round it.
            own = heading(0, -rng.uniform(65, 85)) @ heading(0, 0, roll + rng.normal(0, 10)) @ frame
            form: dict = {"widest": 0.4, "teeth": 5, "droop": -rng.uniform(60, 135), "curl": -rng.uniform(30, 70)}
            bract = blade(base, own, size, 0.8 * size, self._color(ripeness), pointed=0.4, pleat=30, **form)
            parts.append(lumpy(bract, 0.04 * size, 0.6 * size, rng))
        return parts


def _tufts(base: np.ndarray, frame: np.ndarray, length: float, rng: np.random.Generator) -> list[Part]:
    count, gape, color = int(rng.integers(4, 6)), rng.uniform(20, 55), colors.white(rng)
    tufts = []
    for number in range(count):
        own = heading(0, gape * rng.uniform(0.8, 1.2)) @ heading(0, 0, 360 * number / count) @ frame
        tuft = berry(base, own, length * rng.uniform(0.85, 1.15), 0.7 * length, color, taper=-0.25)
        tufts.append(lumpy(tuft, 0.04 * length, 0.5 * length, rng))
    return tufts
