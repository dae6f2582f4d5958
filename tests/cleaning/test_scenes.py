import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud
from plantcept.cleaning import scene as scene_module
from plantcept.cleaning.cleaner import find_plant
from plantcept.cleaning.colour import colour_filter
from plantcept.cleaning.parts import Part
from plantcept.simulate import Plant, berry, blade, heading, stem
from plantcept.simulate.scenes import SETTINGS, stage

GREEN = (0.2, 0.5, 0.15)


def iou(one, other):
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def kept(coord, color=None):
    return find_plant(Cloud(coord, color)).part == Part.PLANT


@pytest.mark.parametrize("setting", SETTINGS[:-1])
def test_the_plant_its_soil_and_up_are_found_without_colour(setting, staged):
    scene = staged(setting, floaters=0.02)
    turn = Rotation.identity() if setting == "slope" else Rotation.random(rng=3)
    found = find_plant(Cloud(turn.apply(scene.cloud.coord)))
    assert iou(found.part == Part.PLANT, scene.is_plant) > 0.95
    assert turn.inv().apply(found.up)[2] > 0.995
    soil = turn.inv().apply(found.soil)
    assert abs(soil[np.hypot(*soil[:, :2].T).argmin(), 2]) < 3


def test_unit_offset_frame_order_and_duplicates_change_nothing(staged):
    coord = staged("table", floaters=0.02).cloud.coord
    rows = np.random.default_rng(0).permutation(np.r_[: len(coord), :3000])
    changed = Rotation.random(rng=1).apply(coord[rows]) / 1000 + [665187, 5648349, 240]
    assert np.mean(kept(changed) == kept(coord)[rows]) > 0.999


def test_points_beyond_those_that_are_looked_at_get_the_same_parts(staged, monkeypatch):
    scene = staged("pot", floaters=0.02)
    monkeypatch.setattr(scene_module, "_POINTS", 5_000)
    assert iou(kept(scene.cloud.coord), scene.is_plant) > 0.95


def rosette():
    plant = Plant()
    plant.add("stem", stem(25, 4, GREEN))
    for leaf in range(7):
        plant.add("leaf", blade((0, 0, 25 - 0.5 * leaf), heading(137.5 * leaf, 2), 70 - 3 * leaf, 48, GREEN))
    return plant


def peltate():
    plant = Plant()
    plant.add("stem", stem(90, 3, GREEN))
    plant.add("leaf", blade((-50, 0, 90), heading(0, 0), 100, 100, GREEN))
    return plant


def lone_leaf():
    plant = Plant()
    plant.add("leaf", blade((0, 0, 0), heading(0, 0), 100, 70, GREEN))
    return plant


def on_a_fruit(herb):
    plant = herb()
    plant.add("fruit", berry((0, 0, 0), heading(0, -90), 50, 50, (0.8, 0.1, 0.1)))
    return plant


@pytest.mark.parametrize("name", ["herb", "rosette", "peltate", "lone leaf", "thick stem", "fruit"])
def test_a_clean_plant_stays_as_it_is(name, herb):
    plants = {"herb": herb(), "rosette": rosette(), "peltate": peltate(), "lone leaf": lone_leaf()}
    plant = (plants | {"thick stem": herb(diameter=25, height=200), "fruit": on_a_fruit(herb)})[name]
    found = find_plant(Cloud(stage(plant, "nothing", np.random.default_rng(0), points=8_000).cloud.coord))
    assert found.up is None and np.mean(found.part == Part.PLANT) > 0.999


def test_one_face_of_a_thick_leaf_is_not_the_ground_of_the_other():
    rng = np.random.default_rng(0)
    place = rng.uniform(-1, 1, (6_000, 2))
    place = place[np.hypot(*place.T) < 1] * [50, 35]
    assert kept(np.c_[place, rng.normal(rng.choice([0, 3], len(place)), 0.1)]).mean() > 0.999


def test_leaves_that_hang_below_the_rim_stay(herb):
    scene = stage(herb(height=40, elevation=20, droop=110), "pot", np.random.default_rng(3), points=15_000)
    is_hanging = scene.is_plant & (scene.cloud.coord[:, 2] < -2)
    assert is_hanging.sum() > 100 and kept(scene.cloud.coord)[is_hanging].mean() > 0.9


def test_noise_that_hugs_the_surface_goes():
    rng = np.random.default_rng(0)
    place = rng.uniform(0, 100, (12_000, 2))
    off = np.r_[rng.normal(0, 0.05, 10_000), rng.normal(0, 2, 2_000)]
    stays = kept(np.c_[place, 15 * np.sin(place[:, 0] / 20) + off])
    assert stays[:10_000].mean() > 0.99 and stays[np.abs(off) > 1].mean() < 0.1


def test_real_pots(real_data):
    tables = [np.loadtxt(path) for path in (real_data / "maize-potted" / "labelled").iterdir()]
    truth, found = np.hstack([[table[:, 3] != table[:, 3].max(), kept(table[:, :3])] for table in tables])
    assert iou(truth, found) >= 0.97


def test_real_noise(real_data):
    stays = kept(plantcept.read(real_data / "raw" / "rapeseed_noisy.pcd").coord)
    assert stays[:30_000].mean() <= 0.35 and stays[30_000:].mean() >= 0.99


def test_only_the_seedling_remains_of_a_phone_scan(real_data):
    cloud = plantcept.read(real_data / "raw" / "polycam_maize.ply")
    red, green, blue = cloud.color.T
    is_leaf_green, stays = (green > red) & (red > blue + 0.1), kept(cloud.coord)
    assert stays[is_leaf_green].mean() > 0.95 and is_leaf_green[stays].mean() > 0.85


@pytest.mark.parametrize("index", ["exg", "nexg"])
def test_the_colour_filter_spares_real_grey_patches(index, real_data):
    for path in (real_data / "maize-potted" / "raw").iterdir():
        cloud = plantcept.read(path)
        height = (cloud.coord[:, 2] - cloud.coord[:, 2].min()) / np.ptp(cloud.coord[:, 2])
        stays = colour_filter(cloud.coord, cloud.color, index)
        assert stays[height > 0.25].mean() > 0.99 and stays[height < 0.04].mean() < 0.3


def test_leaves_that_lie_on_the_soil_are_told_by_their_colour(herb):
    plant = herb()
    plant.add("leaf", blade((0, 0, 2), heading(0, 0), 30, 20, GREEN))
    scene = stage(plant, "soil", np.random.default_rng(1), points=20_000)
    is_lying = scene.is_plant & (scene.cloud.instance == 6)
    assert kept(scene.cloud.coord, scene.cloud.color)[is_lying].mean() > 0.9 > kept(scene.cloud.coord)[is_lying].mean()


def test_a_plant_scanned_far_more_thinly_than_its_pot_stays_whole(staged):
    scene = staged("pot")
    rows = ~scene.is_plant | (np.arange(len(scene.cloud)) % 10 == 0)
    assert iou(kept(scene.cloud.coord[rows]), scene.is_plant[rows]) > 0.95


def odd_clouds():
    rng = np.random.default_rng(0)
    lattice, turn = np.indices((14, 14, 14)).reshape(3, -1).T.astype(float), np.linspace(0, 2 * np.pi, 40)[:-1]
    yield np.linspace([0, 0, 0], [1, 2, 3], 600)
    yield lattice[lattice[:, 2] < 3]
    yield np.c_[np.indices((40, 40)).reshape(2, -1).T, np.zeros(1600)]
    yield lattice[np.isin(lattice, (0, 13)).any(axis=1)]
    yield np.array([[8 * np.cos(angle), 8 * np.sin(angle), z] for angle in turn for z in range(15)])
    yield rng.normal(size=(2000, 3)) * 1e-20
    yield rng.random((6, 3)).repeat(100, axis=0) + rng.normal(0, 1e-9, (600, 3))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("coord", [*odd_clouds()], ids=["line", "slab", "plane", "box", "empty pot", "fog", "clumps"])
def test_shapes_without_a_plant_show_no_support(coord):
    found = find_plant(Cloud(coord, np.full(coord.shape, np.nan)))
    assert found.up is None and (found.part == Part.PLANT).any()
