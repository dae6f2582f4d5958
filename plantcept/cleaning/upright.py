"""Stands a plant upright by its own shape, where no pot or ground shows the way."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.sample import Sample
from plantcept.ops.planes import fit_planes

_POINTS = 1_500  # so few that a stalk is a single line of them
_SLENDER = 0.45  # width over length


def stalks_and_blades(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some of the points that lie along lines, and some of the others."""
    sample = Sample(points, count=_POINTS)
    spread = fit_planes(sample.points, sample.tree.neighbours(24)[1]).spread
    is_stalk = (spread[:, 1] < _SLENDER * spread[:, 2]) | (spread[:, 0] > 0.6 * spread[:, 1])
    return sample.points[is_stalk], sample.points[~is_stalk]
