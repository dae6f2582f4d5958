"""RANSAC and k-means, the rapeseed paper's baselines. They find classes by geometry alone, and no organs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.optimize import linear_sum_assignment

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import REMOVED
from plantcept.data.prepare import radius
from plantcept.data.valid_points import valid_points
from plantcept.ops.search.farthest import farthest_rows

_LINES = 256  # enough to draw two points of a stem that has a seventh of the plant's


class Baseline(ABC):
    """Divides a plant into groups. Training plants decide only which class each group is, and the scale."""

    scales: Sequence[float] = (1.0,)

    def __init__(self, classes: Sequence[OrganClass], points: int, seed: int) -> None:
        self.classes, self.points, self.seed = tuple(classes), points, seed
        self._ids = np.array([each.id for each in classes])
        self._group_count = max(len(classes), 2)
        self.scale, self._id_of_group = self.scales[0], np.full(self._group_count, REMOVED)

    @abstractmethod
    def groups(self, coord: np.ndarray, sample: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
        """The group of each point, by a model of the sample. Lengths are in plant radii."""

    def fit(self, clouds: Sequence[Cloud]) -> None:
        truth = np.concatenate([np.asarray(cloud.segment) for cloud in clouds])[:, None] == self._ids
        best = -1.0
        for scale in self.scales:
            groups = np.concatenate([self._groups(cloud.coord, scale) for cloud in clouds])
            shared = np.array([truth[groups == group].sum(axis=0) for group in range(self._group_count)])
            iou = shared / (shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared).clip(1)
            group, index = linear_sum_assignment(iou, maximize=True)
            if (total := iou[group, index].sum()) > best:
                best, self.scale = total, scale
                self._id_of_group[:] = self._ids[shared.argmax(axis=1)]
                self._id_of_group[group] = self._ids[index]

    def __call__(self, cloud: Cloud) -> Cloud:
        rows, segment = valid_points(cloud)[0], np.full(len(cloud), REMOVED)
        segment[rows] = self._id_of_group[self._groups(cloud.coord[rows], self.scale)]
        return replace(cloud, segment=segment, instance=None, classes=self.classes)

    def _groups(self, coord: np.ndarray, scale: float) -> np.ndarray:
        sample = coord[farthest_rows(coord, self.points)]
        centre, size = sample.mean(axis=0), radius(sample)
        return self.groups((coord - centre) / size, (sample - centre) / size, scale, np.random.default_rng(self.seed))


class Ransac(Baseline):
    """The points within `scale` of the line that has most of them, which should be the stem, and the rest."""

    scales = 0.02, 0.04, 0.08, 0.16, 0.32

    def groups(self, coord: np.ndarray, sample: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
        lines = sample[rng.integers(len(sample), size=(_LINES, 2))]
        start, end = max(lines, key=lambda line: np.count_nonzero(_is_near(sample, line[0], line[1], scale)))
        return np.where(_is_near(coord, start, end, scale), 0, 1)


class KMeans(Baseline):
    """One cluster of the coordinates for each class, numbered from the smallest."""

    def groups(self, coord: np.ndarray, sample: np.ndarray, scale: float, rng: np.random.Generator) -> np.ndarray:
        centres, cluster = kmeans2(sample, min(len(self.classes), len(sample)), iter=30, minit="++", seed=rng)
        return vq(coord, centres[np.bincount(cluster, minlength=len(centres)).argsort(kind="stable")])[0]


def _is_near(coord: np.ndarray, start: np.ndarray, end: np.ndarray, distance: float) -> np.ndarray:
    offset, direction = coord - start, (end - start) / (np.linalg.norm(end - start) or 1)
    return np.einsum("ij,ij->i", offset, offset) - np.square(offset @ direction) < distance**2


BASELINES: dict[str, type[Baseline]] = {"ransac": Ransac, "k-means": KMeans}
