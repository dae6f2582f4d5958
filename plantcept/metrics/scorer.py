"""Gathers the counts of one scan after another."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.labels.alternatives import settled
from plantcept.metrics.instances import ScoredScan, instance_scores
from plantcept.metrics.overlaps import Overlaps
from plantcept.metrics.scores import ClassScores, ScanScores, Scores, mean_iou


class Scorer:
    """Scores scans without keeping their points. AP leaves out organs smaller than `min_points`."""

    def __init__(self, classes: Sequence[OrganClass], *, min_points: int = 1) -> None:
        self.classes = tuple(classes)
        self.min_points = min_points
        self._scans: list[ScanScores] = []
        # The last column counts the points that were given no class.
        self._confusion = np.zeros((len(classes), len(classes) + 1), dtype=np.int64)
        self._organs: list[list[ScoredScan]] = [[] for _ in classes]

    def add(self, truth: Cloud, prediction: Cloud, scores: np.ndarray | None = None) -> ScanScores:
        """Count one scan. `scores[i]` is the confidence of predicted organ i; by default all are equal."""
        if len(truth) != len(prediction):
            raise PlantceptError(f"{truth.name}: {len(truth)} points, but {len(prediction)} predictions")
        if truth.segment is None or prediction.segment is None:
            missing = "labels to score against; give --labels" if truth.segment is None else "predicted classes"
            raise PlantceptError(f"{truth.name}: has no {missing}")
        labelled = truth.segment >= 0
        true_class = self._class_index(settled(truth, prediction.segment, self.classes)[labelled], truth.name)
        predicted_class = self._class_index(prediction.segment[labelled], f"the prediction for {truth.name}")

        coverages = []
        if truth.instance is not None and prediction.instance is not None and labelled.any():
            true_ids, predicted_ids = truth.instance[labelled], prediction.instance[labelled]
            if scores is not None and predicted_ids.max() >= len(scores):
                raise PlantceptError(f"{truth.name}: predicted organ {predicted_ids.max()} has no score")
            for index, organ_class in enumerate(self.classes):
                if not organ_class.counted:
                    continue
                overlaps = _overlaps(true_class == index, true_ids, predicted_class == index, predicted_ids)
                if overlaps is None:
                    continue
                ids = overlaps.predicted_id
                confidence = np.ones(len(ids)) if scores is None else np.asarray(scores, float)[ids]
                self._organs[index].append((overlaps, confidence))
                if len(overlaps.true_size):
                    coverages.append(overlaps.best_iou().mean())

        cells = true_class * self._confusion.shape[1] + predicted_class
        confusion = np.bincount(cells, minlength=self._confusion.size).reshape(self._confusion.shape)
        self._confusion += confusion
        miou = mean_iou(confusion[:, :-1], confusion.sum(axis=1))
        self._scans.append(ScanScores(truth.name, miou, fmean(coverages) if coverages else None))
        return self._scans[-1]

    def result(self) -> Scores:
        if not self._confusion.any():
            raise PlantceptError("there is nothing to score: no point has a label")
        classes = {each.name: self._class_scores(index) for index, each in enumerate(self.classes)}
        return Scores(self._scans, classes, self._confusion[:, :-1].copy())

    def _class_index(self, segment: np.ndarray, source: str) -> np.ndarray:
        index = np.full(len(segment), len(self.classes))
        for position, organ_class in enumerate(self.classes):
            index[segment == organ_class.id] = position
        unknown = segment[(index == len(self.classes)) & (segment >= 0)]
        if len(unknown):
            known = ", ".join(f"{each.name}={each.id}" for each in self.classes)
            raise PlantceptError(f"{source}: class id {unknown[0]} is none of {known}")
        return index

    def _class_scores(self, index: int) -> ClassScores:
        right = int(self._confusion[index, index])
        true, predicted = int(self._confusion[index].sum()), int(self._confusion[:, index].sum())
        scores = instance_scores(self._organs[index], self.min_points)
        if true:
            scores |= {
                "iou": right / (true + predicted - right),
                "precision": right / max(predicted, 1),
                "recall": right / true,
                "f1": 2 * right / (true + predicted),
            }
        return ClassScores(points=true, counted=self.classes[index].counted, **scores)


def _overlaps(
    is_true: np.ndarray, true_ids: np.ndarray, is_predicted: np.ndarray, predicted_ids: np.ndarray
) -> Overlaps | None:
    """The organs of one class, or None if the truth does not tell them apart."""
    # Points of the class that nobody gave to an organ can prove no prediction right or wrong.
    unassigned = is_true & (true_ids < 0)
    if unassigned.any() and np.array_equal(unassigned, is_true):
        return None
    none = np.int64(NO_INSTANCE)  # a bare -1 would wrap around in unsigned ids
    return Overlaps.count(np.where(is_true, true_ids, none), np.where(is_predicted & ~unassigned, predicted_ids, none))
