import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from plantcept import PlantceptError
from plantcept.io import read

ENCODINGS = {"ascii": {"text": True}, "little": {"byte_order": "<"}, "big": {"byte_order": ">"}}
XYZ = "property float x\nproperty float y\nproperty float z\n"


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
        (ply("ascii", 2, "1 2 3\n4 5\n"), "point 2 is not 3 numbers"),
        (ply("ascii", 3, "1 2 3\n4 five 6\n7 8 9\n"), "point 2 is not 3 numbers"),
        (ply("ascii", 1, "1\n", "property float x\n"), "no x, y and z"),
        (ply("ascii", 1, "1\n", "property uint packed_position\n"), "compressed splat"),
        (ply("ascii", 1, "1 2 3 0\n", XYZ + "property list uchar uint views\n"), "lists inside"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "scan.ply").write_text(text)
    with pytest.raises(PlantceptError, match=rf"^\S*scan\.ply: .*{cause}.*$"):
        read(tmp_path / "scan.ply")


@pytest.mark.parametrize("source", [*ENCODINGS, "text"])
def test_damage_gives_a_cloud_or_a_one_line_refusal(tmp_path, source):
    if source == "text":
        path, intact = (
            tmp_path / "a.txt",
            b"Title\n//X,Y,Z,R,G,B,Class\n3\n" + b"1.5,2.5,3.5,40,50,60,2\n" * 3,
        )
    else:
        path = mesh(tmp_path / "a.ply", source)
        intact = path.read_bytes()
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        start = rng.integers(len(intact))
        junk = rng.bytes(1) if rng.random() < 0.5 else bytes(rng.choice(list(b'019 ,;"\n\t.-e#'), 2).tolist())
        path.write_bytes(intact[:start] + junk + intact[start + rng.choice([0, 1, 5, 999]) :])
        try:
            assert len(read(path)) > 0
        except PlantceptError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error)
            refused += 1
    assert refused > 50
