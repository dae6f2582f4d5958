from functools import cache

import numpy as np
import pytest

from plantcept.simulate import Plant, blade, heading, stem
from plantcept.simulate.scenes import stage

GREEN = (0.2, 0.5, 0.15)


def _herb(diameter=5, height=100, leaves=5, elevation=35, droop=40):
    plant = Plant()
    plant.add("stem", stem(height, diameter, GREEN))
    for leaf in range(leaves):
        frame = heading(137.5 * leaf, elevation)
        plant.add("leaf", blade((0, 0, height * (1 - 0.12 * leaf)), frame, 70, 30, GREEN, droop=droop))
    return plant


@pytest.fixture(scope="session")
def herb():
    return _herb


@pytest.fixture(scope="session")
def staged():
    """The scan of a small upright plant in a setting."""

    @cache
    def staged(setting, seed=0, **options):
        return stage(_herb(), setting, np.random.default_rng(seed), points=15_000, **options)

    return staged
