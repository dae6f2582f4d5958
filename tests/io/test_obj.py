import numpy as np
import pytest

from plantcept import PlantceptError, read

COORD = [[665187.522077, 2, 3], [4, 5, 6], [1, 2, 3], [1, 2, 3]]
VERTICES = "".join("v {} {} {}\n".format(*point) for point in COORD)
NORMALS = "vn 0 0 1\nvn 0 1 0\nvn 1 0 0\nvn 0 0 -1\n"


@pytest.fixture
def read_obj(tmp_path):
    def read_obj(text):
        (tmp_path / "scan.obj").write_bytes(text.encode())
        return read(tmp_path / "scan.obj")

    return read_obj


@pytest.mark.parametrize(
    "text",
    [
        VERTICES + "f 3 2 1\n",
        "\ufeff" + VERTICES.replace("\n", "\r\n"),
        "# leaf\nmtllib a.mtl\n" + VERTICES.replace("\n", " # note\nvt 0 1\ng v\n"),
        VERTICES.replace("v ", "  v\t").replace(".", ",").rstrip(),
        VERTICES.replace("\n", " 1 0 0\n", 2),
    ],
    ids=["plain", "windows", "other statements", "spacing", "partly coloured"],
)
def test_every_vertex_is_read_in_order_even_if_unused_or_repeated(read_obj, text):
    cloud = read_obj(text)
    assert cloud.coord.tolist() == COORD
    assert cloud.color is None and cloud.normal is None and not cloud.fields


def test_colours_follow_the_coordinates(read_obj):
    np.testing.assert_allclose(read_obj(VERTICES.replace("\n", " 1 0.5 0\n")).color, [[1, 0.5, 0]] * 4)


@pytest.mark.parametrize(
    ("rest", "is_paired"),
    [
        (NORMALS, True),
        (NORMALS + "f 1//1 2/7/2 3//3\n", True),
        (NORMALS + "f 1//1 2//3 3//2\n", False),
        (NORMALS + "f 1//12 2//2 3//3\n", False),
        ("vn 0 0 1\n", False),
    ],
)
def test_normals_are_kept_where_they_pair_with_the_vertices(read_obj, rest, is_paired):
    normal = read_obj(VERTICES + rest).normal
    assert normal[:, 2].tolist() == [1, 0, 0, -1] if is_paired else normal is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("f 1 2 3\n", "holds no points"),
        ("v 1 2\n", "vertex 1 has 2 values"),
        (VERTICES + "v 1 2", "vertex 5"),
        (VERTICES + "v", "vertex 5 has no values"),
        (VERTICES + "v 1 two 3\n", "vertex 5: 'two' is not a number"),
        (VERTICES.replace("\n", " 1 0 0\n") + "v 1 2 3", "vertex 5"),
        ("v 1.10 2.25 3.50\n" * 5 + "v 1.10 2.25 3.5", "ends in the middle of vertex 6"),
        ("####\n# Vertices: 9\n" + VERTICES, "announces 9 vertices, but holds 4"),
    ],
)
def test_refusals_name_the_file_and_the_cause(read_obj, text, cause):
    with pytest.raises(PlantceptError, match=rf"^\S*scan\.obj: .*{cause}.*$"):
        read_obj(text)
