"""The two fitted rules, each a small perceptron: are two pieces one blade, and is a piece a leaf?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from safetensors.numpy import load_file
from scipy.special import softmax

from plantcept.graph.repair.features import PAIR_COLUMNS, Features

FILE = Path(__file__).with_name("rules.safetensors")
LEAF, PART, STEM = range(3)  # a leaf of its own, a part of another, or no leaf at all

_NO_PARTNER = -12.0  # log odds


class Rules(Protocol):
    def joining_odds(self, features: Features) -> np.ndarray:
        """Between all pieces, the log odds that they are of one blade."""

    def verdicts(self, features: Features, odds: np.ndarray) -> np.ndarray:
        """For each piece, the probabilities of LEAF, PART and STEM."""


@dataclass(frozen=True)
class FittedRules:
    """`tensors` has `RULE.LAYER.weight` and `.bias`, for the rules `pair` and `piece`."""

    tensors: Mapping[str, np.ndarray]

    def joining_odds(self, features: Features) -> np.ndarray:
        odds = np.full((features.pieces.count,) * 2, _NO_PARTNER)
        if len(odds) > 1:
            odds[features.pairs] = np.maximum(self._applied("pair", pair_inputs(features))[:, 0], _NO_PARTNER)
        return (odds + odds.T) / 2

    def verdicts(self, features: Features, odds: np.ndarray) -> np.ndarray:
        return softmax(self._applied("piece", piece_inputs(features, odds)), axis=1)

    def _applied(self, rule: str, values: np.ndarray) -> np.ndarray:
        for layer in range(sum(name.startswith(rule) for name in self.tensors) // 2):
            weight, bias = (self.tensors[f"{rule}.{layer}.{part}"] for part in ("weight", "bias"))
            values = (np.maximum(values, 0) if layer else values) @ weight.T + bias
        return values


@cache
def shipped_rules() -> FittedRules:
    return FittedRules(load_file(FILE))


def pair_inputs(features: Features) -> np.ndarray:
    rows = features.of_pairs
    plant = np.tile(features.of_plant, (len(rows), 1))
    return np.hstack([rows, np.roll(rows, len(rows) // 2, axis=0), plant], dtype=np.float32)


def piece_inputs(features: Features, odds: np.ndarray) -> np.ndarray:
    """Each piece, its odds of joining a larger and a smaller one, and how it meets the likeliest."""
    is_larger = features.size > features.size[:, None]
    best = [np.where(side, odds, _NO_PARTNER).max(axis=1) for side in (is_larger, ~is_larger)]
    plant = np.tile(features.of_plant, (len(odds), 1))
    (one, other), meeting = features.pairs, np.zeros((len(odds), PAIR_COLUMNS))
    if len(one):
        rising = np.argsort(odds[one, other], kind="stable")
        meeting[one[rising]] = features.of_pairs[rising, -PAIR_COLUMNS:]  # the last of each piece's stays
    return np.column_stack([features.of_pieces, *best, meeting, plant]).astype(np.float32)
