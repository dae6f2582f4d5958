"""Joins pieces into blades, surest first, and then gives away those that are no leaves of their own."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plantcept.graph.repair.features import Features
from plantcept.graph.repair.patches import BELIEF
from plantcept.graph.repair.pieces import Pieces
from plantcept.graph.repair.rules import LEAF, PART, STEM, Rules, shipped_rules
from plantcept.graph.repair.sample import Sample
from plantcept.ops.runtime.blas import on_one_blas_thread

# Two leaves that were joined stay so, while a piece that was not joined is judged again. So both lean to keeping.
LIKELY = 0.7  # log odds of a join that is made
_LEAST_LEAF = 0.4  # the probability of a leaf that is kept
_SLIVER = 0.05  # and that below which a piece is stem, whatever the network believes

_SURE = 2.5  # log odds, above which a piece may take in several others at once
_STEP = 2.0  # a round leaves the joins that are so much less sure than its surest, to be judged on larger pieces
_HOPELESS = -7.0  # log odds of a join that is never made


class Repaired(NamedTuple):
    leaf: np.ndarray  # of each point, or -1
    scores: np.ndarray  # the probability that each leaf is one
    is_stem: np.ndarray  # the points that the network wrongly took for leaf


@on_one_blas_thread
def repaired(sample: Sample, piece: np.ndarray, rules: Rules | None = None) -> Repaired:
    """`piece` cuts the points of leaves into pieces that each lie within one blade. It is -1 elsewhere."""
    rules = rules or shipped_rules()
    leaf, scores, is_overruled = np.full(len(piece), -1), np.empty(0), np.zeros(len(piece), bool)
    for features, odds, is_last in rounds(sample, piece, rules):
        if odds.max() > LIKELY:
            continue
        verdicts, rows, of = rules.verdicts(features, odds), features.rows, features.pieces.of
        # Where the network is surer of leaf than the rule is of stem, a piece loses its id but keeps its class.
        is_surely_stem = (verdicts[:, STEM] > features.whole.means[:, BELIEF]) | (verdicts[:, LEAF] < _SLIVER)
        is_overruled[rows] = is_surely_stem[of[rows]]
        if is_last:
            leaf[rows], scores = of[rows], verdicts[:, LEAF]
    return Repaired(leaf, scores, (piece >= 0) & (leaf < 0) & (is_overruled | (len(scores) == 0)))


def rounds(sample: Sample, piece: np.ndarray, rules: Rules) -> Iterator[tuple[Features, np.ndarray, bool]]:
    """The pieces of each round, their odds of joining, and whether they all stay as they are."""
    if piece.max() < 0:
        return
    pieces = Pieces.of_sample(sample, piece)
    while pieces.count:
        features = Features(sample, pieces)
        odds = rules.joining_odds(features)
        is_joining = odds.max() > LIKELY
        target = _joins(odds, features.size) if is_joining else _dismissals(rules.verdicts(features, odds), odds)
        is_last = bool((target == np.arange(pieces.count)).all())
        yield features, odds, is_last
        if is_last:
            return
        pieces = pieces.joined(target)


def _joins(odds: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The smaller of a pair goes to the larger. No chain forms, so two leaves never join by a scrap between them."""
    target, has_grown = np.arange(len(odds)), np.zeros(len(odds), bool)
    pairs = np.argwhere(np.triu(odds > max(LIKELY, min(odds.max() - _STEP, _SURE))))
    for pair in pairs[np.argsort(-odds[*pairs.T], kind="stable")]:
        small, large = pair[np.argsort(size[pair], kind="stable")]
        if (target[pair] == pair).all() and not has_grown[small] and (odds[*pair] > _SURE or not has_grown[large]):
            target[small], has_grown[large] = large, True
    return target


def _dismissals(verdicts: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """A piece that is no leaf goes to its likeliest partner, or to the stem. That partner is then judged anew."""
    target, has_grown = np.arange(len(odds)), np.zeros(len(odds) + 1, bool)
    for piece in np.argsort(verdicts[:, LEAF], kind="stable"):
        partner = odds[piece].argmax()
        if verdicts[piece, LEAF] >= _LEAST_LEAF or has_grown[piece]:
            continue
        if verdicts[piece, STEM] > verdicts[piece, PART]:
            target[piece] = len(odds)
        elif odds[piece, partner] > _HOPELESS and target[partner] == partner:
            target[piece], has_grown[partner] = partner, True
    return target
