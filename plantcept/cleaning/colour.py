"""Excess green, and a filter by it that spares what is not green but grows on the plant."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.sample import Sample, gaps_to
from plantcept.ops.geometry.columns import norms

GREEN = 0.12  # of `greenness`
THRESHOLDS = {"exg": 30.0, "nexg": 0.1}  # the first is the sesame paper's

_DARK = 0.2  # added to a brightness, since the hue of a dark point is mostly noise
_SAME_HUE = 0.04
_CARRIED = 0.04  # of the size of all that is green
_LEAST_BACKGROUND = 0.02  # of the surface; less is a withered tip
_LARGEST_FRUIT = 0.5  # of the same


def excess_green(color: np.ndarray, index: str = "exg") -> np.ndarray:
    """ExG, which is 2G - R - B in 0-255, or NExG, which is that over R + G + B."""
    excess = color @ [-1.0, 2.0, -1.0]
    return 255 * excess if index == "exg" else excess / np.maximum(color.sum(axis=1), 1e-9)


def greenness(color: np.ndarray) -> np.ndarray:
    """NExG, but nearer to 0 where it is dark."""
    return np.nan_to_num(excess_green(color) / 255 / (color.sum(axis=1) + _DARK))


def colour_filter(
    coord: np.ndarray, color: np.ndarray, index: str = "exg", threshold: float | None = None
) -> np.ndarray:
    """Removes large stretches that are not green, unless they stay close to the green or look like a fruit."""
    if len(coord) == 0:
        return np.ones(0, bool)
    color = np.nan_to_num(color)
    sample = Sample(coord)
    owner = sample.tree.nearest(coord, 1)[1][:, 0]
    mean = np.stack([np.bincount(owner, values) for values in color.T], axis=1) / np.bincount(owner)[:, None]
    limit = THRESHOLDS[index] if threshold is None else threshold
    is_green = excess_green(mean, index) > limit
    if not is_green.any():
        return np.ones(len(coord), bool)  # colour says nothing about this plant
    hue = mean / (mean.sum(axis=1, keepdims=True) + _DARK)
    patch = sample.pieces(is_green, norms(hue[sample.near] - hue[:, None]) < _SAME_HUE)

    def average(values: np.ndarray) -> np.ndarray:
        return (np.bincount(patch, values) / np.bincount(patch))[patch]

    size = _size(sample.points[is_green])
    gaps = gaps_to(sample.points[is_green], sample.points)
    distance = average(gaps)
    red, green, blue = map(average, mean.T)
    is_showy = (red > 2.2 * np.maximum(green, blue)) | (np.minimum.reduce([red, green, blue]) > 0.6)
    width = 2 * np.sqrt(2 * average(norms(sample.points - np.stack([*map(average, sample.points.T)], axis=1)) ** 2))
    is_fruit = is_showy & (width < _LARGEST_FRUIT * size) & (distance < width + _CARRIED * size)
    is_near = distance < _CARRIED * size
    # Crumbs of a pot may be as close to the lowest leaves as a patch is, but are ringed by more of the pot.
    is_crumb = ~is_green & (np.bincount(patch)[patch] < 10) & (is_near[sample.near].mean(axis=1) < 0.5)
    is_foreign = (~is_near | is_crumb) & ~is_fruit & (gaps > 2 * sample.spacing)
    piece = sample.pieces(is_foreign)
    sizes = np.bincount(piece, is_foreign)
    is_kept = sizes[piece] < max(_LEAST_BACKGROUND * len(sample), sizes.max() / 5)
    return is_kept[owner]


def _size(points: np.ndarray) -> float:
    return 2 * float(np.quantile(norms(points - points.mean(axis=0)), 0.95))
