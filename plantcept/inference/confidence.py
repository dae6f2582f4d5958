"""How sure the model is of each point, and why a whole scan's labels may not be trusted."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from plantcept.planning.plan import Plan

UNSURE = "the model is unsure of this scan"

_SPARSE = 8  # times fewer points than planned, beyond anything that training showed the network
_LOW = 0.7
_ONE_PIECE = 0.9


def point_confidence(predictions: Mapping[str, np.ndarray], organ: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The belief in each point's class, times that in its organ."""
    return predictions["probability"].max(axis=1) * np.append(scores, 1.0)[organ]


def scan_doubt(plan: Plan, coord: np.ndarray, part: np.ndarray, confidence: float) -> str:
    """`part` tells the organs, and the classes without organs, apart among the points that the network saw."""
    if len(coord) * _SPARSE < plan.points:
        return "too few points for the model"
    if np.unique(part, return_counts=True)[1].max() > _ONE_PIECE * len(part):
        return "does not look like a plant"
    return UNSURE * (confidence < _LOW)
