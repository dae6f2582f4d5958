"""Sizes the blade of a grass whose points are too few and too noisy to show its margins, as a field lidar's are."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.shapes.sheet import Sheet
from plantcept.traits.blades.margins import SLENDER

_ROUGH, _SPARSE = 0.3, 0.9  # the roughness, and the distance to the sixth nearest point, over the spread across
_SLICE_POINTS = 12
_THICK = 0.5  # of the variance across a blade, the most that a fold adds to the variance off it
_MERGED = 1.3  # times as wide as the plant's typical blade are two that lie side by side
_SHORTEST = 3.0  # in widths
# Of a maize leaf's greatest width: its mean width (Montgomery's factor), and the width at its typical point.
_MEAN, _TYPICAL = 0.75, 0.87


class Blur(NamedTuple):
    """What a plant's blades show together."""

    noise: float
    variance: float  # of a typical blade's points about its midline

    def size(self, sheet: Sheet, v: np.ndarray, length: float) -> tuple[float, float]:
        """The width and the area, from how much farther than by noise the points spread about a rigid sheet."""
        across, off = (_variance(sheet.chart[:, 0], each) for each in (v, sheet.height))
        is_merged = across > _MERGED**2 * self.variance
        noise = min(self.noise**2, off)
        across, off = max(across - noise, across / 4), off - noise
        width = np.sqrt(12 * across) / _TYPICAL
        if is_merged or off > _THICK * across or length < _SHORTEST * width:
            raise PlantceptError("the points do not form one blade")
        return float(width), float(_MEAN * width * length)


def blur_of(sheets: Sequence[Sheet], reaches: Sequence[float], noise: float) -> Blur | None:
    """If a plant's blades are slender, and have only a few points from margin to margin, with much noise."""
    counts = np.array([len(sheet.chart) for sheet in sheets])  # a model's labels leave many small fragments
    across = np.array([sheet.chart[:, 1].std() for sheet in sheets])
    if 2 * counts @ ([sheet.roughness for sheet in sheets] > _ROUGH * across) <= counts.sum():
        return None
    typical = partial(np.quantile, q=0.5, weights=counts, method="inverted_cdf")
    along = [sheet.chart[:, 0].std() for sheet in sheets]
    if typical(reaches / across) < _SPARSE or typical(along / across) < 0.7 * SLENDER:  # noise widens a blade
        return None
    return Blur(noise, float(typical([_variance(*sheet.chart.T) for sheet in sheets])))


def _variance(u: np.ndarray, offsets: np.ndarray) -> float:
    """The median over slices, which leaves out a bit of another organ that joins the blade at one place."""
    slices = np.array_split(offsets[u.argsort()], max(len(u) // _SLICE_POINTS, 1))
    return float(np.median([(each**2).mean() for each in slices]))
