"""Explains the points' distances from a fitted sheet as noise, two leaf faces or fine folds."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import erf

from plantcept.ops.kdtree import KDTree
from plantcept.shapes.sheet import Sheet

_PLEAT_LENGTH, _PLEAT_SHARE = 0.035, 0.06  # of the blade's length and area, that a fine fold is expected to take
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
    spread, log_chances = _mixtures()
    likelihood = log_chances @ np.histogram(steps / scale, _BINS)[0]
    weights = np.exp((likelihood - likelihood.max()) / 4)  # pairs share points, so they say less than their number
    return float(scale * np.average(spread, weights=weights) / np.sqrt(2))


def pleating(sheet: Sheet, spacing: float) -> float:
    """The share of area that folds too fine for the sheet add to it.

    Noise makes the heights of two points differ as much however near they are, and a fold the more the farther
    they are apart. The estimate is shrunk towards 0 by as much as it is uncertain.
    """
    u, v = sheet.chart.T
    lane = np.floor((v - v.mean()) / (1.5 * spacing))
    order = np.argsort(lane * 2 * np.ptp(u) + u)
    first = np.concatenate([order[:-lag] for lag in range(1, 6)])
    second = np.concatenate([order[lag:] for lag in range(1, 6)])
    runs = (u[second] - u[first]) ** 2
    close = (lane[first] == lane[second]) & (runs < (_PLEAT_LENGTH * np.ptp(u)) ** 2)
    if close.sum() < 100:
        return 0.0
    runs, rises = runs[close] - runs[close].mean(), (sheet.height[second] - sheet.height[first])[close] ** 2
    rises = np.minimum(rises, 8 * rises.mean())
    share, doubt = runs @ rises / (runs @ runs) / 2, rises.var() / (runs @ runs) / 2
    return float(np.clip(share * _PLEAT_SHARE**2 / (_PLEAT_SHARE**2 + doubt), 0, 0.1))


@cache
def _mixtures() -> tuple[np.ndarray, np.ndarray]:
    """For each gap between the faces and share of opposed pairs: the noise, and the log chance of each of `_BINS`."""
    spread = np.sqrt(np.maximum(1 - _OPPOSED * _FACE_GAPS**2, 1e-4))
    alike, nearer, farther = (erf((_BINS + side * _FACE_GAPS) / (spread * np.sqrt(2))) for side in (0, -1, 1))
    chances = np.diff((1 - _OPPOSED) * alike + _OPPOSED * (nearer + farther) / 2)
    return spread[..., 0], np.log(chances + 3e-4)


def _steps(sheet: Sheet) -> np.ndarray:
    distance, rows = KDTree(np.pad(sheet.chart, ((0, 0), (0, 1)))).neighbours(2)
    close = rows[distance[:, 1] <= np.median(distance[:, 1])]
    return np.abs(sheet.height[close[:, 0]] - sheet.height[close[:, 1]])
