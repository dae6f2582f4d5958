"""Lets a post-processor plan its own scales from the training plants."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from inspect import getattr_static

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.data.view import View
from plantcept.interfaces import Postprocessor
from plantcept.planning.plan import Plan

_PLANTS = 12


def with_planned_scales(plan: Plan, clouds: Sequence[Cloud]) -> Plan:
    """`clouds` are upright samples. Options that the plan has already are kept."""
    postprocessor = (
        Postprocessor if plan.postprocessor == "none" else registry.load("postprocessors", plan.postprocessor)
    )
    if getattr_static(postprocessor, "plan") is getattr_static(Postprocessor, "plan"):
        return plan
    views = [View.of(cloud, plan.neighbours).cloud for cloud in clouds[:: -(-len(clouds) // _PLANTS)]]
    planned = postprocessor.plan(views, plan.organ_points(plan.points))
    if set(planned) <= set(plan.postprocessor_options):
        return plan
    reasons = plan.reasons | {"postprocessor_options": f"what suits the labels of {len(views)} training scans"}
    return replace(plan, postprocessor_options=planned | plan.postprocessor_options, reasons=reasons)
