"""The `fps` sampler."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Sampler
from plantcept.ops.search.farthest import farthest_rows


class FarthestPoints(Sampler):
    """Exact farthest-point sampling: an even cover, whatever the scanner's density was."""

    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        return spread_evenly(cloud.coord, count)


def spread_evenly(coord: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` rows without twins, in an order whose every prefix is itself an even cover."""
    return farthest_rows(coord, count)
