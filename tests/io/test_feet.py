import struct

import laspy
import numpy as np
import pytest

from plantcept import PlantceptError, read, write
from plantcept.cleaning.known_size import KnownSize
from plantcept.cli import main


@pytest.mark.parametrize(
    ("heading", "unit"),
    [
        *((heading, "ft") for heading in ("{} (ft)", "{}_ft", "{} [feet]", "{} (US survey feet)", "{} (ftUS)")),
        *((heading, "in") for heading in ("{} (in)", "{} (in.)", "{}_in", "{} inches")),
        ("{} (metres)", "m"),
    ],
)
def test_a_heading_gives_the_unit_and_a_written_copy_keeps_it(tmp_path, heading, unit):
    (tmp_path / "a.csv").write_text(",".join(map(heading.format, "XYZ")) + "\n1,2,3\n")
    cloud = read(tmp_path / "a.csv")
    assert (cloud.unit, cloud.coord.tolist()) == (unit, [[1, 2, 3]])
    for suffix in (".ply", ".las", ".txt"):
        write(cloud, copy := tmp_path / f"b{suffix}")
        assert read(copy).unit == unit


@pytest.mark.parametrize(
    ("header", "cause"),
    [("x (m),y (m),z (feet),a,b,c", "different units"), ("x_in,y_in,z_in,x_out,y_out,z_out", "does not name x")],
)
def test_headings_that_leave_the_unit_in_doubt_are_refused(tmp_path, header, cause):
    (tmp_path / "a.csv").write_text(f"{header}\n1,2,3,4,5,6\n")
    with pytest.raises(PlantceptError, match=cause):
        read(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("text", "size"), [("cube=2in", 50.8), ("pot = 8 inches", 203.2), ("0,0,0 to 1,0,0=2ft", 609.6)]
)
def test_a_known_size_may_be_in_feet_or_inches(text, size):
    assert KnownSize.parse(text).millimetres == pytest.approx(size)


@pytest.mark.parametrize(("unit", "millimetres"), [("ft", 304.8), ("in", 25.4)])
def test_a_plant_in_feet_or_inches_is_measured_in_millimetres(tmp_path, seedling, unit, millimetres):
    plant = seedling(0)
    np.savetxt(tmp_path / "a.txt", np.c_[plant.coord / millimetres, np.maximum(plant.segment, plant.instance)])
    options = ["--labels", "stem=2,leaf=3+", "--up", "+y", "--unit", unit, "--out", str(tmp_path / "out")]
    assert main(["measure", str(tmp_path / "a.txt"), *options]) == 0
    row = next(line for line in (tmp_path / "out/traits.csv").read_text().splitlines() if ",plant_height," in line)
    height, stated = row.partition(",plant_height,")[2].split(",")[:2]
    assert stated == "mm" and float(height) == pytest.approx(np.ptp(plant.coord[:, 1]), rel=0.03)


def wkt(*units):
    horizontal, vertical = (f'UNIT["{unit}",0.3]' for unit in units)
    return f'COMPD_CS["a",PROJCS["b",GEOGCS["c",UNIT["degree",0.017]],{horizontal}],VERT_CS["d",{vertical}]]'


def geo_keys(horizontal, vertical):
    return struct.pack(
        "<20H", 1, 1, 0, 4, 1024, 0, 1, 1, 3072, 0, 1, 2903, 3076, 0, 1, horizontal, 4099, 0, 1, vertical
    )


WKT2 = (
    'PROJCRS["a",BASEGEOGCRS["b",DATUM["c",ELLIPSOID["d",6378137,298.26,LENGTHUNIT["metre",1]]]],'
    'CS[Cartesian,2],AXIS["x",east,LENGTHUNIT["US survey foot",0.3048006]]]'
)


@pytest.mark.parametrize(
    ("record", "unit"),
    [
        (wkt("US survey foot", "US survey foot"), "ft"),
        (wkt("Foot_US", "foot"), "ft"),
        (wkt("metre", "US survey foot"), None),
        (WKT2, "ft"),
        (geo_keys(9003, 9003), "ft"),
        (geo_keys(9002, 9003), "ft"),
        (geo_keys(9002, 9001), None),
    ],
    ids=range(7),
)
def test_las_is_in_feet_if_all_its_axes_are(tmp_path, record, unit):
    las = laspy.create(point_format=3)
    las.x, las.y, las.z = np.eye(3) * 500
    number, data = (2112, record.encode()) if isinstance(record, str) else (34735, record)
    las.vlrs.append(laspy.VLR("LASF_Projection", number, record_data=data))
    las.write(tmp_path / "a.las")
    assert read(tmp_path / "a.las").unit == unit
