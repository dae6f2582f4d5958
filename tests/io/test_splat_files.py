import gzip
import struct

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from plantcept import PlantceptError
from plantcept.io import read, write
from plantcept.io.splats.spz import zstd
from plantcept.splats import is_splats

RNG = np.random.default_rng(0)
COUNT = 60
POSITION, LOG_SCALE = RNG.uniform(-1, 1, (COUNT, 3)), RNG.uniform(-7, -2, (COUNT, 3))
RGB, ALPHA = RNG.uniform(0.1, 0.9, (COUNT, 3)), RNG.uniform(0, 1, COUNT)
HARMONICS, HIGHER = (RGB - 0.5) / 0.28209479, RNG.uniform(-0.9, 0.9, (COUNT, 3, 3))  # by channel, then coefficient
WXYZ = np.c_[RNG.uniform(0.5, 1, COUNT), RNG.uniform(-1, 1, (COUNT, 3))]
WXYZ /= np.linalg.norm(WXYZ, axis=1, keepdims=True)


def as_bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def splat_bytes():
    floats = np.c_[POSITION, np.exp(LOG_SCALE)].astype("<f4").view(np.uint8)
    return np.c_[floats, as_bytes(np.c_[RGB * 255, ALPHA * 255, WXYZ * 128 + 128])].tobytes()


def smallest_three(xyzw):
    word = largest = int(np.abs(xyzw).argmax())
    for value in np.delete(xyzw * np.sign(xyzw[largest]), largest).tolist():
        word = word << 10 | (value < 0) << 9 | round(abs(value) * 2**0.5 * 511)
    return struct.pack("<I", word)


def spz_bytes(version, count=COUNT):
    xyzw = WXYZ[:, [1, 2, 3, 0]]
    fixed = b"".join(round(value * 4096).to_bytes(3, "little", signed=True) for value in POSITION.ravel())
    arrays = [
        POSITION.astype("<f2").tobytes() if version == 1 else fixed,
        *(as_bytes(each).tobytes() for each in (ALPHA * 255, (HARMONICS * 0.15 + 0.5) * 255, (LOG_SCALE + 10) * 16)),
        as_bytes((xyzw[:, :3] + 1) * 127.5).tobytes() if version < 3 else b"".join(map(smallest_three, xyzw)),
        as_bytes(HIGHER.transpose(0, 2, 1) * 128 + 128).tobytes(),
    ]
    header = struct.pack("<4sIIBBBB", b"NGSP", version, count, 1, 12, 0, 6 * (version >= 4))
    if version < 4:
        return gzip.compress(header + b"".join(arrays))
    packed = [zstd.compress(array) for array in arrays]
    sizes = b"".join(struct.pack("<QQ", len(small), len(array)) for small, array in zip(packed, arrays, strict=True))
    return header + struct.pack("<I12x", 32) + sizes + b"".join(packed)


def save(path):
    if path.suffix == ".ply":
        groups = {"rot": WXYZ, "f_rest": HIGHER.reshape(COUNT, 9), "scale": LOG_SCALE, "f_dc": HARMONICS}
        columns = {f"{name}_{i}": column for name, values in groups.items() for i, column in enumerate(values.T)}
        columns |= {"opacity": np.log(ALPHA / (1 - ALPHA)), **dict(zip("xyz", POSITION.T, strict=True))}
        records = np.rec.fromarrays(list(columns.values()), dtype=[(name, "f4") for name in columns])
        PlyData([PlyElement.describe(records, "vertex")]).write(path)
    else:
        path.write_bytes(splat_bytes() if path.suffix == ".splat" else spz_bytes(int(path.stem)))
    return path


def stacked(cloud, name, width):
    return np.column_stack([cloud.fields[f"{name}_{index}"] for index in range(width)])


@pytest.mark.parametrize("name", ["a.ply", "a.splat", "1.spz", "2.spz", "3.spz", "4.spz"])
@pytest.mark.parametrize("output", [None, "out.ply", "out.laz", "out.txt", "out"])
def test_every_format_gives_the_same_splats_and_they_survive_writing(tmp_path, name, output):
    cloud = read(save(tmp_path / name))
    if output:
        write(cloud, tmp_path / output)
        cloud = read(tmp_path / output)
    assert is_splats(cloud) and (cloud.up, cloud.unit) == ("+y" if name.endswith(".spz") else None, None)
    np.testing.assert_allclose(cloud.coord, POSITION, atol=3e-4)
    np.testing.assert_allclose(cloud.color, RGB, atol=4e-3)
    np.testing.assert_allclose(1 / (1 + np.exp(-cloud.fields["opacity"])), ALPHA, atol=2e-3)
    np.testing.assert_allclose(stacked(cloud, "scale", 3), LOG_SCALE, atol=1 / 31)
    np.testing.assert_allclose(np.abs((stacked(cloud, "rot", 4) * WXYZ).sum(axis=1)), 1, atol=0.01)
    if name != "a.splat":
        np.testing.assert_allclose(stacked(cloud, "f_rest", 9), HIGHER.reshape(COUNT, 9), atol=1 / 255)


def test_a_written_ply_has_the_names_that_splat_viewers_look_for(tmp_path):
    write(read(save(tmp_path / "a.splat")), tmp_path / "out.ply")
    assert {"opacity", "scale_2", "rot_3", "f_dc_0"} < {*PlyData.read(tmp_path / "out.ply")["vertex"].data.dtype.names}


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.splat", splat_bytes()[:-5], "cut short"),
        ("a.splat", b"1.5 2.5 3.5 200\n" * 20, "no .splat file"),
        ("a.spz", spz_bytes(5), "version 5"),
        ("a.spz", gzip.compress(b"something else altogether"), "not an SPZ"),
        *(("a.spz", spz_bytes(version)[:-3], "cut short") for version in (3, 4)),
        *(("a.spz", spz_bytes(version, COUNT + 1), "cut short") for version in (3, 4)),
        *(("a.spz", spz_bytes(version, COUNT - 1), "damaged") for version in (3, 4)),
        *(("a.spz", spz_bytes(version, 10**8), "claim to unpack") for version in (3, 4)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damaged_files_are_refused(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(PlantceptError, match=cause):
        read(tmp_path / name)
