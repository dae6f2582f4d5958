"""A cloud that a user makes in Python."""

import numpy as np
import pytest

import plantcept
from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.models.plan import checked

COORD = np.arange(9.0).reshape(3, 3)
LEVELS = np.array([[10, 200, 30], [255, 0, 128], [1, 2, 3]])


@pytest.mark.parametrize(
    "color",
    [LEVELS.astype(np.uint8), LEVELS.tolist(), LEVELS.astype(float), (LEVELS * 257).astype(np.uint16), LEVELS / 255],
)
def test_colour_of_any_depth_is_written_as_it_was_meant(tmp_path, color):
    plantcept.write(Cloud(COORD, color), tmp_path / "a.ply")
    np.testing.assert_allclose(plantcept.read(tmp_path / "a.ply").color * 255, LEVELS, atol=1e-3)


def test_ones_are_full_colour_unless_they_are_bytes():
    assert Cloud(COORD, [[1, 0, 0]] * 3).color.max() == 1
    assert Cloud(COORD, np.ones((3, 3), np.uint8)).color.max() == pytest.approx(1 / 255)


@pytest.mark.parametrize("color", [LEVELS * 0.39, LEVELS / 127.5 - 1, LEVELS * 1000, [["red"] * 3] * 3, [[1], [], []]])
def test_what_is_no_colour_is_refused(color):
    with pytest.raises(PlantceptError, match="color"):
        Cloud(COORD, color)


def test_every_field_may_be_a_list(tmp_path):
    leaf = OrganClass("leaf", 1, counted=True)
    cloud = Cloud(COORD.tolist(), None, [[0, 0, 1]] * 3, [1, 1, 1], [0, 0, 1], {"heat": [1.5, 2, 3]}, [leaf])
    plantcept.write(cloud[np.array([2, 0])], tmp_path / "a.ply")
    back = plantcept.read(tmp_path / "a.ply")
    assert (back.instance.tolist(), back.fields["heat"].tolist()) == ([1, 0], [3, 1.5])
    assert back.normal.tolist() == [[0, 0, 1]] * 2


@pytest.mark.parametrize(("given", "axis"), [("y", "+y"), ("Z", "+z"), ("-X", "-x")])
def test_up_is_spelt_as_on_the_command_line(tmp_path, given, axis):
    plantcept.write(Cloud(COORD), tmp_path / "a.ply")
    assert Cloud(COORD, up=given).up == plantcept.read(tmp_path / "a.ply", up=given).up == axis
    assert checked({"up": given}) == {"up": axis}
    with pytest.raises(PlantceptError, match="up must be one of"):
        Cloud(COORD, up="w")
