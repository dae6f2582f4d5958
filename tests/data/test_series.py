import pytest

from plantcept.data.folder import Folder
from plantcept.data.series import plant_and_date


@pytest.mark.parametrize(
    ("name", "plant", "date"),
    [
        ("benthi_control_A_D04_centre_filter", "benthi_control_A", "D04"),
        ("m82D_heat_B_D7", "m82D_heat_B", "D07"),
        ("175_tomato1_control1_plant1_D08", "tomato1_control1_plant1", "D08"),
        ("12_D08", "12", "D08"),
        ("row_D1_day12", "row_D1", "D12"),
        ("A2_20220512_a", "A2", "2022-05-12"),
        ("3_pot 7 2022-05-12", "pot 7", "2022-05-12"),
        ("20180612_DN251", "DN251", "2018-06-12"),
        ("tray_20229999", "tray_20229999", None),
        ("1_maize", "1_maize", None),
        ("line_D22x", "line_D22x", None),
        ("hybrid12", "hybrid12", None),
    ],
)
def test_plant_and_date(name, plant, date):
    assert plant_and_date(name) == (plant, date)


def test_a_folder_lists_scans_with_plant_and_split(tmp_path):
    scans = "Train/a_D01.txt", "Train/a_D02.PLY", "Train/b/D01.txt", "val/1.txt", "test/1.txt", "test/c.xyz"
    for name in (*scans, "README.txt", "Train/._a_D01.txt", ".cache/x.txt", "photo.jpg"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert [(scan.plant, scan.split) for scan in Folder(tmp_path).scans()] == [
        ("a", "train"),
        ("a", "train"),
        ("b", "train"),
        ("test/1", "test"),
        ("c", "test"),
        ("val/1", "val"),
    ]
