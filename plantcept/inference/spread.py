"""Carries the labels of a sample to every point of its scan."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch

from plantcept.conventions import NO_INSTANCE, REMOVED
from plantcept.ops.kdtree import KDTree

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

        def fill(start: int) -> None:
            chunk = rows[start : start + _ROWS_AT_ONCE]
            distance, near = tree.nearest(coord[chunk], _NEAREST)
            classes[chunk], organs[chunk], beliefs[:, chunk] = self._blend(distance, near)
            confidence[chunk] = self.confidence[near[:, 0]]

        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            list(pool.map(fill, range(0, len(rows), _ROWS_AT_ONCE)))
        return classes, organs, beliefs, confidence

    def _blend(self, distance: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, ...]:
        # By inverse square distance, so a sampled point keeps its own label.
        weight = np.divide(distance[:, :1], distance, out=np.ones_like(distance), where=distance > 0) ** 2
        belief = np.einsum("nk,nkc->nc", weight / weight.sum(axis=1, keepdims=True), self.probability[near])
        classes, around = belief.argmax(axis=1), self.organ[near]
        nearest_organ = around[np.arange(len(near)), (around >= 0).argmax(axis=1)]
        organs = np.where(self.is_counted[classes], nearest_organ, NO_INSTANCE)
        classes[organs >= 0] = self.organ_class[organs[organs >= 0]]
        return classes, organs, belief.T
