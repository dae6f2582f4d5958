import csv
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import PlantceptError, registry
from plantcept.cli import main
from plantcept.errors import ScansFailedError

ALWAYS_WRITTEN = "traits.csv", "by_plant.csv", "by_organ.csv", "plants.mtg", "report.html"
OPTIONS = {"labels": "stem=2,leaf=3+", "unit": "mm", "up": "+y"}


@pytest.fixture
def series(seedling, save, tmp_path):
    """Two plants that are a fifth larger on day 4 than on day 2, by when their leaves' ids are reversed."""
    for number, plant in enumerate("ab"):
        cloud = seedling(number, points=1200)
        save(cloud, tmp_path / "in" / f"{plant}_D02.txt")
        later = replace(cloud, coord=1.2 * cloud.coord, instance=np.where(cloud.instance < 0, -1, 8 - cloud.instance))
        save(later, tmp_path / "in" / f"{plant}_D04.txt")
    return tmp_path / "in"


def values(results, trait):
    return [row.value for row in results.rows if row.trait == trait]


def names_in(folder):
    return {path.name for path in folder.glob("[!.]*") if path.suffix not in (".txt", ".json")}


def test_a_series_with_groups_and_a_reference_and_then_without(series, seedling):
    (groups := series / "groups.csv").write_text("plant,cultivar\na,one\nb,one\n")
    (ruler := series / "manual.csv").write_text("plant,day,leaves\na,2,3\nb,4,4\nc,2,1\n")
    results = plantcept.measure(series, out=series, groups=groups, reference=ruler, **OPTIONS)

    tracks = {(row.plant, row.date, row.organ_id): row.track_id for row in results.rows if row.organ == "leaf"}
    assert {tracks["a", "D02", leaf] for leaf in (3, 4, 5)} == {1, 2, 3}
    assert all(tracks[plant, "D02", leaf] == tracks[plant, "D04", 8 - leaf] for plant in "ab" for leaf in (3, 4, 5))
    rates = [curve.relative_rate for curve in results.curves if curve.trait == "leaf_area"]
    assert rates == pytest.approx([np.log(1.2)] * 6, abs=0.01)
    assert values(results, "plant_height")[0] == pytest.approx(np.ptp(seedling(0, 1200).coord[:, 1]), rel=0.03)
    assert {each.groups[0].plants for each in results.comparisons if each.trait == "leaf_area"} == {2}
    assert (results.agreements[0].bias, len(results.unmatched)) == (-0.5, 1)
    with (series / "traits.csv").open(newline="") as file:
        assert len(list(csv.DictReader(file))) == len(results.rows)
    assert len(names_in(series)) == 13

    assert plantcept.measure(series, out=series, **OPTIONS).rows == results.rows
    plantcept.measure(series / "a_D02.txt", out=series, **OPTIONS)
    assert names_in(series) == {"groups.csv", "manual.csv", *ALWAYS_WRITTEN}


def test_a_bad_scan_stops_no_other(series, tmp_path, capsys):
    (series / "a_D03.txt").write_text("")
    words = ["measure", str(series), "--labels", OPTIONS["labels"], "--out", str(tmp_path / "out")]
    assert main(words) == 1
    assert "1 of 5 scans failed" in capsys.readouterr().err
    table = (tmp_path / "out" / "traits.csv").read_text()
    assert "a_D04,a,D04,leaf,3," in table
    assert "scan units" in table


def test_if_every_scan_fails_earlier_results_stay(series, tmp_path):
    plantcept.measure(series / "a_D02.txt", out=tmp_path / "out", **OPTIONS)
    before = (tmp_path / "out" / "traits.csv").read_bytes()
    with pytest.raises(ScansFailedError, match="--labels does not name"):
        plantcept.measure(series / "a_D02.txt", labels="stem=0,leaf=1", out=tmp_path / "out")
    assert (tmp_path / "out" / "traits.csv").read_bytes() == before


def test_mistakes_are_refused_before_any_scan_is_read(series, tmp_path, monkeypatch):
    monkeypatch.setattr("plantcept.measuring.task.read_input", pytest.fail)
    (own := tmp_path / "traits.csv").write_text("plant,day,height\na,2,1\n")
    for message, options in {
        "is an input": {"reference": own, "out": tmp_path},
        "would be lost": {"out": tmp_path},
        "is a file": {"out": own / "below"},
        "has no unit": {"reference": own},
        "No such file": {"groups": tmp_path / "absent.csv"},
        "installed crops": {"crop": "triffid"},
        "--diameter-height": {"diameter_height": -1},
    }.items():
        with pytest.raises(PlantceptError, match=message):
            plantcept.measure(series, **{"out": tmp_path / "out"} | OPTIONS | options)
    assert own.read_text() == "plant,day,height\na,2,1\n"


def test_a_plants_scans_share_an_estimated_axis(seedling, save, tmp_path):
    upright = seedling(0, points=1200)
    leaning = replace(upright, coord=upright.coord + upright.coord[:, [1]] * [0.9, 0, 0])
    for day, cloud in enumerate((upright, upright, leaning)):
        save(cloud, tmp_path / "in" / f"a_D0{day}.txt")
    results = plantcept.measure(tmp_path / "in", out=tmp_path / "out", **OPTIONS | {"up": None})
    heights = [row for row in results.rows if row.trait == "plant_height"]
    assert heights[2].value == pytest.approx(heights[0].value, rel=0.03)
    assert [row.flag.count("up axis estimated") for row in heights] == [1, 1, 1]
    assert results.notes == [
        "without --up, up was estimated as +y: all scans",
        "up was taken from the plant's other scans: a_D02",
    ]


def test_a_file_with_its_own_classes_needs_no_options_and_no_torch(bush, tmp_path):
    plantcept.write(bush, tmp_path / "a.ply")
    script = (
        "import sys, plantcept; rows = plantcept.measure(sys.argv[1], out=sys.argv[2]).rows\n"
        "assert {row.organ_id for row in rows if row.organ == 'leaflet'} == {5, 6, 7} and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.ply", tmp_path / "out"], check=True)


@pytest.mark.parametrize(("options", "leaves"), [({}, 7), ({"leaflets": True}, 5), ({"crop": "soybean"}, 5)])
def test_a_users_ids_stay_leaves_unless_an_option_or_the_crop_says_otherwise(bush, tmp_path, options, leaves):
    if "crop" in options and "soybean" not in registry.names("crops"):
        pytest.skip("plantcept-soybean is not installed")
    classes = [replace(each, name=each.name.removesuffix("let")) for each in bush.classes]
    plantcept.write(replace(bush, classes=tuple(classes)), tmp_path / "a.ply")
    results = plantcept.measure(tmp_path / "a.ply", out=tmp_path / "out", **options)
    assert (values(results, "leaf_count"), values(results, "leaflet_count")) == ([leaves], [7])


@pytest.mark.parametrize("crop", [None, "potato"])
def test_the_blades_that_segment_wrote_are_gathered_whatever_the_crops_dataset_labels(bush, tmp_path, crop):
    if crop and crop not in registry.names("crops"):
        pytest.skip(f"plantcept-{crop} is not installed")
    classes = tuple(replace(each, name=each.name.removesuffix("let")) for each in bush.classes)
    beliefs = {f"class_{each.id}_{each.name}": (bush.segment == each.id) * 1.0 for each in classes}
    segmented = replace(bush, classes=classes, fields=beliefs | {"confidence": np.ones(len(bush))})
    plantcept.write(segmented, tmp_path / "a.ply")
    results = plantcept.measure(tmp_path / "a.ply", out=tmp_path / "out", crop=crop)
    assert (values(results, "leaf_count"), values(results, "leaflet_count")) == ([5], [7])


def test_a_model_measures_what_segment_writes(trained, series, tmp_path):
    run, scan = replace(trained, simulated=True, leaf_instance="leaflet"), series / "a_D02.txt"
    direct = plantcept.measure(scan, weights=run, unit="mm", up="+y", out=tmp_path / "one")
    files = plantcept.segment(scan, weights=run, unit="mm", up="+y", out=tmp_path / "labelled")
    assert plantcept.measure(files, leaflets=True, out=tmp_path / "two").rows == direct.rows
    assert len(values(direct, "leaf_area")) == 3
    assert "simulated" in direct.notes[1]
