"""Turns the training scans upright."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.data.frames import upright_frame
from plantcept.data.prepare import transformed
from plantcept.inference.segmenter import Segmenter
from plantcept.models.plan import Plan
from plantcept.training.examples import Example
from plantcept.training.planning.fingerprint import plant_ups
from plantcept.up import nearest_axis

_LEANING = np.cos(np.radians([105, 22]))  # any nearer is within the labels' error, and any farther is likely one
_FEW_LABELS = 0.6  # of the points


def with_estimated_axes(examples: Sequence[Example]) -> list[Example]:
    """Labels on one leaf and a piece of stem do not show which way is up, so the default model judges such scans."""
    unclear = [each.up is None and np.mean(np.asarray(each.cloud.segment) >= 0) < _FEW_LABELS for each in examples]
    if not any(unclear):
        return list(examples)
    model = Segmenter.load(device="cpu")
    one_view = Segmenter(model.network, replace(model.plan, views=1), model.classes)
    return [
        replace(each, up=nearest_axis(one_view.predict(each.cloud, clean=True).up)) if is_unclear else each
        for each, is_unclear in zip(examples, unclear, strict=True)
    ]


def upright(examples: Sequence[Example], plan: Plan) -> list[Example]:
    own = plant_ups(examples)
    return [
        each.mapped(
            _rotated_upright, np.array(AXES[each.up]) if each.up else standing_axis(own.get(each.scan.plant), plan.up)
        )
        for each in examples
    ]


def _rotated_upright(cloud: Cloud, up: np.ndarray) -> Cloud:
    return replace(transformed(cloud, upright_frame(cloud.coord, up)), up="+z")


def standing_axis(own: np.ndarray | None, planned: str) -> np.ndarray:
    """What a training plant is stood on: the plan's axis, or its own if the labels show that it leans."""
    if own is None or not own.any():
        return np.array(AXES.get(planned, AXES["+z"]))
    own = own / np.linalg.norm(own)
    axis = np.array(AXES.get(planned) or AXES[nearest_axis(own)])
    return own if _LEANING[0] < own @ axis < _LEANING[1] else axis
