"""Splits a plot with a trained model, in tiles like the plots that it learnt from."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.labels.plots import own_plant_ids, plant_class
from plantcept.ops.cells import cells_of
from plantcept.ops.kdtree import KDTree
from plantcept.ops.search.farthest import farthest_rows
from plantcept.plots.field import Field, Window
from plantcept.plots.geometric import Found, with_bases
from plantcept.plots.plan import PlotPlan
from plantcept.plots.splitter import Splitter

if TYPE_CHECKING:  # it imports torch
    from plantcept.inference.segmenter import Segmenter

_PLANTS_AT_ONCE = 15  # the most in a simulated plot, and the usual number in the survey paper's
_SMALLEST_SHARE = 0.15  # of the planned points, for a tile at the edge of the field


def splitter_of(segmenter: Segmenter | None) -> Splitter:
    """The geometric splitter, unless there is a model."""
    return Splitter() if segmenter is None else LearntSplitter(segmenter)


class LearntSplitter(Splitter):
    def __init__(self, segmenter: Segmenter) -> None:
        if plant_class(segmenter.classes) is None:
            names = ", ".join(each.name for each in segmenter.classes)
            raise PlantceptError(
                f"a model that splits plots needs the class plant, and this one has {names}; "
                "`plantcept train plots-sim` trains one"
            )
        self._segmenter = segmenter

    def _tiling(self, field: Field, plan: PlotPlan) -> tuple[float, float]:
        return max(_window_side(plan) - 2 * plan.reach, plan.reach), plan.reach

    def _find(self, window: Window, plan: PlotPlan) -> Found:
        # A network measures in point spacings, so a tile with half the surface must get half the points.
        edge, coord = plan.lengths.height / 8, window.upright
        share = 1.0 if np.isinf(_window_side(plan)) else (cells_of(coord, edge).max() + 1) / _usual_voxels(plan, edge)
        rows = farthest_rows(coord, round(self._segmenter.plan.points * float(np.clip(share, _SMALLEST_SHARE, 1))))
        color = window.cloud.color
        sample = Cloud(coord[rows], None if color is None else color[rows], up="+z", name=window.cloud.name)
        found = self._segmenter.label(sample, self._segmenter.predict(sample))
        plant = own_plant_ids(replace(found.cloud, fields={}))
        if plant is None:
            raise PlantceptError("the model does not tell plants apart; train it with a head")
        return with_bases(coord, plant[KDTree(sample.coord).nearest(coord, 1)[1][:, 0]], found.scores, plan.lengths)


def _window_side(plan: PlotPlan) -> float:
    """Of a square in the middle of the patch with as many plants as the model takes at once. Infinite if all fit."""
    bases = plan.stand.bases[:, :2]
    if len(bases) <= _PLANTS_AT_ONCE + 3 and plan.is_whole:
        return np.inf
    aside = np.sort(np.abs(bases - np.median(bases, axis=0)).max(axis=1))
    return max(2 * float(aside[min(_PLANTS_AT_ONCE, len(bases)) - 1]), 3 * plan.reach)


def _usual_voxels(plan: PlotPlan, edge: float) -> int:
    """How many voxels such a square fills."""
    aside = np.abs(plan.patch[:, :2] - np.median(plan.stand.bases[:, :2], axis=0)).max(axis=1)
    return int(cells_of(plan.patch[aside <= max(_window_side(plan) / 2, aside.min())], edge).max()) + 1
