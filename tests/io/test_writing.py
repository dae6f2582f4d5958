import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.io import class_field, read, was_written_here, write

SUFFIXES = [".ply", ".las", ".laz", ".txt", ".csv", ""]
WORDS = [["leaf", "Blüte 2", "", 'a,"b"', "=1+1"], ["007", "1.50"], [" two\nlines", "x"]]
CLASSES = (
    OrganClass("Main Stem", 7),
    OrganClass("leaf", 3, counted=True),
    OrganClass("Blüte_2,%41", 0, counted=True),
    OrganClass("absent, with a name too long for LAS", 99),
)


def random_cloud(seed):
    rng = np.random.default_rng(seed)
    segment = rng.permutation(np.r_[3, 0, rng.choice([7, 3, 0, -1, -2], rng.integers(300))])
    count = len(segment)
    coord = rng.normal(size=(count, 3)) + np.array([665187, 5648349, 240])
    coord[segment == -1] = np.nan
    fields = {name: rng.integers(0, 100, count).astype(name) for name in ("int8", "uint16", "uint32", "uint64")}
    fields |= {name: rng.normal(size=count).astype(name) for name in ("float16", "float32", "float64")}
    fields |= {"large": rng.integers(-(2**53), 2**53, count), "field_flag": rng.random(count) < 0.5}
    fields |= {"stamp": rng.integers(2**62, 2**64, count, np.uint64), "note": rng.choice(WORDS[seed % 3], count)}
    fields |= {"intensity": rng.normal(size=count), "classification": rng.integers(0, 40, count), "color": segment}
    levels = (255, 65535)[seed // 2 % 2]
    return Cloud(
        coord,
        color=(rng.integers(0, levels + 1, (count, 3)) / levels).astype(np.float32) if seed % 2 else None,
        normal=rng.normal(size=(count, 3)).astype(np.float32) if seed % 3 else None,
        segment=segment,
        instance=np.where(np.isin(segment, (3, 0)), rng.integers(0, 10**6, count), -1),
        fields=fields,
        classes=CLASSES,
        unit=("mm", "m", None)[seed % 3],
        up="-y",
        crs='PROJCS["Gauß  3",\n  UNIT["metre",1]]',
    )


def round_trip(cloud, folder, suffix=".ply", **options):
    write(cloud, folder / f"out{suffix}")
    return read(folder / f"out{suffix}", **options)


def assert_same_labels(found, cloud):
    assert found.classes == cloud.classes
    np.testing.assert_array_equal(found.segment, cloud.segment)
    np.testing.assert_array_equal(found.instance, cloud.instance)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("seed", range(12))
def test_round_trip(tmp_path, seed, suffix):
    cloud = random_cloud(seed)
    found = round_trip(cloud, tmp_path, suffix)
    assert was_written_here(tmp_path / f"out{suffix}")
    assert_same_labels(found, cloud)
    assert (found.unit, found.up, found.crs) == (cloud.unit, cloud.up, cloud.crs)
    tolerance = (1e-4 if cloud.unit == "mm" else 1e-7) if suffix in (".las", ".laz") else 0
    np.testing.assert_allclose(found.coord, cloud.coord, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(found.normal, cloud.normal)
    if cloud.color is None:
        assert found.color is None
    else:
        np.testing.assert_allclose(found.color, cloud.color, rtol=0, atol=2e-7)
    assert {*found.fields} == {*cloud.fields, "segment", "instance", *map(class_field, CLASSES)}
    for name, values in cloud.fields.items():
        kept = found.fields[name].astype(values.dtype) if values.dtype.kind == "f" else found.fields[name]
        assert kept.tolist() == values.tolist(), name
    assert {*round_trip(found, tmp_path, suffix).fields} == {*found.fields}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("coord", [[[1.5, 2, 3]], [[np.nan] * 3] * 2, [[0, 0, 0], [np.inf, 1, 2], [3, np.nan, 1e12]]])
def test_odd_coordinates_come_back(tmp_path, suffix, coord):
    np.testing.assert_allclose(round_trip(Cloud(np.array(coord)), tmp_path, suffix).coord, coord, rtol=0, atol=1e-7)


@pytest.mark.parametrize("suffix", [".txt", ".csv"])
def test_numpy_reads_the_text(tmp_path, suffix):
    cloud = replace(random_cloud(0), fields={})
    write(cloud, tmp_path / f"out{suffix}")
    rows = np.loadtxt(tmp_path / f"out{suffix}", delimiter="," if suffix == ".csv" else None, skiprows=1, comments="//")
    np.testing.assert_array_equal(rows[:, :5], np.c_[cloud.coord, cloud.segment, cloud.instance])


def test_colour_painted_in_an_editor_wins_over_the_deep_channels(tmp_path):
    write(Cloud(np.eye(3), color=np.full((3, 3), 0.3)), tmp_path / "out.ply")
    ply = PlyData.read(tmp_path / "out.ply", mmap=False)
    ply["vertex"]["red"][0] = 255
    ply.write(tmp_path / "out.ply")
    assert read(tmp_path / "out.ply").color[0, 0] == 1


def test_layout_as_another_reader_sees_it(tmp_path):
    cloud = replace(random_cloud(1), classes=CLASSES[:2], fields={"Point Source": random_cloud(1).segment})
    cloud = replace(cloud, segment=np.where(cloud.segment == 0, 7, cloud.segment))
    write(cloud, tmp_path / "out.ply")
    ply = PlyData.read(tmp_path / "out.ply")
    assert (ply.text, ply.byte_order, len(ply.elements)) == (False, "<", 1)
    vertex = ply["vertex"].data
    assert " ".join(vertex.dtype.names) == (
        "x y z red green blue nx ny nz scalar_segment scalar_instance "
        "scalar_class_7_%4dain%20%53tem scalar_class_3_leaf scalar_point_source"
    )
    np.testing.assert_array_equal(vertex["y"], cloud.coord[:, 1])
    np.testing.assert_array_equal(vertex["scalar_class_3_leaf"], cloud.segment == 3)


@pytest.mark.parametrize("suffix", [".ply", ".txt"])
def test_labels_survive_without_comments_and_with_float_scalars(tmp_path, suffix):
    cloud = random_cloud(0)
    write(cloud, tmp_path / "out.ply")
    vertex = PlyData.read(tmp_path / "out.ply")["vertex"].data
    vertex = vertex.astype([(name, "f4" if "scalar" in name else "f8") for name in vertex.dtype.names])
    path = tmp_path / f"saved{suffix}"
    if suffix == ".ply":
        PlyData([PlyElement.describe(vertex, "vertex")]).write(path)
    else:
        header = " ".join(name.removeprefix("scalar_") for name in vertex.dtype.names)
        np.savetxt(path, vertex, "%.6f", header=header, comments="//")
    assert_same_labels(read(path), cloud)


def test_probabilities_fill_the_class_fields(tmp_path):
    cloud = random_cloud(0)
    probability = np.linspace(0, 1, len(cloud), dtype=np.float32)
    found = round_trip(replace(cloud, fields={class_field(CLASSES[0]): probability}), tmp_path)
    np.testing.assert_array_equal(found.fields[class_field(CLASSES[0])], probability)


def test_clashing_fields_are_kept_under_other_names(tmp_path):
    cloud = random_cloud(0)
    names = ["segment", "Instance", "x", "input_segment", "class_5_old"]
    fields = {name: np.full(len(cloud), value) for value, name in enumerate(names)}
    found = round_trip(replace(cloud, fields=fields), tmp_path)
    assert_same_labels(found, cloud)
    kept = ["input_segment", "input_instance", "input_x", "input_input_segment", "input_class_5_old"]
    assert [found.fields[name][0] for name in kept] == [0, 1, 2, 3, 4]


def test_the_inputs_labels_string_also_reads_the_output(tmp_path):
    (tmp_path / "in.txt").write_text("1 1 1 2\n2 2 2 3\n3 3 3 4\n")
    cloud = read(tmp_path / "in.txt", labels="stem=2,leaf=3+")
    assert_same_labels(round_trip(cloud, tmp_path, labels="stem=2,leaf=3+"), cloud)


def test_an_id_added_by_an_editor_stops_only_what_needs_labels(tmp_path):
    write(Cloud(np.eye(3), segment=np.array([3, 3, 3]), classes=CLASSES[1:2]), path := tmp_path / "out.ply")
    ply = PlyData.read(path, mmap=False)
    ply["vertex"]["scalar_segment"][2] = 5
    ply.write(path)
    assert read(path).segment is None
    assert read(path, labels="leaf=3,pot=5").segment.tolist() == [3, 3, 5]


def test_a_bare_cloud_stays_bare_and_wide_fields_are_split(tmp_path):
    found = round_trip(Cloud(np.eye(3), fields={"uv": np.arange(6).reshape(3, 2)}), tmp_path)
    assert (found.segment, found.instance, found.classes, found.unit) == (None, None, (), None)
    assert {name: list(values) for name, values in found.fields.items()} == {
        "uv_0": [0, 2, 4],
        "uv_1": [1, 3, 5],
    }


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("room", [100, 100_000])
def test_a_full_disk_leaves_the_old_output_alone(tmp_path, suffix, room):
    resource = pytest.importorskip("resource")
    write(random_cloud(0), tmp_path / f"out{suffix}")
    before = contents(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(PlantceptError, match=f"out{suffix}: File too large"):
            write(Cloud(np.random.default_rng(0).random((60_000, 3))), tmp_path / f"out{suffix}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before and len([*tmp_path.iterdir()]) == 1


@pytest.mark.parametrize("name", ["out.laz", "out"])
def test_a_kill_leaves_nothing_under_the_final_name(tmp_path, name):
    code = (
        "import os, sys, numpy, plantcept.io; os.fsync = lambda descriptor: os._exit(9); "
        "plantcept.io.write(plantcept.Cloud(numpy.eye(3)), sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path / name]).returncode == 9
    assert [path.name.endswith(".partial") for path in tmp_path.iterdir()] == [True]


@pytest.mark.parametrize("suffix", [".ply", ".las", ""])
def test_writing_never_copies_the_cloud(tmp_path, suffix):
    def peak(count):
        coord = np.random.default_rng(0).random((count, 3))
        cloud = Cloud(coord, color=coord, segment=np.full(count, 3), classes=CLASSES)
        tracemalloc.start()
        write(cloud, tmp_path / f"out{suffix}")
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(1_000_000) - peak(600_000) < 400_000 * 20


def test_other_formats_are_refused_by_name(tmp_path):
    with pytest.raises(PlantceptError, match=r"out\.pcd: .*\.ply \.las"):
        write(Cloud(np.eye(3)), tmp_path / "out.pcd")
    assert not any(tmp_path.iterdir())


def test_files_and_scores_need_neither_torch_nor_numba():
    code = "import sys, plantcept.io, plantcept.metrics; assert not {'torch', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("suffix", [".ply", ".laz", ".csv"])
def test_a_field_may_have_a_colon_in_its_name(tmp_path, suffix):
    (tmp_path / "paraview.csv").write_text("Points:0,Points:1,Points:2,Velocity:0\n1,2,3,0.5\n4,5,6,1.5\n")
    write(read(tmp_path / "paraview.csv"), tmp_path / f"a{suffix}")
    assert read(tmp_path / f"a{suffix}").fields["velocity:0"].tolist() == [0.5, 1.5]
