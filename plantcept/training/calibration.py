"""Tries a post-processor's options, and the repair of leaves, on the trained network, and keeps the best."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.console import counted
from plantcept.inference.organs import can_repair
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
    plans = [replace(two_views, postprocessor_options=dict(options), repair="off") for options in trials]
    if tries_repair := can_repair(plan, segmenter.classes) and not plan.reasons.get("repair"):
        plans.append(replace(plans[0], repair="on"))
    candidates = [Segmenter(segmenter.network, each, segmenter.classes) for each in plans]
    scorers = [Scorer(segmenter.classes) for _ in candidates]
    for done, cloud in enumerate(clouds[: max(_FEWEST_SCANS, _POINTS // max(plan.points, 2048))], 1):
        predicted = candidates[0].predict(cloud)
        for candidate, scorer in zip(candidates, scorers, strict=True):
            found = candidate.label(cloud, predicted)
            scorer.add(cloud, found.cloud, found.scores)
        if time.monotonic() > deadline and done >= _FEWEST_SCANS:
            break
    totals, scans = [_total(scorer.result()) for scorer in scorers], counted(done, "training scan")
    if tries_repair:
        helps = totals.pop() >= max(totals)
        reason = f"it {'does as well or better' if helps else 'does worse'} on {scans}"
        plan = replace(plan, repair="on" if helps else "off", reasons=plan.reasons | {"repair": reason})
    totals[0] += _CLEARLY_BETTER
    return replace(
        plan,
        postprocessor_options=dict(trials[totals.index(max(totals))]),
        reasons=plan.reasons | {"postprocessor_options": f"the best of {len(trials)} tried on {scans}"},
    )


def _total(scores: Scores) -> float:
    """Coverage alone would forgive splitting, which spoils a leaf count."""
    return 2 * (scores.mcov or 0) + ((scores.mprec or 0) + (scores.mrec or 0)) / 2
