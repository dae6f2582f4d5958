import numpy as np
import pytest
from scipy.spatial.distance import cdist

from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows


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
    rows = farthest_rows(coord, 200, start=len(coord) // 2)
    assert rows[0] == len(coord) // 2
    assert len(rows) == min(200, len(np.unique(coord, axis=0)))
    gaps = np.minimum.accumulate(cdist(coord[rows], coord))
    np.testing.assert_allclose(gaps[np.arange(len(rows) - 1), rows[1:]], gaps[:-1].max(axis=1))


@pytest.mark.parametrize("kind", ["doubling gaps", "all duplicates", "neighbouring floats"])
def test_clouds_that_halve_badly_get_their_nearest(kind):
    line = {
        "doubling gaps": 2.0 ** np.arange(-200, 200),
        "all duplicates": np.ones(400),
        "neighbouring floats": 1 + np.arange(400) % 2 * np.finfo(float).eps,
    }[kind]
    coord = np.outer(line, [1, 0, 0])
    np.testing.assert_allclose(KDTree(coord).neighbours(250)[0], np.sort(cdist(coord, coord))[:, :250])


def test_what_the_kernels_would_overrun_is_refused():
    tree, flat = KDTree(np.eye(3)), np.ones((40, 2))
    for call in lambda: KDTree(flat), lambda: tree.nearest(flat, 1), lambda: tree.within(flat, 1, 1):
        with pytest.raises(ValueError, match="N x 3"):
            call()
    with pytest.raises(ValueError, match="at least one row"):
        tree.within(np.eye(3), 1, 0)
