import csv
from dataclasses import replace

import laspy
import numpy as np
import pytest

import plantcept
from plantcept import Cloud, PlantceptError, ScansFailedError
from plantcept.cli import main
from plantcept.inference import learnt_splitter
from plantcept.inference.segmenter import Segmenter
from plantcept.io.outputs.authorship import CHECKSUMS
from plantcept.labels.plots import GROUND, PLANT
from plantcept.plots import disk

UTM = np.array([512_345.0, 5_412_345.0, 312.0])


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.fixture
def plot(rows, tmp_path):
    plantcept.write(rows(1, 4)[0], path := tmp_path / "plot.ply")
    return path


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_georeferenced_field_keeps_its_coordinates(rows, tmp_path, monkeypatch, on_disk):
    cloud, feet, heights = rows()
    coord, numbered = (cloud.coord / 1000 + UTM).round(4), {"point": np.arange(len(cloud))}
    plantcept.write(Cloud(coord, fields=numbered, unit="m", up="+z", crs="EPSG:32633"), tmp_path / "field.laz")
    if on_disk:
        monkeypatch.setattr(disk, "_LARGEST_IN_MEMORY", 0)
        monkeypatch.setattr(disk, "_CELL_POINTS", 1000)
        monkeypatch.setattr(disk, "read_input", None)
    main(["split", str(tmp_path / "field.laz"), "--out", str(out := tmp_path / "out"), "--picture"])

    assert sorted(path.name for path in out.iterdir()) == ["field", "field.png", CHECKSUMS, "plants.csv"]
    lines = table(out / "plants.csv")
    assert [line["row"] for line in lines] == [*"1111122222"]
    for number, line in enumerate(lines):
        plant = plantcept.read(path := out / f"{line['scan']}.laz")
        assert plant.crs == "EPSG:32633" and len(plant) == int(line["points"])
        np.testing.assert_allclose(laspy.read(path).xyz, coord[plant.fields["point"]], rtol=0, atol=1e-6)
        assert np.mean(cloud.fields["truth"][plant.fields["point"]] == number) > 0.75
        foot = [float(line[f"foot_{axis}"]) for axis in "xyz"]
        np.testing.assert_allclose(foot, feet[number] / 1000 + UTM, rtol=0, atol=0.012)
        assert float(line["height"]) == pytest.approx(heights[number] / 1000, abs=0.006)


def test_a_second_run_replaces_only_its_own_plants(rows, plot, tmp_path):
    plantcept.split(plot, out=(out := tmp_path / "out"))
    (out / "plot" / "notes.md").write_text("mine")
    plantcept.write(rows(1, 3)[0], plot)
    plantcept.split(plot, out=out, format="csv")
    assert sorted(path.name for path in (out / "plot").iterdir()) == ["notes.md", *(f"plant_000{n}.csv" for n in "123")]

    (edited := out / "plot" / "plant_0002.csv").write_text("x,y,z\n1,2,3\n")
    with pytest.raises(PlantceptError, match=r"plant_0002\.csv: saved by another program"):
        plantcept.split(plot, out=out)
    with pytest.raises(PlantceptError, match="is an input"):
        plantcept.split([plot, edited], out=out, overwrite=True)
    assert len(plantcept.split(plot, out=out, overwrite=True)) == 3 and not edited.exists()
    (out / "plants.csv").write_text("plant,cultivar\n")
    with pytest.raises(PlantceptError, match=r"plants\.csv.*would be replaced"):
        plantcept.split(plot, out=out)


def test_a_scan_without_plants_does_not_stop_the_others(plot, tmp_path):
    plantcept.write(Cloud(np.random.default_rng(0).random((900, 3)) * [1, 1, 0]), bare := tmp_path / "bare.ply")
    with pytest.raises(ScansFailedError, match="bare: no plant was found") as error:
        plantcept.split([bare, plot], out=tmp_path / "out")
    assert len(error.value.result) == len(table(tmp_path / "out" / "plants.csv")) == 4


def test_a_trained_model_splits_in_tiles_of_one_scale(rows, tmp_path, monkeypatch):
    """The network's answer is replaced by the truth, so that only the tiling is on trial."""
    for seed in range(2):
        cloud = rows(2, 3, seed)[0]
        truth = cloud.fields["truth"]
        labelled = Cloud(cloud.coord, segment=(truth >= 0).astype(int), instance=truth, classes=(GROUND, PLANT))
        plantcept.write(labelled, tmp_path / "train" / f"plot{seed}.ply")
    run = plantcept.train(tmp_path / "train", steps=1, batch=1, views=1, points=3000, out=tmp_path / "run")

    field, spacings, label = rows(4, 12)[0], [], Segmenter.label
    tree = learnt_splitter.KDTree(disk.FieldInMemory(field).upright(field.coord))

    def oracle(segmenter, sample, predicted):
        spacings.append(np.median(learnt_splitter.KDTree(sample.coord).neighbours(2)[0][:, 1]))
        truth = field.fields["truth"][tree.nearest(sample.coord, 1)[1][:, 0]]
        found = label(segmenter, sample, predicted)
        cloud = replace(found.cloud, segment=(truth >= 0).astype(int), instance=truth)
        return replace(found, cloud=cloud, scores=np.full(48, 0.25))

    monkeypatch.setattr(Segmenter, "label", oracle)
    plantcept.write(Cloud(field.coord), tmp_path / "field.ply")
    positions = plantcept.split(tmp_path / "field.ply", weights=run, out=tmp_path / "out")
    assert len(positions) == 48 and all(each.score == 0.25 and 1000 < each.points < 1350 for each in positions)
    assert len(spacings) > 3 and max(spacings) < 1.25 * min(spacings)
