import struct

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from plantcept import PlantceptError
from plantcept.io import read
from plantcept.io.formats import read_table

ENCODINGS = {"ascii": {"text": True}, "little": {"byte_order": "<"}, "big": {"byte_order": ">"}}
XYZ = "property float x\nproperty float y\nproperty float z\n"
VIEWS = "property list uchar uint views\n"


def element(name, **columns):
    return PlyElement.describe(np.rec.fromarrays(list(columns.values()), names=list(columns)), name)


def mesh(path, encoding):
    ramp = np.arange(4)
    vertex = element(
        "vertex",
        scalar_Scalar_field=np.float32([2, 3, 4, np.nan]),
        blue=np.uint8(ramp),
        Z=ramp + 0.25,
        Y=ramp + 5648349.895035,
        X=np.float32([np.nan, 1, 2, 3]),
        green=np.uint8(ramp * 0),
        red=np.uint8(ramp * 85),
    )
    faces = PlyElement.describe(np.array([([0, 1, 2],)], [("vertex_indices", "i4", (3,))]), "face")
    PlyData([element("camera", focal=np.float32([35])), vertex, faces], **ENCODINGS[encoding]).write(path)
    return path


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_vertices_are_read_by_name(tmp_path, encoding):
    cloud = read(mesh(tmp_path / "mesh.PLY", encoding), labels="stem=2,leaf=3+")
    ramp = np.arange(4)
    np.testing.assert_array_equal(cloud.coord.T, [[np.nan, 1, 2, 3], ramp + 5648349.895035, ramp + 0.25])
    np.testing.assert_allclose(cloud.color.T, [ramp / 3, ramp * 0, ramp / 255], atol=1e-6)
    assert cloud.segment.tolist() == [2, 3, 3, -2]
    assert list(cloud.fields) == ["scalar_field"]
    assert cloud.fields["scalar_field"].dtype.isnative


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [("u1", 1, 1 / 255), ("i2", 51, 0.2), ("u2", 13107, 0.2), ("f4", 0.2, 0.2), ("f4", 51, 0.2)],
)
def test_the_colour_scale_follows_the_values(tmp_path, dtype, value, expected):
    columns = dict.fromkeys(("x", "y", "z", "red", "green", "blue"), np.array([value], dtype))
    PlyData([element("vertex", **columns)]).write(tmp_path / "a.ply")
    np.testing.assert_allclose(read(tmp_path / "a.ply").color, expected, rtol=1e-6)


def test_splats_are_read_as_coloured_centres(tmp_path):
    columns = dict.fromkeys(("x", "y", "z", "nx", "ny", "nz", "f_dc_0"), np.float32([0]))
    vertex = element("vertex", **columns, f_dc_1=np.float32([1]), f_dc_2=np.float32([9]))
    PlyData([vertex]).write(tmp_path / "a.ply")
    cloud = read(tmp_path / "a.ply")
    np.testing.assert_allclose(cloud.color, [[0.5, 0.782095, 1]], atol=1e-6)
    assert cloud.normal is None


def ply(encoding, count, body="", properties=XYZ):
    return f"ply\nformat {encoding} 1.0\nelement vertex {count}\n{properties}end_header\n{body}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3\n", "not a PLY"),
        ("ply\nformat ascii 1.0\n", "no end_header"),
        ("ply\nend_header\n", "no format"),
        (ply("ascii", 0), "no points"),
        (ply("ascii", -1), "damaged at 'element vertex -1'"),
        (ply("ascii", 10**15, "1 2 3\n"), "cut short"),
        (ply("binary_little_endian", 10**30, "a" * 12), "cut short"),
        (ply("binary_little_endian", 1, "a" * 24), "damaged"),
        (ply("ascii", 1, "1 2 3\n4 5 6\n"), "more lines"),
        (ply("ascii", 2, "1 2 3\n4 5\n"), "line 9 has 2 values"),
        (ply("ascii", 3, "1 2 3\n4 five 6\n7 8 9\n"), "line 9: 'five' is not a number"),
        (ply("ascii", 1, "1\n", "property float x\n"), "no x, y and z"),
        (ply("ascii", 1, "1\n", "property uint packed_position\n"), "compressed splat"),
        (ply("ascii", 1, "1 2 3 2 7\n", XYZ + VIEWS), "line 9 has a list that is damaged"),
        (ply("binary_little_endian", 1, "a" * 20, XYZ + VIEWS), "ends inside its 'vertex' element"),
        (ply("ascii", 1, "", XYZ + "property list float uint views\n"), "damaged at 'property list float"),
        (ply("ascii", 6, "1.10 2.25 3.50\n" * 5 + "1.10 2.25 3.5"), "ends in the middle of line 13"),
        (ply("ascii", 2, "1 2 3\n# 4 5 6\n"), "announces 2 points, but it holds 1"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "scan.ply").write_text(text)
    with pytest.raises(PlantceptError, match=rf"^\S*scan\.ply: .*{cause}.*$"):
        read(tmp_path / "scan.ply")


def lists(lengths):
    ragged = np.empty(len(lengths), object)
    ragged[:] = [np.arange(length) for length in lengths]
    return ragged


def with_lists(name, length_type="u1", **columns):
    records = np.rec.fromarrays(list(columns.values()), names=list(columns))
    return PlyElement.describe(records, name, len_types=dict.fromkeys(columns, length_type))


# plyfile writes the single values of an element with lists in the machine's byte order, whatever its header says.
@pytest.mark.parametrize("encoding", ["ascii", "little"])
@pytest.mark.parametrize("length_type", ["u1", "i4"])
def test_lists_in_and_around_the_vertices_are_stepped_over(tmp_path, encoding, length_type):
    rng = np.random.default_rng(0)
    coord, views = rng.normal(size=(3, 50)), lists(rng.integers(0, 6, 50))
    label = rng.integers(0, 9, 50, np.uint8)
    vertex = with_lists("vertex", length_type, x=coord[0], views=views, y=coord[1], z=coord[2], weights=views, id=label)
    faces = with_lists("face", length_type, vertex_indices=lists([3, 4, 3]))
    for elements in ([vertex], [faces, vertex], [vertex, faces], [vertex, with_lists("face", corners=lists([]))]):
        PlyData(elements, **ENCODINGS[encoding]).write(tmp_path / "a.ply")
        cloud = read(tmp_path / "a.ply")
        np.testing.assert_array_equal(cloud.coord.T, coord)
        assert {name: values.tolist() for name, values in cloud.fields.items()} == {"id": label.tolist()}


def test_big_endian_lists_are_stepped_over(tmp_path):
    header = ply("binary_big_endian", 2, properties="property list ushort short views\n" + XYZ)
    body = struct.pack(">H2h3f", 2, 7, 8, 1, 2, 3) + struct.pack(">H3f", 0, 4, 5, 6)
    (tmp_path / "a.ply").write_bytes(header.encode() + body)
    assert read(tmp_path / "a.ply").coord.tolist() == [[1, 2, 3], [4, 5, 6]]


@pytest.mark.parametrize("encoding", ["little", "big"])
def test_a_mesh_that_is_cut_above_its_faces_or_hides_a_vertex_is_refused(tmp_path, encoding):
    path = mesh(tmp_path / "a.ply", encoding)
    intact = path.read_bytes()
    for damaged in [intact.replace(b"vertex 4", b"vertex 3"), *(intact[:end] for end in range(len(intact) - 13))]:
        path.write_bytes(damaged)
        with pytest.raises(PlantceptError):
            read(path)


@pytest.mark.parametrize(
    ("comment", "first", "up"),
    [
        ("Vertical Axis: z", "f_dc_0", "+z"),
        ("Vertical axis: y", "f_dc_0", "-y"),
        ("Vertical Axis: y", "intensity", "+y"),
        ("Vertical Axis: -Z", "intensity", "-z"),
        ("Vertical Axis: sideways", "intensity", None),
    ],
)
def test_a_comment_gives_the_up_axis(tmp_path, comment, first, up):
    vertex = element("vertex", **dict.fromkeys((first, "z", "x", "y"), np.float32([1])))
    PlyData([vertex], comments=[comment]).write(tmp_path / "a.ply")
    assert read_table(tmp_path / "a.ply").up == up


def test_ascii_takes_crlf_blank_lines_and_decimal_commas(tmp_path):
    (tmp_path / "a.ply").write_text(ply("ascii", 2, "\n1,5 2 3 \n \n4 5,25 6\n\n"), newline="\r\n")
    assert read(tmp_path / "a.ply").coord.tolist() == [[1.5, 2, 3], [4, 5.25, 6]]
