"""The `fps` sampler."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Sampler
from plantcept.ops.kdtree import KDTree


class FarthestPoints(Sampler):
    """Exact farthest-point sampling: an even cover, whatever the scanner's density was."""

    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        return spread_evenly(cloud.coord, count)


def spread_evenly(coord: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows without twins, in an order whose every prefix is itself an even cover.

    It starts from an end of the cloud's longest chord, so row order, frame and unit do not matter.
    """
    start, anchor = 0, coord.mean(axis=0)
    for _ in range(3):
        away = coord - anchor
        start = int(np.einsum("ij,ij->i", away, away).argmax())
        anchor = coord[start]
    return KDTree(coord).farthest(count, start)
