"""Stems and branches, and the places on them where organs join."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Part
from plantcept.simulate.tubes import tube

_STEPS = 16
_DIAMETER_DISTANCE = 20.0  # from the soil, along the stem
_STRAIGHTENING = 70.0  # the distance over which a branch turns upright
_WANDER_LENGTH = 110.0
_BRANCH_SPREAD = 1.35, 0.35


@dataclass(frozen=True)
class Node:
    """A place on a shoot's axis. `up` is the main stem's direction there, or where the branch leaves it."""

    position: np.ndarray
    up: np.ndarray
    radius: float
    distance: float | None = None  # from the soil, if it is on the main stem

    def surface(self, azimuth: float) -> np.ndarray:
        """The point on the shoot's skin that faces `azimuth`."""
        outward = heading(azimuth, 0)[0]
        outward = outward - self.up * (outward @ self.up)
        return self.position + outward * (self.radius / np.linalg.norm(outward))

    def angle(self, line: np.ndarray) -> float:
        """Between `line` and the main stem's upward direction."""
        return math.degrees(math.acos(np.clip(line @ self.up / np.linalg.norm(line), -1, 1)))


class Shoot:
    """A round stem with the given diameters at rising distances along it, the last of which is its length.

    It leaves the origin, or branches from `parent` towards `azimuth`, and strays from the vertical by about
    `wander` degrees. With the same `rng`, a longer shoot follows the same line.

    spread      How far it goes towards `azimuth` for each unit of height: at first, and once it has turned upright.
    zigzag      The standard deviation of its turns at the given distances.
    scale       Stretches its bends, for a larger or smaller plant.
    """

    def __init__(
        self,
        distances: ArrayLike,
        diameters: ArrayLike,
        color: ArrayLike,
        rng: np.random.Generator,
        *,
        wander: float = 4.0,
        parent: Node | None = None,
        azimuth: float = 0.0,
        oval: float = 1.0,
        spread: tuple[float, float] | None = None,
        zigzag: float = 0.0,
        scale: float = 1.0,
    ) -> None:
        knots = np.asarray(distances, dtype=float)
        self._distances = np.union1d(np.linspace(0, knots[-1], _STEPS + 1)[:-1].round(1), knots)
        self._diameters = np.interp(self._distances, knots, np.asarray(diameters))
        self._parent = parent

        steps = np.diff(self._distances)[:, None]
        middle = self._distances[:-1, None] + steps / 2
        sway = math.radians(wander) * rng.uniform(0.3, 1.3, 2)
        self._directions = np.ones((len(steps), 3))
        self._directions[:, :2] = sway * np.sin(middle / (scale * _WANDER_LENGTH) + rng.uniform(0, 2 * np.pi, 2))
        if parent or spread:
            first, last = spread or _BRANCH_SPREAD
            outward = last + (first - last) * np.exp(-middle / (scale * _STRAIGHTENING))
            self._directions += outward * heading(azimuth, 0)[0]
        if zigzag:
            turns = rng.normal(0, math.radians(zigzag), (len(knots), 3))[np.searchsorted(knots, middle[:, 0])]
            self._directions += turns * np.linalg.norm(self._directions, axis=1, keepdims=True)
        self._directions /= np.linalg.norm(self._directions, axis=1, keepdims=True)
        start = parent.position if parent else np.zeros(3)
        self._path = np.vstack([start, start + (steps * self._directions).cumsum(axis=0)])

        stalk = tube(self._path, self._diameters, color, oval)
        traits = {"length": stalk.traits["length"]}
        if not parent:
            traits["base_diameter"] = 2 * self.node(_DIAMETER_DISTANCE).radius
        self.part = Part(stalk.mesh, traits)

    def node(self, distance: float) -> Node:
        step = min(int(np.searchsorted(self._distances, distance, side="right")), len(self._directions)) - 1
        position = self._path[step] + (distance - self._distances[step]) * self._directions[step]
        up = self._parent.up if self._parent else self._directions[step]
        radius = float(np.interp(distance, self._distances, self._diameters)) / 2
        return Node(position, up, radius, None if self._parent else distance)
