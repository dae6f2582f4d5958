"""Builds a plant organ by organ, in the order in which they appear, so that their ids last as it ages."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.leaves import Leaf
from plantcept.simulate.plant import Plant
from plantcept.simulate.shoots import Node

GOLDEN_ANGLE = 137.5
PAIR_GAP = 0.2  # along the stem between opposite leaves, so that each has a rank of its own

_YOUNG = np.array([0.42, 0.62, 0.24])
_WITHERED = np.array([0.62, 0.58, 0.24])


class Growth:
    """A plant at the moment when its `clock` reads so many nodes. Node n appears when the clock passes n."""

    def __init__(self, clock: float) -> None:
        self.clock = clock
        self.plant = Plant()
        self.ages = clock - np.arange(math.ceil(clock))  # of each node, lowest first
        self._fallen: set[int] = set()

    def nodes(self, rng: np.random.Generator) -> Iterator[tuple[int, float, np.random.Generator]]:
        """Each node's number and age, and randomness of its own that is the same at any age."""
        for number, own in enumerate(rng.spawn(len(self.ages))):
            yield number, float(self.ages[number]), own

    def add_leaf(
        self, leaf: Leaf, node: Node, rng: np.random.Generator, *, fallen: bool = False, stalk_class: str = "stem"
    ) -> None:
        """Add the leaf's organs. A `fallen` leaf only uses up its ids."""
        first = len(self.plant.organs)
        leaf.add_to(self.plant, node, rng, stalk_class=stalk_class)
        if fallen:
            self._fallen.update(range(first, len(self.plant.organs)))

    def finish(self) -> Plant:
        """The plant without its fallen leaves, and with a `rank` for each of the rest."""
        organs = [organ for organ in self.plant.organs if organ.id not in self._fallen]
        heights = sorted({organ.traits["attachment_height"] for organ in organs if organ.class_name == "leaf"})
        for index, organ in enumerate(organs):
            if organ.class_name == "leaf":
                rank = heights.index(organ.traits["attachment_height"]) + 1
                organs[index] = replace(organ, traits={**organ.traits, "rank": rank})
        return Plant(organs)


def expansion(age: ArrayLike, duration: float, start: float = 0.2) -> np.ndarray:
    """The share of its final size that an organ has: `start` when it appears, and all after `duration`."""
    return start + (1 - start) * np.sin(np.pi / 2 * np.clip(np.asarray(age) / duration, 0, 1))


def leaf_color(mature: ArrayLike, age: float, lifespan: float = math.inf) -> np.ndarray:
    """Pale at first, then `mature`, and yellowing before the leaf falls."""
    color = _YOUNG + min(age / 2.5, 1) * (np.asarray(mature) - _YOUNG)
    return color + min(max(1 - (lifespan - age) / 1.5, 0), 1) * (_WITHERED - color)


def bites(rng: np.random.Generator, chance: float) -> list[tuple[float, float, float]]:
    """The `holes` of a blade: a few with the given chance, and otherwise none."""
    count = rng.integers(1, 5) if rng.random() < chance else 0
    return [
        (rng.uniform(0.25, 0.8), rng.choice([-1, 1]) * rng.uniform(0.4, 0.65), rng.uniform(0.04, 0.11))
        for _ in range(count)
    ]
