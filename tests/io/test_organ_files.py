from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import Cloud, PlantceptError
from plantcept.experiment.inputs import list_inputs
from plantcept.experiment.options import ScanOptions


def save_organs(cloud, folder, names):
    folder.mkdir(parents=True)
    organ = np.maximum(cloud.segment, cloud.instance)
    for number, name in enumerate(names.split(), 2):
        np.savetxt(folder / name, cloud.coord[organ == number], fmt="%.17g")
    return folder


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("1.txt 2.txt 3.txt 10.txt", "stem=1,leaf=2+"),
        ("0.txt 1.txt 2.txt 3.txt", "stem=0,leaf=1+,column=file"),
        ("T8_Stalk.xyz T8_L1.xyz T8_L2.xyz T8_L10.xyz", None),
        ("T8_Stalk.xyz T8_L1.xyz T8_L2.xyz T8_L10.xyz", "stem=0,leaf=1+"),
        ("mainstem_0.txt leaf_1.txt leaf_2.txt Leaf_3.txt", "stem=mainstem,leaf=leaf"),
    ],
)
def test_a_folder_of_organs_is_one_labelled_scan(names, labels, seedling, tmp_path):
    truth = seedling(0)
    save_organs(truth, tmp_path / "p1_D04", names)
    (scan,) = list_inputs(tmp_path, ScanOptions(labels))
    cloud = plantcept.read(scan.path, labels=labels)
    stem, leaf = cloud.classes
    assert (scan.plant, scan.date, stem.name, stem.counted, leaf.name, leaf.counted) == (
        "p1", "D04", "stem", False, "leaf", True
    )  # fmt: skip
    assert np.array_equal(cloud.coord, truth.coord)
    assert np.array_equal(cloud.segment == leaf.id, truth.segment == 3)
    leaves = truth.segment == 3
    assert np.array_equal(np.unique(cloud.instance[leaves], return_inverse=True)[1], truth.instance[leaves] - 3)


def test_annotations_stand_for_their_folder_and_the_merged_file_is_not_counted(seedling, tmp_path):
    save_organs(seedling(0), tmp_path / "a" / "Annotations", "stem_1.txt leaf_1.txt leaf_2.txt leaf_3.txt")
    np.savetxt(tmp_path / "a" / "a.txt", seedling(0).coord)
    (scan,) = list_inputs(tmp_path)
    assert len(plantcept.read(scan.path)) == 700


def test_numbered_organs_are_one_plant_even_without_labels(seedling, tmp_path):
    save_organs(seedling(0), tmp_path / "a", "1.txt 2.txt 3.txt 4.txt")
    assert [scan.name for scan in list_inputs(tmp_path)] == ["a"]


@pytest.mark.parametrize("step", [0, 30, 500])
def test_numbered_plants_stay_apart_at_one_spot_or_in_a_row(step, seedling, tmp_path):
    for number in range(1, 5):
        plantcept.write(Cloud(seedling(number).coord + np.array([step * number, 0, 0])), tmp_path / f"{number}.ply")
    assert [scan.name for scan in list_inputs(tmp_path)] == ["1", "2", "3", "4"]
    with pytest.raises(PlantceptError, match="column=file"):
        plantcept.read(tmp_path)


def test_numbered_plants_with_labels_of_their_own_stay_apart(seedling, save, tmp_path):
    for number in range(1, 4):
        cloud = seedling(number)
        save(replace(cloud, coord=cloud.coord + 500 * number), tmp_path / f"{number}.txt")
    assert len(list_inputs(tmp_path, ScanOptions("stem=2,leaf=3+"))) == 3


def test_a_damaged_organ_fails_its_plant(seedling, tmp_path):
    folder = save_organs(seedling(0), tmp_path / "a", "1.txt 2.txt 3.txt 4.txt")
    (folder / "3.txt").write_text("")
    (scan,) = list_inputs(tmp_path, ScanOptions("stem=1,leaf=2+"))
    with pytest.raises(PlantceptError, match=r"3\.txt: the file is empty"):
        plantcept.read(scan.path, labels="stem=1,leaf=2+")


def test_real_maize(real_data):
    assert len(list_inputs(real_data / "maize-organs")) == 48
    field = plantcept.read(real_data / "maize-field")
    assert [each.name for each in field.classes] == ["stem", "leaf"]
    assert set(field.instance[field.segment == 1]) == set(range(1, 11))


def test_plants_named_by_their_pots_stay_apart(seedling, tmp_path):
    for seed, name in enumerate(("pot_1", "pot_2", "soil")):
        plantcept.write(Cloud(seedling(seed).coord), tmp_path / f"{name}.ply")
    assert len(list_inputs(tmp_path)) == 3
