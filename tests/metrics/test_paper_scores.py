import json
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from sklearn import metrics

from plantcept import Cloud, OrganClass
from plantcept.metrics import Scorer

CLASSES = OrganClass("Soil", 0), OrganClass("stem", 1), OrganClass("leaf", 2, True)


def labelled(segment, instance, name="scan"):
    return Cloud(np.zeros((len(segment), 3)), segment=np.array(segment), instance=np.array(instance), name=name)


def score(*pairs, classes=CLASSES):
    scorer = Scorer(classes)
    for pair in pairs:
        scorer.add(*pair)
    return scorer.result()


def noisy_pair(seed):
    rng = np.random.default_rng(seed)
    truth = rng.integers(3, size=(2, 300))
    found = np.where(rng.random((2, 300)) < 0.3, rng.integers(-1, 3, size=(2, 300)), truth)
    return labelled(*truth, name=f"scan{seed}"), labelled(*found)


@pytest.mark.parametrize("seed", range(10))
def test_organ_scores_are_scikit_learn_s_after_the_best_renumbering(seed):
    rng = np.random.default_rng(seed)
    true = rng.integers(4, size=2000)
    found = np.array([rng.choice(5, p=odds) for odds in rng.dirichlet([0.4] * 5, 4)[true]]) - 1
    renumbered = [np.array([*order, -1])[found] for order in permutations(range(4))]
    best = max(renumbered, key=lambda each: (each == true).sum())
    scores = score((labelled([2] * 2000, true), labelled([2] * 2000, found)))
    expected = metrics.precision_recall_fscore_support(true, best, labels=range(4), average="macro", zero_division=0)
    assert (scores.organ_precision, scores.organ_recall, scores.organ_f1) == pytest.approx(expected[:3])
    assert scores.organ_accuracy == pytest.approx(metrics.accuracy_score(true, best))


def test_two_merged_leaves_as_worked_out_on_paper():
    scores = score((labelled([2] * 10, [0] * 6 + [1] * 4), labelled([2] * 10, [5] * 10)))
    expected = {"accuracy": 0.6, "binary_accuracy": 0.6, "precision": 0.3, "recall": 0.5, "f1": 0.375}
    saved = json.loads(json.dumps(scores.to_dict()))
    for part in saved, saved["classes"]["leaf"]:
        assert {key: part[f"organ_{key}"] for key in expected} == pytest.approx(expected)
    assert "accuracy 60.0, binary accuracy 60.0, precision 30.0, recall 50.0, F1 37.5" in str(scores)


def test_binary_accuracy_flatters_a_prediction_that_finds_nothing():
    scores = score((labelled([2] * 50, range(50)), labelled([1] * 50, [-1] * 50)))
    assert (scores.organ_accuracy, scores.organ_f1, scores.organ_binary_accuracy) == (0, 0, pytest.approx(0.98))


def test_without_soil_its_true_points_are_left_out_and_plant_called_soil_is_a_miss():
    truth, found = noisy_pair(0)
    plant = truth.segment > 0
    scores = score((truth, found))
    expected = metrics.jaccard_score(truth.segment[plant], found.segment[plant], labels=[1, 2], average="macro")
    assert scores.to_dict()["miou_without_soil"] == pytest.approx(expected)
    assert f"without soil {100 * expected:.1f}" in str(scores)
    soilless = score((truth, found), classes=(replace(CLASSES[0], name="root"), *CLASSES[1:]))
    assert soilless.miou_without_soil is None and "soil" not in str(soilless)


def test_each_scan_keeps_what_it_would_score_alone():
    pairs = [noisy_pair(seed) for seed in range(3)]
    blank = labelled([-2, -2], [-1, -1], name="blank")
    *kept, last = score(*pairs, (blank, blank)).per_scan
    for pair, each in zip(pairs, kept, strict=True):
        alone = score(pair)
        assert (each.name, each.miou, each.mcov) == (pair[0].name, pytest.approx(alone.miou), alone.mcov)
    assert (last.name, last.miou, last.mcov) == ("blank", None, None)
