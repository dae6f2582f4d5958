"""Plants of made-up species as all kinds of sensor see them, for a stem-and-leaf model that suits any crop."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Scan
from plantcept.simulate.anyplant.cereals import cereal
from plantcept.simulate.anyplant.dicots import bush, herb, rosette, seedling, vine
from plantcept.simulate.anyplant.grasses import grass
from plantcept.simulate.anyplant.sensors import CLASSES, laser, phone, photogrammetry
from plantcept.simulate.dataset import SimulatedDataset, rng_for
from plantcept.simulate.plant import Plant

Choice = TypeVar("Choice")

_Habits = Mapping[Callable[[np.random.Generator], Plant], float]

HABITS: _Habits = {grass: 0.42, seedling: 0.2, herb: 0.21, rosette: 0.08, bush: 0.06, vine: 0.03}
SENSORS = {laser: 0.45, photogrammetry: 0.3, phone: 0.25}


class AnyPlant(SimulatedDataset):
    """Grasses, seedlings, rosettes, herbs, bushes and vines, each of a species of its own, without colour or ground."""

    classes = CLASSES
    leaf_instance = "leaflet"
    train_plants = 1000
    test_plants = 50

    def grow(self, rng: np.random.Generator) -> Plant:
        return drawn(HABITS, rng)(rng)

    def read(self, scan: Scan) -> Cloud:
        rng = rng_for(self.seed, f"scan {scan.name}")
        cloud = drawn(SENSORS, rng)(self.plant(scan), self.points, rng)
        return replace(cloud, color=None, name=scan.name, plant=scan.plant)


class Cereals(AnyPlant):
    """Grown grasses with tassels, spikes and ears."""

    def grow(self, rng: np.random.Generator) -> Plant:
        return cereal(rng)


def drawn(shares: Mapping[Choice, float], rng: np.random.Generator) -> Choice:
    """One of the keys, each as often as its share says."""
    return list(shares)[rng.choice(len(shares), p=list(shares.values()))]
