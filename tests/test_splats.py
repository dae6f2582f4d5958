from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree

from plantcept import Cloud, PlantceptError
from plantcept.splats import is_splats, solid_rows, surface

TILT = np.radians(40)
ACROSS, NORMAL = np.array([0, np.cos(TILT), np.sin(TILT)]), np.array([0, -np.sin(TILT), np.cos(TILT)])


def square(per_side, left):
    """The centres and log scales of flat splats that tile a tilted unit square."""
    u, v = (np.indices((per_side, per_side)).reshape(2, -1) + 0.5) / per_side
    return np.outer(u + left, [1, 0, 0]) + np.outer(v, ACROSS), np.log([[0.5 / per_side] * 2 + [1e-5]] * len(u))


def scene():
    """Two equal squares, of 100 and 1,600 splats; then 300 faint splats, 2 giants and a broken one."""
    coarse, fine = square(10, 0), square(40, 2)
    floaters = np.random.default_rng(0).uniform(-2, 4, (303, 3)), np.log([[0.02] * 3] * 300 + [[2.0] * 3] * 3)
    coord, scale = (np.concatenate(parts) for parts in zip(coarse, fine, floaters, strict=True))
    scale[-1] = np.nan
    organ = np.repeat([1, 2, -1], [100, 1600, 303])
    fields = {"opacity": np.repeat([3.0, -4.0, 3.0], [1700, 300, 3]), "column_9": organ}
    fields |= {f"scale_{axis}": scale[:, axis] for axis in range(3)}
    turn = 2 * np.array([np.cos(TILT / 2), np.sin(TILT / 2), 0, 0])  # trainers do not normalise it
    fields |= {f"rot_{index}": np.full(len(coord), value) for index, value in enumerate(turn)}
    return Cloud(
        coord, color=np.outer(organ == 1, [0, 1.0, 0]), segment=organ.clip(-1, 1), instance=organ, fields=fields
    )


def test_faint_giant_and_broken_splats_are_not_solid():
    assert solid_rows(scene()).tolist() == list(range(1700))


def test_samples_cover_the_known_surface_evenly():
    cloud = surface(scene(), 40_000)
    assert len(cloud) == 40_000 and is_splats(scene()) and not is_splats(cloud) and list(cloud.fields) == ["column_9"]
    assert np.abs(cloud.coord @ NORMAL).max() < 1e-9
    is_left = cloud.coord[:, 0] < 1.5
    assert is_left.mean() == pytest.approx(0.5, abs=0.001)
    assert (cloud.instance == np.where(is_left, 1, 2)).all() and (cloud.color[:, 1] == is_left).all()
    assert np.abs(cloud.coord[is_left] @ np.c_[[1, 0, 0], ACROSS] - 0.5).max() < 0.53
    assert KDTree(cloud.coord).query(square(100, 0)[0])[0].max() < 0.015  # the centres leave gaps of 0.07


def test_the_thin_axis_may_be_any_or_missing():
    cloud = scene()
    flat = replace(cloud, fields={name: values for name, values in cloud.fields.items() if name != "scale_2"})
    np.testing.assert_array_equal(surface(flat).coord, surface(cloud).coord)
    swapped = {**cloud.fields, "scale_0": cloud.fields["scale_2"], "scale_2": cloud.fields["scale_0"]}
    assert len(np.unique(surface(replace(cloud, fields=swapped)).coord[:, 0].round(9))) == 50


def test_unit_and_offset_change_nothing():
    cloud, offset = scene(), np.array([665187e3, 5648349e3, 240e3])
    scales = {name: values + np.log(1000) for name, values in cloud.fields.items() if name.startswith("scale")}
    moved = replace(cloud, coord=cloud.coord * 1000 + offset, fields={**cloud.fields, **scales})
    np.testing.assert_allclose((surface(moved).coord - offset) / 1000, surface(cloud).coord, atol=1e-8)


def test_the_size_is_bounded(monkeypatch):
    monkeypatch.setattr("plantcept.splats._MOST_POINTS", 30_000)
    assert len(surface(scene()[np.tile(np.arange(1700), 10)])) == 30_000
    assert len(surface(scene()[:1])) == 20_000


def test_only_faint_splats_are_refused():
    with pytest.raises(PlantceptError, match="too faint"):
        surface(scene()[1700:2000])
