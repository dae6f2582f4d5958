from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from plyfile import PlyData

import plantcept
from plantcept import PlantceptError


def test_the_output_has_every_row_in_place_and_trains_again(trained, seedling, save, quick, tmp_path):
    cloud = seedling(60)
    cloud = replace(cloud, coord=cloud.coord / 1000 + [665187, 5648349, 240])
    scan = save(cloud, tmp_path / "a.txt")
    (path,) = plantcept.segment(scan, weights=trained.folder, out=tmp_path / "out", picture=True)
    ply = PlyData.read(path)
    assert (path.name, ply.byte_order, [element.name for element in ply]) == ("a.ply", "<", ["vertex"])
    vertex = ply["vertex"]
    assert np.array_equal(np.c_[vertex["x"], vertex["y"], vertex["z"]], cloud.coord)
    assert np.mean(vertex["scalar_segment"] == cloud.segment) > 0.95
    assert set(vertex["scalar_instance"]) == {-1, 0, 1, 2}
    assert np.array_equal(vertex["scalar_column_4"], np.maximum(cloud.segment, cloud.instance))
    assert Image.open(path.with_suffix(".png")).width > 600
    assert quick(path, labels=None).classes == trained.classes


def test_a_bad_scan_stops_no_other(trained, seedling, save, tmp_path):
    save(seedling(0), tmp_path / "in" / "good.txt")
    (tmp_path / "in" / "empty.ply").touch()
    with pytest.raises(PlantceptError, match=r"1 of 2 scans failed:\n.*empty.ply: the file is empty"):
        plantcept.segment(tmp_path / "in", weights=trained, out=tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["good.ply"]


def test_its_own_output_is_renewed_but_a_corrected_one_is_kept(trained, seedling, save, tmp_path):
    def segment(**options):
        return plantcept.segment(tmp_path, weights=trained, out=tmp_path / "out", **options)

    save(seedling(0), tmp_path / "a.txt")
    segment()
    save(seedling(1, points=500), tmp_path / "a.txt")
    (path,) = segment()
    assert len(plantcept.read(path)) == 500
    corrected = path.read_bytes().replace(b"element vertex", b"comment Created by CloudCompare\nelement vertex", 1)
    path.write_bytes(corrected)
    with pytest.raises(PlantceptError, match="another program"):
        segment()
    assert path.read_bytes() == corrected
    assert segment(overwrite=True)[0].read_bytes() != corrected


def test_an_output_never_replaces_an_input(trained, seedling, tmp_path):
    plantcept.write(seedling(0), tmp_path / "in" / "a.ply")
    (tmp_path / "alias").symlink_to(tmp_path / "in")
    for out in ("in", "alias"):
        with pytest.raises(PlantceptError, match="is an input"):
            plantcept.segment(tmp_path / "in", weights=trained, out=tmp_path / out, overwrite=True)
