from pathlib import Path

import pytest

from plantcept import PlantceptError
from plantcept.data.inputs import age, list_inputs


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
    ("files", "expected"),
    [
        ("2024-05-01/a.ply 2024-05-08/a.ply", "a:2024-05-01 a:2024-05-08"),
        ("a/day1/scan.ply a/day2/scan.ply b/day1/scan.ply", "a/scan:D01 a/scan:D02 b/scan:D01"),
        ("train/a_D01/fused.ply val/a_D02/fused.ply", "a/fused:D01 a/fused:D02"),
        ("maize/p_D01.ply tomato/p_D01.ply tomato/p_D02.ply", "maize/p:D01 tomato/p:D01 tomato/p:D02"),
        ("early/p_D01.ply late/p_D09.ply", "p:D01 p:D09"),
        ("a_01-02-2024.ply a_13-02-2024.ply", "a:2024-02-01 a:2024-02-13"),
        ("a_01-02-2024.ply a_01-13-2024.ply", "a:2024-01-02 a:2024-01-13"),
        ("a_01-02-2024.ply a_01-03-2024.ply", "a:None a:None"),
    ],
)
def test_plants_and_dates_from_paths(files, expected, touch, capsys):
    touch(files)
    assert [f"{scan.plant}:{scan.date}" for scan in list_inputs(".")] == expected.split()
    assert ("either way round" in capsys.readouterr().err) == ("None" in expected)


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


def test_other_tables_are_no_scans_but_a_scan_may_have_a_plant_column(touch):
    Path("ruler.csv").write_text("date,plant,leaf,area\n1,2,3,4\n")
    Path("points.csv").write_text("plant,X (mm),Y (mm),Z (mm)\n1,2,3,4\n")
    Path("titled.txt").write_text("plant, date\n1 2 3\n4 5 6\n")
    assert [scan.name for scan in list_inputs(".")] == ["points", "titled"]


def test_age_counts_from_sowing(touch):
    touch("a_D05.ply b_12DAS.ply c.ply")
    assert [age(scan) for scan in list_inputs(".")] == [None, 12, None]
    assert [age(scan) for scan in list_inputs(".", sown="D-2")] == [7, 14, None]
    for sown, cause in (("D09", "before it was sown"), ("2024-01-01", "both as dates")):
        with pytest.raises(PlantceptError, match=cause):
            list_inputs(".", sown=sown)


def test_linked_folders_are_followed_once(touch):
    touch("real/a.ply in/b.ply")
    Path("in/linked").symlink_to("../real")
    Path("in/loop").symlink_to(".")
    assert [scan.name for scan in list_inputs("in")] == ["b", "linked/a"]
