"""SOG, PTX, PTS with several stations, and a scan in a ZIP."""

import json
import tempfile
import zipfile
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import numpy as np
import pytest

from plantcept import PlantceptError
from plantcept.io import Chunks, archive, read
from plantcept.io.archive import holds_scans
from plantcept.io.text import blocks as text_blocks
from plantcept.splats import is_splats

SPEC = spec_from_file_location("scanner_seeds", Path(__file__).parents[1] / "fuzz/scanner_seeds.py")
SPEC.loader.exec_module(made := module_from_spec(SPEC))
COORD, COLOR = made.COORD, made.COLOR


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture(params=[1 << 20, 150], ids=["one block", "many blocks"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(text_blocks, "BLOCK_BYTES", request.param)


def assert_refused(path, cause):
    with pytest.raises(PlantceptError, match=cause) as error:
        read(path)
    assert str(error.value).startswith(str(path)) and "\n" not in str(error.value)


def only_strings(value):
    return value if isinstance(value, str) and len(value) < 60 else ""


@pytest.mark.parametrize("version", [2, 3])
def test_sog_gives_the_fields_of_a_splat_ply(saved, version):
    cloud = read(saved("a.sog", made.zipped(made.sog_members(version))))

    def stacked(name, width):
        return np.column_stack([cloud.fields[f"{name}_{index}"] for index in range(width)])

    assert is_splats(cloud) and (cloud.up, cloud.unit) == (None, None)
    np.testing.assert_allclose(cloud.coord, COORD, atol=1e-4)
    np.testing.assert_allclose(cloud.color, COLOR / 255, atol=3e-3)
    np.testing.assert_allclose(1 / (1 + np.exp(-cloud.fields["opacity"])), made.ALPHA, atol=5e-3)
    np.testing.assert_allclose(stacked("scale", 3), made.LOG_SCALE, atol=0.01)
    np.testing.assert_allclose(np.abs((stacked("rot", 4) * made.WXYZ).sum(axis=1)), 1, atol=1e-4)
    np.testing.assert_allclose(stacked("f_rest", 9), made.HIGHER.reshape(-1, 9), atol=4e-3)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (made.sog_members(4), "version 4.*export it as PLY"),
        (made.sog_members(count=26), "announces 26 splats, but .* holds 25"),
        (made.sog_members(count=10**8), "claim to unpack"),
        (made.sog_members(count="many"), "damaged"),
        (made.sog_members() | {"quats.webp": made.sog_members()["scales.webp"][:-9]}, "damaged"),
        (made.sog_members() | {"quats.webp": made.sog_members()["sh0.webp"]}, "image of rotations"),
        ({"a.webp": "a"}, "no meta.json"),
    ],
    ids=only_strings,
)
def test_a_damaged_sog_is_refused(saved, members, cause):
    assert_refused(saved("a.sog", made.zipped(members)), cause)


PTX = made.ptx_station(COORD[:10], COLOR[:10], 20, (-1, 0, 0.3))
PTX += made.ptx_station(COORD[10:], COLOR[10:], 200, (2, 1, 0.4))
PTS = made.pts_station(COORD[:10], COLOR[:10]) + "0\n" + made.pts_station(COORD[10:], COLOR[10:])
RESAVED = {
    "as written": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: text.replace("\n", " \n\n"),
    "no line end": str.rstrip,
    "decimal commas": lambda text: text.replace(".", ","),
    "empty cells without colour": lambda text: text.replace("0 0 0 0.5 0 0 0", "0 0 0 0.5"),
}


@pytest.mark.parametrize("form", RESAVED)
def test_ptx_stations_are_registered_and_empty_cells_keep_their_rows(saved, any_blocks, form):
    cloud = read(saved("a.ptx", RESAVED[form](PTX)))
    assert np.isnan(cloud.coord[::2]).all() and (cloud.unit, cloud.up) == ("m", "+z")
    np.testing.assert_allclose(cloud.coord[1::2], COORD, atol=2e-6)
    np.testing.assert_allclose(cloud.color[1::2], COLOR / 255, atol=1e-6)
    assert (cloud.fields["intensity"][1::2] == 0.25).all()


def test_ptx_stations_may_lack_colour(saved):
    assert read(saved("a.ptx", made.ptx_station(COORD))).color is None
    cloud = read(saved("b.ptx", made.ptx_station(COORD) + PTX))
    np.testing.assert_allclose(cloud.color[1::2], np.r_[0 * COLOR, COLOR] / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(PTX.splitlines(keepends=True)[:-2]), "cut short: its last station has 26 of 28 points"),
        (PTX + "3\n2\n", "cut short: its last station has 2 of 10 header lines"),
        (PTX.replace("10\n2\n", "9\n2\n", 1), "line 29 should hold a count"),
        (PTX.replace("10\n2\n", "11\n2\n", 1), "line 31 has 1 values"),
        (PTX.replace("10\n2\n", "99999\n99999\n", 1), "the limit is 250,000,000"),
        (PTX.replace("0.40000000 1\n", "0.40000000 7\n"), "line 40 is no pose"),
        (PTX.replace(" 0.25 ", " 0.25 1 "), "line 12 has 8 values"),
        (PTX.replace(" 0.25 ", " dim ", 1), "line 12: 'dim' is not a number"),
        (made.ptx_station(np.zeros((3, 3))), "holds no points"),
        (PTS, "no PTX file: line 2"),
        (PTX.encode("utf-16"), "UTF-8"),
    ],
    ids=only_strings,
)
def test_a_damaged_ptx_is_refused(saved, text, cause):
    assert_refused(saved("a.ptx", text), cause)


@pytest.mark.parametrize("form", RESAVED)
def test_pts_has_a_count_line_for_each_station(saved, any_blocks, form):
    path = saved("a.pts", RESAVED[form](PTS))
    cloud = read(path)
    np.testing.assert_allclose(cloud.coord, COORD, atol=1e-6)
    np.testing.assert_allclose(cloud.color, COLOR / 255, atol=1e-6)
    np.testing.assert_array_equal(np.concatenate([chunk.coord for chunk in Chunks(path, rows=5)]), cloud.coord)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("".join(PTS.splitlines(keepends=True)[:-1]), "3 count lines announce 24 points, but it holds 23"),
        ("3\n1 2 3\n4\n7 8 9\n", "2 count lines announce 7 points, but it holds 2"),
        ("1 2 3\n1\n7 8 9\n", "line 2 has 1 values"),
        ("1\n1 2 3\n2\n4 5 6\n7 8\n", "line 5 has 2 values"),
    ],
    ids=only_strings,
)
def test_a_damaged_row_does_not_pass_for_a_count_line(saved, text, cause):
    assert_refused(saved("a.pts", text), cause)


POINTS = made.lines("%.17g %.17g %.17g", np.tile(COORD, (5, 1)))
CLUTTER = {
    "__MACOSX/scan/._plant.ply": "\0\5",
    "scan/.DS_Store": "\0",
    "scan/": "",
    "README.txt": "Scanned at dawn.\nThe origin is at\n12.5 3.5 0.25\n",
    "weather.csv": "hour,light,heat,wind\n" + "1,2,3,4\n" * 500,
    "cameras.csv": "photo,x,y,z\n" + "a.jpg,1.5,2.5,3.5\n" * 60,
    "thumbnail.jpg": "\xff",
}


@pytest.mark.parametrize("name", ["plant.xyz", "scan/plant.TXT", "scan\\plant.asc", "blätter/plant.csv"])
def test_the_one_scan_in_a_zip_is_read_whatever_lies_beside_it(saved, name):
    path = saved("plant 4.zip", made.zipped({**CLUTTER, name: POINTS}))
    cloud = read(path)
    np.testing.assert_array_equal(cloud.coord[: len(COORD)], COORD)
    assert holds_scans(path) and cloud.name == "plant 4"


@pytest.mark.parametrize(
    ("name", "content"), [("a.pts", PTS), ("a.ptx", PTX), ("a.sog", made.sog_seeds()[0])], ids=only_strings
)
def test_a_zipped_scan_is_read_as_the_file_itself(saved, name, content):
    plain, zipped = read(saved(name, content)), read(saved("a.zip", made.zipped({name: content})))
    np.testing.assert_array_equal(np.c_[zipped.coord, zipped.color], np.c_[plain.coord, plain.color])
    assert (zipped.unit, zipped.up, list(zipped.fields)) == (plain.unit, plain.up, list(plain.fields))


def test_one_scan_in_two_formats_is_one_scan(saved):
    assert len(read(saved("a.zip", made.zipped({"a.ptx": PTX, "a.pts": PTS})))) == len(COORD)


def test_photos_and_documents_are_no_scans_but_a_damaged_zip_may_be(saved):
    assert not holds_scans(saved("photos.zip", made.zipped({**CLUTTER, "old.zip": made.zipped({})})))
    assert holds_scans(saved("cut.zip", made.zipped({"a.pts": PTS})[:-30]))


def with_byte(data, marker, offset, value):
    at = data.index(marker) + offset
    return data[:at] + bytes([value]) + data[at + 1 :]


ONE = made.zipped({"a.xyz": POINTS}, zipfile.ZIP_STORED)
DIRECTORY = b"PK\1\2"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (made.zipped(CLUTTER), "holds no scan; .*unpack"),
        (made.zipped({"a.pts": PTS, "b.txt": POINTS}), "2 scans, such as 'a.pts', 'b.txt'; unpack"),
        (made.zipped({"day1/a.pts": PTS, "day2/a.pts": PTS}), "2 scans"),
        (with_byte(ONE, DIRECTORY, 8, 1), "password; unpack"),
        (made.zipped({"a.pts": PTS}, zipfile.ZIP_BZIP2), "another method .*; unpack"),
        (with_byte(ONE, DIRECTORY, 27, 100), "would unpack .*unpack it"),
        (with_byte(ONE, b"a.xyz", 9, ord("0")), "damaged .*CRC.*; copy or export it again"),
        (ONE[:-30], "cut short.*; copy or export it again"),
        (made.zipped({"a.pts": "9\n1 2 3\n"}), "'a.pts' in it: is cut short"),
    ],
    ids=only_strings,
)
def test_a_zip_that_cannot_be_read_names_the_cause_and_the_fix(saved, data, cause):
    assert_refused(saved("a.zip", data), cause)


def test_a_zip_beyond_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    assert_refused(saved("a.zip", ONE), "the limit is 1,000")


def test_a_zip_leaves_nothing_behind_whatever_its_names(saved, tmp_path, monkeypatch):
    (temporary := tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    mesh = made.lines("v %g %g %g", COORD)
    path = saved("a.zip", made.zipped({"../../a.obj": mesh, "..\\b.png": "", f"{tmp_path}/c.mtl": ""}))
    assert len(read(path)) == len(COORD)
    assert {*tmp_path.rglob("*")} == {path, temporary, temporary.parent}


@pytest.mark.parametrize("name", ["splat-sog/plant.sog", "ptx-two-stations/plant.ptx", "pts-two-blocks/plant.pts"])
def test_real_files_give_their_known_values(real_data, name):
    path = real_data.parent / "cases" / name
    right, cloud = json.loads(path.with_name("expected.json").read_text())["right"], read(path)
    points = cloud[np.isfinite(cloud.coord).all(axis=1)]
    assert (len(points), len(cloud)) == (right["points"], right.get("records", right["points"]))
    box = [points.coord.min(axis=0), points.coord.max(axis=0)]
    np.testing.assert_allclose(box, [right["bbox_min"], right["bbox_max"]], atol=1e-5)
    np.testing.assert_allclose(points.color.mean(axis=0), right["mean_rgb_0_1"], atol=1e-3)


def test_another_program_s_ptx_with_a_scaling_pose(real_data):
    folder = real_data.parent / "cases/ptx-two-stations"
    right = json.loads((folder / "expected.json").read_text())["public_file"]["right"]
    coord = read(folder / "public/multiple-and-transform.ptx").coord
    assert len(coord) == right["points"]
    np.testing.assert_allclose([coord.min(axis=0), coord.max(axis=0)], right["bbox"], rtol=0, atol=1e-6)


def test_a_zipped_mesh_keeps_its_faces_and_texture(saved):
    with zipfile.ZipFile(saved("flat.zip", made.zip_seeds()[1])) as flat:
        members = {f"export\\{name}": flat.read(name) for name in flat.namelist()}
    cloud = read(saved("a.zip", made.zipped(members | CLUTTER)))
    assert cloud.mesh.triangles.tolist() == [[0, 1, 2]]
    np.testing.assert_allclose(cloud.color[:3], [[0, 128 / 255, 0]] * 3, atol=1e-6)
