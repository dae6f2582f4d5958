"""Makes each step's batch: upright plants, turned, stretched and bent at random."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from plantcept.cloud import Cloud, OrganClass
from plantcept.data.batch import add_labels, collate
from plantcept.data.frames import turn
from plantcept.data.prepare import radius
from plantcept.data.view import View
from plantcept.inference.voting import SKETCH_POINTS
from plantcept.planning.plan import Plan
from plantcept.point import Point

_STRETCH, _SCALE, _TILT, _BEND = 0.15, 0.12, 0.15, 0.04
_SPARSE_SHARE = 0.1  # of the views are thinned at random, as a poorer scanner would leave them
_COLORLESS_SHARE = 0.15
_BALANCE = 0.0
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_TUMBLED_SHARE = 0.7  # of the sketches


class Batches:
    """Called with a step, it gives that step's batch, which depends on nothing but the step and the seed.

    Besides the planned views, a batch ends with a sketch: a few hundred points, in any orientation. From
    sketches the network learns to tell which way is up, without spending itself on plants that lie askew.
    """

    def __init__(
        self, scans: Sequence[Sequence[Cloud]], plan: Plan, classes: Sequence[OrganClass], min_points: int
    ) -> None:
        self.scans, self.plan, self.classes, self.min_points = scans, plan, classes, min_points
        # A seedling's two leaves are soon learnt, so plants with many organs are drawn more often.
        organs = [1 if each[0].instance is None else len(np.unique(each[0].instance)) for each in scans]
        self._shares = np.cumsum(np.power(organs, _BALANCE))
        self._linked: dict[Cloud, View] = {}

    def __call__(self, step: int) -> Point:
        rng, batch = np.random.default_rng([self.plan.seed, 0, step]), self.plan.batch
        views = [self._view(self._sample(draw, rng), rng) for draw in range(step * batch, (step + 1) * batch)]
        views.append(self._sketch(self.scans[int(rng.integers(len(self.scans)))][0], rng))
        views = [view.repeated_to(self.min_points) for view in views]
        return add_labels(collate(views, self.plan.inputs, self.plan.voxel), views, self.classes)

    def _sample(self, draw: int, rng: np.random.Generator) -> Cloud:
        # A low-discrepancy sequence, so that every stretch of draws has each scan in about its share.
        place = (draw + self.plan.seed) * _GOLDEN_RATIO % 1 * self._shares[-1]
        samples = self.scans[int(np.searchsorted(self._shares, place))]
        return samples[rng.integers(len(samples))]

    def _view(self, cloud: Cloud, rng: np.random.Generator) -> View:
        if rng.random() < _SPARSE_SHARE:
            return _posed(View.of(_sparser(cloud, rng), self.plan.neighbours), _tilt(rng), rng)
        if cloud not in self._linked:
            # Mild bending leaves a point's neighbours much as they were, so they are found once.
            self._linked[cloud] = View.of(cloud, self.plan.neighbours)
        return _posed(self._linked[cloud], _tilt(rng), rng)

    def _sketch(self, cloud: Cloud, rng: np.random.Generator) -> View:
        view = View.of(_sparser(cloud, rng)[: int(SKETCH_POINTS * rng.uniform(0.8, 1.25))], self.plan.neighbours)
        tumbled = Rotation.from_quat(rng.normal(size=4)).as_matrix()
        return _posed(view, tumbled if rng.random() < _TUMBLED_SHARE else _tilt(rng), rng)


def _sparser(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    kept = rng.random(len(cloud)) < np.exp(rng.uniform(np.log(0.15), 0))
    kept[0] = True
    return cloud[kept]


def _tilt(rng: np.random.Generator) -> np.ndarray:
    return Rotation.from_rotvec([*rng.normal(0, _TILT, 2), 0]).as_matrix() @ turn(rng.uniform(0, 2 * np.pi))


def _posed(view: View, rotation: np.ndarray, rng: np.random.Generator) -> View:
    coord = view.cloud.coord.astype(np.float32)
    size = radius(coord)
    waves = np.sin(
        coord @ rng.normal(0, 1.2 / size, (3, 4)).astype(np.float32) + rng.uniform(0, 7, 4).astype(np.float32)
    )
    coord = coord + waves @ rng.normal(0, _BEND * size, (4, 3)).astype(np.float32)
    stretch = np.exp(rng.uniform(-_STRETCH, _STRETCH, 3) + rng.uniform(-_SCALE, _SCALE))
    matrix = rotation * stretch @ turn(rng.uniform(0, 2 * np.pi), mirror=rng.random() < 0.5)
    view = view.moved_to((coord - coord.mean(axis=0)) @ matrix.T + rng.uniform(-1, 1, 3), up=rotation[:, 2])
    return view if view.cloud.color is None else replace(view, cloud=_recolored(view.cloud, rng))


def _recolored(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """Another light and camera, or none, so that the model also serves scans without colour."""
    if cloud.color is None or rng.random() < _COLORLESS_SHARE:
        return replace(cloud, color=None)
    gain = np.exp(rng.normal(0, 0.2) + rng.normal(0, 0.05, 3))
    return replace(cloud, color=(cloud.color * gain + rng.normal(0, 0.03)).clip(0, 1))
