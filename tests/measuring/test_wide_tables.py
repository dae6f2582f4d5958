import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import plantcept
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import list_inputs
from plantcept.measuring.wide_tables import by_plant
from plantcept.traits.results import Row

UTM = np.array([665187.0, 5648349.0, 240.0])


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def measured(bush, tmp_path_factory):
    """One plant in metres at map coordinates, with +y up."""
    folder = tmp_path_factory.mktemp("bush")
    cloud = replace(bush, coord=bush.coord[:, [1, 2, 0]] / 1000 + UTM, unit="m", up="+y")
    plantcept.write(cloud, folder / "scans" / "a.ply")
    (folder / "scans" / "scans.csv").write_text("scan,plant,genotype,lot,x\na,p1,007,1e5,=A1\n")
    (folder / "groups.csv").write_text("plant,water\np1,dry\n")
    return folder, plantcept.measure(folder / "scans", groups=folder / "groups.csv", out=folder / "out")


def test_organs_have_their_parents_and_places_in_the_scans_own_frame(measured):
    rows = {(row["organ"], row["organ_id"]): row for row in read(measured[0] / "out" / "by_organ.csv")}
    expected = {
        ("leaf", "1"): ("stem", [3, 0, 61]),
        ("branch", "1"): ("stem", [0, 3, 112.5]),
        ("leaf", "2"): ("branch 1", [2, 38.5, 142]),
        ("leaf", "3"): ("branch 1", [-2, 76.5, 174.5]),
        ("fruit", "4"): ("stem", [0, -3, 200.5]),
        ("leaf", "9"): ("stem", [-3, 0, 161]),
        ("leaflet", "5"): ("leaf 9", [-67.5, 0, 178]),
        ("leaflet", "6"): ("leaf 9", [-50.5, 0, 173.5]),
        ("leaflet", "7"): ("leaf 9", [-50.5, 0, 173.5]),
        ("leaf", "8"): ("stem", [3, 0, 201]),
    }
    assert {key: row["parent"] for key, row in rows.items()} == {key: each[0] for key, each in expected.items()}
    for key, (_, place) in expected.items():
        found = (np.array([float(rows[key][axis]) for axis in "xyz"]) - UTM)[[2, 0, 1]] * 1000
        assert found == approx(place, abs=5), key


def test_every_value_of_the_long_table_is_in_its_column(measured):
    out, results = measured[0] / "out", measured[1]
    (plant,), organs = read(out / "by_plant.csv"), read(out / "by_organ.csv")
    rows = {("plant", ""): plant, ("stem", ""): plant} | {(row["organ"], row["organ_id"]): row for row in organs}
    values = [row for row in read(out / "traits.csv") if row["value"]]
    assert len(values) > 80
    for row in values:
        unit = {"count": "", "mm2/mm3": "_mm2_per_mm3"}.get(row["unit"], f"_{row['unit']}")
        assert float(rows[row["organ"], row["organ_id"]][row["trait"] + unit]) == float(row["value"])
    assert [list(row) for row in (*results.by_plant, *results.by_organ)] == [list(row) for row in (plant, *organs)]
    assert (results.by_plant[0]["leaf_count"], plant["flower_count"]) == (5, "")


def test_the_users_columns_stay_text(measured):
    for name in ("by_plant.csv", "by_organ.csv"):
        own = list(read(measured[0] / "out" / name)[0].items())[3:7]
        assert own == [("genotype", "007"), ("lot", "1e5"), ("own_x", "'=A1"), ("water", "dry")]


def test_the_tables_are_neither_scans_nor_tables_of_scans_even_when_edited(measured, tmp_path):
    shutil.copy(measured[0] / "scans" / "a.ply", tmp_path)
    for name in ("by_plant.csv", "by_organ.csv"):
        (tmp_path / f"my {name}").write_text((measured[0] / "out" / name).read_text().replace("dry", "wet"))
    shutil.copytree(measured[0] / "out", tmp_path / "earlier")
    assert [(scan.name, scan.plant) for scan in list_inputs(tmp_path)] == [("a", "a")]


@pytest.mark.parametrize("name", ["by_plant.csv", "by_organ.csv", "plants.mtg"])
def test_an_edited_file_is_not_replaced(measured, tmp_path, name):
    out = shutil.copytree(measured[0] / "out", tmp_path / "out")
    (out / name).write_bytes((out / name).read_bytes() + b"mine")
    with pytest.raises(PlantceptError, match=name):
        plantcept.measure(measured[0] / "scans", out=out)


def test_units_never_share_a_column_and_each_reason_is_given_once():
    first = Row("a", "a", "", "plant", None, None, "plant_height", 2.0, "mm", "", "torn; sparse")
    rows = [
        first,
        replace(first, trait="canopy_width", flag="torn"),
        replace(first, scan="b", unit="scan units", flag=""),
    ]
    a, b = by_plant(rows, {})
    assert [(each["plant_height_mm"], each["plant_height_scan_units"]) for each in (a, b)] == [(2, None), (None, 2)]
    assert (a["flag"], b["flag"]) == ("torn (plant_height, canopy_width); sparse (plant_height)", "")
