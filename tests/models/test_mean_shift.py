import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

from plantcept.ops.clustering.mean_shift import mean_shift


def blobs(seed, points):
    rng = np.random.default_rng(seed)
    return rng.uniform(-12, 12, (7, 3))[rng.integers(7, size=points)] + rng.normal(size=(points, 3)) * [2.5, 1.5, 0.3]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("bandwidth", [2.5, 4.0])
def test_the_flat_kernel_gives_scikit_learn_s_clusters(seed, bandwidth):
    coord = blobs(seed, 400)
    expected = MeanShift(bandwidth=bandwidth, bin_seeding=True).fit_predict(coord)
    np.testing.assert_array_equal(mean_shift(coord, bandwidth, gaussian=False), expected)


def test_so_it_does_with_every_point_as_a_seed():
    coord = blobs(0, 100)
    expected = MeanShift(bandwidth=3).fit_predict(coord)
    np.testing.assert_array_equal(mean_shift(coord, 3, gaussian=False, seeds=coord), expected)


@pytest.mark.parametrize("seed", range(4))
def test_the_gaussian_kernel_gives_the_clusters_of_the_paper_s_equations(seed):
    coord, bandwidth = blobs(seed, 300), 2.0
    shifted = coord
    for _ in range(200):
        weight = np.exp(-cdist(shifted, coord, "sqeuclidean") / (2 * bandwidth**2))
        shifted = weight @ coord / weight.sum(axis=1, keepdims=True)
    peaks = shifted[np.unique((cdist(shifted, shifted) < bandwidth).argmax(axis=1))]
    assert len(peaks) > 3
    assert adjusted_rand_score(cdist(coord, peaks).argmin(axis=1), mean_shift(coord, bandwidth, gaussian=True)) > 0.99
