"""Scores predicted classes and organs against true ones."""

from plantcept.metrics.scorer import Scorer
from plantcept.metrics.scores import ClassScores, ScanScores, Scores

__all__ = ["ClassScores", "ScanScores", "Scorer", "Scores"]
