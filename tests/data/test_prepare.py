import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from plantcept import Cloud, PlantceptError
from plantcept.data.frames import principal_frame, upright_frame
from plantcept.data.point_features import point_features
from plantcept.data.prepare import neighbourhoods
from plantcept.data.valid_points import valid_points
from plantcept.ops.search.farthest import farthest_rows


def test_a_cloud_subsets_every_field_together_and_checks_their_lengths():
    cloud = Cloud(np.eye(3), color=np.eye(3), segment=np.arange(3), fields={"a": np.arange(3)}, unit="mm")
    part = cloud[np.array([2, 0])]
    assert part.segment.tolist() == part.fields["a"].tolist() == part.color.argmax(1).tolist() == [2, 0]
    assert part.unit == "mm"
    with pytest.raises(PlantceptError, match="segment"):
        Cloud(np.eye(3), segment=np.arange(2))


def test_only_far_strays_and_rows_that_are_not_finite_are_left_out(seedling):
    coord = seedling(0).coord
    extra = [[0, 200_000, 0], [np.nan, 0, 0], [0, np.inf, 0], [1e300, 0, 0]]
    assert valid_points(Cloud(np.r_[coord, extra]))[0].tolist() == list(range(len(coord)))


def test_a_tall_sparse_plant_on_a_dense_pot_is_kept_whole():
    pot = np.random.default_rng(0).normal(size=(10_000, 3))
    coord = np.r_[pot, np.linspace([0, 0, 2], [0, 0, 100], 100)]
    assert len(valid_points(Cloud(coord))[0]) == len(coord)


@pytest.mark.parametrize("seed", range(5))
def test_the_sample_does_not_depend_on_order_duplicates_or_frame(seed, seedling):
    coord, rng = seedling(seed).coord, np.random.default_rng(seed)
    rows = rng.permutation(np.r_[np.arange(len(coord)), np.arange(100)])
    moved = Rotation.from_quat(rng.normal(size=4)).apply(coord[rows]) / 1000 + [665187, 5648349, 240]
    assert set(rows[farthest_rows(moved, 200)]) == set(farthest_rows(coord, 200))


@pytest.mark.parametrize("seed", range(5))
def test_frames_turn_with_the_cloud(seed, seedling):
    coord = seedling(seed).coord
    coord, up = coord - coord.mean(axis=0), np.array([0.0, 1, 0])
    turn = Rotation.from_quat(np.random.default_rng(seed).normal(size=4))
    turned = turn.apply(coord)
    np.testing.assert_allclose(turned @ principal_frame(turned).T, coord @ principal_frame(coord).T, atol=1e-8)
    upright = turned @ upright_frame(turned, turn.apply(up)).T
    np.testing.assert_allclose(upright, coord @ upright_frame(coord, up).T, atol=1e-8)
    np.testing.assert_allclose(upright[:, 2], coord[:, 1], atol=1e-8)


def test_a_square_grid_has_its_own_spacing_and_the_normal_of_its_plane():
    coord = np.mgrid[:20, :20, :1].reshape(3, -1).T * 0.25
    neighbour, spacing = neighbourhoods(coord, 8)
    assert spacing == pytest.approx(0.25)
    shape = point_features(Cloud(coord / spacing), neighbour, ["shape"])
    np.testing.assert_allclose((shape[:, 3:9] + [1, 1, 1, 0, 0, 0]) / 3, [[0, 0, 1, 0, 0, 0]] * 400, atol=1e-3)
