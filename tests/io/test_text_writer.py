import csv

import numpy as np
import pytest

from plantcept import Cloud, read, write
from plantcept.io import was_written_here
from plantcept.io.formats import read_table
from plantcept.io.table import Table
from plantcept.io.text.writer import write_text

CRS = 'PROJCS["WGS 84 / UTM 32N",=1+1; \u00e9\n]'
WORDS = ["=1+1", "'=a", "@b", "+c", "-d", "a,=1", "a; -1", 'say "so"', "", "12", "NA", "# a", "'a", "\u00e9", "a  b"]


def save(table, path):
    with path.open("w+b") as file:
        write_text(table, file, path.suffix)
    return path


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".pts"])
@pytest.mark.parametrize("count", [1, 15, 12_000])
def test_everything_comes_back(tmp_path, suffix, count):
    rng = np.random.default_rng(count)
    columns = {
        "x": rng.normal(665187, 1, count),
        "y": rng.normal(5648349, 1, count),
        "part": np.resize(WORDS, count),
        "z": np.frombuffer(rng.bytes(8 * count)),
        "serial": np.resize(["007", "12"], count),
        "odd": np.resize([np.nan, np.inf, -np.inf, 5e-324], count),
        "height_mm": rng.integers(-(2**53), 2**53, count),
        "single": rng.random(count).astype(">f4"),
        "flag": rng.random(count) < 0.5,
    }
    table = read_table(save(Table(columns, unit="mm", up="-y", crs=CRS), tmp_path / f"a{suffix}"))
    assert (table.unit, table.up, table.crs, {*table.columns}) == ("mm", "-y", CRS, {*columns})
    for name, values in columns.items():
        np.testing.assert_array_equal(table.columns[name].astype(values.dtype), values, name)


@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(tmp_path, delimiter):
    columns = dict.fromkeys("xyz", np.ones(len(WORDS))) | {"=cmd(),@a": np.array(WORDS)}
    with save(Table(columns, crs=CRS), tmp_path / "a.csv").open(encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file, delimiter=delimiter) for cell in row]
    assert len(cells) > len(WORDS)
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_other_readers_find_the_numbers(tmp_path):
    coord = np.random.default_rng(0).normal(5648349, 1, (9, 3))
    for name, options in (("a.txt", {"comments": "//"}), ("a.csv", {"delimiter": ",", "skiprows": 2})):
        write(Cloud(coord), tmp_path / name)
        np.testing.assert_array_equal(np.loadtxt(tmp_path / name, **options), coord)


def test_an_edited_file_keeps_its_unit_but_is_no_longer_ours(tmp_path):
    path = tmp_path / "a.csv"
    write(Cloud(np.array([[1.5, 2, 3]]), unit="cm"), path)
    assert was_written_here(path)
    header, stamp, point = path.read_text().splitlines()
    for edited in (f"{header}\n{stamp}\n1.5,2,4\n", f"{header}\r\n{stamp},,\r\n{point}\r\n"):
        path.write_text(edited, newline="")
        assert not was_written_here(path)
        assert read(path).unit == "cm"
    path.write_text(f"{header}\n{point}\n")
    assert not was_written_here(path)
