"""Draws the batch of each training step."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.data.batch import joined
from plantcept.data.classes import organ_numbers
from plantcept.data.tensor_view import TensorView
from plantcept.data.view import LOW_RESOLUTION_POINTS, View
from plantcept.models.plan import Plan
from plantcept.point import Point
from plantcept.training.augment import (
    augmented,
    organ_bases,
    random_rotation,
    random_tilt,
    sparser,
    with_rotated_organs,
)
from plantcept.training.process_group import ProcessGroup

_SPARSE_SHARE, _ORGAN_ROTATION_SHARE = 0.1, 0.4  # of the views
_ANY_ROTATION_SHARE = 0.7  # of the low-resolution views
_CACHED_POINTS = 4_000_000  # about 600 MB
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Batches:
    """Called with a step, it gives that step's batch, which depends on nothing but the step and the seed.

    `scans` holds the upright samples of each scan. Besides the planned views, a batch ends with a low-resolution one:
    a few hundred points, in any orientation. From those the network learns which way is up, at little cost. Each
    process of a group gets its share of the views, and a low-resolution one of its own, on its device.
    """

    def __init__(
        self,
        scans: Sequence[Sequence[Cloud]],
        plan: Plan,
        classes: Sequence[OrganClass],
        min_points: int,
        group: ProcessGroup,
    ) -> None:
        self.scans, self.plan, self.classes, self.min_points = scans, plan, classes, min_points
        self._group = group
        # A seedling's two leaves are soon learnt, so plants with many organs are drawn more often.
        self._shares = np.cumsum([(organ_numbers(samples[0]).max() + 2) ** 0.6 for samples in scans])
        # Mild bending leaves a point's neighbours much as they were, so they are found once.
        self._linked = lru_cache(_CACHED_POINTS // plan.points)(self._link)

    def __call__(self, step: int) -> Point:
        rank, batch = self._group.rank, self.plan.batch
        rng = np.random.default_rng([self.plan.seed, step, rank])
        draws = range(step * batch + rank, (step + 1) * batch, self._group.size)
        views = [self._view(self._sample(draw, rng), rng) for draw in draws]
        views.append(self._low_resolution(self.scans[int(rng.integers(len(self.scans)))][0], rng))
        return joined(views, self.plan.inputs, self.plan.voxel, self.min_points)

    def _sample(self, draw: int, rng: np.random.Generator) -> Cloud:
        # A low-discrepancy sequence, so that every stretch of draws has each scan in about its share.
        place = (draw + self.plan.seed) * _GOLDEN_RATIO % 1 * self._shares[-1]
        samples = self.scans[int(np.searchsorted(self._shares, place))]
        return samples[int(rng.integers(len(samples)))]

    def _view(self, cloud: Cloud, rng: np.random.Generator) -> TensorView:
        chance = rng.random()
        view, bases = self._link(sparser(cloud, rng)) if chance < _SPARSE_SHARE else self._linked(cloud)
        view = view.to(self._group.device)
        if chance > 1 - _ORGAN_ROTATION_SHARE and cloud.instance is not None:
            view = with_rotated_organs(view, bases, rng)
        return augmented(view, random_tilt(rng), rng)

    def _low_resolution(self, cloud: Cloud, rng: np.random.Generator) -> TensorView:
        view = self._labelled(sparser(cloud, rng)[: int(LOW_RESOLUTION_POINTS * rng.uniform(0.8, 1.25))])
        rotation = random_rotation(rng) if rng.random() < _ANY_ROTATION_SHARE else random_tilt(rng)
        return augmented(view.to(self._group.device), rotation, rng)

    def _link(self, cloud: Cloud) -> tuple[TensorView, np.ndarray]:
        view = self._labelled(cloud)
        return view, organ_bases(view)

    def _labelled(self, cloud: Cloud) -> TensorView:
        return TensorView.of(View.of(cloud, self.plan.neighbours), self.classes)
