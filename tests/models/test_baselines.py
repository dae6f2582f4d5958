from dataclasses import replace

import numpy as np

from plantcept.models.baselines import KMeans, Ransac


def test_ransac_finds_a_straight_stem_in_any_frame(seedling):
    truth = seedling(5)
    ransac = Ransac(truth.classes, 400, 0)
    ransac.fit([seedling(seed, points=400) for seed in range(2)])
    coord = truth.coord[:, ::-1] / 1000 + 5e5
    coord[0] = np.nan
    found = ransac(replace(truth, coord=coord, segment=None, instance=None)).segment
    assert found[0] == -1 and (found == truth.segment).mean() > 0.93


def test_k_means_learns_which_cluster_is_which_class(seedling):
    def blobs(seed, small, large):
        coord = np.random.default_rng(seed).normal(size=(700, 3))
        coord[:200, seed % 3] += 20
        return replace(seedling(0), coord=coord, segment=np.repeat([small, large], [200, 500]))

    for ids in ((2, 3), (3, 2)):
        k_means = KMeans(seedling(0).classes, 300, 0)
        k_means.fit([blobs(0, *ids)])
        assert np.array_equal(k_means(blobs(1, *ids)).segment, blobs(1, *ids).segment)
