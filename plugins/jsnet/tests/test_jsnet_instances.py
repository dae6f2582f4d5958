from types import SimpleNamespace

import numpy as np
import pytest
import torch
from plantcept_jsnet import EmbeddingHead, EmbeddingMeanShift
from plantcept_jsnet.mean_shift import peaks

from plantcept import Cloud, OrganClass, Point
from plantcept.interfaces import Features


def loss(embedding, instance, segment=None, offset=None):
    head = EmbeddingHead(SimpleNamespace(out_channels=2), dimensions=2)
    head.load_state_dict({"embed.weight": torch.eye(2), "embed.bias": torch.zeros(2)})
    labels = {"instance": instance, "segment": segment or [1] * len(instance), "offset": offset or [len(instance)]}
    point = Point({name: torch.tensor(values) for name, values in labels.items()})
    value = head.loss(Features(torch.tensor(embedding, dtype=torch.float32)), point)
    value.backward()
    assert head.embed.weight.grad.isfinite().all()
    return value.item()


def test_embeddings_within_the_margins_cost_nothing():
    assert loss([[-0.25, -0.25], [0.25, 0.25], [1.5, 1], [1.5, 2]], [0, 0, 7, 7]) == 0


def test_pull_and_push_are_means_over_organs_of_squared_l1_distances():
    assert loss([[-1, -1], [1, 1]], [0, 0]) == pytest.approx(1.5**2)
    assert loss([[-1, -1], [1, 1], [1, 0], [9, 9]], [0, 0, 1, 2]) == pytest.approx(1.5**2 / 3 + 2**2 / 3)


def test_points_without_an_organ_or_a_class_do_not_count():
    assert loss([[0, 0], [1, 0], [2, 0], [5, 5], [0, 1]], [0, -1, -1, 0, 1], segment=[1, 1, 0, -1, -1]) == 0
    assert loss([[0, 0], [5, 5]], [-1, -1]) == 0


def test_organs_of_other_clouds_do_not_count():
    assert loss([[0, 0], [4, 0], [4, 0], [0, 0]], [0, 1, 0, 1], offset=[2, 4]) == 0
    assert loss([[0, 0], [1, 0], [0, 0]], [0, 1, -1], offset=[2, 3]) == pytest.approx(2**2)


def blobs(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return truth, 2 * np.eye(5)[truth] + np.random.default_rng(0).normal(0, 0.12, (len(truth), 5))


def organs(embedding, segment, min_points):
    classes = OrganClass("stem", 2), OrganClass("leaf", 3, counted=True)
    cloud = Cloud(np.zeros((len(segment), 3)), segment=segment, classes=classes)
    predictions = {"embedding": embedding.astype(np.float32), "probability": np.eye(2)[segment - 2]}
    return EmbeddingMeanShift(min_points)(cloud, predictions)


def test_each_blob_of_a_counted_class_is_an_organ_and_specks_join_the_nearest():
    truth, embedding = blobs([200, 60, 20, 2, 50])
    embedding[truth == 3] += 2 * np.eye(5)[1]
    found = organs(embedding, np.where(truth == 4, 2, 3), min_points=5)
    assert found.ids.tolist() == np.array([0, 1, 2, 1, -1])[truth].tolist()
    assert 1 > found.scores[0] > found.scores[1] > found.scores[2] > 0.5


@pytest.mark.parametrize("class_id", [2, 3])
def test_too_few_points_give_no_organ(class_id):
    found = organs(blobs([3])[1], np.full(3, class_id), min_points=5)
    assert found.ids.tolist() == [-1] * 3
    assert len(found.scores) == 0


def test_the_peaks_are_scikit_learns():
    cluster = pytest.importorskip("sklearn.cluster")
    points = blobs([60, 40, 25])[1] / 0.5
    expected = cluster.MeanShift(bandwidth=1).fit(points).cluster_centers_
    np.testing.assert_allclose(peaks(torch.from_numpy(points)), expected, atol=0.05)


@pytest.mark.parametrize("bandwidth", [0, -1, float("nan")])
def test_a_bandwidth_must_be_positive(bandwidth):
    with pytest.raises(ValueError, match="positive"):
        EmbeddingMeanShift(bandwidth=bandwidth)
