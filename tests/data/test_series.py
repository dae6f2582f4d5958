import pytest

from plantcept import PlantceptError
from plantcept.data.folder import Folder
from plantcept.data.series import days_between, find_date, parse_date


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
        ("20180612_DN251.txt.pcd0", "DN251", "2018-06-12"),
        ("28.2.23_14_edited_no_rgb_labeled", "14", "2023-02-28"),
        ("a_2022.05.12", "a", "2022-05-12"),
        ("a_20220512T103000", "a", "2022-05-12"),
        ("a-12May2022", "a", "2022-05-12"),
        ("a_21DAS", "a", "D21"),
        ("a week 3", "a", "D21"),
    ],
)
def test_plant_and_date(name, plant, date):
    when = find_date(name)
    assert ((when.plant, when.date) if when else (name, None)) == (plant, date)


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


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2024-05-31", "2024-05-31"),
        ("2024-05-31 00:00:00", "2024-05-31"),
        ("2024/5/3", "2024-05-03"),
        ("31/05/2024", "2024-05-31"),
        ("5/31/24", "2024-05-31"),
        ("3.5.2024", "2024-05-03"),
        ("31-May-24", "2024-05-31"),
        ("May 31, 2024", "2024-05-31"),
        ("20240531", "2024-05-31"),
        ("7", "D07"),
        ("day 12", "D12"),
    ],
)
def test_dates_in_their_common_spellings(text, date):
    assert parse_date(text) == date


@pytest.mark.parametrize(("text", "cause"), [("01/02/2024", "either way"), ("2024-02-30", "not a date"), ("", "not")])
def test_unclear_dates_are_refused(text, cause):
    with pytest.raises(PlantceptError, match=cause):
        parse_date(text)


def test_days_between():
    assert (days_between("2024-02-27", "2024-03-02"), days_between("D-3", "D100")) == (4, 103)
    with pytest.raises(PlantceptError, match="both as dates"):
        days_between("D00", "2024-03-02")
