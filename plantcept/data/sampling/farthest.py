"""The `fps` sampler."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Sampler
from plantcept.ops.search.farthest import farthest_rows


class FarthestPoints(Sampler):
    """Exact farthest-point sampling: an even cover, whatever the scanner's density was."""

    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        return farthest_rows(cloud.coord, count)
