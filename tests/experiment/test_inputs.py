import random
from pathlib import Path

import pytest

from plantcept import PlantceptError
from plantcept.experiment.inputs import age, find_experiment, list_inputs
from plantcept.experiment.options import ScanOptions


@pytest.fixture
def touch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def touch(files):
        for file in map(Path, files.split()):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()

    return touch


@pytest.mark.parametrize(
    ("files", "inputs", "expected"),
    [
        ("in/a/1.ply in/b/1.ply in/c.d.txt", "in", "a/1 b/1 c.d"),
        ("in/a.ply in/a.txt in/b.txt", "in", "a.ply a.txt b"),
        ("a/1.ply b/1.ply b/2.ply", "a/1.ply b", "a/1 b/1 2"),
        ("in/a.txt", "in in/a.txt", "a"),
        ("in/a.txt in/a.txt.ply in/a.xyz", "in", "a.txt.1 a.txt.ply.2 a.xyz"),
        ("in/p.1/coord.npy in/p.1/color.npy in/q.npy", "in", "p.1 q"),
        ("in/a.txt in/out/a.ply in/licences/MIT.txt in/__MACOSX/a.txt", "in", "a"),
    ],
)
def test_every_input_gets_a_name_of_its_own(files, inputs, expected, touch):
    touch(files)
    assert [scan.name for scan in list_inputs(inputs.split(), out="in/out")] == expected.split()


@pytest.mark.parametrize(
    "table",
    [
        "scan,plant,date,sown\nx,A,2024-05-13,2024-05-01\nsub/y,A,2024-05-20,2024-05-01\n",
        "\ufeffTrial 7;;;\r\n\r\nFile name;Date;Plant ID;Sowing date\r\n"
        "X.PLY;13.05.2024;A;1.5.24\r\nsub\\y.ply;20.5.24;A;1.5.24\r\n;;;\r\n",
        ",file,plant,date,sown\n0,x.ply,A,5/13/2024,5/1/2024\n1,y.ply,A,5/20/2024,5/1/2024\n",
    ],
)
def test_a_table_beside_the_scans_gives_plants_and_dates(table, touch, capsys):
    touch("x.ply sub/y.ply z_D03.ply")
    Path("scans.csv").write_text(table, encoding="utf-8", newline="")
    assert [(scan.plant, scan.date, age(scan)) for scan in list_inputs(".")] == [
        ("A", "2024-05-20", 19),
        ("A", "2024-05-13", 12),
        ("z", "D03", None),
    ]
    assert "lacks z_D03" in capsys.readouterr().out
    assert list_inputs("x.ply")[0].plant == "A"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [("x,A,01/02/2024", "either way round"), ("x,A,3\nx,B,3", "different things"), ("x,A,soon", "not a date")],
)
def test_an_unclear_table_is_refused(rows, cause, touch):
    touch("x.ply")
    Path("scans.csv").write_text(f"scan,plant,date\n{rows}\n")
    with pytest.raises(PlantceptError, match=f"scans.csv: .*{cause}"):
        list_inputs(".")


@pytest.mark.parametrize(
    "text",
    [
        b"scan a.ply,False,False\nb.ply,True,False\n",
        b"plant,note,note\np1,dry,wet\n",
        b"date,rain\n2024-05-03,1,5,3\n2024-05-04,2\n2024-05-05,0\n",
        b"date,Date ID\n2024-05-03,1\n",
        b"day,month,plant\n3,5,p1\n",
        "plant,site\np1,J\xfclich\n".encode("latin-1"),
    ],
)
def test_a_file_that_is_no_table_of_scans_stops_nothing(text, touch):
    touch("a.ply")
    Path("log.txt").write_bytes(text)
    assert [(scan.name, scan.plant) for scan in list_inputs("a.ply")] == [("a", "a")]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("scans.csv", b"scan,note,note\nb.ply,dry,wet\n", "two columns called note"),
        ("scans.csv", "scan,plant\na.ply,p1\n".encode("utf-16"), "not UTF-8"),
        ("scans.csv", bytes(100), "not a table"),
        ("scans.csv", b"", "not a table"),
        ("plants.csv", b"scan,plant,note,note\nC:\\data\\a.ply,p1,dry,wet\n", "two columns called note"),
    ],
)
def test_a_damaged_table_of_scans_stops_the_command(name, text, cause, touch):
    touch("a.ply")
    Path(name).write_bytes(text)
    with pytest.raises(PlantceptError, match=f"{name}.*{cause}"):
        list_inputs("a.ply")


def test_a_scan_may_be_called_scans(touch):
    Path("scans.csv").write_text("x,y,z\n0.5,1,-2e-3\n1,2,3\n")
    assert [scan.name for scan in list_inputs("scans.csv")] == ["scans"]


def test_other_tables_are_no_scans_but_a_scan_may_have_a_plant_column(touch):
    Path("ruler.csv").write_text("date,plant,leaf,area\n1,2,3,4\n")
    Path("points.csv").write_text("plant,X (mm),Y (mm),Z (mm)\n1,2,3,4\n")
    Path("titled.txt").write_text("plant, date\n1 2 3\n4 5 6\n")
    assert [scan.name for scan in list_inputs(".")] == ["points", "titled"]


def test_age_counts_from_sowing(touch):
    touch("a_D05.ply b_12DAS.ply c.ply")
    assert [age(scan) for scan in list_inputs(".")] == [None, 12, None]
    assert [age(scan) for scan in list_inputs(".", ScanOptions(sown="D-2"))] == [7, 14, None]
    for sown, cause in (("D09", "before it was sown"), ("2024-01-01", "both as dates")):
        with pytest.raises(PlantceptError, match=cause):
            list_inputs(".", ScanOptions(sown=sown))


def test_linked_folders_are_followed_once(touch):
    touch("real/a.ply in/b.ply")
    Path("in/linked").symlink_to("../real")
    Path("in/loop").symlink_to(".")
    assert [scan.name for scan in list_inputs("in")] == ["b", "linked/a"]


@pytest.mark.parametrize(
    ("table", "dates", "ages"),
    [
        ("scan_id,Plant #,Date scanned\nx,A,2024-05-13\ny,A,2024-05-20\n", "2024-05-13 2024-05-20", None),
        (
            "File,Pot no.,date (yyyy-mm-dd),notes\nx,A,2024-05-13\ny,A,2024-05-20,wilted\n",
            "2024-05-13 2024-05-20",
            None,
        ),
        ("scan,PlantID,date (dd/mm/yyyy)\nx,A,01/02/2024\ny,A,02/02/2024\n", "2024-02-01 2024-02-02", None),
        ("Datei,plant,DAS\nC:\\scans\\x.ply,A,12\nC:\\scans\\y.ply,A,19\n", "D12 D19", [12, 19]),
        ("scan,plant,date\nx,A,24.05.03\ny,A,24.05.13\n", "2024-05-03 2024-05-13", None),
        ("scan,plant,date (mm.dd.yyyy)\nx,A,05.03.2024\ny,A,05.04.2024\n", "2024-05-03 2024-05-04", None),
        ("scan no,scan name,plant,week\n1,x,A,2\n2,y,A,3\n", "D14 D21", None),
        ("scan,plant,Date of sowing,day,date\nx,A,2024-05-01,1,2024-05-03\ny,A,2024-05-01,2,2024-05-04", "", [2, 3]),
    ],
)
def test_headings_as_people_write_them(table, dates, ages, touch):
    touch("x.ply y.ply")
    Path("list.csv").write_text(table)
    scans = list_inputs(".")
    assert [scan.plant for scan in scans] == ["A", "A"]
    assert not dates or [scan.date for scan in scans] == dates.split()
    assert [age(scan) for scan in scans] == (ages or [None, None])


def test_columns_that_are_not_understood_are_named_and_kept(touch, capsys):
    touch("x.ply")
    Path("scans.csv").write_text("scan,plant,Datum,genotype\nx,A,2024-05-13,Col-0\n")
    assert find_experiment(".").own_columns == {"x": {"datum": "2024-05-13", "genotype": "Col-0"}}
    assert "datum, genotype" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("scan,plant,date\nx.ply,A,D01\n", "could be a/x, b/x"),
        ("scan,plant,date,treatment\na/x,1,D01,dry\nb/x,1,D02,wet\n", "two values of treatment"),
        ("scan,plant,rep\na/x,WT,1\nb/x,WT,2\n", "two values of rep"),
        ("scan,plant,date,water\na/x,1,D01,dry\nb/x,1,D01,wet\n", "differ in water"),
        ("scan,plant,date,Genotype ID\na/x,1,D01,A\nb/x,1,D02,B\n", "two values of genotype"),
        ("scan,plant,day,month\na/x,A,28,4\n", "two columns"),
        ("plant,date\nA,D01\n", "no column called scan"),
    ],
)
def test_a_table_that_would_join_two_plants_is_refused(table, cause, touch):
    touch("a/x.ply b/x.ply")
    Path("scans.csv").write_text(table)
    with pytest.raises(PlantceptError, match=cause):
        list_inputs(".")


def test_two_tables_must_agree(touch):
    touch("x.ply")
    Path("scans.csv").write_text("scan,plant\nx,A\n")
    Path("scans (old).csv").write_text("scan,plant\nx,B\n")
    with pytest.raises(PlantceptError, match="different things about x"):
        list_inputs(".")


def test_only_a_table_makes_two_scans_of_one_date_repeats(touch):
    touch("p1_2024-05-03T0800.ply p1_2024-05-03T1800.ply p1_2024-05-04T0800.ply p2_2024-05-03T0801.ply")
    assert len({scan.plant for scan in list_inputs(".")}) == 4
    headings, rows = find_experiment(".").draft()
    Path("scans.csv").write_text("\n".join(",".join(row) for row in (headings, *rows)))
    assert [scan.plant for scan in list_inputs(".")] == ["p1", "p1", "p1", "p2"]


def test_measurements_beside_the_scans_give_no_dates(touch):
    touch("a_D00.ply a_D08.ply")
    Path("ruler.csv").write_text("scan,date,height (mm)\na_D00,D02,20\na_D08,D06,40\n")
    assert [scan.date for scan in list_inputs(".")] == ["D00", "D08"]


def test_folders_tell_plants_apart_however_they_are_given(touch):
    touch("control/p1_D04.ply drought/p1_D05.ply")
    for inputs in (".", ["control", "drought"], ["control/p1_D04.ply", "drought/p1_D05.ply"]):
        assert [scan.plant for scan in list_inputs(inputs)] == ["control/p1", "drought/p1"]


def test_a_training_of_splats_is_one_scan(touch):
    touch("a/input.ply a/point_cloud/iteration_7000/point_cloud.ply a/point_cloud/iteration_30000/point_cloud.ply")
    touch("b/ply/point_cloud_6999.ply b/ply/point_cloud_29999.ply")
    assert [(scan.plant, scan.path.as_posix()) for scan in list_inputs(".")] == [
        ("a", "a/point_cloud/iteration_30000/point_cloud.ply"),
        ("b", "b/ply/point_cloud_29999.ply"),
    ]


def test_what_looks_like_a_scan_is_listed_even_if_it_cannot_be_read(touch):
    touch("a.ply a.fbx b.fbx c.ply.gz d.bin photo.jpg e/f.ply e.rar")
    Path("g.bin").write_bytes(b"CCB2")
    assert [scan.path.name for scan in list_inputs(".")] == ["a.ply", "b.fbx", "c.ply.gz", "f.ply", "g.bin"]


def test_a_column_of_row_numbers_is_not_taken_for_the_scans(touch):
    touch("1.ply 2.ply")
    Path("scans.csv").write_text("No,scan,plant\n1,2,A\n2,3,B\n")
    Path("groups.csv").write_text("No,plant,genotype\n1,C,WT\n2,D,WT\n")
    assert [scan.plant for scan in list_inputs(".")] == ["1", "A"]


def test_any_table_is_read_or_refused_in_one_line(touch):
    touch("x.ply y.ply")
    rng = random.Random(0)
    for _ in range(500):
        check_any_table(rng)


HEADINGS = (
    "scan",
    "file",
    "plant",
    "pot",
    "date",
    "DAS",
    "day",
    "week",
    "sown",
    "split",
    "rep",
    "line",
    "",
    "(dd/mm/yy)",
)
CELLS = "x", "y.ply", "A", "1", "-3", "", "NA", "24.05.03", "29-Feb", "1/2/24", "0305", "D04", "test", "2024-05-03", '"'


def check_any_table(rng):
    width, separator = rng.randint(1, 5), rng.choice(",;\t")
    lines = [rng.sample(HEADINGS, width), *(rng.choices(CELLS, k=width) for _ in range(rng.randint(0, 3)))]
    Path("scans.csv").write_text("\n".join(map(separator.join, lines)))
    try:
        assert {"x", "y"} <= {scan.name for scan in list_inputs(".")}
    except PlantceptError as error:
        assert "\n" not in str(error)
