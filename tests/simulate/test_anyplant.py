import numpy as np
import pytest
from scipy.spatial import KDTree

from plantcept import Cloud, registry
from plantcept.simulate import Plant, blade, heading, stem
from plantcept.simulate.anyplant import HABITS, SENSORS, AnyPlant, sensors
from plantcept.simulate.anyplant.cereals import cereal
from plantcept.simulate.anyplant.dicots import bush, seedling
from plantcept.simulate.anyplant.grasses import grass

GREEN = (0.2, 0.5, 0.2)


def named(function):
    return getattr(function, "__name__", None)


def blades(plant):
    return [organ for organ in plant.organs if organ.class_name == "leaf"]


def vertices(organs):
    return np.vstack([part.mesh.vertices for organ in organs for part in organ.parts])


def discs(*heights):
    plant = Plant()
    for height in heights:
        plant.add("leaf", blade((-50, 0, height), heading(0, 0), 100, 100, GREEN))
    return plant


@pytest.fixture
def uncrumpled(monkeypatch):
    monkeypatch.setattr(sensors, "crumpled", lambda cloud, grain, rng: cloud)


def test_it_is_a_dataset_but_no_crop():
    assert registry.load("datasets", "anyplant-sim") is AnyPlant
    assert "anyplant" not in registry.names("crops")


def test_a_scan_depends_only_on_its_name_and_the_seed():
    dataset = AnyPlant(points=300)
    first, second = dataset.scans()[:2]
    cloud = dataset.read(first)
    assert (cloud.name, cloud.plant) == (first.name, first.plant)
    assert not np.allclose(cloud.coord, dataset.read(second).coord)
    assert not np.allclose(cloud.coord, AnyPlant(points=300, seed=1).read(first).coord)
    np.testing.assert_array_equal(cloud.coord, dataset.read(first).coord)
    assert cloud.color is None


@pytest.mark.parametrize("sensor", SENSORS, ids=named)
@pytest.mark.parametrize("habit", [*HABITS, cereal], ids=named)
def test_points_lie_on_the_organ_that_they_are_labelled_with(habit, sensor):
    rng = np.random.default_rng(0)
    plant = habit(rng)
    cloud = sensor(plant, 3_000, rng)
    assert len(cloud) == 3_000 and np.isfinite(cloud.coord).all()
    assert set(cloud.segment) == {0, 1}
    np.testing.assert_array_equal(cloud.segment == 1, cloud.instance >= 0)
    assert set(cloud.instance) <= {-1, *(organ.id for organ in blades(plant))}
    largest = plant.organs[np.bincount(cloud.instance[cloud.segment == 1]).argmax()]
    distance = KDTree(vertices([largest])).query(cloud.coord[cloud.instance == largest.id])[0]
    assert np.median(distance) < 0.2 * largest.traits["area"] ** 0.5


@pytest.mark.parametrize("sensor", SENSORS, ids=named)
@pytest.mark.parametrize("points", [1, 50_000])
def test_any_number_of_points(sensor, points):
    rng = np.random.default_rng(1)
    assert len(np.unique(sensor(seedling(rng), points, rng).coord, axis=0)) == points


def test_plants_range_from_two_blades_to_a_hundred():
    rng = np.random.default_rng(0)
    assert min(len(blades(grass(rng))) for _ in range(40)) == 2
    assert 100 <= max(len(blades(bush(rng))) for _ in range(12)) < 250


def test_a_grass_blade_leaves_its_culm_bare():
    """Each point of the stem has one label, as in real scans."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(20):
        culm, lowest, *_ = grass(rng).organs
        rings = culm.parts[0].mesh.vertices.reshape(-1, 11, 3)[:, :-1]
        centres = rings.mean(axis=1)
        axis = np.linspace(centres[:-1], centres[1:], 20).reshape(-1, 3)
        radius = np.linalg.norm(rings - centres[:, None], axis=2).mean()
        mesh = lowest.parts[0].mesh
        distance = KDTree(axis).query(mesh.vertices[mesh.faces].mean(axis=1))[0]
        assert distance.min() < 2.5 * radius
        shares.append(np.mean(distance < 1.1 * radius))
    assert np.median(shares) < 0.01


def test_a_phone_gives_a_blade_two_faces_and_a_round_margin(uncrumpled):
    x, y, z = sensors.phone(discs(0), 8_000, np.random.default_rng(0)).coord.T
    inner, depth = np.hypot(x, y) < 45, np.median(np.abs(z))
    assert np.mean(z[inner] > 0) == pytest.approx(0.5, abs=0.05)
    assert np.quantile(np.abs(z[inner]), 0.02) > 0.25 * depth > 0.1
    assert np.count_nonzero((np.abs(z) < 0.25 * depth) & (np.hypot(x, y) > 49)) > 20


def test_a_phone_fuses_blades_that_touch(uncrumpled):
    cloud = sensors.phone(discs(0, 0.5), 8_000, np.random.default_rng(0))
    x, y, z = cloud.coord.T
    inner = np.hypot(x, y) < 45
    assert np.mean((z[inner] > 0) & (z[inner] < 0.5)) < 0.01
    assert np.mean((cloud.instance[inner] == 1) == (z[inner] > 0)) > 0.8


def test_a_phone_swells_a_stem(uncrumpled):
    plant = discs(100)
    plant.add("stem", stem(100, 6, GREEN))
    cloud = sensors.phone(plant, 8_000, np.random.default_rng(0))
    x, y, _ = cloud.coord[cloud.segment == 0].T
    assert np.quantile(np.hypot(x, y), 0.1) > 3.2


def test_a_scan_that_is_swollen_afterwards_gets_no_skin_inside_its_stem(uncrumpled):
    rng = np.random.default_rng(0)
    turn = rng.uniform(0, 2 * np.pi, 1500)
    coord = np.c_[3 * np.cos(turn), 3 * np.sin(turn), rng.uniform(0, 80, 1500)]
    tube = Cloud(coord, segment=np.zeros(1500, int), classes=AnyPlant.classes)
    assert np.quantile(np.hypot(*sensors.by_phone(tube, 1.0, 2000, rng).coord[:, :2].T), 0.05) > 3
