import numpy as np
import pytest
from pytest import approx
from scipy.spatial import Delaunay

from plantcept import OrganClass
from plantcept.simulate import Plant, Scanner, blade, heading
from plantcept.traits import measure_plant


@pytest.fixture(scope="module")
def leaf():
    """A lobed blade of 90 by 40 mm, with each half raised by 25 degrees."""
    plant = Plant()
    plant.add("leaf", blade((0, 0, 50), heading(35, 10), 90, 40, (0, 1, 0), fold=25, lobes=3))
    return Scanner(noise=0.05, thickness=0.1).scan(plant, [OrganClass("leaf", 1, True)], np.random.default_rng(0), 4000)


def measured(cloud, crop="sesame"):
    return {each.trait: each.value for each in measure_plant(cloud, crop=crop).measurements}


def test_the_area_is_that_of_delaunay_triangles_on_the_principal_plane(leaf):
    centred = leaf.coord - leaf.coord.mean(axis=0)
    flat = centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
    corners = flat[Delaunay(flat).simplices]
    area = np.abs(np.linalg.det(corners[:, 1:] - corners[:, :1])).sum() / 2
    assert measured(leaf)["sesame_leaf_area"] == approx(area, rel=0.005)


def test_the_width_is_that_of_a_box_and_the_length_that_of_a_path(leaf):
    found = measured(leaf)
    assert found["sesame_leaf_width"] == approx(40 * np.cos(np.radians(25)), rel=0.04)
    assert found["sesame_leaf_length"] == approx(90, rel=0.03)


def test_other_crops_do_without(leaf):
    assert "sesame_leaf_area" not in measured(leaf, crop="rapeseed")
