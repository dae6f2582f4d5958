"""Which scan is which plant, from files to the table."""

import csv
import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept.cli import main

OPTIONS = {"labels": "stem=2,leaf=3+", "unit": "mm", "up": "+y"}


def counts(results):
    return {row.scan: row.value for row in results.rows if row.trait == "leaf_count"}


def height_rates(results):
    return {curve.plant: curve.rate for curve in results.curves if curve.trait == "plant_height"}


def drafted(out):
    with (out / "scans.csv").open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def grown(seedling, save, tmp_path):
    """Saves one seedling at several sizes."""

    def grown(**sizes):
        plant = seedling(1)
        for name, size in sizes.items():
            save(replace(plant, coord=plant.coord * size), tmp_path / "scans" / f"{name}.txt")
        return tmp_path / "scans"

    return grown


def test_a_plant_that_shrinks_by_half_makes_no_series_until_the_table_confirms_it(grown, tmp_path, capsys):
    scans, out = grown(a_D01=1, a_D02=0.4, b_D01=1, b_D02=1.2), tmp_path / "out"
    results = plantcept.measure(scans, out=out, **OPTIONS)
    assert list(height_rates(results)) == ["b"]
    assert {row.plant for row in results.rows} == {"a_D01", "a_D02", "b"}
    assert [(row["plant"], row["check"]) for row in drafted(out)][1:3] == [
        ("a", "one plant shrinks by half"),
        ("b", ""),
    ]
    assert "scans.csv" in capsys.readouterr().err

    assert list(height_rates(plantcept.measure(scans, out=out, **OPTIONS))) == ["b"]  # our own guess confirms nothing
    shutil.copy(out / "scans.csv", scans)
    results = plantcept.measure(scans, out=out, **OPTIONS)
    assert list(height_rates(results)) == ["a", "b"] and any("shrinks by half" in note for note in results.notes)


def test_the_draft_can_be_corrected_where_it_lies(grown, tmp_path):
    scans, out = grown(**{"Scan 2024-05-06 101502": 1, "Scan 2024-05-08 141244": 1.2}), tmp_path / "out"
    assert not plantcept.measure(scans, out=out, **OPTIONS).curves
    lines = ["scan;plant;date", *(f"{row['scan']};+N;{row['date']}" for row in drafted(out))]
    (out / "scans.csv").write_text("\n".join(lines))
    assert list(height_rates(plantcept.measure(scans, out=out, **OPTIONS))) == ["+N"]
    assert (out / "scans.csv").read_text().splitlines() == lines


def test_a_reference_beside_the_scans_does_not_date_them(grown, tmp_path):
    scans = grown(a_D00=1, a_D08=1.5)
    rate = height_rates(plantcept.measure(scans, out=tmp_path / "one", **OPTIONS))
    (scans / "ruler.csv").write_text("scan,date,height (mm)\na_D00,D02,60\na_D08,D06,90\n")
    results = plantcept.measure(scans, out=tmp_path / "two", reference=scans / "ruler.csv", **OPTIONS)
    assert height_rates(results) == rate and results.agreements[0].n == 2


def test_what_cannot_be_read_is_named_and_the_rest_is_measured(grown, tmp_path, capsys, monkeypatch):
    scans = grown(a=1)
    (scans / "b.fbx").write_bytes(b"Kaydara FBX Binary")
    (closed := scans / "closed").mkdir()
    scandir = os.scandir

    def refusing(path="."):  # root may enter any folder
        if str(path) == str(closed):
            raise PermissionError(13, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert main(["measure", str(scans), "--labels", OPTIONS["labels"], "--out", str(tmp_path / "out")]) == 1
    errors = capsys.readouterr().err
    assert "2 of 3 scans failed" in errors and "b.fbx" in errors and "closed" in errors
    assert "leaf_count" in (tmp_path / "out" / "traits.csv").read_text()


@pytest.fixture
def raw(seedling, tmp_path):
    (folder := tmp_path / "scans").mkdir()
    for seed, name in enumerate(("a_D01", "a_D02")):
        np.savetxt(folder / f"{name}.txt", seedling(seed, points=3000).coord)
    return folder


def test_labelled_copies_among_the_scans_are_not_counted_again(raw, tmp_path):
    plantcept.segment(raw, out=raw / "labelled", up="+y")
    assert list(counts(plantcept.measure(raw, out=tmp_path / "out", up="+y"))) == ["a_D01", "a_D02"]
    shutil.rmtree(raw / "labelled")
    for _ in range(2):
        assert [path.name for path in plantcept.segment(raw, out=raw, up="+y")] == ["a_D01.ply", "a_D02.ply"]


def test_a_correction_wins_over_every_prediction(raw, tmp_path):
    labelled, corrected = tmp_path / "labelled", tmp_path / "corrected"
    cloud = plantcept.read(plantcept.segment(raw, out=labelled, up="+y")[0])
    instance = np.where(cloud.instance >= 0, 0, -1)
    kept = np.random.default_rng(0).permutation(len(cloud))[:2500]
    plantcept.write(replace(cloud, instance=instance)[kept], corrected / "a_D01 - Cloud.ply")
    run = plantcept.train(corrected, steps=1, views=1, out=tmp_path / "run")
    for number, (inputs, weights) in enumerate(
        [([raw, corrected], None), ([corrected, labelled, raw], "anyplant"), ([labelled, corrected], None), (raw, run)]
    ):
        results = plantcept.measure(inputs, weights=weights, out=tmp_path / f"out{number}", up="+y")
        found = counts(results)
        assert len(found) == 2 and found["a_D01"] == 1 < found["a_D02"]
        assert {row.plant for row in results.rows} == {"a"}
    assert list(counts(plantcept.measure(corrected, weights=run, out=tmp_path / "alone")).values()) == [1]
    again = plantcept.segment(raw, weights=run, out=labelled, up="+y")
    assert np.array_equal(plantcept.read(again[0]).instance, instance[kept])
    assert counts(plantcept.measure([raw, labelled], weights="anyplant", out=tmp_path / "copy"))["a_D01"] == 1
    assert counts(plantcept.measure(raw, out=labelled))["a_D01"] == 1
    with pytest.raises(plantcept.PlantceptError, match="would be lost"):
        plantcept.segment(raw, out=labelled, up="+y")


def test_plants_cut_from_a_scan_are_no_copies_of_it(seedling, tmp_path):
    plants = [replace(plant := seedling(seed), coord=plant.coord + 100 * seed) for seed in range(2)]
    np.savetxt(tmp_path / "tray.txt", np.vstack([plant.coord for plant in plants]))
    for name, plant in zip("AB", plants, strict=True):
        np.savetxt(tmp_path / f"tray_{name}.txt", plant.coord)
        plantcept.write(plant, tmp_path / "labelled" / f"tray_{name}.ply")
    assert [scan.name for scan in plantcept.inspect(tmp_path).scans] == ["tray", "tray_A", "tray_B"]


@pytest.mark.parametrize(
    "changed",
    [lambda coord: (coord / 1e3 + 3).round(5), lambda coord: 2 * coord[:, ::-1] + 7],
    ids=["rounded", "moved"],
)
def test_a_copy_is_recognised_after_another_program_saved_it(changed, seedling, tmp_path):
    plant = seedling(0)
    np.savetxt(tmp_path / "basil.txt", plant.coord / 1e3 + 3)
    plantcept.write(replace(plant, coord=changed(plant.coord))[::-1], tmp_path / "corrected_basil.ply")
    (scan,) = plantcept.inspect(tmp_path).scans
    assert scan.name == "basil" and "leaf" in scan.classes


def test_a_copy_with_a_label_column_of_its_own_counts_once(seedling, save, tmp_path):
    np.savetxt(tmp_path / "basil.txt", seedling(0).coord)
    save(seedling(0), tmp_path / "basil_labelled.txt")
    assert counts(plantcept.measure(tmp_path, out=tmp_path / "out", **OPTIONS)) == {"basil": 3}


def test_namesakes_with_other_points_are_no_copies(seedling, tmp_path):
    for seed, folder in enumerate(("wet", "dry")):
        plantcept.write(seedling(seed), tmp_path / "scans" / folder / "p1.ply")
    assert list(counts(plantcept.measure(tmp_path / "scans", out=tmp_path / "out"))) == ["dry/p1", "wet/p1"]


@pytest.mark.parametrize(
    "case",
    [
        "names-app-default/scans",
        "names-id-after-date/scans",
        "names-id-after-date/plantcv_style",
        "names-leading-number/scans",
        "names-no-year/scans",
    ],
)
def test_real_series_under_names_that_people_use(case, real_data, tmp_path):
    scans = real_data.parent / "cases" / case
    right = json.loads((scans.parent / "expected.json").read_text())["right"]
    results = plantcept.measure(scans, labels="stem=0,leaf=1+", unit="mm", up="+y", out=tmp_path)
    assert len({row.plant for row in results.rows}) == right["plants"]
    rates = {plant.removeprefix("trial2_"): rate for plant, rate in height_rates(results).items()}
    assert rates == pytest.approx(right.get("height_rate_mm_per_day", {}), abs=0.05)
    assert (tmp_path / "scans.csv").exists() == (not rates)
