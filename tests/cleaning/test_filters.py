import numpy as np
import pytest
from scipy.spatial import KDTree

from plantcept.cleaning.colour import colour_filter, excess_green
from plantcept.cleaning.filters import density_filter, radius_filter, statistical_filter, voxel_filter
from plantcept.ops.planes import fit_planes
from plantcept.ops.search.reach import neighbour_distances
from plantcept.simulate import berry, heading
from plantcept.simulate.scenes import stage


def sheet_with_outliers(seed, count=4000):
    rng = np.random.default_rng(seed)
    place = rng.random((count, 2))
    return np.r_[np.c_[place, 0.1 * np.sin(5 * place[:, 0])], rng.uniform(-1, 2, (count // 50, 3))]


CLOUDS = {
    "sheet": sheet_with_outliers(0),
    "far off": sheet_with_outliers(1) + np.array([665187, 5648349, 240]),
    "lattice": np.indices((12, 12, 6)).reshape(3, -1).T.astype(float),
    "duplicates": np.random.default_rng(2).random((30, 3)).repeat(40, axis=0),
    "one spot": np.ones((5000, 3)),
    "few": np.eye(3),
}


@pytest.mark.parametrize("name", CLOUDS)
@pytest.mark.parametrize("count", [2, 20])
def test_neighbour_distances_are_those_of_scipy(name, count):
    coord = CLOUDS[name]
    distance = KDTree(coord).query(coord, min(count, len(coord)))[0]
    np.testing.assert_allclose(neighbour_distances(coord, count), [distance.mean(axis=1), distance[:, -1]], atol=1e-12)


def test_planes_are_those_of_numpy():
    rng = np.random.default_rng(0)
    patches = rng.normal(size=(200, 12, 3)) @ rng.normal(size=(200, 3, 3))
    planes = fit_planes(patches.reshape(-1, 3), np.arange(2400).reshape(200, 12))
    values, vectors = np.linalg.eigh([np.cov(patch.T, bias=True) for patch in patches])
    np.testing.assert_allclose(planes.spread**2, values, atol=1e-7)
    np.testing.assert_allclose(np.abs((planes.normal * vectors[:, :, 0]).sum(axis=1)), 1, atol=1e-6)


def test_statistical_and_radius_filters_follow_their_definitions():
    coord = CLOUDS["sheet"]
    tree = KDTree(coord)
    mean = tree.query(coord, 12)[0].mean(axis=1)
    assert np.array_equal(statistical_filter(coord, 12, 1.5), mean < mean.mean() + 1.5 * mean.std(ddof=1))
    assert np.array_equal(radius_filter(coord, 6, 0.025), tree.query_ball_point(coord, 0.025, return_length=True) > 6)


@pytest.mark.parametrize("keep", [statistical_filter, radius_filter, density_filter])
@pytest.mark.parametrize("unit", [1, 1000])
def test_planned_thresholds_remove_outliers_in_any_unit(keep, unit):
    kept = keep(CLOUDS["sheet"] * unit)
    assert kept[:4000].mean() > 0.99 and kept[4000:].mean() < 0.15


def test_the_voxel_filter_keeps_the_most_central_point_of_each_voxel():
    coord = CLOUDS["sheet"]
    cells = np.unique((coord - coord.min(axis=0)) // 0.25, axis=0, return_inverse=True)[1]
    members = [np.flatnonzero(cells == cell) for cell in range(cells.max() + 1)]
    kept = voxel_filter(coord, 0.25)
    for rows in members:
        distance = np.linalg.norm(coord[rows] - coord[rows].mean(axis=0), axis=1)
        assert distance[kept[rows]] == pytest.approx([distance.min()])


def test_excess_green_is_the_paper_s():
    color = np.array([[60, 120, 30]]) / 255
    assert [*excess_green(color), *excess_green(color, "nexg")] == pytest.approx([150, 150 / 210])


@pytest.mark.parametrize("index", ["exg", "nexg"])
def test_the_colour_filter_removes_soil_but_spares_berries_flowers_and_patches(index, herb):
    plant = herb()
    plant.add("berry", berry((0, 8, 45), heading(90, -20), 22, 20, (0.8, 0.08, 0.1)))
    plant.add("flower", berry((0, 0, 100), heading(0, 90), 12, 22, (0.95, 0.95, 0.92)))
    scene = stage(plant, "soil", np.random.default_rng(1), points=20_000)
    cloud = scene.cloud
    is_patch = np.linalg.norm(cloud.coord - cloud.coord[cloud.segment == 1][0], axis=1) < 9
    kept = colour_filter(cloud.coord, np.where(is_patch[:, None], 0.45, cloud.color), index)
    assert kept[~scene.is_plant].mean() < 0.02
    for own in (is_patch, cloud.segment == 1, cloud.segment == 2, cloud.segment == 3):
        assert kept[own].mean() > 0.98


@pytest.mark.parametrize("edge", [1e-9, 1e-300])
def test_voxels_far_finer_than_the_scan_drop_only_duplicates(edge):
    lattice = CLOUDS["lattice"] * 2.0**32 * 1e-9
    assert voxel_filter(np.r_[lattice, lattice], edge).tolist() == [True] * len(lattice) + [False] * len(lattice)


def test_the_voxel_filter_keeps_the_same_points_in_any_unit():
    np.testing.assert_array_equal(voxel_filter(CLOUDS["sheet"], 0.02), voxel_filter(CLOUDS["sheet"] * 25.4, 0.508))
