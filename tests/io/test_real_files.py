import json

import numpy as np
import pytest

from plantcept import OrganClass, PlantceptError
from plantcept.io import read
from plantcept.io.table import plain_name


def test_samples_match_what_other_readers_found(real_data):
    samples = json.loads((real_data / "formats/expected.json").read_text())
    samples = {name: facts for name, facts in samples.items() if name.startswith(("ply/", "text/"))}
    assert len(samples) >= 25
    for name, facts in samples.items():
        cloud = read(real_data / "formats" / name)
        assert len(cloud) == facts["records"], name
        found = [cloud.coord[0], cloud.coord.min(axis=0), cloud.coord.max(axis=0)]
        expected = [facts["first_point"], facts["bbox_min"], facts["bbox_max"]]
        np.testing.assert_allclose(found, expected, rtol=1e-7, err_msg=name)
        assert (cloud.color is not None) == facts["has_colour"], name
        if facts["has_colour"]:
            mean = cloud.color.mean(axis=0, dtype=float)
            np.testing.assert_allclose(mean, facts["mean_rgb_0_1"], atol=1e-4, err_msg=name)
        extra = {plain_name(field) for field in facts["extra_fields"]}
        assert (cloud.normal is not None) == ("nx" in extra and "3dgs" not in name), name
        extra = {"column_7", "column_8"} if "col6" in extra else extra - {"nx", "ny", "nz"}
        assert set(cloud.fields) == extra, name
        for field, counts in facts.get("label_counts", {}).items():
            ids, sizes = np.unique(cloud.fields[plain_name(field)].astype(int), return_counts=True)
            assert dict(zip(map(str, ids), sizes, strict=True)) == counts, name


def test_every_scan_opens_and_no_label_becomes_a_feature(real_data):
    paths = [path for path in real_data.rglob("*") if path.suffix in (".txt", ".ply")]
    paths = [path for path in paths if "formats" not in path.relative_to(real_data).parts]
    assert paths
    for path in paths:
        cloud = read(path)
        assert len(cloud) > 0 and cloud.segment is None, path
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
