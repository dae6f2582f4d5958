"""Carries the labels of a sample to every point of its scan."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numba import njit

from plantcept.conventions import NO_INSTANCE, REMOVED
from plantcept.ops.kdtree import KDTree
from plantcept.ops.runtime.thread_pool import for_each

_NEAREST = 3
_ROWS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class SampleLabels:
    """What was predicted on a sample. Classes are indices here."""

    coord: np.ndarray
    probability: np.ndarray
    confidence: np.ndarray
    organ: np.ndarray  # of each point, or -1
    organ_class: np.ndarray  # of each organ
    is_counted: np.ndarray  # of each class

    def spread(self, coord: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        """Class, organ, probabilities (classes x N) and confidence for some rows of `coord`; others get -1 or 0."""
        classes, organs = np.full(len(coord), REMOVED, np.int32), np.full(len(coord), NO_INSTANCE, np.int32)
        beliefs = np.zeros((len(self.is_counted), len(coord)), np.float32)
        confidence, tree = np.zeros(len(coord), np.float32), KDTree(self.coord)
        own = self.probability, self.confidence, self.organ, self.organ_class, self.is_counted

        def fill(start: int) -> None:
            chunk = rows[start : start + _ROWS_AT_ONCE]
            distance, near = tree.nearest(coord.take(chunk, axis=0), _NEAREST)
            _blend(chunk, distance, near, *own, classes, organs, beliefs, confidence)

        for_each(range(0, len(rows), _ROWS_AT_ONCE), fill)
        return classes, organs, beliefs, confidence


@njit(cache=True, nogil=True, error_model="numpy")
def _blend(
    rows: np.ndarray, distance: np.ndarray, near: np.ndarray, probability: np.ndarray, sureness: np.ndarray,
    organ: np.ndarray, organ_class: np.ndarray, is_counted: np.ndarray, classes: np.ndarray, organs: np.ndarray,
    beliefs: np.ndarray, confidence: np.ndarray,
) -> None:  # fmt: skip
    """By inverse square distance, so a sampled point keeps its own label."""
    weight = np.ones(near.shape[1])
    for query, row in enumerate(rows):
        total, nearest_organ = 1.0, organ[near[query, 0]]
        for rank in range(1, near.shape[1]):
            weight[rank] = (distance[query, 0] / distance[query, rank]) ** 2 if distance[query, rank] > 0 else 1.0
            total += weight[rank]
            nearest_organ = nearest_organ if nearest_organ >= 0 else organ[near[query, rank]]
        best, highest = 0, -1.0
        for index in range(len(is_counted)):
            belief = 0.0
            for rank in range(near.shape[1]):
                belief += weight[rank] * probability[near[query, rank], index]
            beliefs[index, row] = belief / total
            if belief > highest:
                best, highest = index, belief
        if is_counted[best] and nearest_organ >= 0:
            best, organs[row] = organ_class[nearest_organ], nearest_organ
        classes[row], confidence[row] = best, sureness[near[query, 0]]
