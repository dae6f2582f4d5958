from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import Cloud
from plantcept.cli import main


def values(results, trait):
    return [row.value for row in results.rows if row.trait == trait]


def test_a_labelled_row_is_noticed_and_measured_from_the_local_ground(rows, tmp_path):
    cloud, _, heights = rows(1, 6)
    # The scanner missed the lowest part of each stem.
    is_hidden = (cloud.fields["truth"] >= 0) & (cloud.coord[:, 2] - 0.12 * cloud.coord[:, 0] < 40)
    plantcept.write(cloud[~is_hidden], path := tmp_path / "row.ply")
    results = plantcept.measure(path, out=(out := tmp_path / "out"))
    assert values(results, "plant_height") == pytest.approx(heights, abs=8)
    assert [each.plant for each in results.positions] == [f"row/plant_000{n}" for n in range(1, 7)]
    assert any("--no-plot" in note for note in results.notes) and "row/plant_0006" in (out / "report.html").read_text()
    assert (out / "positions.csv").exists()

    main(["measure", str(path), "--no-plot", "--out", str(out)])
    assert (out / "traits.csv").read_text().count("plant_height") == 1 and not (out / "positions.csv").exists()


def test_plants_are_followed_grouped_and_compared_without_a_model(rows, tmp_path):
    for seed, bed in enumerate(["dry", "wet"]):
        cloud, _, heights = rows(1, 4, seed)
        plantcept.write(cloud[cloud.fields["truth"] != 0], tmp_path / "in" / f"{bed}_D10.ply")
        plantcept.write(replace(cloud, coord=cloud.coord * [1, 1, 1.5]), tmp_path / "in" / f"{bed}_D20.ply")
    (tmp_path / "groups.csv").write_text("plant,water\ndry,little\nwet,much\n")
    (tmp_path / "ruler.csv").write_text(f"plant,date,plant_height (mm)\nwet/plant_0002,D10,{heights[2]}\n")
    tables = {"groups": tmp_path / "groups.csv", "reference": tmp_path / "ruler.csv"}
    results = plantcept.measure(tmp_path / "in", plot=True, up="+z", **tables, out=tmp_path / "out")

    rates = {each.plant: each.rate for each in results.curves if each.trait == "plant_height"}
    assert len(rates) == 6 and [rates[f"wet/plant_000{n}"] for n in "123"] == pytest.approx(heights[1:] / 20, abs=1)
    compared = [each for each in results.comparisons if each.trait == "plant_height"]
    sizes = {each.date: [group.plants for group in each.groups] for each in compared}
    assert (sizes["D10"], sizes["D20"]) == ([3, 3], [4, 4])
    assert [(each.n, each.rmse < 8) for each in results.agreements] == [(1, True)]


def test_segment_labels_a_row_plant_by_plant(seedling, trained, tmp_path):
    plants = [seedling(seed, 1500) for seed in range(6)]
    coord = np.vstack([plant.coord + np.array([60 * at, 0, 0]) for at, plant in enumerate(plants)])
    plantcept.write(replace(Cloud(np.vstack([coord, [[np.nan] * 3]])), up="+y"), path := tmp_path / "row.ply")
    found = plantcept.read(plantcept.segment(path, weights=trained, out=tmp_path / "out")[0])

    ids = found.fields["plant_id"]
    assert (ids[-1], found.segment[-1]) == (-1, -1) and len(np.unique(np.median(ids[:-1].reshape(6, -1), axis=1))) == 6
    assert np.mean(found.segment[:-1] == np.concatenate([plant.segment for plant in plants])) > 0.85
    leaves = np.unique(found.instance[found.instance >= 0])
    assert len(leaves) >= 12 and all(len(np.unique(ids[found.instance == leaf])) == 1 for leaf in leaves)
    for results in (
        plantcept.measure(path, weights=trained, out=tmp_path / "direct"),
        plantcept.measure(tmp_path / "out", out=tmp_path / "later"),
    ):
        assert values(results, "leaf_count") == pytest.approx([3] * 6, abs=1)
