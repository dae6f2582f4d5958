import numpy as np
import pytest
from plantcept_strawberry import LastStraw

from plantcept import DatasetNotFoundError, PlantceptError
from plantcept.conventions import UNLABELLED

HEADER = "//X Y Z R G B class instance\n"
COORD = np.random.default_rng(0).uniform(-200, 200, (10, 3)).round(4)


def write_scan(path, header=HEADER, label_format="{} {}", classes=range(10)):
    """One point of each class, from 0 (not a class) to 9, in the published layout."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [
        f"{x} {y} {z} 51 255 0 {label_format.format(class_id, 20 + class_id)}\n"
        for (x, y, z), class_id in zip(COORD, classes, strict=True)
    ]
    path.write_text(header + "".join(rows))


def read_only_scan(root):
    dataset = LastStraw(root)
    (scan,) = dataset.scans()
    return dataset.read(scan)


def test_lists_annotated_scans_in_both_spellings_and_tests_on_the_last_plant(tmp_path):
    for name in [
        "LAST-Straw/LAST-Straw/A2_20220519_a.xyz",
        "LAST-Straw/LAST-Straw/A2_20220519.xyz",
        "LAST-Straw/LAST-Straw/._A2_20220525_a.xyz",
        "LAST-Straw/LAST-Straw/B3_20220513.xyz",
        "old/katrina2_20220512_a.xyz",
        "old/katrina2_20220519_a.xyz",
        "zara1_20220513_a.xyz",
    ]:
        write_scan(tmp_path / name)
    assert [(scan.name, scan.plant, scan.date, scan.split) for scan in LastStraw(tmp_path).scans()] == [
        ("katrina2_20220512_a", "A2", "2022-05-12", "train"),
        ("katrina2_20220519_a", "A2", "2022-05-19", "train"),
        ("zara1_20220513_a", "B1", "2022-05-13", "test"),
    ]


def test_a_single_plant_is_for_training(tmp_path):
    write_scan(tmp_path / "B1_20220513_a.xyz")
    write_scan(tmp_path / "B1_20220520_a.xyz")
    assert [scan.split for scan in LastStraw(tmp_path).scans()] == ["train", "train"]


@pytest.mark.parametrize("header", [HEADER, HEADER + "10\n", ""])
@pytest.mark.parametrize("label_format", ["{} {}", "{:.6f} {:.6f}"])
def test_reads_and_maps_the_labels(tmp_path, header, label_format):
    write_scan(tmp_path / "A2_20220512_a.xyz", header, label_format)
    cloud = read_only_scan(tmp_path)
    np.testing.assert_allclose(cloud.coord, COORD)
    np.testing.assert_allclose(cloud.color, [[0.2, 1, 0]] * 10, atol=1e-6)
    assert cloud.segment.tolist() == [UNLABELLED, 1, 2, 3, 4, UNLABELLED, 6, UNLABELLED, 6, UNLABELLED]
    assert cloud.instance.tolist() == [-1, 21, -1, 23, 24, -1, -1, -1, -1, -1]
    assert (cloud.plant, cloud.date, cloud.unit, cloud.up) == ("A2", "2022-05-12", "mm", "+z")
    assert cloud.classes == LastStraw.classes


def test_a_file_without_label_columns_is_refused(tmp_path):
    write_scan(tmp_path / "A2_20220512_a.xyz", header="", label_format="")
    with pytest.raises(PlantceptError, match=r"A2_20220512_a\.xyz should have the eight columns"):
        read_only_scan(tmp_path)


def test_a_file_with_other_classes_is_refused(tmp_path):
    write_scan(tmp_path / "A2_20220512_a.xyz", classes=range(30, 40))
    with pytest.raises(PlantceptError, match="none of LAST-Straw's classes"):
        read_only_scan(tmp_path)


def test_scans_without_annotations_are_not_enough(tmp_path):
    write_scan(tmp_path / "A1_20220512.xyz")
    with pytest.raises(DatasetNotFoundError, match=r"_a\.xyz, but found 1 other file, such as A1_20220512\.xyz"):
        LastStraw(tmp_path).scans()
