import numpy as np
import pytest

import plantcept
from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.io import read
from plantcept.labels import parse_labels


def label(text, **fields):
    fields = {name: np.array(values) for name, values in fields.items()}
    count = len(next(iter(fields.values())))
    return parse_labels(text).apply(Cloud(np.zeros((count, 3)), fields=fields))


def test_classes_keep_the_users_ids_and_order():
    assert parse_labels(" leaf = 3 + , Main stem=2, ignore=0,").classes == (
        OrganClass("leaf", 3, counted=True),
        OrganClass("Main stem", 2),
    )


@pytest.mark.parametrize(
    ("text", "ids", "segment", "instance"),
    [
        ("stem=2,leaf=3+", [2, 3, 9], [2, 3, 3], [-1, 3, 9]),
        ("leaf=3-9,fruit=10+", [3, 9, 10, 11], [3, 3, 10, 10], [3, 9, 10, 11]),
        ("pot=99,leaf=2+", [2, 99, 100], [2, 99, 2], [2, -1, 100]),
        ("fruit=50+,leaf=2+", [2, 49, 50, 51], [2, 2, 50, 50], [2, 49, 50, 51]),
        ("stem=1,stem=2", [1, 2], [1, 1], None),
        ("ignore=0,leaf=1+", [0, 1], [-2, 1], [-1, 1]),
        ("leaf=0+", [np.nan, -1, -2, 0], [-2, -1, -2, 0], [-1, -1, -1, 0]),
        ("soil=-1,stem=0,pot=nan", [-1, 0, np.nan], [1, 0, 2], None),
        ("ignore=-1,stem=0", [-1, 0], [-2, 0], None),
        ("stem=2,leaf=3+", np.uint8([2, 255]), [2, 3], [-1, 255]),
    ],
)
def test_ids_become_classes_and_organs(text, ids, segment, instance):
    cloud = label(text, column_4=ids)
    assert cloud.segment.tolist() == segment
    np.testing.assert_array_equal(cloud.instance, instance)
    np.testing.assert_array_equal(cloud.fields["column_4"], ids)


def test_plain_classes_take_organs_from_an_instance_field():
    cloud = label("stem=0,leaf=1,ignore=2", label=[0, 0, 1, 1, 1, 2], instance=[5, 5, 0, 1, np.nan, 7])
    assert cloud.classes == (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))
    assert cloud.instance.tolist() == [5, 5, 0, 1, -1, -1]


@pytest.mark.parametrize(
    "fields",
    [
        {"classification": [0, 1], "point_source_id": [1, 0]},
        {"intensity": [1, 0], "part": [0, 1]},
        {"column_4": [0.3, 0.7], "column_5": [0, 1]},
        {"instance": [1, 0], "part": [0, 1]},
    ],
)
def test_the_label_column_is_found(fields):
    assert label("stem=0,leaf=1", **fields).segment.tolist() == [0, 1]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"label": [0, 255]}, "does not name: 255; add NAME=255"),
        ({"label": [0, -3]}, "does not name: -3"),
        ({"label": [0, 2.5]}, "holds 2.5 at point 2"),
        ({"label": [0, np.inf]}, "holds inf at point 2"),
        ({"intensity": [0, 1]}, "no label column.*column=NAME"),
        ({"label": [0, 1], "class": [1, 1]}, r"label \(2 distinct, 0 to 1\), class \(1 distinct"),
        ({"column_4": [0, 1, 2], "column_5": [0, 1, 1]}, "column=5,instance_column=4"),
        ({"label": [0], "instance": [0], "instance_id": [0]}, "instance_column="),
    ],
)
def test_scans_that_do_not_fit_are_refused_with_the_fix(fields, message):
    with pytest.raises(PlantceptError, match=message):
        label("stem=0,leaf=1", **fields)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no class"),
        ("ignore=0", "names no class"),
        ("stem", "not NAME=ID"),
        ("stem=2.5", "not an id"),
        ("leaf=9-3", "not an id"),
        ("leaf=-1+", "not an id"),
        ("stem=2,leaf=2+", "id 2 is given to both stem and leaf"),
        ("leaf=1-5,fruit=4-9", "id 4 is given to both"),
        ("leaf=1,column=4,column=5", "given twice"),
    ],
)
def test_bad_strings_are_refused(text, message):
    with pytest.raises(PlantceptError, match=message):
        parse_labels(text)


def test_columns_stop_only_a_read_that_needs_them(tmp_path):
    path = tmp_path / "scan.txt"
    path.write_text("1 1 1 4 1\n2 2 2 5 1\n3 3 3 0 0\n")
    assert read(path).segment is None
    with pytest.raises(PlantceptError, match=r"scan\.txt: several columns"):
        read(path, labels="stem=0,leaf=1")
    with pytest.raises(PlantceptError, match=r"asks for column_9.*column_4, column_5"):
        read(path, labels="stem=0,leaf=1,column=9")
    for columns in ("column=5,instance_column=4", "instance_column=4"):
        cloud = read(path, labels=f"stem=0,leaf=1,{columns}")
        assert (cloud.segment.tolist(), cloud.instance.tolist()) == ([1, 1, 0], [4, 5, 0])


@pytest.mark.parametrize(
    ("labels", "classes", "segment"),
    [
        (None, ["stem", "leaf", "petiole"], [0, 1, 1, 2]),
        ("blade=leaf,stalk=stem,stalk=Petiole", ["blade", "stalk"], [1, 0, 0, 1]),
        ("leaf=leaf,stem=stem,ignore=petiole", ["leaf", "stem"], [1, 0, 0, -2]),
    ],
)
def test_a_column_of_words_gives_classes(labels, classes, segment, tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z,class\n0,0,0,stem\n0,0,1,Leaf\n0,1,1,leaf\n1,1,1,petiole\n")
    cloud = plantcept.read(tmp_path / "a.csv", labels=labels)
    assert ([each.name for each in cloud.classes], cloud.segment.tolist()) == (classes, segment)
    with pytest.raises(PlantceptError, match="petiole"):
        plantcept.read(tmp_path / "a.csv", labels="leaf=leaf,stem=stem")


def test_the_user_settles_which_columns_are_colour(tmp_path):
    (tmp_path / "dark.txt").write_text("0.5 0 0 3 9 4 0\n0 0.5 1 5 20 6 1\n0 1 0.5 2 11 3 1\n")
    assert plantcept.read(tmp_path / "dark.txt").color is None
    cloud = plantcept.read(tmp_path / "dark.txt", labels="stem=0,leaf=1,color_column=4")
    assert (np.rint(cloud.color[1] * 255).tolist(), cloud.segment.tolist()) == ([5, 20, 6], [0, 1, 1])
    with pytest.raises(PlantceptError, match="three free columns"):
        plantcept.read(tmp_path / "dark.txt", labels="stem=0,leaf=1,column=7,color_column=5")
