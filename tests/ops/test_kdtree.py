import numpy as np
import pytest
from scipy.spatial.distance import cdist

from plantcept.ops.kdtree import KDTree


def cloud(seed):
    rng = np.random.default_rng(seed)
    coord = rng.normal(size=(rng.choice([1, 2, 15, 24, 25, 49, 300, 1000]), 3)) * rng.choice([0, 1, 1, 50], 3)
    return (coord.round() if seed % 3 == 0 else coord) + rng.choice([0, 5648349])


@pytest.mark.parametrize("seed", range(30))
def test_nearest_matches_all_distances(seed):
    coord = cloud(seed)
    queries = coord[:50] + np.random.default_rng(seed).normal(size=coord[:50].shape)
    for asked, (distance, rows) in (
        (queries, KDTree(coord).nearest(queries, 16)),
        (coord, KDTree(coord).neighbours(16)),
    ):
        everything = cdist(asked, coord)
        np.testing.assert_allclose(distance, np.sort(everything)[:, :16])
        np.testing.assert_allclose(distance, np.take_along_axis(everything, rows, axis=1))
        assert all(len(set(row)) == len(row) for row in rows.tolist())


@pytest.mark.parametrize("seed", range(30))
def test_each_sampled_point_is_the_farthest_from_those_before(seed):
    coord = cloud(seed)
    rows = KDTree(coord).farthest(200, start=len(coord) // 2)
    assert rows[0] == len(coord) // 2
    assert len(rows) == min(200, len(np.unique(coord, axis=0)))
    gaps = np.minimum.accumulate(cdist(coord[rows], coord))
    np.testing.assert_allclose(gaps[np.arange(len(rows) - 1), rows[1:]], gaps[:-1].max(axis=1))
