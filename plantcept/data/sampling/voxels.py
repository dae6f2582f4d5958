"""The `voxel`, `vfps` and `weighted-voxel` samplers."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Sampler
from plantcept.ops.search.farthest import farthest_rows
from plantcept.ops.search.voxel_picks import central_rows

_STEM_WORDS = ("stem", "petiole", "branch", "stalk")
_STEM_POINTS = 3  # from a voxel that holds nothing but stem


class VoxelPoints(Sampler):
    """The most central point of each voxel, on a grid that has just enough of them."""

    surplus = 1.0  # the grid gives this many times the count, and farthest-point sampling drops the rest

    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        rows = central_rows(cloud.coord, round(self.surplus * count), self._quota(cloud))
        return rows[farthest_rows(cloud.coord[rows], count)]

    def _quota(self, cloud: Cloud) -> np.ndarray | None:
        return None


class VoxelFarthestPoints(VoxelPoints):
    """PSegNet's VFPS: a finer grid, then farthest-point sampling."""

    surplus = 2.0


class WeightedVoxelPoints(VoxelPoints):
    """The SqueezeNet paper's sampler: three points from a voxel of stem alone, and one from any other."""

    uses_labels = True

    def _quota(self, cloud: Cloud) -> np.ndarray | None:
        if cloud.segment is None:
            return None
        quota = np.ones(len(cloud), np.uint8)
        for organ_class in cloud.classes:
            if any(word in organ_class.name.lower() for word in _STEM_WORDS):
                quota[cloud.segment == organ_class.id] = _STEM_POINTS
        return quota
