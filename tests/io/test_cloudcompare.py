import os
import shutil
import subprocess
from dataclasses import replace

import laspy
import numpy as np
import pytest
from plyfile import PlyData, PlyElement
from scipy.spatial.transform import Rotation

from plantcept import Cloud, OrganClass, PlantceptError, read, write
from plantcept.io import Chunks

CLASSES = OrganClass("stem", 0), OrganClass("blueberry", 1, counted=True), OrganClass("tiny_leaf", 2, counted=True)
WKT = 'PROJCS["Feld Süd",' + ",".join(f'PARAMETER["number_{each}",{each}]' for each in range(150)) + "]"


@pytest.fixture
def cloud():
    rng = np.random.default_rng(0)
    segment = rng.integers(0, 3, 2000)
    instance = np.where(segment > 0, 2 * segment + rng.integers(0, 2, 2000), -1)
    fields = {"confidence": rng.random(2000), "predicted": rng.random(2000)}
    coord = rng.random((2000, 3)) * 100
    return Cloud(coord, segment=segment, instance=instance, classes=CLASSES, fields=fields, unit="mm", up="+z", crs=WKT)


@pytest.fixture
def resaved(tmp_path):
    """Opens a file in CloudCompare, does these steps, and saves it as PLY."""
    if shutil.which("CloudCompare") is None:
        pytest.skip("CloudCompare is not installed")

    def run(path, *steps):
        words = ["-SILENT", "-AUTO_SAVE", "OFF", "-O", path.name, *steps, "-C_EXPORT_FMT", "PLY"]
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        command = ["CloudCompare", *words, "-SAVE_CLOUDS", "FILE", "saved.ply"]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, timeout=60)
        return tmp_path / "saved.ply"

    return run


def with_comments_of(original, saved):
    """From version 2.12, CloudCompare keeps a file's comments."""
    ply = PlyData.read(saved, mmap=False)
    ply.comments = [*PlyData.read(original).comments, *ply.comments]
    ply.write(saved)
    return saved


def frame(cloud):
    return cloud.unit, cloud.up, cloud.crs


@pytest.mark.parametrize("suffix", [".ply", ".csv"])
@pytest.mark.parametrize("has_color", [False, True])
def test_labels_and_fields_survive(cloud, resaved, tmp_path, suffix, has_color):
    cloud = replace(cloud, color=np.full((2000, 3), 0.2) if has_color else None)
    write(cloud, path := tmp_path / f"a{suffix}")
    for back in (read(path), read(resaved(path))):
        assert back.classes == CLASSES and back.normal is None and (back.color is not None) == has_color
        assert np.array_equal(back.segment, cloud.segment) and np.array_equal(back.instance, cloud.instance)
        assert np.allclose(back.fields["predicted"], cloud.fields["predicted"], atol=1e-6)
        assert "class_1_blueberry" in back.fields and not any("spacer" in name for name in back.fields)


def test_no_column_of_plain_text_becomes_a_colour_or_normal(cloud, resaved, tmp_path):
    write(cloud, tmp_path / "a.txt")
    back = read(resaved(tmp_path / "a.txt"))
    assert back.color is None and back.normal is None


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        (np.eye(3), ("mm", "+z", WKT)),
        (np.eye(3) / 1000, (None, "+z", None)),
        (np.eye(3) * 1.02, (None, "+z", None)),
        (Rotation.from_euler("x", 3, degrees=True).as_matrix(), ("mm", None, None)),
        (Rotation.from_euler("z", 40, degrees=True).as_matrix(), ("mm", "+z", None)),
    ],
    ids=["untouched", "in metres", "scaled a little", "levelled", "turned about up"],
)
def test_the_frame_holds_as_far_as_the_points_stayed(cloud, resaved, tmp_path, matrix, expected):
    write(cloud, path := tmp_path / "a.ply")
    np.savetxt(tmp_path / "move.txt", np.block([[matrix, np.zeros((3, 1))], [0, 0, 0, 1]]), fmt="%.12f")
    saved = with_comments_of(path, resaved(path, "-APPLY_TRANS", "move.txt"))
    assert frame(read(saved)) == frame(Chunks(saved, rows=300).sample) == expected


def test_cropping_keeps_the_frame(cloud, resaved, tmp_path):
    write(cloud, path := tmp_path / "a.ply")
    back = read(with_comments_of(path, resaved(path, "-CROP", "0:0:0:50:50:100")))
    assert len(back) < 700 and frame(back) == frame(cloud)


@pytest.mark.parametrize(("scale", "expected"), [(1, ("mm", "+z", WKT)), (0.1, (None, None, None))])
def test_a_script_that_deletes_and_shuffles_points_keeps_the_frame_unless_it_scales(cloud, tmp_path, scale, expected):
    write(cloud, path := tmp_path / "a.ply")
    ply = PlyData.read(path, mmap=False)
    kept = np.random.default_rng(0).permutation(ply["vertex"].data)[:900]
    for axis in "xyz":
        kept[axis] *= scale
    PlyData([PlyElement.describe(kept, "vertex")], comments=ply.comments).write(path)
    assert frame(read(path)) == frame(Chunks(path, rows=300).sample) == expected


def test_a_frame_without_checked_points_holds_until_cloudcompare_saves_it(cloud, tmp_path):
    write(cloud, path := tmp_path / "a.ply")
    ply = PlyData.read(path, mmap=False)
    for extra, expected in (([], "mm"), (["Created by CloudCompare v2.13"], None)):
        ply.comments = ["Written by plantcept", 'plantcept unit "mm"', *extra]
        ply.write(path)
        assert read(path).unit == expected


def test_las_points_are_first_returns_unless_the_scan_says_otherwise(cloud, tmp_path):
    write(cloud, path := tmp_path / "a.las")
    las = laspy.read(path)
    assert {*np.asarray(las.return_number), *np.asarray(las.number_of_returns)} == {1}
    assert las.header.number_of_points_by_return[0] == 2000 and "return_number" not in read(path).fields
    write(replace(cloud, fields={"return_number": np.full(2000, 2), "number_of_returns": np.full(2000, 3)}), path)
    assert {*np.asarray(laspy.read(path).return_number)} == {2}


def test_an_id_without_a_class_is_refused(cloud, tmp_path):
    with pytest.raises(PlantceptError, match=r"ids that classes lacks \(2\)"):
        write(replace(cloud, classes=CLASSES[:2]), tmp_path / "a.ply")
