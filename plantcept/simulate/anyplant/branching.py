"""The stems and branches of grown broad-leaved plants, and the nodes that they offer to leaves and flowers."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.anyplant.random_draws import GREEN
from plantcept.simulate.growth import GOLDEN_ANGLE, expansion
from plantcept.simulate.plant import Plant
from plantcept.simulate.shoots import Node, Shoot


class Axil(NamedTuple):
    """Where a leaf joins a shoot, or did."""

    node: Node
    azimuth: float
    age: float  # in nodes from the shoot's tip, which is younger than 1
    order: int  # 0 on the main stem, 1 on its branches, and so on


class _Sprout(NamedTuple):
    """A shoot that is yet to be grown."""

    nodes: float
    diameter: float
    azimuth: float
    order: int = 0
    parent: Node | None = None


@dataclass(frozen=True)
class Architecture:
    """How a plant branches."""

    nodes: float  # on the main stem
    internode: float
    diameter: float  # at the foot
    bare: float = 1.0  # internodes below the first node
    turn: float = GOLDEN_ANGLE  # from one node to the next
    branching: float = 0.0  # the chance that a node within `zone` has a branch
    zone: tuple[float, float] = (0.0, 0.8)  # as shares of a shoot's nodes
    vigor: float = 0.6  # a branch's nodes, over those above it on its parent
    stretch: float = 1.0  # a branch's internodes, over the main stem's
    angles: tuple[float, float] = (50, 20)  # of a branch from the vertical, at first and in the end
    orders: int = 1  # of branches
    most_nodes: int = 100  # no branch begins on a plant with so many
    lean: float = 3.0  # of the main stem
    wander: float = 5.0
    zigzag: float = 3.0
    taper: float = 0.35  # the diameter at a shoot's tip, over that at its foot
    color: ArrayLike = GREEN

    def grow(self, plant: Plant, rng: np.random.Generator) -> list[Axil]:
        """Add the shoots, lower orders first, so that a plant that runs out of nodes lacks only twigs."""
        axils: list[Axil] = []
        waiting = deque([_Sprout(self.nodes, self.diameter, rng.uniform(0, 360))])
        while waiting and len(axils) < self.most_nodes:
            own = self._add_shoot(plant, waiting.popleft(), rng)
            axils += own
            branches = self._branches(own, rng)
            waiting.extend(branches[index] for index in rng.permutation(len(branches)))
        return axils

    def _add_shoot(self, plant: Plant, sprout: _Sprout, rng: np.random.Generator) -> list[Axil]:
        ages = sprout.nodes - np.arange(math.ceil(sprout.nodes))
        internode = self.internode * (self.stretch if sprout.order else 1)
        gaps = internode * expansion(ages, 3, 0.3) * rng.uniform(0.7, 1.3, len(ages))
        gaps[0] = internode * rng.uniform(0.8, 1.5) * (1 if sprout.order else self.bare)
        distances = np.r_[0, gaps.cumsum()]
        taper = self.taper**0.5 if sprout.order else self.taper
        diameters = (
            sprout.diameter * (1 + (taper - 1) * distances / distances[-1]) * rng.uniform(0.93, 1.07, len(distances))
        )
        angles = (
            np.array(self.angles) * rng.uniform(0.75, 1.2) if sprout.order else self.lean * rng.uniform(-0.5, 1.5, 2)
        )
        first, last = np.tan(np.radians(angles.clip(max=84)))
        pose: dict = {
            "wander": self.wander,
            "zigzag": self.zigzag * (1.5 if sprout.order else 1),
            "spread": (first, last),
        }
        scale = self.nodes * self.internode / 500
        shoot = Shoot(
            distances, diameters, self.color, rng, parent=sprout.parent, azimuth=sprout.azimuth, scale=scale, **pose
        )
        plant.add("stem", shoot.part)

        azimuths = sprout.azimuth + 90 + (self.turn + rng.normal(0, 14, len(ages))).cumsum()
        if sprout.order and angles[1] > 50:  # on a level branch, leaves turn to either side
            azimuths = sprout.azimuth + rng.choice([-1, 1]) * (-1) ** np.arange(len(ages)) * rng.uniform(
                25, 85, len(ages)
            )
        places = zip(distances[1:], azimuths, ages, strict=True)
        return [Axil(shoot.node(distance), azimuth, age, sprout.order) for distance, azimuth, age in places]

    def _branches(self, axils: list[Axil], rng: np.random.Generator) -> list[_Sprout]:
        branches = []
        for number, (node, azimuth, age, order) in enumerate(axils):
            is_in_zone = self.zone[0] <= number / len(axils) < self.zone[1]
            if order < self.orders and is_in_zone and rng.random() < self.branching * 0.6**order:
                nodes = 1 + age * self.vigor * rng.uniform(0.5, 1.2)
                branches.append(_Sprout(nodes, 2 * node.radius * rng.uniform(0.5, 0.75), azimuth, order + 1, node))
        return branches
