"""Lets a post-processor plan its own scales from the training plants."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.data.view import View
from plantcept.models.plan import Plan

_PLANTS = 12


def with_planned_scales(plan: Plan, clouds: Sequence[Cloud]) -> Plan:
    """`clouds` are upright samples. Options that the plan has already are kept."""
    if plan.postprocessor == "none":
        return plan
    few = clouds[:: -(-len(clouds) // _PLANTS)]
    views = (View.of(cloud, plan.neighbours).cloud for cloud in few)  # made only if they are looked at
    planned = registry.load("postprocessors", plan.postprocessor).plan(views, plan.organ_points(plan.points))
    if set(planned) <= set(plan.postprocessor_options):
        return plan
    reasons = plan.reasons | {"postprocessor_options": f"what suits the labels of {len(few)} training scans"}
    return replace(plan, postprocessor_options=planned | plan.postprocessor_options, reasons=reasons)
