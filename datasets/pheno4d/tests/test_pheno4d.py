import shutil

import numpy as np
import pytest
from plantcept_maize.shared_sources import Pheno4DMaize

from plantcept import Cloud, PlantceptError
from plantcept.interfaces import Scan


@pytest.mark.parametrize("is_swapped", [True, False])
@pytest.mark.parametrize(
    ("name", "other"), [("T02_0325_a", 0), ("M02_0313_a", 2), ("M02_0325_a", 2), ("M03_0321_a", 3), ("M03_0324_a", 4)]
)
def test_a_reported_swap_is_undone_only_where_the_geometry_shows_it(miniature, caplog, name, other, is_swapped):
    made = miniature("pheno4d-maize" if name[0] == "M" else "pheno4d-tomato")
    (path,) = made.root.rglob("?05_0313_a.txt")
    table = np.loadtxt(path)
    true_ids = table[:, 3].copy()
    if is_swapped:
        table[true_ids == 1, 3], table[true_ids == other, 3] = other, 1
    np.savetxt(path.with_stem(name), table)
    (cloud,) = [each for each in made.read_all() if each.name == name]
    assert np.maximum(cloud.segment, cloud.instance).tolist() == true_ids.tolist()
    assert (f"{name}: corrected" in caplog.text) == is_swapped


def test_other_scans_and_the_tip_labels_stay_as_published(miniature, caplog):
    made = miniature("pheno4d-maize")
    made.rewrite(
        "M05_0313_a.txt", lambda table: table * [1, 1, 0, 1, 1] + (table[:, 3:4] == 2) * table * [0, 0, 1, 0, 0]
    )
    assert made.read_all()[2].segment.tolist() == made.truths[2].ids(soil=0, stem=1, leaf=2).tolist()
    (path,) = made.root.rglob("M05_0313_a.txt")
    path.rename(path.with_stem("M02_0313_a"))
    made.name = "pheno4d-maize-tip"
    assert (
        np.maximum(made.read_all()[2].instance, 0).tolist() == np.loadtxt(path.with_stem("M02_0313_a"))[:, 4].tolist()
    )
    assert "corrected" not in caplog.text


def test_dates_keep_their_true_intervals(miniature):
    made = miniature("pheno4d-maize")
    shutil.copy(next(made.root.rglob("M01_0313_a.txt")), made.root / "M01_0402_a.xyz")
    assert [(scan.date, scan.sown) for scan in made.open().scans() if scan.plant == "M01"] == [
        ("D13", None),
        ("D15", None),
        ("D33", None),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[:, :4], "expects 5 columns, but found 4"),
        (lambda table: table * [1e-3, 1e-3, 1e-3, 1, 1], "expects a plant 3 to 10000 mm across, but found 0.0"),
        (lambda table: table * [1, 1, 1, 0.5, 1], "expects whole numbers as ids, but found"),
        (lambda table: table - [0, 0, 0, 1, 0], "expects the ids 0 soil, 1 stem, 2 leaf, but found also -1"),
    ],
)
def test_a_file_that_breaks_an_assumption_is_named(miniature, change, message):
    made = miniature("pheno4d-maize")
    made.rewrite("M05_0313_a.txt", change)
    with pytest.raises(PlantceptError, match=rf"M05_0313_a\.txt: pheno4d-maize {message}"):
        made.read_all()


def test_the_datasets_of_one_download_share_a_default_folder(miniature, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTCEPT_DATA", str(tmp_path))
    made = miniature("pheno4d-maize")
    made.root.rename(tmp_path / "pheno4d")
    assert len(made.open(tmp_path / "pheno4d-maize").scans()) == 4
    (tmp_path / "pheno4d").rename(tmp_path / "pheno4d-maize")
    assert len(made.open(tmp_path / "pheno4d-maize").scans()) == 4
    assert made.open(tmp_path / "other" / "pheno4d-maize").root == tmp_path / "other" / "pheno4d-maize"


def test_a_second_copy_that_differs_is_announced(miniature, caplog):
    made = miniature("pheno4d-tomato")
    (made.root / "T01_0313_a.txt").write_text("0 0 0 1\n")
    assert len(made.open().scans()) == 4
    assert "differ" in caplog.text and "Tomato01" in caplog.text


def test_the_geometry_tells_stem_from_leaf_on_real_maize(real_data, tmp_path):
    """Another dataset's seedlings, in most of which some leaf is taller than the stem."""
    dataset, scan = Pheno4DMaize(tmp_path), Scan("M02_0313_a", "M02")
    right = []
    for path in (real_data / "series" / "maize").glob("*.txt"):
        table = np.loadtxt(path)
        for leaf in np.unique(table[:, 3])[1:]:
            pair = table[np.isin(table[:, 3], (0, leaf))]
            true_ids = 1 + (pair[:, 3] == leaf)
            corrected = [dataset.organ_ids(scan, Cloud(pair[:, :3]), [ids]) for ids in (true_ids, 3 - true_ids)]
            right.append((np.array(corrected) == true_ids).all())
    assert len(right) == 63 and sum(right) >= 62
