import numpy as np
import pytest
from scipy.spatial import KDTree
from sklearn.cluster import DBSCAN

from plantcept import Cloud, OrganClass
from plantcept.models.curvature_dbscan import CurvatureDBSCAN, curvature, dbscan


@pytest.mark.parametrize("seed", range(12))
def test_dbscan_gives_scikit_learn_s_labels(seed):
    rng = np.random.default_rng(seed)
    coord, kept = rng.uniform(0, 10, (900, 3)) * [1, 1, 0.5], rng.random(900) < 0.8
    radius, core_points = rng.uniform(0.6, 1), int(rng.integers(1, 8))
    found = dbscan(kept, KDTree(coord).query_pairs(radius, output_type="ndarray").T, core_points)
    np.testing.assert_array_equal(found[kept], DBSCAN(radius, min_samples=core_points).fit_predict(coord[kept]))
    assert (found[~kept] == -1).all()


def test_curvature_is_equation_5_with_normals_that_all_point_up():
    x, y = np.random.default_rng(0).uniform(0, 20, (2, 400))
    coord = np.c_[x, y, np.sin(x / 2)]
    neighbour = KDTree(coord).query(coord, 13)[1]
    normal = np.array([np.linalg.svd(coord[rows] - coord[rows].mean(axis=0))[2][2] for rows in neighbour])
    normal *= np.sign(normal[:, 2:])
    expected = [np.linalg.norm(normal[rows[1:]].mean(axis=0) - normal[rows[0]]) for rows in neighbour]
    np.testing.assert_allclose(curvature(coord, neighbour), expected, atol=1e-9)
    assert max(expected) > 0.1


def test_two_leaves_that_touch_are_parted_at_the_fold_and_lose_no_point():
    along, across = np.indices((41, 15)).reshape(2, -1) - np.array([[20], [0]])
    coord = np.c_[along * 0.5, across, np.abs(along) * 0.866]
    cloud = Cloud(coord, segment=np.zeros(len(coord), int), classes=(OrganClass("leaf", 0, True),))
    predictions = {"probability": np.ones((len(coord), 1))}
    ids = CurvatureDBSCAN(10)(cloud, predictions).ids
    assert (set(ids[along < -2]), set(ids[along > 2]), set(ids)) == ({0}, {1}, {0, 1})
    assert set(CurvatureDBSCAN(10, threshold=1.5)(cloud, predictions).ids) == {0}
