"""Finds a plant's stem axis from its shape alone, where no pot or ground shows which way is up."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.sample import Sample
from plantcept.ops.geometry.columns import norms
from plantcept.up import snapped

_POINTS, _TIPS, _TARGETS = 1_000, 24, 100
_STEPS = 16  # along the plant's size


def stem_axis(plant: np.ndarray) -> np.ndarray:
    """From the end of a long, straight, bare stalk that has the plant balanced around it, up that stalk."""
    sample = Sample(plant, count=_POINTS)
    if len(sample) < _TIPS:
        return np.array([0.0, 0.0, 1.0])
    centred = sample.points - sample.points.mean(axis=0)
    size = 2 * norms(centred).max()
    points, near = centred / size, max(1.5 * sample.spacing / size, 0.02)
    ups, scores = zip(*(_best_from(points, tip, near) for tip in range(_TIPS)), strict=True)
    return snapped(ups[np.argmax(scores)])


def _best_from(points: np.ndarray, tip: int, near: float) -> tuple[np.ndarray, float]:
    offsets = points - points[tip]
    ups = np.delete(offsets[:_TARGETS], tip, axis=0)
    ups /= norms(ups)[:, None]
    along = ups @ offsets.T
    aside = np.sqrt(np.abs(norms(offsets) ** 2 - along**2))
    line, point = np.nonzero((aside < near) & (along >= 0))
    is_on = np.zeros((len(ups), _STEPS + 2), bool)
    is_on[line, (along[line, point] * _STEPS).astype(int)] = True
    straight = ((~is_on).cumsum(axis=1) < 2).sum(axis=1) / _STEPS
    off_centre = norms(np.cross(ups, points[tip])) / aside.mean(axis=1)
    is_foot = (along < 0.1) & (norms(offsets) < 0.2)
    bare = np.average(aside, axis=1, weights=is_foot)
    # Leaves grow outwards as they rise, so the far side of the plant is the wider.
    rise = along - along.mean(axis=1, keepdims=True)
    flare = (rise * aside).mean(axis=1) / (rise.std(axis=1) * aside.std(axis=1) + 1e-12)
    score = 4 * straight - 2.5 * off_centre - 60 * bare + flare
    return ups[score.argmax()], float(score.max())
