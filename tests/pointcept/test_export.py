from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import PlantceptError, ScansFailedError
from plantcept.cli import main
from plantcept.experiment.source import open_source
from plantcept.pointcept.config_reader import entry, read_config
from plantcept.workflows.export_pointcept import export_pointcept

LABELS = "stem=2,leaf=3+"


def test_scans_are_split_by_plant_stood_up_and_put_in_metres(scans, tmp_path):
    out = tmp_path / "out"
    assert main(["export-pointcept", str(scans), "--labels", LABELS, "--unit", "mm", "--out", str(out)]) == 0
    plants = {split: {each.name[:6] for each in (out / split).iterdir()} for split in ("train", "val", "test")}
    assert plants == {
        "train": {"plant0", "plant1", "plant3", "plant4"},
        "val": {"plant2"},
        "test": {"plant5", "plant6"},
    }
    x, y, z, label = np.loadtxt(scans / "test" / "plant5_D04.txt").T
    coord, segment, instance = (
        np.load(out / f"test/plant5_D04/{name}.npy") for name in ("coord", "segment", "instance")
    )
    np.testing.assert_allclose(coord, np.c_[x, -z, y] / 1000, atol=1e-12)
    assert np.array_equal(segment, label > 2) and np.array_equal(instance, label - 3)

    config = read_config(out / "config.py")
    assert entry(config, "data.names") == ["stem", "leaf"] and entry(config, "model.backbone.in_channels") == 3
    assert entry(config, "plantcept.trained_plants") == sorted(plants["train"])
    assert 0.0005 < entry(config, "data.test.test_cfg.voxelize.grid_size") < 0.002  # points lie about 1 mm apart
    back = open_source(out)
    assert sorted((scan.plant, scan.date) for scan in back.scans) == [
        (f"plant{plant}", day) for plant in range(7) for day in ("D02", "D04")
    ]
    assert np.array_equal(back.read(next(s for s in back.scans if "plant5_D04" in s.name)).segment, label.clip(max=3))


def test_awkward_scans_become_samples_that_pointcept_can_read(seedling, tmp_path):
    for number, name in enumerate(["a/scan", "b/scan", "a_Scan"]):
        cloud = seedling(number)
        coord = np.where(np.arange(700)[:, None] == 5, np.nan, cloud.coord if number else cloud.coord[:, [1, 0, 2]])
        painted = replace(cloud, coord=coord * 1000**number, color=np.eye(3)[cloud.segment - 2])
        plantcept.write(painted, tmp_path / "scans" / f"{name}.ply")
    (tmp_path / "scans" / "broken.ply").write_text("ply\n")
    with pytest.raises(ScansFailedError, match="broken") as failure:
        export_pointcept(tmp_path / "scans", out=tmp_path / "out", model="PT-v3m1")
    samples = sorted((tmp_path / "out" / "train").iterdir())
    assert len({each.name.lower() for each in samples}) == 3
    assert [np.isfinite(np.load(each / "coord.npy")).sum() for each in samples] == [3 * 699] * 3
    config = read_config(failure.value.result)
    assert entry(config, "data.val.split") == "train" and not entry(config, "plantcept.upright")
    assert entry(config, "data.train.transform")[1]["angle"] == [-1, 1]
    sizing, _, _, grid, *_ = entry(config, "data.val.transform")
    assert sizing["type"] == "NormalizeCoord" and 0.01 < grid["grid_size"] < 0.05
    assert entry(config, "data.val.transform")[-1]["feat_keys"] == ["coord"]  # the paint shows the labels


def test_it_writes_neither_over_files_nor_among_the_scans(scans, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(PlantceptError, match="not an empty folder"):
        export_pointcept(scans, labels=LABELS, out=tmp_path)
    with pytest.raises(PlantceptError, match="among the scans"):
        export_pointcept(scans, labels=LABELS, out=scans / "pointcept")
    assert (tmp_path / "notes.txt").read_text() == "mine"
