"""How a soybean plant is built. Lengths are in mm and angles in degrees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept import OrganClass
from plantcept.simulate import (
    PAIR_GAP,
    GrowingDataset,
    Growth,
    Leaf,
    Leaflet,
    Plant,
    Shoot,
    bites,
    expansion,
    leaf_color,
)

_GREEN = np.array([0.22, 0.43, 0.17])
_STALK = (0.47, 0.58, 0.28)
_BRANCH_DELAY = 4  # nodes that appear above a bud before it breaks
_BRANCH_LEAVES = 4


class SimulatedSoybean(GrowingDataset):
    """Soybean from its first simple leaves to a branched plant with over twenty trifoliate ones, without pods.

    An instance is a leaflet. Branches and petioles are stem. Cultivars have round or narrow leaflets.
    """

    classes = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))
    leaf_instance = "leaflet"

    def grow_to(self, age: float, rng: np.random.Generator) -> Plant:
        growth = Growth(2.3 + 10.6 * age**1.2)
        green = _GREEN * rng.uniform(0.85, 1.2, 3)
        cultivar = _Cultivar(rng.uniform(0.75, 1.15), rng.uniform(0.33, 0.75), rng.uniform(5, 65), green)
        plane, turn, lifespan = rng.uniform(0, 360), rng.uniform(140, 165), rng.uniform(3.5, 5.5)
        gap, buds = rng.uniform(18, 44), range(2, 2 + rng.integers(0, 4))
        heights = rng.uniform(22, 32) + (gap * expansion(growth.ages, 3.5, start=0.1)).cumsum()
        diameter = (2 + 0.5 * growth.clock) * cultivar.vigour
        stem = Shoot([0, heights[-1] + 1], [diameter, 0.45 * diameter], _STALK, rng, wander=6)
        growth.plant.add("stem", stem.part)

        branches = {}
        for number, leaf_age, own in growth.nodes(rng):
            life = lifespan + 4 * number
            for side in range(2 if number < 2 else 1):
                if number < 2:
                    leaf = cultivar.simple(number, leaf_age, plane + 90 * (number + 1) + 180 * side, own)
                else:
                    leaf = cultivar.trifoliate(min(1, 0.5 + 0.1 * number), leaf_age, plane + number * turn, own)
                growth.add_leaf(leaf, stem.node(heights[number] + side * PAIR_GAP), own, fallen=leaf_age > life)

            for bud in buds:
                order, outward = number - bud - _BRANCH_DELAY, plane + bud * turn + 50
                if order == 0:
                    places = (1.4 * gap * expansion(growth.ages[number:][:_BRANCH_LEAVES], 3)).cumsum()
                    profile = [0, places[-1] + 1], [0.5 * diameter, 0.3 * diameter]
                    shoot = Shoot(*profile, _STALK, own, parent=stem.node(heights[bud] + 3), azimuth=outward)
                    branches[bud] = shoot, places
                    growth.plant.add("stem", shoot.part)
                if 0 <= order < _BRANCH_LEAVES:
                    shoot, places = branches[bud]
                    leaf = cultivar.trifoliate(0.75, leaf_age, outward + 55 * (-1) ** order, own)
                    growth.add_leaf(leaf, shoot.node(places[order]), own)
        return growth.finish()


@dataclass(frozen=True)
class _Cultivar:
    vigour: float
    breadth: float  # of a leaflet, as a fraction of its length
    hang: float
    green: np.ndarray

    def simple(self, number: int, age: float, azimuth: float, rng: np.random.Generator) -> Leaf:
        """A cotyledon at node 0, or one of the two round leaves at node 1."""
        length = (48 if number else 19) * self.vigour * float(expansion(age, 2.5)) * rng.uniform(0.9, 1.1)
        form = {"widest": 0.44, "pointed": 0.1, "droop": rng.uniform(5, 40), "curl": rng.uniform(0, 35)}
        width, color = length * rng.uniform(0.65, 0.85), leaf_color(self.green, age)
        lean, stalk = rng.uniform(50, 70), 0.35 * length * number
        return Leaf(azimuth, lean, length, width, color, form, stalk, 1.5, _STALK, hang=self.hang / 2 + 10)

    def trifoliate(self, size: float, age: float, azimuth: float, rng: np.random.Generator) -> Leaf:
        grown = float(expansion(age, 3.2, start=0.25))
        length = 92 * size * self.vigour * grown * rng.uniform(0.88, 1.12)
        stalk = length * rng.uniform(0.95, 1.6) * (0.4 + 0.6 * grown)
        fork = 1 - 0.28 * length / stalk
        sides = [Leaflet(fork, side * rng.uniform(78, 100), rng.uniform(0.82, 0.95), 0.08) for side in (1, -1)]
        form = {
            "widest": rng.uniform(0.38, 0.47),
            "pointed": 0.6 * (0.85 - self.breadth),
            "droop": rng.uniform(10, 45) * grown,
            "twist": rng.normal(0, 12),
            "fold": rng.uniform(3, 22) + 70 * (1 - grown),
            "curl": rng.uniform(0, 40),
            "holes": bites(rng, 0.04),
        }
        return Leaf(
            azimuth=azimuth + rng.normal(0, 12),
            lean=12 + rng.uniform(22, 42) * grown + 2 * age,
            length=length,
            width=length * self.breadth * rng.uniform(0.92, 1.08),
            color=leaf_color(self.green, age),
            form=form,
            stalk=stalk,
            stalk_diameter=1.1 + length / 55,
            stalk_color=_STALK,
            sag=rng.uniform(10, 35) * grown,
            hang=(15 + self.hang) * grown,
            disorder=11,
            leaflets=[Leaflet(), *sides],
        )
