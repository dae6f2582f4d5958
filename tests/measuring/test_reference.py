from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics

from plantcept import PlantceptError
from plantcept.interfaces import Scan
from plantcept.measuring.reference import Reference, agreement
from plantcept.traits.results import Pair, Row

SCANS = [
    Scan("in/a", "7", "2023-02-28", path=Path("in/a.ply")),
    Scan("in/b", "7", "2023-03-02", path=Path("in/b.ply")),
    Scan("c", "8"),
]


def rows_of(scan):
    """The leaf with id 5 is the lowest."""
    leaves = {"leaf_rank": ("count", 2, 1), "leaf_area": ("mm2", 900, 1300), "leaf_length": ("mm", 50, None)}
    where = scan.name, scan.plant, scan.date or ""
    return [Row(*where, "plant", None, None, "plant_height", 100, "mm", "", "")] + [
        Row(*where, "leaf", organ, organ + 10, trait, value, unit, "", "" if value else "too few points")
        for trait, (unit, *values) in leaves.items()
        for organ, value in zip((4, 5), values, strict=True)
    ]


ROWS = [row for scan in SCANS for row in rows_of(scan)]


@pytest.fixture
def reference(tmp_path):
    def read(text):
        (tmp_path / "manual.csv").write_text(text, encoding="utf-8")
        return Reference(tmp_path / "manual.csv", SCANS)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "date,plant_num,leaf_num,area (cm2)\n2/28/2023,7,1,12\n2/28/2023,7,1,13\n",
        "\ufeffTrial 4;;;\r\nDate;Plant;Leaf;Leaf area [cm²]\r\n28.02.2023;07;L1;12,0\r\n28.02.2023;P7;1;13,0\r\n",
        "plant\tdate\trank\ttrait\tvalue\tunit\n7\t2023-02-28\t1\tLA\t12\tcm^2\n7\t2023-02-28\t1\tarea\t1300\tmm2\n",
        "plant,date,leaf,trait,value (cm2)\n7,2023-02-28,1,LeafArea,12\n7,2023-02-28,1,leaf.area,13\n",
        "plant,date,leaf,area_1_cm2,area rep2 (sq cm)\n7.0,2023-02-28,1.0,12,13\n",
        "plant,date,Leaf 1 area (cm2)\n7,2023-02-28,12\n7,2023-02-28,13\n7,2023-02-28,NA\n",
        "plant,date,leaf,area\n,,,(cm2)\n7,2023-02-28,1,12\n7,2023-02-28,1,13\n",
        "file,organ_id,leaf_area\nC:\\scans\\a.ply,5,12 cm2\nin/a,5,0.0013 m2\n",
        "scan,track_id,leaf_area,unit\na,15,12,cm2\na,15,13,cm2\n",
    ],
)
def test_every_layout_gives_the_same_pair(reference, text):
    (found,), unmatched = reference(text).compare(ROWS)
    assert (found.trait, found.unit, unmatched) == ("leaf_area", "mm2", [])
    assert found.pairs == [Pair("in/a", 5, 1300, pytest.approx(1250), 2)]


def test_values_play_no_part_in_pairing(reference):
    (found,), _ = reference("plant,leaf,area_mm2\n8,1,900\n8,2,1300\n").compare(ROWS)
    assert [(pair.measured, pair.reference) for pair in found.pairs] == [(1300, 900), (900, 1300)]


def test_what_has_no_match_is_listed_with_its_reason(reference):
    lines = {
        "9,2023-02-28,2,5,": "no scan of this plant",
        "7,2023-01-01,2,5,": "not scanned on this date",
        "7,,2,5,": "the row has no date",
        "7,2023-02-28,3,5,": "no such organ",
        "7,2023-02-28,,5,": "which organ",
        "7,2023-02-28,1,5,": "too few points",
        "7,2023-03-02,2,5,": "could not be measured",
        "8,2023-02-28,2,5,": "has no date",
        "8,2023-03-02,2,5,": "has no date",
        ",Total,,45,": "names no plant",
    }
    table = reference("\n".join(["plant,date,leaf,length (cm),weight", *lines, "7,2023-02-28,2,5,3"]))
    (found,), unmatched = table.compare([row for row in ROWS if row.scan != "in/b"])
    assert found.n == 1
    assert [each.row for each in unmatched] == list(range(1, 11))
    assert [reason for reason, each in zip(lines.values(), unmatched, strict=True) if reason not in each.reason] == []
    assert table.notes[0].endswith("weight")


def test_scan_units_are_not_compared_with_centimetres(reference):
    found, (unmatched,) = reference("plant,height (cm)\n8,10\n").compare([replace(r, unit="scan units") for r in ROWS])
    assert (found, unmatched.reason) == ([], "the scan has no unit; give --unit")


@pytest.mark.parametrize("which", ["leaf\n8,1", "organ_id\n8,5"])
def test_a_leaf_is_not_confused_with_a_branch_of_the_same_id(reference, which):
    leaf = Row("c", "8", "", "leaf", 5, None, "internode_length", 30, "mm", "", "")
    table = reference(f"plant,{which},3.1\n".replace("\n", ",internode_length (cm)\n", 1))
    (found,), unmatched = table.compare([*ROWS, replace(leaf, organ="branch", value=12), leaf])
    assert (found.pairs, unmatched) == ([Pair("c", 5, 30, 31, 1)], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("plant,leaf,area\n8,1,12\n", r"has no unit.*leaf_area \(cm2\)"),
        ("plant,leaf,area (cm)\n8,1,12\n", "cannot be in cm"),
        ("plant,leaf_id,area (cm2)\n8,1,12\n", "which leaf is it"),
        ("plant,leaf,area (cm2)\n8,1,-999\n", "is negative"),
        ("plant,leaf,area (cm2)\n8,1,big\n", "row 1 .*not a number"),
        ("plant,date,height (cm)\n7,02/03/2023,1\n", "either way round"),
        ("plant,height (cm)\nX,1\n", "no row fits a scan.*plant 7 2023-02-28"),
        ("plant,weight (g)\n8,1\n", "no values of a trait"),
        ("plant,date,Date (ISO),height (cm)\n8,D1,1,1\n", "could both be the date"),
    ],
)
def test_a_table_that_would_mislead_is_refused(reference, text, message):
    with pytest.raises(PlantceptError, match=message):
        reference(text)


def test_statistics_match_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.uniform(10, 100, 30)
    measured = 1.2 * truth + rng.normal(0, 3, 30)
    found = agreement("leaf_length", "mm", [Pair("a", 1, *pair, 1) for pair in zip(measured, truth, strict=True)])
    assert found.r2 == pytest.approx(metrics.r2_score(truth, measured))
    assert found.rmse == pytest.approx(metrics.root_mean_squared_error(truth, measured))
    assert found.mape == pytest.approx(100 * metrics.mean_absolute_percentage_error(truth, measured))
    assert found.bias == pytest.approx((measured - truth).mean())
    single = agreement("fruit_count", "count", [Pair("a", None, 1, 0, 1)])
    assert (single.r2, single.mape, single.rmse) == (None, None, 1)
