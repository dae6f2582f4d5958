"""Coverage, precision, recall, average precision, count error and the papers' scores for the organs of one class."""

from __future__ import annotations

from typing import Any

import numpy as np

from plantcept.metrics.overlaps import Overlaps

_AP_PERCENTS = range(50, 95, 5)

ScoredScan = tuple[Overlaps, np.ndarray]  # with the confidence of each predicted organ


def instance_scores(scans: list[ScoredScan], min_points: int) -> dict[str, Any]:
    """The instance fields of `ClassScores` that apply to these scans."""
    if not scans:
        return {}
    true_counts = np.array([len(overlaps.true_size) for overlaps, _ in scans])
    predicted_counts = np.array([len(overlaps.predicted_size) for overlaps, _ in scans])
    true_count, predicted_count = int(true_counts.sum()), int(predicted_counts.sum())
    scores: dict[str, Any] = {"true_count": true_count, "predicted_count": predicted_count}
    if true_count or predicted_count:
        scores["count_error"] = float(np.abs(true_counts - predicted_counts).mean())
    if not true_count:
        return scores

    covered = [(overlaps.best_iou(), overlaps.true_size) for overlaps, _ in scans if len(overlaps.true_size)]
    hits = sum(int(overlaps.match(overlaps.iou >= 0.5, confidence).sum()) for overlaps, confidence in scans)
    scores |= {
        "mcov": float(np.mean([best.mean() for best, _ in covered])),
        "mwcov": float(np.mean([np.average(best, weights=size) for best, size in covered])),
        "mprec": hits / max(predicted_count, 1),
        "mrec": hits / true_count,
    }
    scores |= _paper_scores([overlaps for overlaps, _ in scans if len(overlaps.true_size)])
    if large_count := sum(int((size >= min_points).sum()) for _, size in covered):
        ap = {
            percent: _average_precision(scans, percent / 100, min_points, large_count)
            for percent in (25, *_AP_PERCENTS)
        }
        scores |= {
            "ap": float(np.mean([ap[percent] for percent in _AP_PERCENTS])),
            "ap50": ap[50],
            "ap25": ap[25],
        }
    return scores


def _paper_scores(scans: list[Overlaps]) -> dict[str, float]:
    """The SqueezeNet and sesame papers' scores, which count the points of each true organ and its partner."""
    right, predicted = np.hstack([overlaps.partners() for overlaps in scans])
    true = np.concatenate([overlaps.true_size for overlaps in scans])
    # The points of a scan that are in some organ of the class, true or predicted, stand for TP + TN + FP + FN.
    points = [each.true_size.sum() + each.predicted_size.sum() - each.shared.sum() for each in scans]
    total = np.repeat(points, [len(overlaps.true_size) for overlaps in scans])
    return {
        "organ_accuracy": float(right.sum() / true.sum()),
        "organ_binary_accuracy": float(np.mean(1 - (true + predicted - 2 * right) / total)),
        "organ_precision": float(np.mean(right / np.maximum(predicted, 1))),
        "organ_recall": float(np.mean(right / true)),
        "organ_f1": float(np.mean(2 * right / (true + predicted))),
    }


def _average_precision(scans: list[ScoredScan], threshold: float, min_points: int, true_count: int) -> float:
    verdicts = [_judge(overlaps, confidence, threshold, min_points) for overlaps, confidence in scans]
    confidence, is_hit = (np.concatenate(part) for part in zip(*verdicts, strict=True))
    # Predictions of equal confidence enter together, so that their order cannot matter.
    _, rank = np.unique(-confidence, return_inverse=True)
    hits = np.cumsum(np.bincount(rank, weights=is_hit))
    precision = hits / np.cumsum(np.bincount(rank))
    return float(np.trapezoid(np.r_[1, precision], np.r_[0, hits / true_count]))


def _judge(
    overlaps: Overlaps, confidence: np.ndarray, threshold: float, min_points: int
) -> tuple[np.ndarray, np.ndarray]:
    """The confidence of each prediction that counts, and whether it is right."""
    is_large = overlaps.predicted_size >= min_points
    on_small = overlaps.true_size[overlaps.true] < min_points
    is_hit = overlaps.match((overlaps.iou > threshold) & ~on_small & is_large[overlaps.predicted], confidence)
    excused_points = np.bincount(overlaps.predicted, overlaps.shared * on_small, minlength=len(is_large))
    counts = is_hit | (is_large & (excused_points / overlaps.predicted_size <= threshold))
    return confidence[counts], is_hit[counts]
