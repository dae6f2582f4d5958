import pytest

from plantcept import PlantceptError
from plantcept.experiment.dates import days_between, parse_date
from plantcept.experiment.folder import Folder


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
        ("5/31/2024 10:15", "2024-05-31"),
        ("5-Mar", "05-Mar"),
        ("7", "D07"),
        ("day 12", "D12"),
    ],
)
def test_dates_in_their_common_spellings(text, date):
    assert parse_date(text) == date


@pytest.mark.parametrize(
    ("text", "cause"), [("01/02/2024", "either way"), ("2024-02-30", "not a date"), ("", "not"), ("45425", "not")]
)
def test_unclear_dates_are_refused(text, cause):
    with pytest.raises(PlantceptError, match=cause):
        parse_date(text)


def test_days_between():
    assert (days_between("2024-02-27", "2024-03-02"), days_between("D-3", "D100")) == (4, 103)
    with pytest.raises(PlantceptError, match="both as dates"):
        days_between("D00", "2024-03-02")
