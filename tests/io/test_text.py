import numpy as np
import pytest

from plantcept import PlantceptError
from plantcept.io import read

COORD = np.array([[665187.522077, -2.5, 3.25], [4.5, 5.125, -6.5], [7.75, 8.5, 9.5]])
ROWS = [[*map(str, point), label] for point, label in zip(COORD.tolist(), "234", strict=True)]
HEADER = ["x", "y", "z", "label"]


def join(rows, separator=" ", end="\n"):
    return "".join(separator.join(row) + end for row in rows)


def with_index(rows, start=0):
    return [[str(number), *row] for number, row in enumerate(rows, start)]


def quoted(rows):
    return [[f'"{cell}"' for cell in row] for row in rows]


@pytest.fixture
def read_text(tmp_path):
    def read_text(text, name="scan.txt", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(tmp_path / name, **options)

    return read_text


@pytest.fixture
def read_columns(read_text):
    def read_columns(*columns, **options):
        table = np.column_stack([np.random.default_rng(0).normal(size=(200, 3)), *columns])
        return read_text(join([map(str, row) for row in table.tolist()]), **options)

    return read_columns


SPELLINGS = {
    "spaces": join(ROWS),
    "padded": join([["", *row, ""] for row in ROWS], "   "),
    "tabs": join(ROWS, "\t"),
    "tabs and spaces": join([[" ".join(row[:3]), row[3]] for row in ROWS], "\t"),
    "commas": join(ROWS, ","),
    "commas and spaces": join(ROWS, ", "),
    "semicolons": join(ROWS, ";"),
    "bars": join(ROWS, "|"),
    "separator at the end": join([HEADER, *ROWS], ",", ",\n"),
    "tab at the end": join(ROWS, "\t", "\t\n"),
    "byte-order mark": "\ufeff" + join(ROWS),
    "crlf": join([HEADER, *ROWS], ",", "\r\n"),
    "cr": join(ROWS, end="\r"),
    "blank lines": "\n" + join([HEADER, *ROWS], end="\n \n"),
    "empty spreadsheet rows": join([HEADER, *ROWS], ";", "\n;;;\n"),
    "title": "Tomato 12, day 4\n\n" + join([HEADER, *ROWS], ","),
    "title without a header": "Scan of one tomato\n" + join(ROWS),
    "comments": "# made in 2024\n" + join(ROWS) + "# the end\n",
    "numpy header": "# " + join([HEADER, *ROWS]),
    "count": "3\n" + join(ROWS),
    "cloudcompare": "//X Y Z Scalar_field\n3\n" + join(ROWS),
    "upper case": join([HEADER, *ROWS], ",").upper(),
    "reordered": join([row[::-1] for row in [HEADER, *ROWS]], ","),
    "survey names": join([["Easting", "Northing", "Elevation", "Class"], *ROWS], ","),
    "quotes": join(quoted([HEADER, *ROWS]), ","),
    "index": join([["", *HEADER], *with_index(ROWS)], ","),
    "named index": join([["id", *HEADER], *with_index(ROWS, 1)], ","),
    "index without a header": join(with_index(ROWS)),
    "pandas without names": join([["", *"0123"], *with_index(ROWS)], ","),
    "r": join([*quoted([HEADER]), *with_index(ROWS, 1)]),
    "r with commas": join([HEADER, *with_index(ROWS, 1)], ","),
    "title with numbers": "Tomato 12 4\n" + join(ROWS),
    "title as wide as a point": "Date: 12 05 2024\n" + join(ROWS),
    "title in cells": "Plant;3;2024;1\n" + join(ROWS, ";"),
    "title like a point": "scanner,1,2,3\n" + join([HEADER, *ROWS], ","),
    "separator named for excel": "sep=;\n" + join([HEADER, *ROWS], ";"),
    "count in a spreadsheet": join([HEADER, ["3", "", "", ""], *ROWS], ","),
    "joined files": join([HEADER, ROWS[0], HEADER, *ROWS[1:]], ","),
    "no line end": join(ROWS).rstrip(),
    "end-of-file mark": join(ROWS) + "\x1a",
    "tabs that line up": join([["", *row] for row in ROWS], "\t\t"),
    "empty first column": join([["", *row] for row in [HEADER, *ROWS]], ";"),
    "empty first column without a header": join([["", *row] for row in ROWS], ";"),
    "made-up names": join([["V1", "V2", "V3", "V4"], *ROWS], ","),
    "pandas with decimal commas": join([[*"0123"], *ROWS], ";").replace(".", ","),
    "unknown unit": join([["X [px]", "Y [px]", "Z [px]", "label"], *ROWS]),
    "typeset minus": join(ROWS).replace("-", "\u2212"),
    "decimal commas": join([HEADER, *ROWS], ";").replace(".", ","),
    "decimal commas and spaces": join(ROWS).replace(".", ","),
    "quoted decimal commas": join(quoted(ROWS), ",").replace(".", ","),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_cloud(read_text, spelling):
    cloud = read_text(SPELLINGS[spelling], labels="stem=2,leaf=3+")
    np.testing.assert_array_equal(cloud.coord, COORD)
    assert cloud.segment.tolist() == [2, 3, 3]
    assert cloud.instance.tolist() == [-1, 3, 4]
    assert (cloud.name, cloud.color, cloud.normal, len(cloud.fields)) == ("scan", None, None, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("\n\n", "no points"),
        ("x,y,z\n", "no points"),
        ("1 2\n3 4\n", "needs x, y and z"),
        ("1 2 3\n\n4 5\n", "line 3 has 2 values"),
        ("1 2 3\n4 five 6\n", "line 2: 'five' is not a number"),
        ("1 two 3\n4 5 6\n", "line 1: 'two' is not a number"),
        ("x,y,z\n#DIV/0!,2,3\n4,5,6\n", "line 2: '#DIV/0!' is not a number"),
        ("x,y,z\na,2,3\nb,5,6\n", "line 2: 'a' is not a number"),
        ("999999999999\n1 2 3\n", "announces 999999999999 points, but holds 1"),
        ("x,y,z\n1,5,2,5,3,5\n", "names 3 columns, but the points have 6"),
        ("kind,u,v,w\n1,2,3,4\n", "does not name x, y and z"),
        ("1,234;2.5;3\n", "both 1,234 on line 1 and 2.5 on line 1"),
        ("x;y;z\n1.234,5;2.345,6;3\n4;5;6\n", "thousands separator"),
        ("x;y;z\n1,002;5;6\n987;5;6\n", "1,002 beside 987 in column 1 may be a fraction or thousands"),
        ("x;y;z\n1.002;5;6\n987;5;6\n", "may be a fraction or thousands"),
        ('x,y,z,note\n1,2,3,"a\nb"\n4,5,6,c\n', "line 2 has a quote that is not closed"),
        ("x,y,z\n1.5,2.5\n4,5,6\n", "line 2 has 2 values"),
        ("x y z id\n1 2 3 4\n1 2 3 4x\n1 2 3 4\n", "line 3: '4x' is not a number"),
        ("1 2 3\n4 5_0 6\n", "'5_0' is not a number"),
        ("1.5m 2.5m 3.5m 40 50 60\n" * 3, "'1.5m' is not a number"),
        ("1.5 2.5 3.5;40;50;60\n" * 3, "is not a number"),
        ("1 " * 2000, "put one point on a line"),
        ("1.10 2.25 3.50\n" * 5 + "1.10 2.25 3.5", "ends in the middle of line 6"),
        ("1.0e+00 2.0e+00 3.5e+01\n" * 5 + "1.0e+00 2.0e+00 3.5e+0", "ends in the middle of line 6"),
        ("1,2,3,4\n" * 5 + "1,2,3,", "ends in the middle of line 6"),
        ("x (mm),y (mm),z (m)\n1,2,3\n", "different units"),
        ("1 2 3\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read_text, text, cause):
    with pytest.raises(PlantceptError, match=rf"^\S*scan\.txt: .*{cause}.*$"):
        read_text(text)


def test_a_missing_file_and_an_unknown_suffix_are_refused(read_text, tmp_path):
    with pytest.raises(PlantceptError, match=r"absent\.txt: No such file"):
        read(tmp_path / "absent.txt")
    with pytest.raises(PlantceptError, match=r"scan\.doc: .*\.ply"):
        read_text("1 2 3", "scan.doc")


def test_rows_that_are_not_finite_keep_their_place(read_text):
    cloud = read_text("x,y,z\nnan,nan,nan\n1,2,3\n4,,6\ninf,8,9\n")
    np.testing.assert_array_equal(cloud.coord, [[np.nan] * 3, [1, 2, 3], [4, np.nan, 6], [np.inf, 8, 9]])


@pytest.mark.parametrize("first", ["NA,NA,NA,NA", ",,,2"])
def test_a_missing_first_point_is_not_taken_for_a_title(read_text, first):
    np.testing.assert_array_equal(read_text(f"x,y,z,label\n{first}\n1,2,3,2\n").coord, [[np.nan] * 3, [1, 2, 3]])


def test_whole_coordinates_are_not_taken_for_an_index_or_a_header(read_text):
    assert read_text("0 1 2 3\n1 5 6 3\n2 8 9 4\n").coord.tolist() == [[0, 1, 2], [1, 5, 6], [2, 8, 9]]


def test_point_numbers_with_gaps_are_not_taken_for_x(read_text):
    cloud = read_text(join([[number, *row[:3]] for number, row in zip(("100", "104", "105"), ROWS, strict=True)]))
    np.testing.assert_array_equal(cloud.coord, COORD)
    assert cloud.fields["column_1"].tolist() == [100, 104, 105]


def test_the_unit_comes_from_the_header_unless_given(read_text):
    text = "X (mm) Y (mm) Z (mm)\n1 2 3\n"
    assert read_text(text).unit == "mm"
    assert read_text(text, unit="m").unit == "m"
    assert read_text("1 2 3\n").unit is None


def test_a_column_can_be_given_by_position_or_by_name(read_text):
    text = "X,Y,Z,Label,My Parts\n1,2,3,0,1\n"
    for column in ("5", "My Parts", "scalar_my_parts"):
        assert read_text(text, labels=f"stem=0,leaf=1,column={column}").segment.tolist() == [1]


RGB = np.random.default_rng(1).integers(0, 256, (200, 3))
NORMAL = (RGB - 127.5) / np.linalg.norm(RGB - 127.5, axis=1, keepdims=True)
CLASS, ORGAN = np.arange(200) % 2, np.arange(200) % 95


@pytest.mark.parametrize("color", [RGB, RGB / 255, RGB * 257], ids=["8 bits", "0-1", "16 bits"])
def test_headerless_colour_is_found_on_either_side_of_a_label(read_columns, color):
    for columns in ((color, CLASS), (CLASS, color)):
        cloud = read_columns(*columns, labels="stem=0,leaf=1")
        np.testing.assert_allclose(cloud.color, RGB / 255, atol=1e-6)
        np.testing.assert_array_equal(cloud.segment, CLASS)


def test_headerless_normals_are_found_beside_colour(read_columns):
    for columns in ((np.abs(NORMAL), RGB), (RGB, np.abs(NORMAL))):
        cloud = read_columns(*columns)
        np.testing.assert_allclose(cloud.normal, np.abs(NORMAL), atol=1e-6)
        np.testing.assert_allclose(cloud.color, RGB / 255, atol=1e-6)


@pytest.mark.parametrize(
    "columns",
    [(ORGAN, CLASS, CLASS + 4), (CLASS, 1 - CLASS, 0 * CLASS), (ORGAN, RGB), (RGB, ORGAN)],
    ids=["three labels", "one-hot", "organ then colour", "colour then organ"],
)
def test_what_could_be_a_label_is_neither_colour_nor_normal(read_columns, columns):
    cloud = read_columns(*columns)
    assert cloud.color is None and cloud.normal is None
    assert list(cloud.fields)[:3] == ["column_4", "column_5", "column_6"]


def test_naming_the_label_column_frees_the_colour(read_columns):
    cloud = read_columns(ORGAN, RGB, labels="stem=0,leaf=1+,column=4")
    np.testing.assert_allclose(cloud.color, RGB / 255, atol=1e-6)
    assert cloud.instance.max() == 94


def test_a_first_column_of_ids_or_labels_is_never_taken_for_x(read_text):
    rng = np.random.default_rng(0)
    coord = rng.normal(size=(200, 3))

    def after(first, coord):
        return join([str(number), *map(str, point)] for number, point in zip(first, coord.tolist(), strict=True))

    np.testing.assert_array_equal(read_text(after(rng.permutation(200), coord)).coord, coord)
    np.testing.assert_array_equal(read_text(after(range(200), RGB)).coord, RGB)
    with pytest.raises(PlantceptError, match=r"may be x or a label; .* column=1"):
        read_text(after(CLASS, coord))
    cloud = read_text(after(CLASS, coord), labels="stem=0,leaf=1,column=1")
    np.testing.assert_array_equal(np.c_[cloud.segment, cloud.coord], np.c_[CLASS, coord])


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("Part,x,y,z\nstem,1,2,3\nyoung leaf,4,5,6\n,7,8,9\n", "part"),
        ('x y z part\n1 2 3 stem\n4 5 6 "young leaf"\n7 8 9 ""\n', "part"),
        ("1\t2\t3\tstem\n4\t5\t6\tyoung leaf\n7\t8\t9\t\n", "column_4"),
        ("stem;1;2;3\nyoung leaf;4;5;6\n;7;8;9\n", "column_1"),
    ],
)
def test_a_column_of_words_is_kept(read_text, text, field):
    cloud = read_text(text)
    assert cloud.coord.tolist() == [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
    assert cloud.fields[field].tolist() == ["stem", "young leaf", ""]


def test_a_unit_is_taken_off_the_coordinates_alone(read_text):
    cloud = read_text("x_mm,y_mm,z_mm,height_m\n1,2,3,4\n")
    assert (cloud.unit, list(cloud.fields)) == ("mm", ["height_m"])


@pytest.mark.parametrize("last", ["4.25 5.5 6", "4.10 5.25 6.75", "4.10 5.25 nan"])
def test_a_whole_last_line_needs_no_line_end(read_text, last):
    np.testing.assert_array_equal(read_text("1.10 2.25 3.50\n" * 5 + last).coord[-1], np.array(last.split(), float))


def test_no_cut_in_a_line_of_fixed_decimals_is_read(read_text):
    whole = "x,y,z\n" + "10.125,-2.500,31.750\n" * 6
    for lost in range(2, 21):
        with pytest.raises(PlantceptError, match="line 7"):
            read_text(whole[:-lost])


def test_a_title_may_mention_the_axes(read_text):
    assert read_text("Coordinates x y z in mm\n1 2 3\n").coord.tolist() == [[1, 2, 3]]


def test_a_gap_in_the_first_line_is_not_taken_for_padding(read_text):
    np.testing.assert_array_equal(read_text("\t2\t3\t4\n5\t6\t7\t8\n").coord, [[np.nan, 2, 3], [5, 6, 7]])
