import sys

import numpy as np
import pytest

from plantcept import PlantceptError
from plantcept.io import read

QUARTER_TURN_ABOUT_Z = {"w": 0.5**0.5, "x": 0.0, "y": 0.0, "z": 0.5**0.5}
SHIFT = {"x": 665187.0, "y": 5648349.0, "z": 240.0}


@pytest.fixture
def save(tmp_path):
    """Writes scans, each a pair of its fields and its other facts, with the low-level library."""
    pye57 = pytest.importorskip("pye57")
    lib = pye57.libe57

    def fill(file, structure, facts):
        for name, value in facts.items():
            nested = isinstance(value, dict)
            structure.set(name, fill(file, lib.StructureNode(file), value) if nested else lib.FloatNode(file, value))
        return structure

    def save(*scans):
        with pye57.E57(str(tmp_path / "a.e57"), "w") as e57:
            file = e57.image_file
            for fields, facts in scans:
                prototype, buffers = lib.StructureNode(file), lib.VectorSourceDestBuffer()
                arrays = {name: np.array(values, float) for name, values in fields.items()}
                for name, values in arrays.items():
                    is_whole = "Invalid" in name or "color" in name
                    prototype.set(name, lib.IntegerNode(file, 0, 0, 65535) if is_whole else lib.FloatNode(file))
                    buffers.append(lib.SourceDestBuffer(file, name, values, len(values), True, True))
                points = lib.CompressedVectorNode(file, prototype, lib.VectorNode(file, True))
                scan = fill(file, lib.StructureNode(file), facts)
                scan.set("points", points)
                e57.data3d.append(scan)
                writer = points.writer(buffers)
                writer.write(len(values))
                writer.close()
        return tmp_path / "a.e57"

    return save


def cartesian(coord):
    return dict(zip(("cartesianX", "cartesianY", "cartesianZ"), np.transpose(coord), strict=True))


def test_poses_spherical_coordinates_and_invalid_points(save):
    first = cartesian([[1, 2, 3], [4, 5, 6], [7, 8, 9]]) | {"cartesianInvalidState": [0, 1, 2], "intensity": [1, 2, 3]}
    second = {
        "sphericalRange": [2, 3, 4, 5],
        "sphericalAzimuth": [0, np.pi / 2, 0, 0],
        "sphericalElevation": [0, 0, np.pi / 6, 0],
        "sphericalInvalidState": [0, 0, 0, 2],
    }
    poses = {"rotation": QUARTER_TURN_ABOUT_Z, "translation": SHIFT}, {"rotation": QUARTER_TURN_ABOUT_Z}
    cloud = read(save((first, {"pose": poses[0]}), (second, {"pose": poses[1]})))
    gap = [np.nan] * 3
    expected = [[665185, 5648350, 243], gap, gap, [0, 2, 0], [-3, 0, 0], [0, 12**0.5, 2], gap]
    np.testing.assert_allclose(cloud.coord, expected, rtol=0, atol=1e-9)
    np.testing.assert_array_equal(cloud.fields["intensity"], [1, 2, 3, *[np.nan] * 4])


def test_each_scan_has_its_own_colour_scale(save):
    def scan(level, limit):
        colors = dict.fromkeys(("colorRed", "colorGreen", "colorBlue"), (level,))
        return cartesian([[1, 2, 3]]) | colors, {"colorLimits": {"colorRedMaximum": float(limit)}}

    cloud = read(save(scan(51, 255), scan(819, 4095), scan(13107, 65535), scan(51, 65535)))
    np.testing.assert_allclose(cloud.color, 0.2, rtol=1e-6)


def test_damaged_files_are_refused(save):
    path = save((cartesian(np.random.default_rng(0).random((500, 3))), {}))
    data = path.read_bytes()
    cases = {
        "cut short": data[:-1024],
        "not an E57": b"x" + data[1:],
        "checksum": data[:5000] + bytes([data[5000] ^ 1]) + data[5001:],
        "DOCTYPE": data.replace(b"<?xml ver", b"<!DOCTYPE"),
        "damaged": data[:20],
    }
    for cause, damaged in cases.items():
        path.write_bytes(damaged)
        with pytest.raises(PlantceptError, match=rf"^[^\n]*a\.e57: [^\n]*{cause}[^\n]*$"):
            read(path)


def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pye57", None)
    monkeypatch.delitem(sys.modules, "plantcept.io.e57", raising=False)
    (tmp_path / "a.e57").write_bytes(b"ASTM-E57")
    with pytest.raises(PlantceptError, match=r"a\.e57: .*plantcept\[e57\]"):
        read(tmp_path / "a.e57")
