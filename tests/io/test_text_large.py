"""Files of several blocks."""

import io
import random
import subprocess
import sys

import numpy as np
import pytest

from plantcept import PlantceptError, read
from plantcept.io import limits
from plantcept.io.formats import read_table
from plantcept.io.text import blocks as text_blocks
from plantcept.io.text import parser
from plantcept.io.text import rows as text_rows
from plantcept.io.text.rows import parse_rows

RNG = np.random.default_rng(0)
VALUES = RNG.normal(size=(600, 3)) * 10.0 ** RNG.integers(-9, 9, (600, 3))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", 4096)


@pytest.fixture
def no_tidying(monkeypatch):
    monkeypatch.setattr(parser, "_point_lines", lambda block, _: pytest.fail(f"too slow for {block.data[:99]}"))


@pytest.mark.parametrize("number", ["%.6f", "%.18e", "%d", "%r", "%+.30f", "%18.3f", "%-18.3f"])
@pytest.mark.parametrize("separator", [" ", "   ", "\t", " \t", ",", ", ", ";"])
@pytest.mark.parametrize("end", ["\n", "\r\n", " \n"])
def test_usual_spellings_are_fast_and_round_as_float_does(tmp_path, no_tidying, number, separator, end):
    cells = [[number % value for value in row] for row in VALUES[:200].tolist()]
    (tmp_path / "a.txt").write_text("".join(separator.join(row) + end for row in cells), newline="")
    expected = np.array([[float(cell) for cell in row] for row in cells])
    assert read(tmp_path / "a.txt").coord.tobytes() == expected.tobytes()


@pytest.mark.parametrize("separator", [" ", "  ", ",", "\t"])
def test_gaps_keep_their_rows_and_comments_have_none(tmp_path, separator):
    lines = [separator.join(map(repr, row)) for row in VALUES.tolist()]
    lines[300:301] = ["", "# a, b", separator * 2, separator.join(["NA", "nan", "NA"]), "//"]
    (tmp_path / "a.txt").write_text("\n".join(lines))
    expected = VALUES.copy()
    expected[300] = np.nan
    np.testing.assert_array_equal(read(tmp_path / "a.txt").coord, expected)


def test_what_shows_late_in_a_file_holds_for_all_of_it(tmp_path):
    path = tmp_path / "a.txt"
    opening = "x;y;z;note\n" + "1;2;3;\n" * 2000
    path.write_text(opening + "1,5;2;3;bent\n")
    cloud = read(path)
    assert cloud.coord[-2:, 0].tolist() == [1, 1.5] and cloud.fields["note"][-2:].tolist() == ["", "bent"]
    path.write_text(opening.replace("1;", "1.5;", 1) + "1,5;2;3;\n")
    with pytest.raises(PlantceptError, match=r"both 1,5 on line 2002 and 1\.5 on line 2"):
        read(path)


def test_tidying_never_changes_what_arrow_reads_as_it_is(tmp_path, monkeypatch):
    rng = random.Random(0)
    odd = [*' \t\n\r,;"#e+-._', "  ", "NA", "//", "nan", "leaf", '"a b"', '""', "\r\n", "\n;;;\n", "\xa0"]
    path = tmp_path / "a.txt"

    def outcome(as_written):
        monkeypatch.setattr(parser, "_as_written", as_written)
        try:
            return repr({name: values.tolist() for name, values in read_table(path).columns.items()})
        except PlantceptError:
            return None

    read_cases, as_written = 0, parser._as_written
    for _ in range(800):
        separator = rng.choice([" ", "  ", "\t", ",", ";"])
        row = rng.choice([["1.5", "-2", "3e2"], ["1,5", "2", "3"], ["1", "2", "3", "stem"], ['"ab"', "1", "2", "3"]])
        line = separator.join(row) + "\n"
        body = list(line * 3)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(body))
            body[at : at + rng.randint(0, 1)] = [rng.choice(odd)]
        path.write_bytes((line * 2 + "".join(body)).encode())
        tidied = outcome(lambda *_: None)
        assert outcome(as_written) == tidied, path.read_bytes()
        read_cases += tidied is not None
    assert read_cases > 150


def test_a_comment_leaves_no_trace_in_a_first_column_of_words(tmp_path):
    (tmp_path / "a.txt").write_text("a;1.5;2;3\n" * 3 + "#long;1.5;2;3\n")
    names = read(tmp_path / "a.txt").fields["column_1"]
    assert (names.tolist(), names.dtype) == (["a"] * 3, "U1")


def test_the_first_of_two_faults_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("1 2 3\n4 five 6\n7 8\n")
    with pytest.raises(PlantceptError, match="line 2: 'five'"):
        read(tmp_path / "a.txt")


def test_reading_does_not_look_for_pandas(tmp_path):
    """Where it is installed, its import takes longer than a small scan does."""
    (tmp_path / "pandas.py").write_text("import os; os._exit(1)")
    (tmp_path / "a.txt").write_text("1 2 3 stem\n1 NA 3 leaf\n" * 50_000)
    script = "import sys, plantcept; sys.path.insert(0, sys.argv[1]); plantcept.read(sys.argv[1] + '/a.txt')"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


def test_rows_are_parsed_up_to_their_count_and_no_further():
    file = io.BytesIO(b"header\n" + b"1 2\n\n" * 3000 + b"3 0 1 2\n")
    file.readline()
    assert np.array_equal(parse_rows(file, 3000, 2), [[1] * 3000, [2] * 3000])
    assert file.read() == b"\n3 0 1 2\n"


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_POINTS", 5000)
    monkeypatch.setattr(text_rows, "parse_block", lambda *_: pytest.fail("parsed"))
    (tmp_path / "a.txt").write_text("1 2 3\n" * 6000)
    with pytest.raises(PlantceptError, match="has about 6,000 points"):
        read(tmp_path / "a.txt")
