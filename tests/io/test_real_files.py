import json
import re

import laspy
import numpy as np
import pytest

from plantcept import OrganClass, PlantceptError
from plantcept.io import SUFFIXES, read, write
from plantcept.io.crs import is_in_degrees
from plantcept.io.table import plain_name

NORMALS = {"nx", "ny", "nz", "normal_x", "normal_y", "normal_z"}
OUR_NAMES = {"col6": "column_7", "col7": "column_8"}
OUR_SPLAT_NAMES = {"alpha": "opacity", "rotation": "rot", "sh": "f_rest"}


def assert_same_fields(cloud, name, facts):
    expected, found = {plain_name(field) for field in facts["extra_fields"]}, set(cloud.fields)
    if not name.startswith("obj/"):
        assert (cloud.normal is not None) == (bool(expected & NORMALS) and "3dgs" not in name)
    expected = {OUR_NAMES.get(field, field) for field in expected - NORMALS}
    if name.startswith("splat/"):
        expected = {"f_dc", *(OUR_SPLAT_NAMES.get(field, field) for field in expected)}
    if name.startswith(("splat/", "las/", "pcd/")):
        found = {re.sub(r"^input_|_\d+$", "", field) for field in found}
    standard = set(facts.get("standard_fields", ()))
    assert found - standard == expected - standard and found >= expected


def assert_matches(cloud, name, facts):
    finite = np.isfinite(cloud.coord).all(axis=1)
    coord = cloud.coord[finite]
    assert (len(cloud), len(coord)) == (facts["records"], facts["points"])
    expected = [facts["first_point"], facts["bbox_min"], facts["bbox_max"]]
    np.testing.assert_allclose([coord[0], coord.min(axis=0), coord.max(axis=0)], expected, rtol=1e-7, atol=1e-9)
    assert (cloud.color is not None) == (facts["has_colour"] and facts["colour_raw_max"] > 0)
    if cloud.color is not None:
        np.testing.assert_allclose(cloud.color[finite].mean(axis=0, dtype=float), facts["mean_rgb_0_1"], atol=1e-4)
    assert_same_fields(cloud, name, facts)
    for field, counts in facts.get("label_counts", {}).items():
        # A LAS dimension of zeros alone was never filled in, and is left out.
        ids, sizes = np.unique(cloud.fields.get(plain_name(field), np.zeros(len(cloud))), return_counts=True)
        assert {str(int(each)): size for each, size in zip(ids, sizes, strict=True)} == counts
    if "points_with_alpha_over_half" in facts:
        assert (cloud.fields["opacity"] > 0).sum() == facts["points_with_alpha_over_half"]
    assert is_in_degrees(cloud) == ("degrees" in name)


def test_samples_match_what_other_readers_found(real_data):
    samples = json.loads((real_data / "formats/expected.json").read_text())
    assert len(samples) >= 54
    for name, facts in samples.items():
        try:
            assert_matches(read(real_data / "formats" / name), name, facts)
        except AssertionError as error:
            error.add_note(name)
            raise


@pytest.mark.parametrize(
    ("name", "unit", "crs"),
    [
        ("v14_pf8_rgb16_extra.laz", "m", 'PROJCRS["RGF93'),
        ("v14_pf6_evlr.laz", "ft", 'PROJCS["NAD83'),
        ("v14_copc.laz", None, "COMPD_CS["),  # heights in feet
        ("v12_colour_fields_zero.laz", "m", "GeoTIFF {"),
        ("v12_degrees.las", None, "EPSG:4326"),
        ("v12_rgb16.las", None, "None"),
        ("v14_extra_bytes.las", None, "None"),
    ],
)
def test_las_samples_keep_their_frame_and_dimensions(real_data, tmp_path, name, unit, crs):
    source, copy = real_data / "formats/las" / name, tmp_path / name
    cloud = read(source)
    assert cloud.unit == unit and str(cloud.crs).startswith(crs)
    write(cloud, copy)
    before, after = laspy.read(source), laspy.read(copy)
    np.testing.assert_allclose(after.xyz, before.xyz, rtol=0, atol=1e-10 if "degrees" in name else 1e-5)
    for dimension in {*before.point_format.standard_dimension_names} - {*"XYZ", "red", "green", "blue"}:
        if np.any(before[dimension]):
            np.testing.assert_array_equal(after[dimension], before[dimension])
    after.vlrs = [record for record in after.vlrs if record.user_id != "plantcept"]
    after.write(copy)
    assert (read(copy).unit, read(copy).crs) == (cloud.unit, cloud.crs)


def test_every_scan_opens_and_no_label_becomes_a_feature(real_data):
    paths = [path for path in real_data.rglob("*") if path.suffix in SUFFIXES and path.suffix != ".csv"]
    paths = [path for path in paths if "formats" not in path.relative_to(real_data).parts]
    assert paths
    for path in paths:
        cloud = read(path)
        assert len(cloud) > 0 and cloud.segment is None and not is_in_degrees(cloud), path
        if path.suffix == ".txt":
            is_coloured = path.parent.match("maize-potted/raw")
            assert (cloud.color is not None) == is_coloured, path
            assert bool(cloud.fields) != is_coloured, path


def test_soybean_needs_its_two_label_columns_named(real_data):
    path = min((real_data / "soybean/train").iterdir())
    with pytest.raises(PlantceptError, match="column=5,instance_column=4"):
        read(path, labels="stem=0,leaf=1")
    cloud = read(path, labels="stem=0,leaf=1,column=5,instance_column=4")
    assert cloud.classes[1] == OrganClass("leaf", 1, counted=True)
    np.testing.assert_array_equal(np.c_[cloud.instance, cloud.segment], np.loadtxt(path)[:, 3:])
