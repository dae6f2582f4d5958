from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from plantcept import Cloud, OrganClass
from plantcept.errors import PlantceptError
from plantcept.simulate import Plant, berry, blade, heading, stem
from plantcept.simulate.anyscene import KINDS, SENSORS, AnyScene, layouts, scan_scene, sensors
from plantcept.simulate.anyscene.clutter import Clutter, clutter_around
from plantcept.simulate.anyscene.flaws import seen_from, seen_from_above, seen_from_one_side, with_gaps
from plantcept.simulate.anyscene.labels import CLASSES, NO_PLANT, is_of
from plantcept.simulate.anyscene.layouts import Layout
from plantcept.simulate.anyscene.paste import with_clutter
from plantcept.simulate.anyscene.sampling import Sampling
from plantcept.simulate.anyscene.specimen import Specimen
from plantcept.simulate.furniture import block

GREEN = (0.2, 0.5, 0.2)
OWN_CLASSES = OrganClass("leaf", 3, True), OrganClass("petiole", 5), OrganClass("berry", 7, True)


def named(function):
    return function.__name__


def grow(rng=None, habit=None):
    """A stem of 100 mm under four level blades, with a berry."""
    plant = Plant()
    plant.add("stem", stem(100, 4, GREEN))
    for azimuth in (0, 90, 180, 270):
        plant.add("leaf", blade((0, 0, 100), heading(azimuth, 0), 50, 30, GREEN))
    plant.add("fruit", berry((2, 0, 60), heading(0, 0), 12, 12, GREEN))
    return plant


def real_scan(rng, unit=1.0):
    """A level square leaf with one point to the mm2, over a stalk and a berry. Leaf and berry are both instance 0."""
    turn, height = rng.uniform([0, 0], [2 * np.pi, 80], (1000, 2)).T
    leaf = np.c_[rng.uniform(-25, 25, (2500, 2)), np.full(2500, 80)]
    coord = np.vstack([leaf, np.c_[2 * np.cos(turn), 2 * np.sin(turn), height], rng.normal((8, 0, 50), 1, (50, 3))])
    segment = np.repeat([3, 5, 7], [2500, 1000, 50])
    coord = (coord + rng.normal(0, 0.1, coord.shape) + [300, -200, 40]) * unit
    return Cloud(coord, segment=segment, instance=np.where(segment == 5, -1, 0), classes=OWN_CLASSES)


def assert_labels_agree(cloud):
    plant, is_counted = cloud.fields["plant_id"], is_of(cloud.segment, "leaf", "fruit", "flower")
    assert cloud.classes == CLASSES and np.isfinite(cloud.coord).all()
    np.testing.assert_array_equal(plant == -1, is_of(cloud.segment, *NO_PLANT))
    np.testing.assert_array_equal(cloud.instance >= 0, is_counted)
    organs = np.unique(np.c_[cloud.instance, cloud.segment, plant][is_counted], axis=0)
    assert len(organs) == len(set(organs[:, 0]))


def test_a_scene_depends_only_on_its_name_and_the_seed():
    dataset = AnyScene(points=300)
    first, second = dataset.scans()[:2]
    cloud = dataset.read(first)
    assert (cloud.name, cloud.unit, cloud.up, len(cloud)) == (first.name, "mm", "+z", 300)
    assert not np.allclose(cloud.coord, dataset.read(second).coord)
    assert not np.allclose(cloud.coord, AnyScene(points=300, seed=1).read(first).coord)
    np.testing.assert_array_equal(cloud.coord, dataset.read(first).coord)
    assert_labels_agree(cloud)


def test_two_scenes_in_five_are_of_a_bare_plant():
    dataset = AnyScene()
    kinds = [dataset.setup(scan)[0] for scan in dataset.scans()]
    assert set(kinds) == set(KINDS)
    assert kinds.count(layouts.bare) / len(kinds) == pytest.approx(0.4, abs=0.04)


@pytest.mark.parametrize(("kind", "sensor"), [(kind, each) for kind in KINDS for each in SENSORS[kind]], ids=named)
def test_each_plant_has_its_own_points_and_organs(kind, sensor):
    rng = np.random.default_rng(list(named(sensor).encode()))
    layout = kind(grow, rng)
    cloud = scan_scene(layout, sensor, 1500, rng, strays=0.02)
    assert len(cloud) == 1500 and 0 <= cloud.color.min() < cloud.color.max() <= 1
    assert_labels_agree(cloud)
    plant = cloud.fields["plant_id"]
    assert np.mean(plant > 0) > 0.02 and is_of(cloud.segment, "noise").sum() >= 20
    for number in np.unique(plant[plant > 0]):
        distance = KDTree(layout.plants[number - 1].mesh.vertices).query(cloud.coord[plant == number])[0]
        assert np.median(distance) < 8


@pytest.mark.parametrize("points", [1, 40_000])
def test_any_number_of_points(points):
    rng = np.random.default_rng(0)
    cloud = scan_scene(layouts.single(grow, rng), sensors.lidar, points, rng, color=False)
    assert len(np.unique(cloud.coord, axis=0)) == points and cloud.color is None


def test_clutter_stands_where_it_belongs():
    rng, site, found = np.random.default_rng(0), Specimen.of(grow()).site, set()
    for _ in range(40):
        clutter = clutter_around([site], "pot", rng)
        things = {name: mesh.vertices for name, mesh in clutter.things}
        found |= set(things)
        assert (things["pot"].min(axis=0) < 0).all() and (things["pot"].max(axis=0) > 0).all()
        if "table" in things:
            assert things["table"][:, 2].max() < 0
        if "wall" in things:
            ahead = heading(clutter.front, 0)[0]
            assert np.median(things["wall"] @ ahead) < -25
    assert found == set(NO_PLANT) - {"noise"}


def test_trays_hold_from_a_few_seedlings_to_about_fifty():
    rng = np.random.default_rng(0)
    counts = [len(layouts.tray(grow, rng).plants) for _ in range(20)]
    assert min(counts) < 12 and 40 < max(counts) <= 54


def test_from_above_hardly_any_stem_shows():
    rng, layout = np.random.default_rng(0), Layout([Specimen.of(grow())])
    above, around = (np.mean(each(layout, 3000, rng).segment == 0) for each in (sensors.from_above, sensors.laser))
    assert above < 0.06 < 0.1 < around


def test_a_large_floor_takes_most_points_but_makes_the_plant_no_noisier():
    floor = Clutter([("table", block(400, -1, 0, GREEN))])
    cloud = sensors.laser(Layout([Specimen.of(grow())], floor), 6000, np.random.default_rng(0))
    assert 0.03 < np.mean(cloud.fields["plant_id"] == 1) < 0.6
    assert np.median(np.abs(cloud.coord[cloud.segment == 1, 2] - 100)) < 1


def test_gaps_cut_a_blade_into_pieces_and_spare_the_ground():
    rng = np.random.default_rng(0)
    coord = np.vstack([rng.uniform(0, [500, 30, 0], (3000, 3)), rng.uniform(0, [500, 500, 0], (1000, 3))])
    segment = np.repeat([1, 4], [3000, 1000])
    cloud = Cloud(coord, segment=segment, instance=np.where(segment == 1, 0, -1), classes=CLASSES)
    cut = [with_gaps(cloud, rng) for _ in range(20)]
    assert all(len(each) >= 3000 and np.count_nonzero(each.segment == 4) == 1000 for each in cut)
    assert sum(np.diff(np.sort(each.coord[each.segment == 1, 0])).max() > 20 for each in cut) >= 8


def test_a_camera_sees_the_near_side_of_any_cloud():
    rng = np.random.default_rng(0)
    ball = rng.normal(size=(6000, 3))
    ball = Cloud(ball / np.linalg.norm(ball, axis=1, keepdims=True) + 5e5)
    x = seen_from(ball, (0, 0)).coord[:, 0] - 5e5
    assert np.mean(x < -0.2) < 0.03 and np.sum(x > 0.5) > 0.95 * np.sum(ball.coord[:, 0] > 5e5 + 0.5)
    assert seen_from_above(ball, rng).coord[:, 2].mean() > 5e5 + 0.4
    assert np.linalg.norm(seen_from_one_side(ball, rng).coord[:, :2].mean(axis=0) - 5e5) > 0.3


@pytest.mark.parametrize("unit", [1, 0.001])
def test_pasted_clutter_has_the_density_and_noise_of_the_scan(unit):
    rng = np.random.default_rng(0)
    cloud, walls = real_scan(rng, unit), []
    for _ in range(12):
        scene = with_clutter(cloud, rng, most_points=200_000)
        np.testing.assert_array_equal(scene.coord[: len(cloud)], cloud.coord)
        assert list(scene.segment[[0, 2500, 3500]]) == [1, 0, 2] and scene.color is None
        assert (scene.fields["plant_id"] == np.where(np.arange(len(scene)) < len(cloud), 1, -1)).all()
        if (is_wall := is_of(scene.segment, "wall")).any():
            walls.append(Sampling.of(scene.coord[is_wall]))
        if (is_soil := is_of(scene.segment, "soil")).any():
            assert np.median(scene.coord[is_soil, 2]) / unit == pytest.approx(40, abs=15)
    assert np.median([each.spacing for each in walls]) == pytest.approx(unit, rel=0.15)
    assert np.median([each.noise for each in walls]) == pytest.approx(0.1 * unit, rel=0.3)


def test_pasted_neighbours_are_plants_of_their_own_and_of_a_like_size():
    rng = np.random.default_rng(0)
    scene = with_clutter(real_scan(rng), rng, [real_scan(rng, 0.001), real_scan(rng, 50)], most_points=2000)
    assert_labels_agree(scene)
    for number in (2, 3):
        assert 15 < np.ptp(scene.coord[scene.fields["plant_id"] == number], axis=0).max() < 130


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"up": "+y"}, "is up"),
        ({"segment": None}, "needs labels"),
        ({"classes": (OrganClass("root", 3),)}, "'root' is no organ"),
        ({"coord": np.full((3550, 3), np.nan)}, "all finite"),
    ],
)
def test_pasting_refuses_what_it_cannot_label(change, message):
    rng = np.random.default_rng(0)
    with pytest.raises(PlantceptError, match=message):
        with_clutter(replace(real_scan(rng), **change), rng)
