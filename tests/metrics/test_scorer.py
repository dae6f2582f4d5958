import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from sklearn import metrics

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.metrics import Scorer

STEM, LEAF, FRUIT = 9, 3, 1
CLASSES = (OrganClass("stem", STEM), OrganClass("leaf", LEAF, True), OrganClass("fruit", FRUIT, True))


def cloud(segment, instance=None):
    instance = None if instance is None else np.array(instance)
    return Cloud(np.zeros((len(segment), 3)), segment=np.array(segment), instance=instance)


def leaves(*sizes):
    return cloud([LEAF] * sum(sizes), np.repeat(np.arange(len(sizes)), sizes))


def score(*scans, **options):
    scorer = Scorer(CLASSES, **options)
    for scan in scans:
        scorer.add(*scan)
    return scorer.result()


def random_scan(rng):
    """Runs of points, as organs are, against a shifted and partly wrong copy."""
    sizes = rng.integers(1, 30, 12)
    segment = np.repeat(rng.permutation([STEM, LEAF, FRUIT, LEAF, LEAF, -2] * 2), sizes)
    instance = np.repeat(np.arange(12), sizes)
    rows = np.roll(np.arange(len(segment)), rng.integers(8))
    rows = np.where(rng.random(len(rows)) < 0.15, rng.permutation(rows), rows)
    predicted = instance[rows] // rng.integers(1, 3) * 2 + (rng.random(len(rows)) < rng.choice([0, 0.4]))
    return cloud(segment, instance), cloud(segment[rows].clip(-1), predicted), rng.integers(0, 6, 24) / 5


@pytest.mark.parametrize("seed", range(5))
def test_point_scores_equal_scikit_learns_on_the_pooled_points(seed):
    rng = np.random.default_rng(seed)
    scans = [random_scan(rng) for _ in range(3)]
    true, predicted = (np.concatenate([scan[side].segment for scan in scans]) for side in (0, 1))
    true, predicted = true[true >= 0], predicted[true >= 0]
    ids = [STEM, LEAF, FRUIT]
    result = score(*scans)
    assert (result.scans, result.points) == (3, len(true))
    assert result.oa == pytest.approx(metrics.accuracy_score(true, predicted))
    assert result.macc == result.mrecall
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(true, predicted, labels=ids))
    for key, name in {"iou": "jaccard", "precision": "precision", "recall": "recall", "f1": "f1"}.items():
        expected = getattr(metrics, f"{name}_score")(true, predicted, labels=ids, average=None)
        assert [getattr(each, key) for each in result.classes.values()] == pytest.approx(expected)
        assert getattr(result, f"m{key}") == pytest.approx(expected.mean())


def organs(labelled, class_id, rows):
    found = {}
    for row in rows:
        if labelled.segment[row] == class_id:
            found.setdefault(labelled.instance[row], set()).add(row)
    return found


def iou(one, other):
    return len(one & other) / len(one | other)


def plain_verdicts(true, predicted, confidence, accepts):
    pairs = [(-confidence[p], -iou(true[t], predicted[p]), t, p) for t in true for p in predicted]
    winners = {}
    for _, overlap, t, p in sorted(pairs):
        if accepts(-overlap) and t not in winners and p not in winners.values():
            winners[t] = p
    return [(confidence[p], p in winners.values()) for p in predicted]


def plain_instance_scores(scans, class_id):
    sets = []
    for truth, prediction, confidence in scans:
        rows = np.flatnonzero(truth.segment >= 0)
        sets.append((organs(truth, class_id, rows), organs(prediction, class_id, rows), confidence))
    true_count = sum(len(true) for true, _, _ in sets)

    def verdicts(accepts):
        return [verdict for scan in sets for verdict in plain_verdicts(*scan, accepts)]

    def ap(threshold):
        judged = verdicts(lambda overlap: overlap > threshold)
        curve = [(0, 1)]
        for level in sorted({confidence for confidence, _ in judged}, reverse=True):
            kept = [hit for confidence, hit in judged if confidence >= level]
            curve.append((sum(kept) / true_count, sum(kept) / len(kept)))
        return sum((r1 - r0) * (p0 + p1) / 2 for (r0, p0), (r1, p1) in pairwise(curve))

    def coverage(weight):
        per_scan = []
        for true, predicted, _ in sets:
            best = [max((iou(t, p) for p in predicted.values()), default=0) for t in true.values()]
            per_scan.append(np.average(best, weights=[weight(t) for t in true.values()]))
        return np.mean(per_scan)

    hits = [hit for _, hit in verdicts(lambda overlap: overlap >= 0.5)]
    return {
        "mcov": coverage(lambda organ: 1),
        "mwcov": coverage(len),
        "mprec": np.mean(hits),
        "mrec": sum(hits) / true_count,
        "ap": np.mean([ap(threshold) for threshold in (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9)]),
        "ap50": ap(0.5),
        "ap25": ap(0.25),
        "count_error": np.mean([abs(len(true) - len(predicted)) for true, predicted, _ in sets]),
    }


@pytest.mark.parametrize("seed", range(20))
def test_instance_scores_equal_a_plain_reference(seed):
    rng = np.random.default_rng(seed)
    scans = [random_scan(rng) for _ in range(3)]
    result = score(*scans)
    leaf, fruit = plain_instance_scores(scans, LEAF), plain_instance_scores(scans, FRUIT)
    for key in leaf:
        assert getattr(result.classes["leaf"], key) == pytest.approx(leaf[key]), key
        assert getattr(result, key) == pytest.approx((leaf[key] + fruit[key]) / 2), key


@pytest.mark.parametrize("seed", range(5))
def test_row_order_id_size_and_ignored_points_change_nothing(seed):
    rng = np.random.default_rng(seed)
    truth, prediction, confidence = random_scan(rng)
    expected = score((truth, prediction, confidence)).to_dict()
    order = rng.permutation(len(truth))
    ignored = truth.segment < 0
    altered = cloud(np.where(ignored, LEAF, prediction.segment), np.where(ignored, 77, prediction.instance))
    assert score((truth[order], prediction[order], confidence)).to_dict() == expected
    assert score((replace(truth, instance=truth.instance + 2**62), prediction, confidence)).to_dict() == expected
    assert score((truth, altered, confidence)).to_dict() == expected


def test_one_prediction_over_two_leaves():
    result = score((leaves(60, 40), leaves(100)))
    assert (result.mcov, result.mwcov, result.mprec, result.mrec) == pytest.approx((0.5, 0.52, 1, 0.5))
    assert (result.ap25, result.ap50, result.ap) == pytest.approx((0.5, 0.5, 0.5 * 2 / 9))


def test_two_exact_halves_find_a_leaf_once():
    result = score((leaves(100), leaves(50, 50)))
    assert (result.mprec, result.mrec, result.ap50) == (0.5, 1, 0)


def test_ap_of_one_leaf_in_two():
    assert score((leaves(5, 5), cloud([LEAF] * 5 + [STEM] * 5, [0] * 5 + [-1] * 5))).ap == 0.5


def test_ap_has_no_envelope():
    truth = cloud([LEAF] * 5 + [STEM] * 5, [0] * 5 + [-1] * 5)
    assert score((truth, leaves(5, 5), np.array([0.2, 0.9]))).ap == 0.25
    assert score((truth, leaves(5, 5), np.array([0.9, 0.2]))).ap == 1


def test_specks_hide_from_ap_but_not_from_the_count():
    truth, prediction = leaves(*[1000] * 5), leaves(*[1000] * 5)
    prediction.instance[:90] = 5 + np.arange(90) // 3
    result = score((truth, prediction, np.r_[[0.9] * 5, [0.1] * 30]))
    assert (result.ap, result.count_error) == (1, 30)


def test_count_errors_do_not_cancel():
    result = score((leaves(4), leaves(2, 2)), (leaves(2, 2), leaves(4)))
    assert result.count_error == 1
    assert result.classes["leaf"].true_count == result.classes["leaf"].predicted_count == 3


def test_points_are_pooled_but_coverage_is_averaged_over_scans():
    result = score((leaves(100), cloud([STEM] * 100, [-1] * 100)), (leaves(900), leaves(900)))
    assert (result.miou, result.mcov) == (0.9, 0.5)


def test_min_points_excuses_predictions_on_small_organs():
    scan = (leaves(100, 60, 60, 10), leaves(100, 120, 10), np.array([0.1, 0.9, 0.9]))
    assert score(scan, min_points=100).ap == 1
    assert score(scan).ap < 1


def test_an_absent_class_is_not_applicable():
    truth = cloud([STEM, LEAF, LEAF], [-1, 0, 0])
    result = score((truth, truth))
    assert (result.oa, result.macc, result.miou, result.mcov, result.ap, result.count_error) == (
        1,
        1,
        1,
        1,
        1,
        0,
    )
    plain = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert set(plain["classes"]["fruit"].values()) == {None, 0}
    assert plain["classes"]["stem"] == {"iou": 1, "precision": 1, "recall": 1, "f1": 1, "points": 1}
    rows = [line.split() for line in str(result).splitlines()]
    assert ["fruit", "n/a", "n/a", "n/a", "n/a", "0"] in rows
    assert ["leaf", "100.0", "100.0", "100.0", "100.0", "2"] in rows

    invented = score((truth, cloud([STEM, LEAF, FRUIT], [-1, 0, 1])))
    assert (invented.classes["fruit"].iou, invented.classes["fruit"].count_error) == (None, 1)
    assert invented.miou == 0.75


def test_a_class_that_is_never_predicted_scores_zero():
    result = score((leaves(4), cloud([-1] * 4, [-1] * 4)))
    assert (result.oa, result.miou, result.mprecision, result.mcov, result.mprec, result.ap) == (0,) * 6


def test_organ_ids_may_repeat_across_classes():
    truth = cloud([LEAF, FRUIT, FRUIT], np.uint8([0, 0, 1]))
    result = score((truth, truth))
    assert (result.mcov, result.classes["fruit"].true_count, result.classes["leaf"].true_count) == (1, 2, 1)


@pytest.mark.parametrize("instance", [None, [-1] * 4])
def test_truth_without_organs_gives_no_instance_scores(instance):
    result = score((cloud([LEAF] * 4, instance), leaves(2, 2)))
    assert (result.miou, result.mcov, result.ap, result.count_error) == (1, None, None, None)


@pytest.mark.parametrize(
    ("scan", "message"),
    [
        ((Cloud(np.zeros((2, 3))), leaves(2)), "no labels"),
        ((cloud([-2, -2], [0, 0]), leaves(2)), "no point has a label"),
        ((leaves(2), leaves(3)), "2 points, but 3 predictions"),
        ((cloud([5, 5]), leaves(2)), "class id 5"),
        ((leaves(2), leaves(1, 1), np.ones(1)), "organ 1 has no score"),
    ],
)
def test_what_cannot_be_scored_is_refused(scan, message):
    with pytest.raises(PlantceptError, match=message):
        score(scan)
