"""The `random` sampler."""

from __future__ import annotations

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Sampler
from plantcept.ops.search.duplicates import without_duplicates


class RandomPoints(Sampler):
    """Every point is as likely as any other, so the sample keeps the scanner's uneven density."""

    def __call__(self, cloud: Cloud, count: int, rng: np.random.Generator) -> np.ndarray:
        size = count
        while True:  # duplicates are taken once, so a scan that has them needs a larger draw
            rows = without_duplicates(cloud.coord, rng.choice(len(cloud), min(size, len(cloud)), replace=False))
            if len(rows) >= count or size >= len(cloud):
                return rows[:count]
            size *= 4
