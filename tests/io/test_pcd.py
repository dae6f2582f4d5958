import struct

import lzf
import numpy as np
import pytest

from plantcept import PlantceptError
from plantcept.io import read

ENCODINGS = ["ascii", "binary", "binary_compressed"]
HEADER = (
    "# made for a test\nVERSION .7\nFIELDS rgb X Y Z _ moment label\nSIZE 4 8 4 4 1 4 4\nTYPE F F F F U F I\n"
    "COUNT 1 1 1 1 3 2 1\nWIDTH 25\nHEIGHT 2\nPOINTS 50\nDATA {}\n"
)
RECORD = [("rgb", "<u4"), ("x", "<f8"), ("y", "<f4"), ("z", "<f4"), ("_", "u1", 3), ("m", "<f4", 2), ("label", "<i4")]


def sample(encoding):
    rng = np.random.default_rng(0)
    points = np.zeros(50, RECORD)
    for name in ("x", "y", "z", "m"):
        points[name] = rng.normal(size=points[name].shape)
    points["rgb"], points["label"], points["x"][3] = 0xFFC08001, rng.integers(1, 9, 50), np.nan  # as a float, NaN
    names = [name for name in points.dtype.names if name != "_"]
    if encoding == "ascii":
        rows = np.column_stack([points[name] for name in names])
        body = "".join(" ".join(f"{value:.17g}" for value in row) + "\r\n" for row in rows).encode()
    elif encoding == "binary":
        body = points.tobytes() + bytes(500)
    else:
        raw = b"".join(points[name].tobytes() for name in names)
        packed = lzf.compress(raw, 2 * len(raw))
        body = struct.pack("<II", len(packed), len(raw)) + packed
    return points, HEADER.format(encoding).encode() + body


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_same_cloud(tmp_path, encoding):
    points, data = sample(encoding)
    (tmp_path / "a.pcd").write_bytes(data)
    cloud = read(tmp_path / "a.pcd")
    np.testing.assert_array_equal(cloud.coord, np.c_[points["x"], points["y"], points["z"]])
    np.testing.assert_allclose(cloud.color * 255, [[0xC0, 0x80, 0x01]] * 50, rtol=1e-6)
    assert list(cloud.fields) == ["moment_0", "moment_1", "label"]
    np.testing.assert_array_equal(np.column_stack([*cloud.fields.values()]), np.c_[points["m"], points["label"]])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_lying_and_truncated_files_are_refused(tmp_path, encoding):
    data = sample(encoding)[1]
    counts = [(0, 0), (10, 20), (25, 49), (100, 200), (10**8, 2 * 10**8), (10**12, 2 * 10**12), (-1, -2)]
    cases = [data.replace(b"WIDTH 25", b"WIDTH %d" % w).replace(b"POINTS 50", b"POINTS %d" % n) for w, n in counts]
    cases += [data[:60], data[: len(data) // 2], data.replace(b"SIZE 4", b"SIZE 3"), data.replace(b"DATA ", b"DATA x")]
    for damaged in [*cases, data.replace(b"3 2 1", b"3 999999999999 1"), b"ply\n"]:
        (tmp_path / "a.pcd").write_bytes(damaged)
        with pytest.raises(PlantceptError, match=r"^[^\n]*a\.pcd: [^\n]*$"):
            read(tmp_path / "a.pcd")
