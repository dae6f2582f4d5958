"""Runs a post-processor on the seedling, for the checks of heads and of post-processors."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from plantcept.checks import plant
from plantcept.cloud import Cloud
from plantcept.interfaces import Postprocessor
from plantcept.metrics.overlaps import Overlaps

POINTS, SMALLEST_ORGAN = 400, 5
COVERAGE = 0.8  # the mean IoU of each true leaf with the organ that covers it best


def with_classes(points: int) -> dict[str, np.ndarray]:
    """The predictions that need no head, from a network that gets every class right."""
    view = plant.view(points)
    is_leaf = np.asarray(view.cloud.segment) == plant.LEAF.id
    probability = np.where(is_leaf[:, None], [0.05, 0.95], [0.95, 0.05]).astype(np.float32)
    return {"probability": probability, "neighbour": view.neighbour}


def classified(points: int) -> Cloud:
    return replace(plant.view(points).cloud, instance=None)


def planned(plugin: type[Postprocessor]) -> dict[str, Any]:
    return plugin.plan([plant.view(POINTS).cloud], SMALLEST_ORGAN)


def coverage(plugin: type[Postprocessor], predictions: Mapping[str, np.ndarray]) -> float:
    found = plugin(SMALLEST_ORGAN, **planned(plugin))(classified(POINTS), predictions)
    return float(Overlaps.count(np.asarray(plant.view(POINTS).cloud.instance), found.ids).best_iou().mean())
