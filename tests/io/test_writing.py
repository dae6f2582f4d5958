import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.io import class_field, read, write

CLASSES = (
    OrganClass("Main Stem", 7),
    OrganClass("leaf", 3, counted=True),
    OrganClass("Blüte_2,%41", 0, counted=True),
    OrganClass("absent", 99),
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
    return Cloud(
        coord,
        color=rng.random((count, 3)) if seed % 2 else None,
        normal=rng.normal(size=(count, 3)).astype(np.float32) if seed % 3 else None,
        segment=segment,
        instance=np.where(np.isin(segment, (3, 0)), rng.integers(0, 10**6, count), -1),
        fields=fields,
        classes=CLASSES,
        unit="mm",
        up="-y",
        crs='PROJCS["Gauß  3",\n  UNIT["metre",1]]',
    )


def round_trip(cloud, folder, **options):
    write(cloud, folder / "out.ply")
    return read(folder / "out.ply", **options)


def assert_same_labels(found, cloud):
    assert found.classes == cloud.classes
    np.testing.assert_array_equal(found.segment, cloud.segment)
    np.testing.assert_array_equal(found.instance, cloud.instance)


@pytest.mark.parametrize("seed", range(12))
def test_round_trip(tmp_path, seed):
    cloud = random_cloud(seed)
    found = round_trip(cloud, tmp_path)
    assert_same_labels(found, cloud)
    assert (found.unit, found.up, found.crs) == (cloud.unit, cloud.up, cloud.crs)
    np.testing.assert_array_equal(found.coord, cloud.coord)
    np.testing.assert_array_equal(found.normal, cloud.normal)
    if cloud.color is None:
        assert found.color is None
    else:
        np.testing.assert_allclose(found.color, cloud.color, atol=0.501 / 255)
    for name, values in cloud.fields.items():
        assert found.fields[name].tolist() == values.tolist()


def test_layout_as_another_reader_sees_it(tmp_path):
    cloud = replace(random_cloud(1), classes=CLASSES[:2], fields={"Point Source": random_cloud(1).segment})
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
    cloud = Cloud(np.eye(3), segment=np.array([3, 3, 5]), classes=CLASSES[1:2])
    assert round_trip(cloud, tmp_path).segment is None
    assert round_trip(cloud, tmp_path, labels="leaf=3,pot=5").segment.tolist() == [3, 3, 5]


def test_a_bare_cloud_stays_bare_and_wide_fields_are_split(tmp_path):
    found = round_trip(Cloud(np.eye(3), fields={"uv": np.arange(6).reshape(3, 2)}), tmp_path)
    assert (found.segment, found.instance, found.classes, found.unit) == (None, None, (), None)
    assert {name: list(values) for name, values in found.fields.items()} == {
        "uv_0": [0, 2, 4],
        "uv_1": [1, 3, 5],
    }


@pytest.mark.parametrize("values", [["a", "b", "c"], [2**53 + 1] * 3])
def test_a_field_that_ply_cannot_hold_leaves_the_old_file_alone(tmp_path, values):
    (tmp_path / "out.ply").write_text("old")
    with pytest.raises(PlantceptError, match=r"out\.ply: .*note"):
        write(Cloud(np.eye(3), fields={"note": np.array(values)}), tmp_path / "out.ply")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_files_and_scores_need_neither_torch_nor_numba():
    code = "import sys, plantcept.io, plantcept.metrics; assert not {'torch', 'numba'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
