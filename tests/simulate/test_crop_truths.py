"""Measures every growing crop's meshes afresh, and compares with the traits that they claim."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import ConvexHull, KDTree

from plantcept import PlantceptError
from plantcept.simulate import Scanner

AGES = (0, 0.25, 0.5, 0.75, 1)


@pytest.fixture(params=["maize", "tomato", "rapeseed", "sesame", "soybean"])
def dataset(request):
    module = pytest.importorskip(f"plantcept_{request.param}.simulated")
    return getattr(module, f"Simulated{request.param.title()}")(points=3_000)


@pytest.fixture
def plants(dataset):
    return one_of_each_age(type(dataset))


@cache
def one_of_each_age(crop):
    return [crop().plant(scan, age) for scan, age in zip(crop().scans(), AGES, strict=False)]


def of_class(plant, name):
    return [organ for organ in plant.organs if organ.class_name == name]


def grid(organ):
    mesh = organ.parts[0].mesh
    return mesh.vertices.reshape(-1, mesh.faces[0, 1], 3)


def axis(stalk):
    return grid(stalk)[:, :-1].mean(axis=1)


def steps(lines):
    return np.linalg.norm(np.diff(lines, axis=-2), axis=-1)


def degrees_between(first, second):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second)), first @ second))


def stem_direction(plant, height):
    centres = axis(plant.organs[0])
    return np.diff(centres, axis=0)[np.searchsorted(centres[:-1, 2], height + 1e-6) - 1]


def test_leaf_sizes_and_directions_are_the_meshes(plants):
    for leaf in (leaf for plant in plants for leaf in of_class(plant, "leaf")):
        rows, mesh = grid(leaf), leaf.parts[0].mesh
        midrib = rows[:, rows.shape[1] // 2]
        x, y, z = midrib[-1] - midrib[0]
        a, b, c = steps(mesh.vertices[mesh.faces[:, [0, 1, 2, 0]]]).T
        heron = np.sqrt(((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c)).clip(0)) / 4
        measured = {
            "length": steps(midrib).sum(),
            "width": steps(rows).sum(axis=1).max(),
            "area": heron.sum(),
            "inclination": 90 - degrees_between(np.array([x, y, z]), np.array([0, 0, 1])),
            "azimuth": np.degrees(np.arctan2(y, x)) % 360,
        }
        assert measured == pytest.approx({key: leaf.traits[key] for key in measured}, rel=1e-5)
        assert mesh.vertices[:, 2].min() > 0


def test_leaf_angles_are_to_the_main_stem(plants):
    for plant in plants[:2]:  # too young for branches
        for leaf in of_class(plant, "leaf"):
            base, tip = grid(leaf)[[0, -1], grid(leaf).shape[1] // 2]
            up = stem_direction(plant, leaf.traits["attachment_height"])
            assert degrees_between(tip - base, up) == pytest.approx(leaf.traits["angle"], abs=1e-4)


def test_stalks_start_on_the_stem_and_have_their_lengths_and_angles(plants):
    for plant in plants[:2]:
        for stalk, leaf in pairwise(plant.organs[1:]):
            if stalk.class_name != "leaf":
                line, height = axis(stalk), leaf.traits["attachment_height"]
                angle = degrees_between(line[-1] - line[0], stem_direction(plant, height))
                assert (steps(line).sum(), angle) == pytest.approx((stalk.traits["length"], stalk.traits["angle"]))
                assert line[0, 2] == pytest.approx(height, abs=1)


def test_ranks_count_up_the_plant_without_gaps(plants):
    for plant in plants:
        leaves = sorted(of_class(plant, "leaf"), key=lambda leaf: leaf.traits["attachment_height"])
        ranks = [leaf.traits["rank"] for leaf in leaves]
        assert ranks[0] == 1
        assert set(np.diff(ranks)) <= {0, 1}


def test_a_noiseless_scan_shows_the_main_stems_diameter_and_length(dataset, plants):
    for plant in plants:
        stem = plant.organs[0]
        assert [organ for organ in plant.organs if "base_diameter" in organ.traits] == [stem]
        centres = axis(stem)
        distances = np.append(0, steps(centres).cumsum())
        assert distances[-1] == pytest.approx(stem.traits["length"])

        cloud = Scanner(noise=0).scan(type(plant)([stem]), dataset.classes, np.random.default_rng(0), 30_000)
        below, above = (np.array([np.interp(at, distances, each) for each in centres.T]) for at in (19, 21))
        offset, up = cloud.coord - (below + above) / 2, (above - below) / np.linalg.norm(above - below)
        ring = offset[np.abs(offset @ up) < 1]
        diameter = 2 * np.linalg.norm(np.cross(ring, up), axis=1).mean()
        assert diameter == pytest.approx(stem.traits["base_diameter"], rel=0.01)


def test_fruit_traits_are_those_of_its_hull():
    crop = pytest.importorskip("plantcept_tomato.simulated").SimulatedTomato
    fruits = of_class(one_of_each_age(crop)[-1], "fruit")
    assert fruits
    for fruit in fruits:
        hull, equator = ConvexHull(fruit.parts[0].mesh.vertices), grid(fruit)[6]
        measured = {"volume": hull.volume, "area": hull.area, "diameter": np.linalg.norm(equator[0] - equator[10])}
        assert measured == pytest.approx({key: fruit.traits[key] for key in measured})


def test_organs_keep_their_ids_as_they_appear_grow_and_fall(dataset):
    for scan in dataset.scans()[:2]:
        series = [{organ.id: organ for organ in dataset.plant(scan, age).organs} for age in np.linspace(0, 1, 21)]
        for before, after in pairwise(series):
            assert all(new > max(before) for new in after.keys() - before.keys())
            for kept in before.keys() & after.keys():
                assert before[kept].class_name == after[kept].class_name
                assert 1 - 1e-9 < after[kept].traits["length"] / before[kept].traits["length"] < 3.2
                if before[kept].class_name == "leaf" and before[kept].traits["inclination"] < 45:
                    turn = after[kept].traits["azimuth"] - before[kept].traits["azimuth"]
                    assert np.cos(np.radians(turn)) > 0.7
        assert series[0].keys() - series[-1].keys()
        assert len(series[-1]) > len(series[0])


def test_a_series_is_dated_scans_of_the_true_plant_at_each_age(dataset):
    scan = dataset.scans()[3]
    clouds = dataset.series(scan, [0.05, 0.9])
    assert [(cloud.name, cloud.plant, cloud.date) for cloud in clouds] == [
        (f"{scan.plant}_{date}", scan.plant, date) for date in ("D05", "D90")
    ]
    for cloud, age in zip(clouds, [0.05, 0.9], strict=True):
        organs = {organ.id: organ for organ in dataset.plant(scan, age).organs}
        for instance in np.unique(cloud.instance[cloud.instance >= 0]):
            organ = organs[instance]
            gaps, _ = KDTree(organ.parts[0].mesh.vertices).query(cloud.coord[cloud.instance == instance])
            assert gaps.max() < 3 + 0.06 * organ.traits["length"]


def test_without_an_age_ids_are_places_in_the_list(dataset):
    for scan in dataset.scans()[:6]:
        organs = dataset.plant(scan).organs
        assert [organ.id for organ in organs] == list(range(len(organs)))


@pytest.mark.parametrize("age", [-0.1, 30, float("nan")])
def test_an_age_out_of_range_is_refused(dataset, age):
    with pytest.raises(PlantceptError, match="from 0 to 1"):
        dataset.plant(dataset.scans()[0], age)
