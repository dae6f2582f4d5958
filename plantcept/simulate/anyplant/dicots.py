"""Broad-leaved plants. Branches, petioles and rachises are stem, and each blade or leaflet is a leaf."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from plantcept.simulate.anyplant.foliage import UNEXPANDED, Foliage
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.growth import GOLDEN_ANGLE, expansion
from plantcept.simulate.plant import Plant
from plantcept.simulate.shoots import Node, Shoot

_ENOUGH_BLADES = 72  # no branch begins on a plant with so many
# Leaves at a node, and the turn from one node to the next. Compound leaves always stand singly.
SINGLY = [(1, GOLDEN_ANGLE)] * 6 + [(1, 180.0)] * 2
ARRANGEMENTS = SINGLY + [(2, 90.0)] * 2 + [(3, 60.0)]


@dataclass(frozen=True)
class _Habit:
    """A growth habit; call it to grow a plant. A pair is the range of a random value. Lengths are in grown blades."""

    nodes: tuple[float, float]  # on the main stem, above the cotyledons
    bare: tuple[float, float]  # the stem below the cotyledons
    internode: tuple[float, float]
    diameter: tuple[float, float]
    wander: tuple[float, float]
    branching: float  # the greatest chance that a node has a branch
    compound: float  # the chance of compound leaves
    cotyledons: float  # the chance that they are still there
    clearance: float = -math.inf  # leaves may hang below the rim of a pot

    def __call__(self, rng: np.random.Generator, scale: float = 1.0, bud_class: str = "leaf") -> Plant:
        """Blades are 20 to 60 mm long, times `scale`. Unexpanded leaves are of `bud_class`."""
        return _Dicot(self, rng, scale, bud_class).plant


seedling = _Habit((0.3, 4), (0.6, 3.5), (0.08, 0.6), (0.05, 0.17), (3, 25), 0, 0.45, 1)
rosette = _Habit((4, 18), (0.05, 0.6), (0.015, 0.1), (0.07, 0.2), (3, 25), 0, 0.2, 0.4, clearance=0)
herb = _Habit((3, 11), (0.4, 2.5), (0.15, 1.0), (0.05, 0.17), (3, 40), 0.1, 0.55, 0.6)
bush = _Habit((6, 14), (0.3, 1.5), (0.3, 1.0), (0.05, 0.14), (3, 20), 0.7, 0.55, 0.1)
vine = _Habit((4, 14), (0.5, 2), (0.6, 1.5), (0.03, 0.09), (25, 80), 0.2, 0.35, 0.2)


class _Dicot:
    """One plant of a species of its own, which is grown as it is made."""

    def __init__(self, habit: _Habit, rng: np.random.Generator, scale: float, bud_class: str) -> None:
        self.habit, self.rng, self.scale, self.bud_class = habit, rng, scale, bud_class
        self.foliage = Foliage.random(rng, compound=rng.random() < habit.compound)
        arrangements = SINGLY if self.foliage.pairs else ARRANGEMENTS
        self.per_node, self.turn = arrangements[rng.integers(len(arrangements))]
        self.internode, self.wander = scaled(rng, *habit.internode), scaled(rng, *habit.wander)
        self.branching = habit.branching * rng.uniform(0.4, 1)
        self.stalk_share = rng.uniform(0.4, 0.9)  # of the stem's diameter
        self.budding = 0.6 * rng.random() ** 3
        self.duration = rng.uniform(1.5, 4.5)  # the nodes that appear while a leaf expands

        nodes, length = scaled(rng, *habit.nodes) / self.per_node**0.6, scale * scaled(rng, 20, 60)
        self.plant = Plant()
        self._add_shoot(nodes, length, length * scaled(rng, *habit.diameter), length * scaled(rng, *habit.bare))

    def _add_shoot(
        self, nodes: float, length: float, diameter: float, bare: float, parent: Node | None = None, azimuth: float = 0
    ) -> None:
        rng, ages = self.rng, nodes - np.arange(math.ceil(nodes))
        gaps = length * self.internode * expansion(ages - 0.5, self.duration, 0.12) * rng.uniform(0.6, 1.4, len(ages))
        heights = bare + gaps.cumsum()
        diameters = diameter * np.array([rng.uniform(0.8, 1.25), 1, rng.uniform(0.4, 0.9)])
        pose: dict = {"wander": self.wander, "parent": parent, "azimuth": azimuth, "oval": scaled(rng, 0.75, 1.35)}
        shoot = Shoot([0, bare, heights[-1]], diameters, GREEN, rng, scale=self.scale, **pose)
        self.plant.add("stem", shoot.part, fuzz=diameter * rng.uniform(0, 0.22))

        azimuth = rng.uniform(0, 360)
        if not parent and rng.random() < self.habit.cotyledons:
            size = length * rng.uniform(0.7, 1.6) * min(1, scaled(rng, 1, 5) / nodes) ** 0.7
            self._add_leaves(Foliage.cotyledons(rng), 2, shoot.node(bare), azimuth + 90, size, 1)
        first = rng.uniform(0.5, 1)
        for number, (age, height) in enumerate(zip(ages, heights, strict=True)):
            node, grown = shoot.node(height), float(expansion(age, self.duration, 0.15))
            size = length * grown * min(1, first + 0.2 * number)
            if age < 4 or rng.random() > 0.12:  # some old leaves have fallen
                self._add_leaves(self.foliage, self.per_node, node, azimuth, size, grown)
            if age > 2.5 and rng.random() < self.branching * (0.25 if parent else 1) and self._has_room():
                share, shoots = rng.uniform(0.6, 0.95), (age - 1.5) * rng.uniform(0.3, 0.8)
                first_gap = length * max(self.internode, 0.4) * rng.uniform(0.6, 1.6)
                self._add_shoot(shoots, share * length, 1.5 * node.radius, first_gap, node, azimuth)
            elif age > 3 and rng.random() < self.budding:  # a bud that has just opened
                self._add_leaves(
                    replace(self.foliage, pairs=0), 1, node, azimuth + 25, size * rng.uniform(0.15, 0.4), 0.5
                )
            azimuth += (self.turn if number or parent else max(self.turn, 170)) + rng.normal(0, 14)

    def _add_leaves(self, foliage: Foliage, count: int, node: Node, azimuth: float, size: float, grown: float) -> None:
        for place in range(count):
            heading, length = azimuth + 360 * place / count + self.rng.normal(0, 8), size * self.rng.uniform(0.85, 1.15)
            leaf = foliage.leaf(heading, length, grown, 2 * node.radius * self.stalk_share, self.rng)
            # From within the stem, so that a stalk leaves it as a fork does.
            inner = replace(node, radius=0.5 * node.radius)
            class_name = self.bud_class if grown < UNEXPANDED else "leaf"
            replace(leaf, clearance=self.habit.clearance).add_to(self.plant, inner, self.rng, blade_class=class_name)

    def _has_room(self) -> bool:
        return sum(organ.class_name == "leaf" for organ in self.plant.organs) < _ENOUGH_BLADES
