from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.conventions import AXES, REMOVED, UNLABELLED
from plantcept.picture import save_picture

PANEL = 640
RED, BLUE = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)


@pytest.fixture
def draw(tmp_path):
    def draw(cloud):
        path = tmp_path / "new" / "picture.png"
        save_picture(cloud, path)
        with Image.open(path) as picture:
            assert picture.format == "PNG"
            return np.asarray(picture).astype(int)

    return draw


def two_balls(red_centre, red_radius=1.0):
    """A red ball, and a blue one of radius 1 at the origin."""
    sphere = np.random.default_rng(0).normal(size=(30_000, 3))
    sphere /= np.linalg.norm(sphere, axis=1, keepdims=True)
    coord = np.concatenate([red_radius * sphere + red_centre, sphere])
    return Cloud(coord, color=np.repeat([RED, BLUE], len(sphere), axis=0))


def red_and_blue(pixels):
    return pixels[..., 0] - pixels[..., 2] > 80, pixels[..., 2] - pixels[..., 0] > 80


@pytest.mark.parametrize("up", [None, "+y", "-x"])
def test_up_is_at_the_top(draw, up):
    red, blue = red_and_blue(draw(replace(two_balls(4 * np.array(AXES[up or "+z"])), up=up)))
    assert red.nonzero()[0].max() < blue.nonzero()[0].min()


def test_near_points_hide_far_ones(draw):
    red, blue = red_and_blue(draw(two_balls((0, 0, 0), red_radius=0.5)))
    assert red.sum() < 0.005 * blue.sum()


def test_unit_and_offset_change_nothing(draw):
    cloud = two_balls((0, 0, 3))
    moved = replace(cloud, coord=cloud.coord / 1000 + [500_000, 5_700_000, 80])
    assert np.abs(draw(cloud) - draw(moved)).mean() < 0.1


def test_removed_and_non_finite_rows_are_left_out(draw):
    cloud = replace(two_balls((0, 0, 3)), segment=np.repeat([REMOVED, 1], 30_000))
    cloud.coord[-2:] = [[np.nan, 0, 0], [0, np.inf, 0]]
    np.testing.assert_array_equal(draw(cloud), draw(cloud[30_000:-2]))


def test_a_far_stray_does_not_shrink_the_plant(draw):
    cloud = two_balls((0, 0, 3))
    cloud.coord[0] = 1e9
    assert red_and_blue(draw(cloud))[1].sum() > 20_000


def test_classes_and_organs_get_panels_and_a_legend(draw):
    cloud = replace(
        two_balls((0, 0, 3)),
        segment=np.repeat([3, 1], 30_000),
        instance=np.zeros(60_000, dtype=int),
        classes=(OrganClass("leaf", 1, counted=True), OrganClass("berry", 3, counted=True)),
    )
    pixels = draw(cloud)
    assert pixels.shape[1] == 3 * PANEL
    colour, classes, organs = np.split(pixels, 3, axis=1)
    berry, leaf = red_and_blue(colour)
    assert (classes[berry].mean(axis=0).argmax(), classes[leaf].mean(axis=0).argmax()) == (0, 1)
    assert np.abs(organs[berry].mean(axis=0) - organs[leaf].mean(axis=0)).max() > 40
    legend = pixels[-36:]
    assert (legend[..., 1] - legend[..., 0] > 60).any()
    assert red_and_blue(legend)[0].any()


def test_a_long_legend_wraps(draw):
    cloud = Cloud(np.random.default_rng(0).random((30, 3)), segment=np.r_[UNLABELLED, 0:29])
    assert draw(cloud).shape[0] > draw(cloud[:2]).shape[0]


def test_a_cloud_without_organs_still_has_its_panel(draw):
    assert draw(Cloud(np.eye(3), instance=np.full(3, -1))).shape[1] == PANEL


@pytest.mark.parametrize("count", [1, 2, 2_000_000])
def test_any_number_of_points_shows_even_if_they_coincide(draw, count):
    coord = np.zeros((count, 3))
    coord[1::2, 0] = 1
    assert red_and_blue(draw(Cloud(coord, color=np.broadcast_to(RED, coord.shape))))[0].sum() > 50


def test_nothing_to_draw_is_an_error(tmp_path):
    with pytest.raises(PlantceptError, match="no points to draw"):
        save_picture(Cloud(np.full((3, 3), np.nan)), tmp_path / "picture.png")
    assert not list(tmp_path.iterdir())
