from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud, PlantceptError
from plantcept.inference.learnt_splitter import LearntSplitter
from plantcept.labels.plots import GROUND, PLANT
from plantcept.metrics import Scorer
from plantcept.plots import splitter
from plantcept.plots.field import FieldInMemory
from plantcept.plots.plan import notice_plot
from plantcept.plots.rows import PlantNumbering, in_rows
from plantcept.plots.splitter import Splitter
from plantcept.simulate.plots import SimulatedPlots


def ious(truth, found):
    """Of each true plant with the found one that fits it best."""
    shared = np.zeros((truth.max() + 2, found.max() + 2))
    np.add.at(shared, (truth + 1, found + 1), 1)
    return (shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared).clip(1))[1:, 1:].max(axis=1)


def assert_finds_each(cloud, least=0.85):
    found, scores = Splitter().label(Cloud(cloud.coord, up=cloud.up))
    assert len(scores) == cloud.fields["truth"].max() + 1
    assert ious(cloud.fields["truth"], found.instance).mean() > least
    return found


def test_feet_and_heights_follow_the_ground(rows):
    cloud, feet, heights = rows()
    places = [plant.place for plant in Splitter().plants(FieldInMemory(Cloud(cloud.coord)))]
    assert len(places) == len(feet)
    for foot, height in zip(feet, heights, strict=True):
        place = min(places, key=lambda each: np.linalg.norm(each.foot - foot))
        assert np.abs(place.foot - foot).max() < 12 and place.height == pytest.approx(height, abs=6)


@pytest.mark.parametrize("soil", [0, 600])
@pytest.mark.parametrize("turn", [(0, 0, 40), (-90, 0, 0), (180, 0, 0), (50, 30, 0)])
def test_any_unit_place_and_up_with_or_without_ground(rows, soil, turn):
    cloud = rows(soil=soil)[0]
    coord = Rotation.from_euler("xyz", turn, degrees=True).apply(cloud.coord) / 1000 + [5e5, 5e6, 300]
    assert_finds_each(replace(cloud, coord=coord))


def test_floaters_strays_and_nan_are_in_no_plant(rows):
    cloud, rng = rows()[0], np.random.default_rng(0)
    floaters = rng.uniform(cloud.coord.min(axis=0) - [0, 0, 200], cloud.coord.max(axis=0) + 400, (60, 3))
    odd = np.vstack([floaters, [[np.nan] * 3, [3e38] * 3, [0, 0, -1e7], [np.inf, 0, 0]]])
    truth = np.append(cloud.fields["truth"], np.full(len(odd), -1))
    found = assert_finds_each(Cloud(np.vstack([cloud.coord, odd]), fields={"truth": truth}))
    assert (found.instance[-4:] == -1).all() and (found.instance[len(cloud) :] >= 0).mean() < 0.2


@pytest.mark.parametrize("shape", ["point", "duplicates", "line", "plane", "bare ground"])
def test_a_scan_without_plants_gives_none(shape):
    rng = np.random.default_rng(0)
    scale = {"line": [1, 0, 0], "plane": [1, 1, 0], "bare ground": [1, 1, 0.002]}.get(shape, 0)
    cloud = Cloud(rng.random((1 if shape == "point" else 5000, 3)) * scale)
    assert len(Splitter().label(cloud)[1]) == 0


@pytest.mark.parametrize("window_points", [10**7, 9_000])
def test_tiles_give_the_same_plants(rows, monkeypatch, window_points):
    cloud = Cloud(rows(4, 10)[0].coord)
    whole = Splitter().label(cloud)[0].instance
    monkeypatch.setattr(splitter, "_TILE_POINTS", 10_000)
    monkeypatch.setattr(splitter, "_WINDOW_POINTS", window_points)
    field, windows = FieldInMemory(cloud), []
    monkeypatch.setattr(field, "within", lambda *box: windows.append(FieldInMemory.within(field, *box)) or windows[-1])
    plants, tiled = list(Splitter().plants(field)), np.full(len(cloud), -1)
    for number, plant in enumerate(plants):
        assert (tiled[plant.rows] == -1).all()
        tiled[plant.rows] = number
    is_thinned = min(window.share for window in windows) < 1
    assert len(windows) > 6 and is_thinned == (window_points < 10**7) and len(plants) == whole.max() + 1 == 40
    assert ious(whole, tiled).mean() > 0.97 if is_thinned else ious(whole, tiled).min() > 0.995


def test_a_scans_own_plant_ids_are_heeded(rows):
    cloud = rows()[0]
    pairs = cloud.fields["truth"] // 2
    labelled = Cloud(cloud.coord, segment=(pairs >= 0).astype(int), instance=pairs, classes=(GROUND, PLANT))
    assert (ious(pairs, Splitter().label(labelled)[0].instance) == 1).all()


def test_simulated_plots_have_their_true_plants_and_are_split():
    dataset, scorer = SimulatedPlots(points_per_plant=4000), Scorer((GROUND, PLANT))
    for scan in [scan for scan in dataset.scans() if scan.name in ("maize-test-000", "maize-test-001")]:
        cloud, plants = dataset.read(scan), dataset.plot(scan).organs[:-1]
        assert np.array_equal(cloud.coord, dataset.read(scan).coord) and cloud.instance.max() + 1 == len(plants)
        for plant in plants:
            top = cloud.coord[cloud.instance == plant.id, 2].max()
            assert top - plant.traits["z"] == pytest.approx(plant.traits["height"], rel=0.1)
        scorer.add(cloud, *Splitter().label(Cloud(cloud.coord)))
    assert scorer.result().classes["plant"].mcov > 0.8


def test_rows_are_noticed_and_single_plants_are_not(rows, seedling):
    for shape in [(1, 6), (2, 5)]:
        assert all(notice_plot(FieldInMemory(rows(*shape, soil=soil)[0])) for soil in (0, 600))
    singles = [*(seedling(seed, 3000) for seed in range(4)), *(rows(1, 1, soil=soil)[0] for soil in (0, 3000))]
    assert not any(notice_plot(FieldInMemory(each)) for each in singles)
    assert len(Splitter().label(Cloud(singles[-1].coord))[1]) == 1


def test_real_rows_are_noticed_and_real_single_plants_are_not(real_data):
    singles = [*real_data.glob("maize-potted/labelled/*"), *real_data.glob("raw/*.p??")]
    singles += sorted([*real_data.glob("plantnet/train/*"), *real_data.glob("soybean/train/*")])[::20]
    assert [path.name for path in singles if notice_plot(FieldInMemory(plantcept.read(path)))] == []
    field = FieldInMemory(plantcept.read(real_data / "raw" / "maize_rows_lidar.txt"))
    assert notice_plot(field) and len(list(Splitter().plants(field))) == 40


def test_a_model_of_organs_cannot_split(trained):
    with pytest.raises(PlantceptError, match="needs the class plant, and this one has stem, leaf"):
        LearntSplitter(plantcept.Segmenter.load(trained.folder))


@pytest.mark.parametrize("degrees", [0, 25, 100])
def test_plants_are_numbered_row_by_row(degrees):
    grid = np.mgrid[:3, :30].reshape(2, -1).T @ [0.75j, 0.25] * np.exp(1j * np.radians(degrees))
    row, number = in_rows(np.c_[grid.real, grid.imag] + np.random.default_rng(0).normal(0, 0.02, (90, 2)))
    assert (np.ptp(row.reshape(3, 30), axis=1) == 0).all() and row.max() == 3
    assert (np.abs(np.diff(number.reshape(3, 30))) == 1).all()


def test_a_plant_keeps_its_number_only_where_it_stood():
    places, roll = np.c_[np.arange(8.0), np.zeros(8)], PlantNumbering()
    assert roll.numbers(places[1:]).tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert roll.numbers(places[:-1] + 0.1).tolist() == [8, 1, 2, 3, 4, 5, 6]
    assert roll.numbers(places + 0.5) is None
