"""Holds a slender blade to a smooth taper.

It swells where it swayed between a scanner's passes and was caught twice, and where it has a bit of another organ.
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import grey_closing

from plantcept.shapes.curve import least_squares, powers, spanning
from plantcept.traits.blades.margins import runs

STEPS = (np.arange(64) + 0.5) / 64

_TAPERS = np.sqrt(1 - STEPS)[:, None] * powers(STEPS, 2)
_INTACT = 0.75  # the quantile of a blade's widths that is neither in a gap nor swollen
_SWOLLEN = 0.3  # by what share of its width a blade must exceed its taper
_STAGGERED = 0.2  # and by what share its two margins must be farther apart than at any one place
_THICKER, _THICK = 2.5, 0.06  # the roughness of a doubled stretch, against the smoothest quarter's and the width


def tapered(span: np.ndarray, seen: np.ndarray, margins: np.ndarray, u: np.ndarray, height: np.ndarray) -> np.ndarray:
    """How far apart the margins can be at each of `STEPS`, if their `span` is so much, of which some was `seen`."""
    width = np.sort(span)[int(0.8 * len(span))]
    is_thick = _is_thick(u, height, width)
    is_doubled = is_thick | (is_thick.cumsum() > 3) & (seen < 0.9 * span)  # the copies part towards the tip

    # Of a wavy blade, a scan may show the two margins in turn.
    window = 2 * int(len(span) * width / np.ptp(u)) + 1
    beyond = np.full((2, window), -np.inf)
    closed = grey_closing(np.hstack([beyond, margins, beyond]), (1, window))[:, window:-window].sum(axis=0)
    span = np.where(~is_doubled & (closed > span + _STAGGERED * span.max()), closed, span)

    taper, is_swollen = _taper(span, np.where(is_doubled, 1 - _INTACT, _INTACT)), is_doubled
    for run in runs(span > taper):
        is_swollen[run] |= (span - taper)[run].max() > _SWOLLEN * taper.max()
    return np.where(is_swollen, np.minimum(span, taper), span)


def _is_thick(u: np.ndarray, height: np.ndarray, width: float) -> np.ndarray:
    step = np.minimum(((spanning(u) + 1) / 2 * len(STEPS)).astype(np.intp), len(STEPS) - 1)
    squares, counts = (np.convolve(np.bincount(step, each), np.ones(3), "same") for each in (height**2, None))
    roughness = np.sqrt(squares / np.maximum(counts, 1))
    smooth = np.sort(roughness[counts > 0])
    # The base is held still, and is thick where it clasps the stem.
    return (roughness > max(_THICKER * smooth[len(smooth) // 4], _THICK * width)) & (STEPS > 0.25)


def _taper(span: np.ndarray, quantile: np.ndarray) -> np.ndarray:
    """A quantile regression, by reweighted least squares."""
    weight, least = 1.0 * (span > 0), 0.03 * span.mean()
    for _ in range(6):
        taper = _TAPERS @ least_squares(_TAPERS * weight[:, None], span * weight)
        weight = (span > 0) * np.sqrt(np.abs(quantile - (span < taper)) * least / (np.abs(span - taper) + least))
    return np.maximum(taper, 0.2 * taper.max())
