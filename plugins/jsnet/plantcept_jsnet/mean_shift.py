"""The `embedding-mean-shift` post-processor. The core's `mean-shift` searches a grid, which has three dimensions."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from plantcept import Cloud
from plantcept.interfaces import Instances, Postprocessor

_STEPS, _SETTLED = 300, 1e-3  # a seed stops after so many steps, or at one shorter than this many bandwidths
_AT_ONCE = 256  # rows of a table of distances


class EmbeddingMeanShift(Postprocessor):
    """One organ for each peak in the density of the embeddings, under a flat kernel of radius `bandwidth`."""

    needs = ("embedding",)
    trials = tuple({"bandwidth": each} for each in (0.6, 0.4, 0.8, 1.0))

    def __init__(self, min_points: int = 1, bandwidth: float = 0.6) -> None:
        super().__init__(min_points)
        if not 0 < bandwidth < math.inf:
            raise ValueError("bandwidth must be a positive number")
        self.bandwidth = bandwidth

    def __call__(self, cloud: Cloud, predictions: Mapping[str, np.ndarray]) -> Instances:
        ids = np.full(len(cloud), -1)
        rows = np.flatnonzero(np.isin(np.asarray(cloud.segment), [each.id for each in cloud.classes if each.counted]))
        if len(rows) == 0:
            return Instances(ids, np.empty(0))
        points = torch.from_numpy(predictions["embedding"][rows]).double() / self.bandwidth
        found = peaks(points)
        # The points of a peak that is too small for an organ go to the nearest other.
        found = found[torch.bincount(_nearest(found, points), minlength=len(found)) >= max(self.min_points, 1)]
        if len(found) == 0:
            return Instances(ids, np.empty(0))
        ids[rows] = organ = _nearest(found, points).numpy()
        belief = np.bincount(organ, predictions["probability"][rows].max(axis=1))
        return Instances(ids, belief / (np.bincount(organ) + self.min_points))


def peaks(points: Tensor) -> Tensor:
    """Where seeds from the occupied unit cells end, densest first, less those within 1 of a denser one."""
    cells = np.unique(points.round().numpy(), axis=0, return_index=True)[1]
    seeds = points[cells]  # in five dimensions, a cell's centre may have no point within reach
    density = torch.cat([_climb(part, points) for part in seeds.split(_AT_ONCE)])
    left, kept = seeds[density.argsort(descending=True, stable=True)], []
    while len(left):
        kept.append(left[0].clone())  # a view would keep every `left` in memory
        left = left[(left - left[0]).norm(dim=1) > 1]
    return torch.stack(kept)


def _climb(seeds: Tensor, points: Tensor) -> Tensor:
    """Move the seeds in place, and return how many points are within reach of each."""
    density, moving = seeds.new_zeros(len(seeds)), torch.arange(len(seeds))
    for _ in range(_STEPS):
        before = seeds[moving]
        near = torch.cdist(before, points).le_(1)
        density[moving] = count = near.sum(dim=1)
        seeds[moving] = after = near @ points / count[:, None]
        moving = moving[(after - before).norm(dim=1) > _SETTLED]
        if len(moving) == 0:
            break
    return density


def _nearest(centres: Tensor, points: Tensor) -> Tensor:
    return torch.cat([torch.cdist(part, centres).argmin(dim=1) for part in points.split(_AT_ONCE)])
