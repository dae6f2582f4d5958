import pytest

from plantcept import PlantceptError
from plantcept.io.sheets import parse_number, read_sheet


@pytest.mark.parametrize(
    "text",
    [
        "plant,leaf area\na,12.5\nb,1.234\n",
        "\ufeffPlant;Leaf Area\r\na;12,5\r\nb;1,234\r\n",
        "sep=;\nplant;leaf area;\na;12,5;\n;;\nb;1,234;\n",
        'Measured by ruler,\n\nplant,leaf area\n"a","12,5"\nb,"1,234"\n',
        "# ruler, 2024\nplant\t leaf area\n a \t12.5\nb\t1.234",
    ],
)
def test_a_sheet_reads_the_same_however_it_was_saved(text, tmp_path):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8", newline="")
    rows = read_sheet(tmp_path / "t.csv")
    assert [(row["plant"], parse_number(row["leaf_area"])) for row in rows] == [("a", 12.5), ("b", 1.234)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a table"),
        (b"a,b\n1,2,5\n", "more cells"),
        (b"a,A\n1,2\n", "two columns called a"),
        ("plant,sorte\n1,grün\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_sheet_is_refused(content, cause, tmp_path):
    (tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(PlantceptError, match=f"t.csv: .*{cause}"):
        read_sheet(tmp_path / "t.csv")


@pytest.mark.parametrize("cell", ["1,234", "12 cm", "inf"])
def test_an_unclear_number_is_refused(cell):
    assert parse_number("NA") is None
    with pytest.raises(PlantceptError, match=cell):
        parse_number(cell)
