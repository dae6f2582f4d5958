import shutil

import pytest

from plantcept import DatasetNotFoundError, PlantceptError


def test_a_plant_in_two_lists_is_never_trained_on(miniature):
    made = miniature("tomatowur")
    (listing,) = made.root.rglob("test.json")
    shutil.copy(listing, listing.with_name("train.json"))
    assert [scan.split for scan in made.open().scans()] == ["val", "test"]


def test_predictions_are_not_taken_for_labels(miniature):
    made = miniature("tomatowur")
    (version,) = made.root.rglob("0-paper-*")
    version.rename(version.with_name("0-paper-2Dto3D_inference"))
    with pytest.raises(DatasetNotFoundError, match="expected point_clouds/"):
        made.open().scans()


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("*_0_labels.csv", lambda lines: lines[:-1], "a row for each of 410 points, but found 409"),
        ("*_0_labels.csv", lambda lines: ["a,b,c,d,e,f", *lines[1:]], "a table with semantic and leaf_instances"),
        ("*_0_labels.csv", lambda lines: [*lines[:-1], "7,7,0,0,0,0"], "the ids .* but found also 7"),
        ("val.json", lambda lines: ["[{}]"], "a JSON list"),
    ],
)
def test_a_file_that_breaks_an_assumption_is_named(miniature, pattern, change, message):
    made = miniature("tomatowur")
    (path,) = made.root.rglob(pattern)
    path.write_text("\n".join(change(path.read_text().splitlines())))
    with pytest.raises(PlantceptError, match=f"tomatowur expects {message}"):
        made.read_all()
