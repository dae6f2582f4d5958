import csv

import pytest

from plantcept.measuring.tables import write_tables
from plantcept.traits.results import Results, Row


def written(folder, name):
    write_tables(folder, Results([Row(name, name, "", "leaf", 3, None, "leaf_inclination", -1 / 3, "deg", "", "")]))
    with (folder / "traits.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_table_is_plain(tmp_path):
    written(tmp_path, "a")
    assert (tmp_path / "traits.csv").read_bytes().splitlines() == [
        b"scan,plant,date,organ,organ_id,track_id,trait,value,unit,trait_id,flag",
        b"a,a,,leaf,3,,leaf_inclination,-0.3333333,deg,,",
    ]


@pytest.mark.parametrize("name", ["007", "a-b=c", 'x, "y"', "two\nlines", "-5", "Süd 苗"])
def test_ordinary_names_stay(tmp_path, name):
    assert written(tmp_path, name)[1][:2] == [name, name]
    assert (tmp_path / "traits.csv").read_bytes().startswith(b"scan") == name.isascii()


@pytest.mark.parametrize("name", ["=1+1", " =A1", "+N", "-2+3", "@SUM(A1)", "\tx"])
def test_no_name_becomes_a_formula(tmp_path, name):
    assert written(tmp_path, name)[1][0] == f"'{name}"
