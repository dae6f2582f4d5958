from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from plantcept import OrganClass
from plantcept.simulate import Plant, Scanner, blade, heading
from plantcept.traits import measure_plant


@pytest.fixture(scope="module")
def leaf():
    """80 by 40 mm, bent into a quarter circle, with each half raised by 30 degrees."""
    plant = Plant()
    plant.add("leaf", blade((0, 0, 50), heading(0, 45), 80, 40, (0, 1, 0), droop=90, fold=30))
    return Scanner(noise=0.05, thickness=0.1).scan(plant, [OrganClass("leaf", 1, True)], np.random.default_rng(0), 4000)


def measured(cloud, crop="rapeseed"):
    return {each.trait: each.value for each in measure_plant(cloud, crop=crop).measurements}


def test_lengths_are_chords_and_the_formula_takes_cm(leaf):
    found, length, width = measured(leaf), 8 * np.sqrt(2) / (np.pi / 2), 4 * np.cos(np.pi / 6)
    assert found["rapeseed_leaf_length"] == approx(10 * length, rel=0.02)
    assert found["rapeseed_leaf_width"] == approx(10 * width, rel=0.03)
    assert found["rapeseed_leaf_area"] == approx(100 * 0.7425 * (length * width) ** 0.9167, rel=0.04)


def test_the_formula_needs_a_unit(leaf):
    assert measured(replace(leaf, unit=None))["rapeseed_leaf_area"] is None


def test_other_crops_do_without(leaf):
    assert "rapeseed_leaf_area" not in measured(leaf, crop=None)
