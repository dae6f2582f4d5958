"""Tries a post-processor's options on what the trained network predicts, and keeps the best."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.console import counted
from plantcept.inference.segmenter import Segmenter
from plantcept.metrics import Scorer, Scores
from plantcept.models.plan import Plan

_POINTS = 80_000
_FEWEST_STEPS = 100  # before that, the predictions say nothing about the crop
_FEWEST_SCANS = 3
_CLEARLY_BETTER = 0.03  # about a point in each score; on so few scans, less may be chance


def calibrated(segmenter: Segmenter, clouds: Sequence[Cloud], seconds: float = math.inf) -> Plan:
    """The plan with the options that find the organs of these training scans best, unless it has options already."""
    plan, deadline = segmenter.plan, time.monotonic() + seconds
    trials = () if plan.postprocessor == "none" else registry.load("postprocessors", plan.postprocessor).trials
    if not trials or plan.postprocessor_options or (plan.steps or 0) < _FEWEST_STEPS:
        return plan
    two_views = replace(plan, views=min(plan.views, 2))
    candidates = [
        Segmenter(segmenter.network, replace(two_views, postprocessor_options=dict(options)), segmenter.classes)
        for options in trials
    ]
    scorers = [Scorer(segmenter.classes) for _ in candidates]
    for done, cloud in enumerate(clouds[: max(_FEWEST_SCANS, _POINTS // max(plan.points, 2048))], 1):
        predicted = candidates[0].predict(cloud)
        for candidate, scorer in zip(candidates, scorers, strict=True):
            found = candidate.label(cloud, predicted)
            scorer.add(cloud, found.cloud, found.scores)
        if time.monotonic() > deadline and done >= _FEWEST_SCANS:
            break
    totals = [_total(scorer.result()) for scorer in scorers]
    totals[0] += _CLEARLY_BETTER
    reason = f"the best of {len(trials)} tried on {counted(done, 'training scan')}"
    return replace(
        plan,
        postprocessor_options=dict(trials[totals.index(max(totals))]),
        reasons=plan.reasons | {"postprocessor_options": reason},
    )


def _total(scores: Scores) -> float:
    """Coverage alone would forgive splitting, which spoils a leaf count."""
    return 2 * (scores.mcov or 0) + ((scores.mprec or 0) + (scores.mrec or 0)) / 2
