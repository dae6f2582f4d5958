"""How thick and how noisy a scanner makes leaves, judged from the plant's largest."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from plantcept.ops.kdtree import KDTree
from plantcept.traits.shapes.sheet import Sheet

_BINS = np.append(np.linspace(0, 3.5, 29), np.inf)
_FACE_GAPS = np.linspace(0, 3, 25)[:, None, None]
_OPPOSED = np.array([0.1, 0.2, 0.3, 0.37, 0.44, 0.5])[:, None]  # the share of pairs that lie on opposite faces


def noise_of(sheets: Sequence[Sheet]) -> float:
    """The standard deviation of a point about its face of the leaf.

    Two points at one place on the chart differ in height by noise alone if they are on the same face, and by the
    leaf's thickness too if they are not. This finds the likeliest mixture of the two.
    """
    steps = np.concatenate([_steps(sheet) for sheet in sheets])
    scale = np.sqrt((np.minimum(steps, 1.5 * np.quantile(steps, 0.95)) ** 2).mean())
    if scale == 0:
        return 0.0
    spread = np.sqrt(np.maximum(1 - _OPPOSED * _FACE_GAPS**2, 1e-4))
    opposed = ndtr((_BINS - _FACE_GAPS) / spread) + ndtr((_BINS + _FACE_GAPS) / spread)
    chances = np.diff((1 - _OPPOSED) * 2 * ndtr(_BINS / spread) + _OPPOSED * opposed)
    likelihood = np.log(chances + 3e-4) @ np.histogram(steps / scale, _BINS)[0]
    weights = np.exp((likelihood - likelihood.max()) / 4)  # pairs share points, so they say less than their number
    return float(scale * np.average(spread[..., 0], weights=weights) / np.sqrt(2))


def _steps(sheet: Sheet) -> np.ndarray:
    distance, rows = KDTree(np.pad(sheet.chart, ((0, 0), (0, 1)))).neighbours(2)
    close = rows[distance[:, 1] <= np.median(distance[:, 1])]
    return np.abs(sheet.height[close[:, 0]] - sheet.height[close[:, 1]])
