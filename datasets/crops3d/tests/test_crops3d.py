import shutil

import pytest
from plyfile import PlyData

from plantcept import DatasetNotFoundError, PlantceptError


@pytest.mark.parametrize("folder", ["", "Crops3D", "Crops3D/Crops3D", "Crops3D/Crops3D/Maize", "Crops3D/Crops3D_10k"])
def test_each_plant_is_listed_once_from_any_level(miniature, caplog, folder):
    made = miniature("crops3d-maize")
    scans = made.open(made.root / folder).scans()
    assert [(scan.name, scan.split) for scan in scans] == [("1-1", "train"), ("1-2", "train"), ("2.5", "test")]
    assert {"_10k" in scan.path.name for scan in scans} == {"thinned" in caplog.text} == {"_10k" in folder}


@pytest.mark.parametrize("folder", ["Crops3D_IS", "Crops3D_IS/Maize"])
def test_the_plots_are_not_taken_for_organs(miniature, folder):
    made = miniature("crops3d-maize")
    with pytest.raises(DatasetNotFoundError, match=r"expected single plants .* found the plots of Crops3D_IS"):
        made.open(made.root / "Crops3D" / folder).scans()


def test_a_test_plant_is_not_trained_on_at_another_date(miniature, caplog):
    made = miniature("crops3d-tomato")
    folder = made.root / "Crops3D" / "Crops3D"
    shutil.copy(folder / "Tomato" / "10-5_30-51.ply", folder / "Tomato" / "9-21_30-53.ply")
    with (folder / "train.txt").open("a") as file:
        file.write("data/Crops3D/Tomato/9-21_30-53.ply\n")
    assert [scan.split for scan in made.open().scans() if "30-53" in scan.name] == ["test"]
    assert "9-21_30-53" in caplog.text


def test_tomato_fruit_has_two_ids_and_any_other_is_refused(miniature):
    made = miniature("crops3d-tomato")
    path = made.open().scans()[0].path

    def read_with_first_id(first):
        ply = PlyData.read(path, mmap=False)
        ply["vertex"]["scalar_sf"][0] = first
        ply.write(path)
        return made.read_all()[0]

    assert read_with_first_id(5).segment[0] == 2
    with pytest.raises(PlantceptError, match="expects the ids 0 stem, 1 leaf, 2 fruit, but found also 17"):
        read_with_first_id(17)


def test_missing_lists_are_announced(miniature, caplog):
    made = miniature("crops3d-potato")
    for path in list(made.root.rglob("*.txt")):
        path.unlink()
    assert {scan.split for scan in made.open().scans()} == {None}
    assert "no scan is kept for testing" in caplog.text
