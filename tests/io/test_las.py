import struct
from dataclasses import replace

import laspy
import numpy as np
import pytest

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.io import read, was_written_here, write
from plantcept.io.crs import is_in_degrees

UTM = np.array([665187, 5648349, 240])
PLANT = np.random.default_rng(0).random((500, 3)) * 0.3


def save(path, point_format=3, coord=PLANT, **dimensions):
    header = laspy.LasHeader(point_format=point_format)
    header.scales = np.full(3, 1e-4)
    las = laspy.LasData(header)
    las.xyz = coord
    for name, values in dimensions.items():
        if name not in las.point_format.dimension_names:
            las.add_extra_dim(laspy.ExtraBytesParams(name, values.dtype))
        las[name] = values
    las.write(path)
    return path


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("point_format", range(11))
def test_every_point_format_is_read_without_its_unused_dimensions(tmp_path, point_format, suffix):
    organs = np.arange(500, dtype=np.uint16)
    cloud = read(save(tmp_path / f"a{suffix}", point_format, tree=organs), labels="stem=0,leaf=1+")
    np.testing.assert_allclose(cloud.coord, PLANT, atol=0.51e-4)
    assert (list(cloud.fields), cloud.color, cloud.unit, cloud.up) == (["tree"], None, None, None)
    assert cloud.instance[1:].tolist() == organs[1:].tolist()


def test_scaled_extra_bytes_are_scaled(tmp_path):
    las = laspy.read(save(tmp_path / "a.las"))
    las.add_extra_dim(laspy.ExtraBytesParams("height", "i2", scales=np.array([0.5]), offsets=np.array([10.0])))
    las.height = np.full(500, 12.5)
    las.write(tmp_path / "a.las")
    assert (read(tmp_path / "a.las").fields["height"] == 12.5).all()


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize(("factor", "unit"), [(1, "m"), (1, None), (1000, "mm"), (1000, None)])
def test_laspy_finds_a_tenth_of_a_millimetre_despite_strays_and_nan(tmp_path, suffix, factor, unit):
    coord = (PLANT + UTM) * factor
    coord[:2] = [[0, 0, 0], [np.nan] * 3]
    ids, classes = np.arange(500) * 1000, (OrganClass("leaf", 300, True),)
    cloud = Cloud(coord, PLANT, segment=np.full(500, 300), instance=ids, classes=classes, unit=unit)
    write(replace(cloud, fields={"gpstime": PLANT[:, 0], "classification": ids % 7}), tmp_path / f"a{suffix}")
    las = laspy.read(tmp_path / f"a{suffix}")
    np.testing.assert_allclose(las.xyz[2:], coord[2:], rtol=0, atol=0.51e-4 * factor)
    assert np.flatnonzero(las.withheld).tolist() == [0, 1] and las.header.are_points_compressed == (suffix == ".laz")
    assert (las.header.maxs - las.header.mins).max() < 0.31 * factor
    np.testing.assert_array_equal(las.instance, ids)
    np.testing.assert_array_equal(np.c_[las.classification, las.gps_time], np.c_[ids % 7, PLANT[:, 0]])
    np.testing.assert_allclose(las.green / 65535, PLANT[:, 1], atol=1e-5)
    np.testing.assert_allclose(read(tmp_path / f"a{suffix}").coord, coord, rtol=0, atol=0.51e-4 * factor)


def test_long_names_that_start_alike_stay_apart(tmp_path):
    fields = {"a" * 40 + ending: np.full(500, number) for number, ending in enumerate("xyz")}
    write(Cloud(PLANT, fields=fields), tmp_path / "a.las")
    assert {name: values[0] for name, values in read(tmp_path / "a.las").fields.items()} == dict(
        zip(fields, range(3), strict=True)
    )


def test_an_edit_with_laspy_is_read_and_noticed(tmp_path):
    write(Cloud(PLANT, unit="m", crs="EPSG:32633+5773"), tmp_path / "a.las")
    las = laspy.read(tmp_path / "a.las")
    assert {key.id: key.value_offset for key in las.vlrs.get("GeoKeyDirectoryVlr")[0].geo_keys}[3072] == 32633
    las.classification[:9] = 2
    las.write(tmp_path / "a.las")
    assert read(tmp_path / "a.las").fields["classification"].sum() == 18 and not was_written_here(tmp_path / "a.las")


@pytest.mark.parametrize(
    ("coord", "crs", "expected"),
    [
        (PLANT * [1e-5, 1e-5, 1] + [11.3, 48.1, 500], None, True),
        (PLANT + np.array([11.3, 48.1, 500]), "EPSG:4326", True),
        (PLANT + np.array([11.3, 48.1, 500]), 'GEOGCS["WGS 84",UNIT["degree",0.017]]', True),
        (PLANT + np.array([11.3, 48.1, 500]), 'PROJCS["local",GEOGCS["WGS 84"],UNIT["metre",1]]', False),
        (PLANT + np.array([11.3, 48.1, 500]), None, False),
        (PLANT + UTM, "EPSG:4547", False),
        (PLANT * [1e-3, 1e-3, 1], None, False),
    ],
)
def test_degrees_are_told_from_lengths(tmp_path, coord, crs, expected):
    write(Cloud(coord, crs=crs), tmp_path / "a.las")
    cloud = read(tmp_path / "a.las")
    assert is_in_degrees(cloud) == expected
    np.testing.assert_allclose(cloud.coord[:, :2], coord[:, :2], rtol=0, atol=1e-9 if expected else 1e-7)


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize(("point_format", "count_at"), [(3, 107), (7, 247)])
def test_lying_and_truncated_files_are_refused(tmp_path, capfd, suffix, point_format, count_at):
    path = save(tmp_path / f"a{suffix}", point_format)
    data = path.read_bytes()

    def patched(start, value):
        return data[:start] + struct.pack("<I", value) + data[start + 4 :]

    cases = [patched(count_at, count) for count in (0, 400, 600, 200_000_000, 4_000_000_000)]
    cases += [patched(start, 4_000_000_000) for start in (0, 96, 100)]
    for damaged in cases + [data[:length] for length in (3, 100, 300, len(data) // 2, len(data) - 9)]:
        path.write_bytes(damaged)
        with pytest.raises(PlantceptError, match=r"^[^\n]*a\.la[sz]: [^\n]*$"):
            read(path)
    assert capfd.readouterr().err == ""


def test_a_laz_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("plantcept.io.limits._HARMLESS_BYTES", 1000)
    with pytest.raises(PlantceptError, match="claim to unpack"):
        read(save(tmp_path / "a.laz", coord=np.zeros((200_000, 3))))
