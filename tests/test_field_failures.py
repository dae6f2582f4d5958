"""Ways in which similar tools have failed their users. Those of one reader, metric or trait are tested beside it."""

import json
import multiprocessing
import shutil
from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import Cloud, PlantceptError, ScansFailedError
from plantcept.cli import main

LABELS = "stem=2,leaf=3+"
UTM = np.array([665187, 5648349, 240])


def same_labels(one, other, rows=slice(None)):
    return np.array_equal(one.segment[rows], other.segment) and np.array_equal(one.instance[rows], other.instance)


@pytest.mark.parametrize("format", ["ply", "laz", "txt", "pointcept"])
def test_a_plant_at_utm_coordinates_keeps_its_labels_and_its_place(format, trained, segmenter, unlabelled, tmp_path):
    far = replace(unlabelled, coord=unlabelled.coord / 1000 + UTM, unit="m", crs="EPSG:32632")
    plantcept.write(far, tmp_path / "a.ply")
    (path,) = plantcept.segment(tmp_path / "a.ply", weights=trained, format=format, out=tmp_path / "out")
    written = plantcept.read(path)
    assert np.abs(written.coord - far.coord).max() < 1e-5 and written.crs == far.crs
    assert same_labels(written, segmenter(unlabelled).cloud)


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("sampler", ["fps", "random", "voxel"])
def test_a_stray_nan_rows_and_duplicates_change_no_other_label(sampler, on_grid, segmenter, unlabelled):
    segmenter = plantcept.Segmenter(segmenter.network, replace(segmenter.plan, sampler=sampler), segmenter.classes)
    coord = np.round(unlabelled.coord * 2) / 2 if on_grid else unlabelled.coord
    coord = np.r_[coord, [[0, 150, 0]]]  # near enough to stay, unless twins shift what counts as far
    extra = [[200_000, 0, 0], [np.nan] * 3, [0, np.inf, 0], *np.tile(coord[:50], (400, 1))]
    clean, spoilt = segmenter(Cloud(coord)).cloud, segmenter(Cloud(np.r_[coord, extra])).cloud
    assert same_labels(spoilt, clean, slice(len(coord)))
    assert spoilt.segment[len(coord) :][:3].tolist() == [-1] * 3
    assert same_labels(spoilt, clean[:50], slice(-50, None))


def test_100003_rows_get_100003_labels_in_order(segmenter, seedling):
    truth = seedling(3, points=100_000)
    cloud = truth[np.r_[np.arange(100_000), 5, 6, 7]]
    cloud.coord[17] = np.nan
    found = segmenter(cloud).cloud
    assert len(found) == 100_003 and found.segment[17] == -1 and np.mean(found.segment == cloud.segment) > 0.95


def test_the_user_s_own_ids_come_back(seedling, quick, tmp_path):
    cloud = seedling(0)
    ids = np.where(cloud.segment == 3, 9, np.where(cloud.coord[:, 1] < 25, 1, 2))
    np.savetxt(tmp_path / "a.txt", np.c_[cloud.coord, ids])
    quick(tmp_path / "a.txt", labels="leaf=9,foot=1,stem=2", steps=40)
    (path,) = plantcept.segment(tmp_path / "a.txt", weights=tmp_path / "run", up="+y", out=tmp_path / "out")
    found = plantcept.read(path)
    assert {each.name: each.id for each in found.classes} == {"leaf": 9, "foot": 1, "stem": 2}
    assert set(found.segment) == {1, 2, 9} and np.mean(found.segment == ids) > 0.8


@pytest.mark.parametrize("value", [255, -7, 2.5])
def test_a_wrong_label_is_named_before_training(value, seedling, quick, tmp_path):
    cloud = seedling(0)
    np.savetxt(tmp_path / "good.txt", np.c_[cloud.coord, cloud.segment])
    np.savetxt(tmp_path / "odd.txt", np.c_[cloud.coord, np.r_[value, cloud.segment[1:]]])
    with pytest.raises(PlantceptError, match=rf"odd\.txt: .*{value}"):
        quick(tmp_path, labels="stem=2,leaf=3")
    assert not (tmp_path / "run" / "run.json").exists()


@pytest.mark.parametrize("value", [-1, np.nan])
def test_points_without_a_label_are_announced_before_training(value, seedling, quick, tmp_path, capsys):
    cloud = seedling(0)
    np.savetxt(tmp_path / "odd.txt", np.c_[cloud.coord, np.r_[value, cloud.segment[1:]]])
    quick(tmp_path, labels="stem=2,leaf=3")
    assert "labelled -1, -2 or NaN are not trained on: odd (1)" in capsys.readouterr().err


def test_an_unlabelled_scan_gets_a_plain_message_and_a_labelled_one_the_flag(trained, seedling, tmp_path):
    cloud = seedling(0)
    np.savetxt(tmp_path / "bare.txt", cloud.coord)
    np.savetxt(tmp_path / "two.txt", np.c_[cloud.coord, cloud.instance + 1, cloud.segment])
    with pytest.raises(PlantceptError, match="labelled scans are needed, and it has no column"):
        plantcept.evaluate(tmp_path / "bare.txt", weights=trained)
    flag = "stem=2,leaf=3,column=5,instance_column=4"
    with pytest.raises(PlantceptError, match=f'--labels "{flag}"'):
        plantcept.evaluate(tmp_path / "two.txt", weights=trained)
    assert plantcept.evaluate(tmp_path / "two.txt", weights=trained, labels=flag).mcov > 0.8


@pytest.mark.parametrize(("count", "batch", "points"), [(5, 2, 700), (1, 4, 700), (1, 1, 6)])
def test_any_number_of_scans_fills_a_batch(count, batch, points, seedling, save, quick, tmp_path):
    for seed in range(count):
        save(seedling(seed, points=points), tmp_path / "in" / f"p{seed}.txt")
    one, three = (quick(tmp_path / "in", batch=batch, steps=steps, out=tmp_path / str(steps)) for steps in (1, 3))
    weights = [run.read_tensors()["classifier.weight"] for run in (one, three)]
    assert weights[1].isfinite().all() and not weights[0].equal(weights[1])


def test_a_scan_far_sparser_than_the_training_data_draws_a_warning(segmenter, seedling, capsys):
    segmenter(seedling(0, points=70))
    assert "labels may be poor" in capsys.readouterr().err


def test_nothing_stale_survives_a_changed_file_or_model(trained, seedling, save, quick, tmp_path):
    def segmented(weights):
        return [*map(plantcept.read, plantcept.segment(tmp_path / "in", weights=weights, out=tmp_path / "out"))]

    for folder, points in (("a", 600), ("b", 800)):
        save(seedling(0, points=points), tmp_path / "in" / folder / "1.txt")
    assert [*map(len, segmented(trained))] == [600, 800]
    save(seedling(1, points=900), tmp_path / "in" / "a" / "1.txt")
    before, after = segmented(trained), segmented(quick(voxel=4.0, from_scratch=True))
    assert len(before[0]) == 900 and not same_labels(before[0], after[0])


def test_a_scan_gets_the_same_labels_again_and_among_others(trained, scans, tmp_path):
    together = plantcept.segment(scans / "test", weights=trained, out=tmp_path / "all")
    alone = plantcept.segment(scans / "test" / "plant6_D04.txt", weights=trained, out=tmp_path / "one")
    assert alone[0].read_bytes() == together[-1].read_bytes()


def test_a_damaged_scan_stops_neither_training_nor_scoring(scans, quick, tmp_path, capsys):
    shutil.copytree(scans, tmp_path / "in")
    for split in ("train", "test"):
        (tmp_path / "in" / split / "cut.ply").write_text("ply\nformat ascii 1.0\nelement vertex 9\n")
    with pytest.raises(ScansFailedError, match=r"1 of 11 scans failed:\n.*cut\.ply") as failed:
        quick(tmp_path / "in")
    assert failed.value.result.finished
    capsys.readouterr()
    assert main(["evaluate", str(tmp_path / "in"), "--labels", LABELS, "--weights", str(tmp_path / "run"), "--json"])
    printed = capsys.readouterr()
    assert json.loads(printed.out)["plants"] == ["plant5", "plant6"] and "cut.ply" in printed.err.splitlines()[-1]


def test_a_plugin_dataset_trains_in_a_spawned_process(install, tmp_path):
    source = "from plantcept_rapeseed.simulated import *\nclass Few(SimulatedRapeseed):\n    train_plants = 2"
    install("plantcept-few", source, {"datasets": {"few": "Few"}})
    options = {"steps": 1, "points": 256, "views": 1, "validation_plants": [], "out": tmp_path / "run"}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(plantcept.train, ["few"], options).finished


def test_gaussian_splats_are_segmented_by_their_surface(segmenter, seedling):
    truth = seedling(7, points=1500)
    opacity = np.where(np.arange(1500) % 10, 3.0, -6.0)
    fields = {"opacity": opacity, "rot_0": np.ones(1500)} | {f"rot_{axis}": np.zeros(1500) for axis in (1, 2, 3)}
    fields |= {f"scale_{axis}": np.full(1500, np.log(0.2)) for axis in range(3)}
    floaters = np.random.default_rng(0).normal(0, 15, (1500, 3)) * (opacity < 0)[:, None]
    found = segmenter(Cloud(truth.coord + floaters, fields=fields)).cloud
    assert (found.segment[opacity < 0] == -1).all()
    assert np.mean((found.segment == truth.segment)[opacity > 0]) > 0.95
