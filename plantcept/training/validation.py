"""Scores the network while it trains, and once more at the end."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.cloud import Cloud
from plantcept.experiment.source import Source
from plantcept.inference.segmenter import Segmenter
from plantcept.interfaces import Scan
from plantcept.metrics import Scorer, Scores
from plantcept.report import WorstScans
from plantcept.training.clock import Clock


def in_even_order(count: int) -> list[int]:
    """0 to count - 1, ordered so that any first few are spread over the whole range."""
    return np.argsort(np.arange(1, count + 1) * 0.618034 % 1).argsort().tolist()


def quick_scores(segmenter: Segmenter, clouds: Sequence[Cloud], worst: WorstScans | None = None) -> Scores:
    """The scores on a few thinned scans that are already in memory."""
    scorer = Scorer(segmenter.classes)
    for cloud in clouds:
        segmenter.score(cloud, scorer, worst)
    return scorer.result()


def final_scores(
    segmenter: Segmenter, source: Source, scans: Sequence[Scan], clock: Clock, worst: WorstScans
) -> Scores:
    """Score every point, as `evaluate` does, of as many scans as time allows, and of at least one."""
    scorer, began = Scorer(segmenter.classes), clock.spent
    for done, index in enumerate(in_even_order(len(scans)), 1):
        segmenter.score(source.read(scans[index]), scorer, worst)
        if clock.budget is not None and clock.spent + (clock.spent - began) / done > clock.budget:
            break
    return scorer.result()
