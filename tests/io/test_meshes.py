import base64
import io
import json
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image
from plyfile import PlyData, PlyElement

from plantcept import Cloud, PlantceptError, read, write
from plantcept.data.cache import read_cached
from plantcept.data.valid_points import as_surface
from plantcept.io import Chunks
from plantcept.io.formats import has_chunks
from plantcept.io.meshes.face_fields import face_fields

BALL = trimesh.creation.icosphere(1)
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
SQUARE_LINES = "".join("v {0} {1} {2}\nvt {0} {1}\n".format(*corner) for corner in SQUARE)
QUARTERS = np.uint8([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [255, 255, 0]]])
ENCODINGS = [{"text": True}, {"byte_order": "<"}, {"byte_order": ">"}]


def area(cloud):
    return trimesh.Trimesh(cloud.coord, cloud.mesh.triangles, process=False).area


def assert_shows_the_quarters(cloud):
    surface = as_surface(cloud)
    for points in (cloud, surface):
        x, y = (points.coord[:, :2] > 0.5).T.astype(int)
        assert (np.rint(points.color * 255) == QUARTERS[1 - y, x]).all(axis=1).mean() > 0.999
    assert len(surface) > 10_000


def textured_square():
    visual = trimesh.visual.TextureVisuals(SQUARE[:, :2], image=Image.fromarray(QUARTERS))
    return trimesh.Trimesh(SQUARE, [[0, 1, 2], [0, 2, 3]], visual=visual, process=False)


def write_ply(path, coord, polygons, comments=(), extra=(), **encoding):
    vertex = np.rec.fromarrays(coord.T, names="x,y,z")
    columns = {"vertex_indices": [np.int32(each) for each in polygons], **dict(extra)}
    types = [(name, object if np.ndim(values[0]) else np.asarray(values).dtype) for name, values in columns.items()]
    face = np.array(list(zip(*columns.values(), strict=True)), types)
    elements = [PlyElement.describe(vertex, "vertex"), PlyElement.describe(face, "face", val_types={"texcoord": "f4"})]
    PlyData(elements, comments=list(comments), **encoding).write(path)
    return path


@pytest.mark.parametrize("kind", ["obj", "ply", "stl", "stl_ascii", "glb"])
def test_each_format_gives_the_vertices_and_the_faces(tmp_path, kind):
    BALL.export(path := tmp_path / f"ball.{kind[:3]}", kind)
    cloud = read(path)
    assert (len(cloud), cloud.mesh.faces, cloud.mesh.missing) == (42, 80, 0)
    np.testing.assert_allclose(cloud.coord[cloud.mesh.triangles], BALL.triangles, atol=1e-6)
    assert (cloud.unit, cloud.up) == (("m", "+y") if kind == "glb" else (None, None))
    np.testing.assert_array_equal(np.vstack([each.coord for each in Chunks(path, rows=10)]), cloud.coord)
    assert not has_chunks(path)


@pytest.mark.parametrize("face", ["f 1/1 2/2 3/3 4/4", "f -4/-4/1 -3/-3/1 \\\n -2/-2/1 -1/-1/1 # quad"])
@pytest.mark.parametrize("name", ["my skin.png", "-s 1 1 1 C:\\scans\\my skin.png"])
def test_an_obj_takes_its_colour_from_its_texture(tmp_path, face, name):
    Image.fromarray(QUARTERS).save(tmp_path / "my skin.png")
    (tmp_path / "a b.mtl").write_text(f"newmtl other\nKd 0 0 0\nnewmtl skin\nKd 0.8 0.8 0.8\nmap_Kd {name}\n")
    (tmp_path / "a.obj").write_text(f"mtllib a b.mtl\n{SQUARE_LINES}usemtl skin\n{face}")
    assert_shows_the_quarters(cloud := read(tmp_path / "a.obj"))
    assert cloud.mesh.faces == 1 and area(cloud) == 1


def test_each_obj_material_colours_its_own_faces(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 1 0 0\nnewmtl b\nKd 0 1 0\n")
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{SQUARE_LINES}usemtl b\nf 1 2 3\nusemtl a\nf 1 3 4\n")
    surface = as_surface(read(tmp_path / "a.obj"))
    np.testing.assert_array_equal(surface.color[:, 1], surface.coord[:, 0] > surface.coord[:, 1])


@pytest.mark.parametrize("name", ["gone.png", "damaged.png", "../outside.png", "file:///outside.png"])
def test_a_texture_that_is_not_in_the_folder_costs_only_the_colour(tmp_path, name):
    Image.fromarray(QUARTERS).save(tmp_path / "outside.png")
    (folder := tmp_path / "scan").mkdir()
    (folder / "damaged.png").write_bytes((tmp_path / "outside.png").read_bytes()[:40])
    (folder / "a.mtl").write_text(f"newmtl skin\nKd 1 1 1\nmap_Kd {name}\n")
    (folder / "a.obj").write_text(f"mtllib a.mtl\n{SQUARE_LINES}usemtl skin\nf 1/1 2/2 3/3 4/4\n")
    cloud = read(folder / "a.obj")
    assert cloud.color is None and area(cloud) == 1 and cloud.mesh.unread_textures == (name,)


def test_damaged_obj_faces_are_counted_and_left_out(tmp_path):
    (tmp_path / "a.obj").write_text(SQUARE_LINES + "f 1 2 3\nf 1 2 9\nf 1 2\nf 1 2 3x\nf 0 1 2\nf 1 3 4\n")
    mesh = read(tmp_path / "a.obj").mesh
    assert (mesh.triangles.tolist(), mesh.missing) == ([[0, 1, 2], [0, 2, 3]], 4)


@pytest.mark.parametrize("first", range(10))
def test_a_concave_polygon_keeps_its_area(tmp_path, first):
    angle, radius = np.arange(10) * np.pi / 5, np.tile([1, 0.3], 5)
    star = np.column_stack([radius * np.cos(angle), np.zeros(10), radius * np.sin(angle)])
    cloud = read(write_ply(tmp_path / "a.ply", star, [np.roll(np.arange(10), first)]))
    assert area(cloud) == pytest.approx(10 * 0.3 * np.sin(np.pi / 5) / 2)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_ply_has_polygons_and_a_texture(tmp_path, encoding):
    Image.fromarray(QUARTERS).save(tmp_path / "skin.png")
    coord, polygons = np.vstack([SQUARE, [0.6, 1, 0]]), [[0, 1, 2, 4], [0, 4, 3]]
    uv = {"texcoord": [np.float32(coord[each, :2]).ravel() for each in polygons]}
    cloud = read(write_ply(tmp_path / "a.ply", coord, polygons, ["TextureFile skin.png"], uv, **encoding))
    assert_shows_the_quarters(cloud)
    assert cloud.mesh.faces == 2 and area(cloud) == pytest.approx(1)


def test_ply_faces_may_have_colours_of_their_own(tmp_path):
    colors = {"red": np.uint8([255, 0]), "green": np.uint8([0, 255]), "blue": np.uint8([0, 0])}
    surface = as_surface(read(write_ply(tmp_path / "a.ply", SQUARE, [[0, 1, 2], [0, 2, 3]], extra=colors)))
    np.testing.assert_array_equal(surface.color[:, 0], surface.coord[:, 0] > surface.coord[:, 1])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_short_or_damaged_face_list_gives_the_faces_that_are_there(tmp_path, encoding):
    faces = BALL.faces.copy()
    faces[5, 1] = 42
    intact = write_ply(path := tmp_path / "a.ply", BALL.vertices, faces, **encoding).read_bytes()
    for data, count, missing in (
        (intact, 79, 1),
        (intact.replace(b"face 80", b"face 81"), 79, 2),
        (intact.replace(b"face 80", b"face 70"), 79, 0),
        (intact.replace(b"face 80", b"face " + b"9" * 30), 79, 10**30 - 80),
        (intact[:-4], 78, 2),
    ):
        path.write_bytes(data)
        cloud = read(path)
        np.testing.assert_allclose(cloud.coord, BALL.vertices)
        np.testing.assert_array_equal(cloud.mesh.triangles, np.delete(faces, 5, axis=0)[:count])
        assert cloud.mesh.missing == missing
    for wrong in (b"vertex 41", b"vertex 43"):
        path.write_bytes(intact.replace(b"vertex 42", wrong))
        with pytest.raises(PlantceptError):
            read(path)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_ply_that_ends_after_its_vertices_still_gives_them(tmp_path, encoding):
    intact = write_ply(path := tmp_path / "a.ply", SQUARE, [[0, 1, 2]], **encoding).read_bytes()
    path.write_bytes(intact[: -8 if encoding.get("text") else -13])
    cloud = read(path)
    assert (len(as_surface(cloud)), cloud.mesh.faces, cloud.mesh.missing) == (4, 0, 1)


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "glb"])
def test_a_file_that_is_cut_is_refused_in_one_line(tmp_path, kind):
    BALL.export(path := tmp_path / f"ball.{kind[:3]}", kind)
    intact = path.read_bytes()
    for end in range(1, len(intact) - 40, 211):
        path.write_bytes(intact[:end])
        with pytest.raises(PlantceptError, match=r"^\S*ball\.\w+: .*$"):
            read(path)


def test_gltf_nodes_place_every_use_of_a_mesh(tmp_path):
    scene, turn = trimesh.Scene(), trimesh.transformations.rotation_matrix(1, [1, 2, 3], [4, 0, 0])
    scene.graph.update("group", matrix=turn @ np.diag([2, 3, 1, 1]))
    scene.add_geometry(BALL, geom_name="ball", parent_node_name="group", transform=turn)
    scene.graph.update("again", geometry="ball")
    scene.add_geometry(trimesh.creation.box(), parent_node_name="group")
    scene.export(tmp_path / "a.glb")
    cloud, peer = read(tmp_path / "a.glb"), scene.to_mesh()
    assert (len(cloud), cloud.mesh.faces) == (92, 172) and area(cloud) == pytest.approx(peer.area, rel=1e-6)
    np.testing.assert_allclose(np.sort(cloud.coord, axis=0), np.sort(peer.vertices, axis=0), atol=1e-5)


def test_gltf_textures_and_buffers_come_from_the_file_or_its_folder(tmp_path):
    textured_square().export(tmp_path / "a.glb")
    assert_shows_the_quarters(read(tmp_path / "a.glb"))
    for name, data in trimesh.exchange.gltf.export_gltf(textured_square().scene()).items():
        (tmp_path / name).write_bytes(data)
    assert_shows_the_quarters(read(path := tmp_path / "model.gltf"))
    header = json.loads(path.read_text())
    path.write_text(json.dumps(header | {"images": [{"uri": "gone.png"}]}))
    assert read(path).color is None and area(read(path)) == 1
    header["buffers"][0]["uri"] = "file:///elsewhere/a.bin"
    path.write_text(json.dumps(header))
    with pytest.raises(PlantceptError, match=r"needs the file .*a\.bin', which is not in its folder"):
        read(path)


def triangle_gltf(**changes):
    data = SQUARE[:3].astype("<f4").tobytes() + np.full((3, 4), 13107, "<u2").tobytes()
    return {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 60, "uri": "data:;base64," + base64.b64encode(data).decode()}],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5123, "count": 3, "type": "VEC4", "normalized": True},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "mode": mode} for mode in (4, 0)]}],
        "nodes": [{"mesh": 0, "scale": [2, 2, 2]}],
        "scenes": [{"nodes": [0]}],
    } | changes


def test_gltf_primitives_may_be_faces_or_points_with_16_bit_colour(tmp_path):
    (tmp_path / "a.gltf").write_text(json.dumps(triangle_gltf()))
    cloud = read(tmp_path / "a.gltf")
    assert (len(cloud), area(cloud)) == (6, 2)
    np.testing.assert_allclose(cloud.color, 0.2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "Draco"),
        ({"extensionsRequired": ["EXT_meshopt_compression"]}, "meshopt"),
        ({"accessors": [{"componentType": 5126, "count": 3, "type": "VEC3"}] * 2}, "compressed"),
        ({"accessors": [{"componentType": 5126, "count": 10**10, "type": "VEC3"}] * 2}, "claim to unpack"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "tree"),
        ({"nodes": [{}]}, "no points"),
    ],
)
def test_a_gltf_that_would_give_zeros_or_fill_the_memory_is_refused(tmp_path, changes, cause):
    (tmp_path / "a.gltf").write_text(json.dumps(triangle_gltf(**changes)))
    with pytest.raises(PlantceptError, match=cause):
        read(tmp_path / "a.gltf")


USDA = """#usda 1.0
(metersPerUnit = %s
 upAxis = "Z")
def Xform "plant" {
    double3 xformOp:translate = (0, 0, 5)
    uniform token[] xformOpOrder = ["xformOp:translate"]
    def Mesh "leaf" (prepend apiSchemas = ["MaterialBindingAPI"]) {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [1, 2, 3, 0]
        texCoord2f[] primvars:st = [(1, 0), (1, 1), (0, 1), (0, 0)] (interpolation = "faceVarying")
        rel material:binding = </skin>
    }
    def Mesh "hidden" {
        point3f[] points = [(9, 9, 9)]
        token visibility = "invisible"
    }
}
def Material "skin" {
    token outputs:surface.connect = </skin/surface.outputs:surface>
    def Shader "surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </skin/image.outputs:rgb>
        token outputs:surface
    }
    def Shader "image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @./skin.png@
        float3 outputs:rgb
    }
}
"""


def test_a_usdz_has_its_unit_up_axis_transforms_and_texture(tmp_path):
    utils = pytest.importorskip("pxr.UsdUtils")
    Image.fromarray(QUARTERS).save(tmp_path / "skin.png")
    for name, metres in (("a", 0.01), ("b", 2)):
        (tmp_path / f"{name}.usda").write_text(USDA % metres)
        utils.CreateNewUsdzPackage(str(tmp_path / f"{name}.usda"), str(tmp_path / f"{name}.usdz"))
    (tmp_path / "skin.png").unlink()
    assert_shows_the_quarters(cloud := read(tmp_path / "a.usdz"))
    assert (cloud.unit, cloud.up, cloud.coord.tolist()) == ("cm", "+z", np.add(SQUARE, [0, 0, 5]).tolist())
    assert read(tmp_path / "b.usdz").unit == "m" and area(read(tmp_path / "b.usdz")) == 4
    (tmp_path / "c.usdz").write_bytes((tmp_path / "a.usdz").read_bytes().replace(b"(1, 1, 0)", b"(7, 1, 0)"))
    with pytest.raises(PlantceptError, match="checksum"):
        read(tmp_path / "c.usdz")


def saved_as_vertices(tmp_path, ball, rows, suffix=".ply"):
    ball.export(tmp_path / "ball.ply")
    cloud = read(tmp_path / "ball.ply")
    write(Cloud(cloud.coord, fields=face_fields(cloud))[rows], path := tmp_path / f"vertices{suffix}")
    return path


@pytest.mark.parametrize("suffix", [".ply", ".txt", ".las"])
def test_fields_keep_the_faces_of_vertices_in_any_order(tmp_path, suffix):
    cloud = read(saved_as_vertices(tmp_path, BALL, np.random.default_rng(0).permutation(42), suffix))
    assert cloud.mesh.faces == 80 and area(cloud) == pytest.approx(BALL.area, rel=1e-3) and not cloud.fields


def test_vertices_that_are_cut_keep_their_faces_and_thinned_ones_do_not(tmp_path):
    ball = trimesh.creation.icosphere(4)
    assert area(read(saved_as_vertices(tmp_path, ball, ball.vertices[:, 2] > 0))) == pytest.approx(2 * np.pi, rel=0.07)
    assert read(saved_as_vertices(tmp_path, ball, slice(None, None, 2))).mesh is None


def test_the_cache_keeps_the_faces(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTCEPT_CACHE", str(tmp_path / "cache"))
    path = saved_as_vertices(tmp_path, trimesh.creation.icosphere(6), slice(None), ".txt")
    first = read_cached(path)
    monkeypatch.delattr("plantcept.io.read")
    np.testing.assert_array_equal(read_cached(path).mesh.triangles, first.mesh.triangles)


def test_a_folder_of_organs_joins_their_faces(tmp_path):
    BALL.export(tmp_path / "stem_1.obj")
    BALL.copy().apply_scale(2).apply_translation([3, 0, 0]).export(tmp_path / "leaf_1.obj")
    assert area(read(tmp_path)) == pytest.approx(5 * BALL.area)


def test_compressed_splats_get_the_fields_of_plain_ones(tmp_path):
    names = [f"{end}_{name}" for name in ("x", "y", "z", "scale_x", "scale_y", "scale_z") for end in ("min", "max")]
    header = [
        "ply\nformat binary_little_endian 1.0\nelement chunk 2",
        *(f"property float {name}" for name in names),
        "element vertex 257",
        *(f"property uint packed_{name}" for name in ("position", "rotation", "scale", "color")),
        "element sh 257",
        *(f"property uchar f_rest_{index}" for index in range(9)),
        "end_header\n",
    ]
    file = io.BytesIO()
    file.write("\n".join(header).encode() + np.float32([[0, 1] * 6, [-4, -2] * 6]).tobytes())
    file.write(
        struct.pack("<4I", 2047 << 21 | 341 << 11, 2 << 30 | 1023 << 20 | 512 << 10 | 512, 2047, 0xFF0033CC) * 257
    )
    (path := tmp_path / "a.compressed.ply").write_bytes(file.getvalue() + bytes([0, 255, 159] * 3 * 257))
    cloud = read(path)
    np.testing.assert_allclose(cloud.coord[255:], [[1, 1 / 3, 0], [-2, -10 / 3, -4]], rtol=1e-6)
    np.testing.assert_allclose(cloud.color[-1], [1, 0, 0.2], atol=1e-6)
    expected = {"opacity": np.log(4), "scale_0": -4, "scale_2": -2, "f_rest_0": -4, "f_rest_1": 4, "f_rest_8": 0.984}
    expected |= {"rot_0": 0.7071, "rot_1": 0, "rot_2": 0.7071, "rot_3": 0}
    assert {name: cloud.fields[name][-1] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_the_faces_of_real_files_match_what_other_readers_found(real_data):
    for name, facts in json.loads((real_data / "formats/expected.json").read_text()).items():
        if facts.get("faces"):
            assert read(real_data / "formats" / name).mesh.faces == facts["faces"], name
    cases = real_data.parent / "cases"
    for case in ("obj-textured", "glb-mesh", "stl-mesh"):
        facts = json.loads((cases / case / "expected.json").read_text())["public_file"]
        cloud, right = read(cases / case / "public" / facts["paths"][0].removeprefix("models/")), facts["right"]
        assert cloud.mesh.faces == right["faces"] and area(cloud) == pytest.approx(right["area"], rel=1e-6)
        np.testing.assert_allclose([cloud.coord.min(axis=0), cloud.coord.max(axis=0)], right["bbox"], atol=1e-4)
        if color := right.get("mean_vertex_rgb_from_texture"):
            np.testing.assert_allclose(cloud.color.mean(axis=0) * 255, color, atol=8)
    short = read(cases / "ply-face-count-short/plant.ply")
    assert (len(short), short.mesh.faces, short.mesh.missing) == (2260, 3947, 1)
    splats = read(cases / "splat-compressed-ply/plant.compressed.ply")
    right = json.loads((cases / "splat-compressed-ply/expected.json").read_text())["right"]
    found = [splats.coord.min(axis=0), splats.coord.max(axis=0), splats.color.mean(axis=0)]
    np.testing.assert_allclose(found, [right["bbox_min"], right["bbox_max"], right["mean_rgb_0_1"]], atol=5e-4)
