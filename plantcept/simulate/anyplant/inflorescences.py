"""How flowers and fruit are borne: singly, in clusters, in trusses or in racemes. Their stalks are stem."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.simulate.anyplant.flower_kinds import Flower
from plantcept.simulate.anyplant.fruit_kinds import Fruit
from plantcept.simulate.anyplant.random_draws import GREEN
from plantcept.simulate.growth import GOLDEN_ANGLE
from plantcept.simulate.paths import arc, heading, point_along
from plantcept.simulate.plant import Plant
from plantcept.simulate.tubes import tube

# A flower's maturity: it is a bud below `OPENING`, and a fruit from 0, which is ripe at 1.
OPENING = -0.25


@dataclass(frozen=True)
class Inflorescence:
    """A cluster of flowers, or a single one, each on a pedicel from the same place."""

    flower: Flower
    fruit: Fruit | None  # without one, flowers stay open
    pedicel: float  # its length
    thickness: float  # of a pedicel
    count: int = 1  # the greatest number of flowers

    def add(
        self,
        plant: Plant,
        start: np.ndarray,
        azimuth: float,
        elevation: float,
        maturity: float,
        rng: np.random.Generator,
    ) -> None:
        """Add one that sets out from `start`, and whose oldest flower has this `maturity`."""
        for number in range(rng.integers(1, self.count + 1)):
            self._bear(plant, start, azimuth + number * GOLDEN_ANGLE, elevation, maturity - 0.05 * number, rng)

    def _bear(
        self,
        plant: Plant,
        start: np.ndarray,
        azimuth: float,
        elevation: float,
        maturity: float,
        rng: np.random.Generator,
    ) -> None:
        fruit = self.fruit if maturity > 0 else None
        last = (fruit.elevation if fruit else elevation - rng.uniform(0, 40)) + rng.normal(0, 18)
        length = self.pedicel * rng.uniform(0.7, 1.3) * (1 if maturity > OPENING else 0.6)
        path = arc(start, azimuth, elevation, length, elevation - last, steps=4)
        if fruit and path[-1, 2] < fruit.length:
            last = max(last, 0)  # it lies on the soil
        if path[-1, 2] < 0:
            return
        frame = heading(azimuth, last, rng.uniform(0, 360))
        plant.add("stem", tube(path, self.thickness, GREEN))
        if fruit:
            plant.add("fruit", *fruit.parts(path[-1], frame, maturity, rng))
        else:
            plant.add("flower", *(self.flower.parts if maturity > OPENING else self.flower.bud)(path[-1], frame, rng))


@dataclass(frozen=True)
class Truss(Inflorescence):
    """Flowers on either side of a stalk that sags under its fruit. Those at its end are the youngest."""

    peduncle: float = 40.0  # the length of its bare part

    def add(
        self,
        plant: Plant,
        start: np.ndarray,
        azimuth: float,
        elevation: float,
        maturity: float,
        rng: np.random.Generator,
    ) -> None:
        count, load = int(rng.integers(2, self.count + 1)), float(np.clip(maturity, 0, 0.7))
        gap = 0.6 * max(self.flower.diameter, 1.8 * load * self.fruit.length * self.fruit.breadth if self.fruit else 0)
        length = self.peduncle * rng.uniform(0.7, 1.3) + gap * (count - 1)
        droop = rng.uniform(10, 50) + 130 * load
        path = arc(start, azimuth, elevation, length, droop)
        path[:, 2] = np.maximum(path[:, 2], min(start[2], gap))  # it rests on the soil
        plant.add("stem", tube(path, self.thickness * np.linspace(1.7, 1, len(path)), GREEN))
        for number in range(count):
            place = point_along(path, 1 - gap * (count - 1 - number) / length)
            side = (-1) ** number * rng.uniform(50, 100)
            self._bear(plant, place, azimuth + side, rng.uniform(0, 50), maturity - 0.07 * number, rng)


@dataclass(frozen=True)
class Raceme(Inflorescence):
    """An upright stalk with a spiral of fruit, below a crowded top of flowers and buds."""

    internode: float = 8.0

    def add(
        self,
        plant: Plant,
        start: np.ndarray,
        azimuth: float,
        elevation: float,
        maturity: float,
        rng: np.random.Generator,
    ) -> None:
        set_fruit = round(self.count * float(np.clip(maturity + 0.1, 0, 1)) * rng.uniform(0.6, 1))
        flowers = int(rng.integers(3, 9) if maturity < 1 else rng.integers(1, 3))
        maturities = np.r_[np.linspace(max(maturity, 0.3), 0.1, set_fruit), np.linspace(0, 1.5 * OPENING, flowers)]
        gaps = self.internode * np.interp(maturities, [OPENING, 0.3], [0.1, 1]) * rng.uniform(0.3, 1.7, len(maturities))
        distances = self.internode + gaps.cumsum()
        path = arc(start, azimuth, max(elevation, 65), distances[-1], rng.uniform(-15, 15))
        plant.add("stem", tube(path, self.thickness * np.linspace(2.6, 1.4, len(path)), GREEN))
        for distance, own in zip(distances, maturities, strict=True):
            azimuth += GOLDEN_ANGLE + rng.normal(0, 20)
            rise = float(np.interp(own, [1.5 * OPENING, 0], [80, 35])) + rng.normal(0, 6)
            self._bear(plant, point_along(path, distance / distances[-1]), azimuth, rise, own, rng)
