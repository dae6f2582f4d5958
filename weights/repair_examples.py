"""The questions that come up as a scan's pieces are joined, with the answers that its true leaves give."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from plantcept.graph.repair import Sample
from plantcept.graph.repair.features import Features
from plantcept.graph.repair.joining import LIKELY, rounds
from plantcept.graph.repair.rules import LEAF, PART, STEM, FittedRules, pair_inputs, piece_inputs

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # inputs, answers and weights

_PAIRS = 60  # of a scan, so that bushes do not outweigh seedlings
_LEAST_IOU = 0.12  # of a piece that stands for a leaf


@dataclass(frozen=True)
class Oracle:
    """Rules that know each point's leaf, or -1. They join pieces in the order of the network's affinities."""

    truth: np.ndarray

    def joining_odds(self, features: Features) -> np.ndarray:
        odds, pairs = np.full((features.pieces.count,) * 2, -12.0), features.pairs
        odds[pairs] = np.where(self.is_same(features) > 0.5, LIKELY + 0.1 + 6 * features.liking[pairs], -1)
        return np.maximum(odds, odds.T)

    def verdicts(self, features: Features, odds: np.ndarray) -> np.ndarray:
        shared = self._shared(features)
        verdict = np.where(2 * shared[:, 0] > features.size, STEM, PART)
        iou = shared[:, 1:] / (features.size[:, None] + np.bincount(self.truth + 1)[1:] - shared[:, 1:])
        pieces, leaves = linear_sum_assignment(iou, maximize=True)
        verdict[pieces[iou[pieces, leaves] > _LEAST_IOU]] = LEAF
        return np.eye(3)[verdict]

    def is_same(self, features: Features) -> np.ndarray:
        """Of each pair, from 0 to 1: whether the smaller piece is of the leaf that the larger stands for."""
        shared, (one, other) = self._shared(features), features.pairs
        small, large = np.where(features.size[one] < features.size[other], (one, other), (other, one))
        leaf = (shared * np.r_[0.5, np.ones(shared.shape[1] - 1)]).argmax(axis=1)[large]
        return np.clip(2 * shared[small, leaf] / features.size[small] - 0.5, 0, 1) * (leaf > 0)

    def _shared(self, features: Features) -> np.ndarray:
        """The points of each piece in the true stem, and then in each true leaf."""
        pieces, width = features.pieces, self.truth.max() + 2
        cells = np.bincount((pieces.of + 1) * width + self.truth + 1, minlength=(pieces.count + 2) * width)
        return cells.reshape(-1, width)[1:-1]


def examples(
    sample: Sample, piece: np.ndarray, oracle: Oracle, rules: FittedRules | None, rng: np.random.Generator
) -> dict[str, Rows]:
    """For each rule. `rules` do the joining, if there are any yet, so that the next ones learn from their errors."""
    found, pairs, seen = {}, [], set()
    for features, odds, _ in rounds(sample, piece, rules or oracle):
        if odds.max() <= LIKELY and "piece" not in found:
            weight = np.full(len(odds), min(1, np.sqrt(12 / len(odds))))
            inputs = piece_inputs(features, odds).astype(np.float16)
            found["piece"] = inputs, oracle.verdicts(features, odds).argmax(axis=1), weight
        if len(odds) > 1:
            one, other = (ends[: len(ends) // 2] for ends in features.pairs)
            marks = features.size + features.start / 1e4  # a piece keeps its mark until it grows
            keys = list(zip(marks[one], marks[other], strict=True))
            rows = np.flatnonzero([key not in seen for key in keys])
            seen.update(keys)
            smaller = np.minimum(features.size[one], features.size[other]) / len(piece)
            asked = pair_inputs(features), oracle.is_same(features), smaller, expit(odds[one, other])
            pairs.append([values[rows] for values in asked])
    if pairs:
        inputs, same, smaller, said = map(np.concatenate, zip(*pairs, strict=True))
        weight = np.clip(np.sqrt(100 * smaller), 0.3, 2)
        # Easy pairs are many. So few are kept, and those weigh more.
        chance = weight * (0.15 + np.abs(same - said) * (rules is not None))
        chance = np.minimum(chance * _PAIRS / chance.sum(), 1)
        weight /= chance * np.sqrt(max(len(chance) / _PAIRS, 1))
        kept = rng.random(len(chance)) < chance
        found["pair"] = inputs[kept].astype(np.float16), same[kept], weight[kept]
    return found
