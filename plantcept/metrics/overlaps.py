"""The contingency table of true and predicted organs, from which every instance score follows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import scipy  # which loads a subpackage only once it is used


@dataclass(frozen=True)
class Overlaps:
    """The organs of one class in one scan, numbered from 0, and the pairs of them that share points."""

    true_size: np.ndarray
    predicted_size: np.ndarray
    predicted_id: np.ndarray  # as in the cloud
    true: np.ndarray  # this and the rest have one entry a pair
    predicted: np.ndarray
    shared: np.ndarray

    @classmethod
    def count(cls, true_ids: np.ndarray, predicted_ids: np.ndarray) -> Overlaps:
        """From each point's true and predicted organ id, negative for none."""
        in_true, in_predicted = true_ids >= 0, predicted_ids >= 0
        true = np.unique(true_ids[in_true], return_inverse=True)[1]
        predicted_id, predicted = np.unique(predicted_ids[in_predicted], return_inverse=True)
        width = max(len(predicted_id), 1)
        keys = true[in_predicted[in_true]] * width + predicted[in_true[in_predicted]]
        pairs, shared = np.unique(keys, return_counts=True)
        return cls(np.bincount(true), np.bincount(predicted), predicted_id, pairs // width, pairs % width, shared)

    @property
    def iou(self) -> np.ndarray:
        return self.shared / (self.true_size[self.true] + self.predicted_size[self.predicted] - self.shared)

    def best_iou(self) -> np.ndarray:
        """For each true organ, its IoU with the prediction that covers it best."""
        best = np.zeros(len(self.true_size))
        np.maximum.at(best, self.true, self.iou)
        return best

    def match(self, eligible: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        """Which predictions win a true organ of their own among the eligible pairs, surest first."""
        pairs = np.flatnonzero(eligible)
        pairs = pairs[np.lexsort((-self.iou[pairs], -confidence[self.predicted[pairs]]))]
        taken = np.zeros(len(self.true_size), dtype=bool)
        matched = np.zeros(len(self.predicted_size), dtype=bool)
        for true, predicted in zip(self.true[pairs], self.predicted[pairs], strict=True):
            if not taken[true] and not matched[predicted]:
                taken[true] = matched[predicted] = True
        return matched

    def partners(self) -> tuple[np.ndarray, np.ndarray]:
        """Pair organs one to one so that most points agree. Each true organ's shared points and partner's size."""
        count, width = len(self.true_size), len(self.predicted_size)
        own = np.arange(count)  # a further column for each true organ stands for having no partner
        gain = np.r_[1 + self.shared + self.iou / (count + 1), np.ones(count)]  # IoU only breaks ties
        ends = np.r_[self.true, own].astype(np.int32), np.r_[self.predicted, width + own].astype(np.int32)
        gains = scipy.sparse.csr_array((gain, ends))
        partner = scipy.sparse.csgraph.min_weight_full_bipartite_matching(gains, maximize=True)[1]
        paired = partner[self.true] == self.predicted
        shared, size = np.zeros((2, count), np.int64)
        shared[self.true[paired]] = self.shared[paired]
        size[self.true[paired]] = self.predicted_size[self.predicted[paired]]
        return shared, size
