"""Small intact files for the fuzzer to start from."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from PIL import Image
from plyfile import PlyData, PlyElement
from scanner_seeds import scanner_seeds

import plantcept
from plantcept.cloud import Mesh
from plantcept.io.formats import TEXT_SUFFIXES
from plantcept.io.meshes.face_fields import face_fields

COUNT = 24
RNG = np.random.default_rng(0)
COORD = RNG.normal(size=(COUNT, 3)) * 50
COLOR = RNG.integers(0, 256, (COUNT, 3))
NORMAL = COORD / np.linalg.norm(COORD, axis=1, keepdims=True)
LABEL = np.arange(COUNT) % 2
WORD = np.array(["stem", "young leaf"])[LABEL]
TEXTURE = Image.fromarray(COLOR.astype(np.uint8).reshape(4, 6, 3))


def generated_seeds(suffix):
    makers = {**dict.fromkeys(TEXT_SUFFIXES, text), ".ply": ply, ".obj": obj, ".npy": npy, ".npz": npz}
    makers |= {".stl": stl, ".glb": glb, ".gltf": gltf}
    return [*makers.get(suffix, list)(), *scanner_seeds(suffix), *written(suffix)]


def written(suffix):
    classes = (plantcept.OrganClass("stem", 0), plantcept.OrganClass("leaf", 1))
    fields = {"intensity": COORD[:, 0].astype(np.float32), "part": WORD}
    cloud = plantcept.Cloud(COORD, COLOR / 255, NORMAL, LABEL, LABEL - 1, fields, classes, "mm", "+z", "EPSG:32632")
    faces = face_fields(replace(cloud, mesh=Mesh(np.arange(COUNT).reshape(-1, 3), COUNT // 3)))
    cloud = replace(cloud, fields=fields | faces)
    with TemporaryDirectory() as folder, suppress(plantcept.PlantceptError):  # not every format can be written
        plantcept.write(cloud, path := Path(folder, f"seed{suffix}"))
        return [path.read_bytes()]
    return []


def lines(pattern, *columns):
    return "".join(
        pattern % tuple(value for part in row for value in np.ravel(part)) for row in zip(*columns, strict=True)
    )


def text():
    plain = lines("%.3f %.3f %.3f %d\n", COORD, LABEL)
    return [
        each.encode()
        for each in (
            plain,
            plain * 1700,  # long enough for Arrow
            f"{COUNT}\n" + lines("%.4f %.4f %.4f -%d %d %d %d\r\n", COORD, LABEL, COLOR),
            f"//X,Y,Z,R,G,B,Class\n{COUNT}\n" + lines("%.6f,%.6f,%.6f,%d,%d,%d,%.6f\n", COORD, COLOR, LABEL),
            "\ufeffPlant 3\n\nx (mm);y (mm);z (mm);part\n" + lines("%g;%g;%g;%s\n", COORD, WORD).replace(".", ","),
            '"x" "y" "z" "part"\n' + lines('"%d" %g %g %g "%s"\n', range(1, COUNT + 1), COORD, WORD),
            "# scan\n" + lines("%12.4e %12.4e %12.4e\t%6.3f %6.3f %6.3f \n", COORD, NORMAL),
            lines("%s\t%d\t%.2f\t%.2f\t%.2f\t%s\n", WORD, range(COUNT), COORD, WORD),
        )
    ]


def ply():
    def element(name, **columns):
        records = np.empty(COUNT, [(key, values.dtype) for key, values in columns.items()])
        for key, values in columns.items():
            records[key] = values
        return PlyElement.describe(records, name)

    ragged, triangles = np.empty(COUNT, object), np.empty(COUNT, object)
    for row in range(COUNT):
        ragged[row], triangles[row] = np.arange((row + 1) % 4), np.arange(3)
    xyz = dict(zip("xyz", COORD.T.astype(np.float32), strict=True))
    rgb = dict(zip(("red", "green", "blue"), COLOR.T.astype(np.uint8), strict=True))
    splat = [f"{name}_{index}" for name, size in (("f_dc", 3), ("scale", 3), ("rot", 4)) for index in range(size)]
    polygons, uv = np.empty(COUNT, object), np.empty(COUNT, object)
    for row in range(COUNT):
        polygons[row], uv[row] = np.arange(row, row + 3 + row % 4) % COUNT, np.arange(6 + 2 * (row % 4)) % 2
    words = [f"packed_{name}" for name in ("position", "rotation", "scale", "color")]
    ranged = ("x", "y", "z", "scale_x", "scale_y", "scale_z", "r", "g", "b")
    ranges = np.rec.fromarrays(
        np.float32([[0], [1]] * 9), names=[f"{end}_{name}" for name in ranged for end in ("min", "max")]
    )
    for elements in (
        [element("vertex", **xyz), element("face", vertex_indices=polygons, texcoord=uv, **rgb)],
        [
            PlyElement.describe(ranges, "chunk"),
            element("vertex", **dict.fromkeys(words, xyz["x"].view(np.uint32))),
            element("sh", **{f"f_rest_{index}": rgb["red"] for index in range(9)}),
        ],
        [element("vertex", **xyz, **rgb, scalar_label=LABEL.astype(float)), element("face", vertex_index=triangles)],
        [element("face", vertex_index=ragged), element("vertex", **xyz, view_indices=ragged, **rgb)],
        [element("vertex", **dict.fromkeys(["opacity", *splat], NORMAL[:, 0].astype(np.float32)), **xyz)],
    ):
        for encoding in ({"text": True}, {"byte_order": "<"}, {"byte_order": ">"}):
            PlyData(elements, comments=["Vertical Axis: z", "TextureFile skin.png"], **encoding).write(
                file := io.BytesIO()
            )
            yield file.getvalue()


def obj():
    coloured = lines("vn %.6f %.6f %.6f\nv %.6f %.6f %.6f %.3f %.3f %.3f\n", NORMAL, COORD, COLOR / 255)
    yield f"####\n# Vertices: {COUNT}\n{coloured}f 1//1 2//2 3//3\n".encode()
    yield ("o leaf\r\n" + lines("v %g %g %g\r\n", COORD) + "vt 0 1\r\nf 1/1 2/1 -1/1\r\n").encode()
    faces = "usemtl skin\nf 1/1 2/2 3/3 4/4 5/5 6/6\nusemtl plain\nf -1/-1/1 -2/-2/1 \\\n-3/-3/1\nf 7 8 9 10\n"
    yield ("mtllib skin.mtl\n" + lines("v %g %g %g\nvt %.2f %.2f\n", COORD, NORMAL[:, :2]) + faces).encode()


def write_companions(folder):
    """The material and the texture that some seeds name."""
    (folder / "skin.mtl").write_text("newmtl skin\nmap_Kd skin.png\nnewmtl plain\nKd 0 1 0\n")
    TEXTURE.save(folder / "skin.png")


def stl():
    yield trimesh.creation.box().export(file_type="stl")
    yield trimesh.creation.box().export(file_type="stl_ascii").encode()


def scene():
    textured, coloured = trimesh.creation.box(), trimesh.Trimesh(COORD, [[0, 1, 2]], vertex_colors=COLOR, process=False)
    textured.visual = trimesh.visual.TextureVisuals(NORMAL[:8, :2], image=TEXTURE)
    (both := trimesh.Scene(textured)).add_geometry(coloured, transform=np.diag([2, 2, 2, 1]))
    return both


def glb():
    yield scene().export(file_type="glb")


def gltf():
    yield trimesh.exchange.gltf.export_gltf(scene(), embed_buffers=True)["model.gltf"]


def npy():
    np.save(file := io.BytesIO(), np.c_[COORD, COLOR, LABEL])
    yield file.getvalue()


def npz():
    for save in (np.savez, np.savez_compressed):
        save(file := io.BytesIO(), coord=COORD, color=COLOR, segment=LABEL)
        yield file.getvalue()
