"""Small intact files for the fuzzer to start from."""

import io
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from plyfile import PlyData, PlyElement

import plantcept
from plantcept.io.formats import TEXT_SUFFIXES

COUNT = 24
RNG = np.random.default_rng(0)
COORD = RNG.normal(size=(COUNT, 3)) * 50
COLOR = RNG.integers(0, 256, (COUNT, 3))
NORMAL = COORD / np.linalg.norm(COORD, axis=1, keepdims=True)
LABEL = np.arange(COUNT) % 2
WORD = np.array(["stem", "young leaf"])[LABEL]


def generated_seeds(suffix):
    makers = {**dict.fromkeys(TEXT_SUFFIXES, text), ".ply": ply, ".obj": obj, ".npy": npy, ".npz": npz}
    return [*makers.get(suffix, list)(), *written(suffix)]


def written(suffix):
    classes = (plantcept.OrganClass("stem", 0), plantcept.OrganClass("leaf", 1))
    fields = {"intensity": COORD[:, 0].astype(np.float32), "part": WORD}
    cloud = plantcept.Cloud(COORD, COLOR / 255, NORMAL, LABEL, LABEL - 1, fields, classes, "mm", "+z", "EPSG:32632")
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
        ragged[row], triangles[row] = np.arange(row % 4), np.arange(3)
    xyz = dict(zip("xyz", COORD.T.astype(np.float32), strict=True))
    rgb = dict(zip(("red", "green", "blue"), COLOR.T.astype(np.uint8), strict=True))
    splat = [f"{name}_{index}" for name, size in (("f_dc", 3), ("scale", 3), ("rot", 4)) for index in range(size)]
    for elements in (
        [element("vertex", **xyz, **rgb, scalar_label=LABEL.astype(float)), element("face", vertex_index=triangles)],
        [element("face", vertex_index=ragged), element("vertex", **xyz, view_indices=ragged, **rgb)],
        [element("vertex", **dict.fromkeys(["opacity", *splat], NORMAL[:, 0].astype(np.float32)), **xyz)],
    ):
        for encoding in ({"text": True}, {"byte_order": "<"}, {"byte_order": ">"}):
            PlyData(elements, comments=["Vertical Axis: z"], **encoding).write(file := io.BytesIO())
            yield file.getvalue()


def obj():
    coloured = lines("vn %.6f %.6f %.6f\nv %.6f %.6f %.6f %.3f %.3f %.3f\n", NORMAL, COORD, COLOR / 255)
    yield f"####\n# Vertices: {COUNT}\n{coloured}f 1//1 2//2 3//3\n".encode()
    yield ("o leaf\r\n" + lines("v %g %g %g\r\n", COORD) + "vt 0 1\r\nf 1/1 2/1 -1/1\r\n").encode()


def npy():
    np.save(file := io.BytesIO(), np.c_[COORD, COLOR, LABEL])
    yield file.getvalue()


def npz():
    for save in (np.savez, np.savez_compressed):
        save(file := io.BytesIO(), coord=COORD, color=COLOR, segment=LABEL)
        yield file.getvalue()
