"""The outlines of flat leaf blades."""

from __future__ import annotations

import math

import numpy as np

_TOOTH_DEPTH = 0.16  # of the half width


def half_widths(
    along: np.ndarray,
    *,
    widest: float,
    pointed: float,
    clasp: float,
    wedge: float = 0.0,
    teeth: int = 0,
    lobes: int = 0,
    lobe_depth: float = 0.0,
    lobed: float = 1.0,
) -> np.ndarray:
    """The half width at each fraction `along` the midrib, with 1 for the greatest. See `blade`."""
    skewed = along ** (math.log(0.5) / math.log(widest))
    outline = np.sqrt(skewed * (1 - skewed))
    outline = (2 * outline) ** (1 + 2 * np.where(skewed > 0.5, pointed, wedge)) / 2
    outline = np.where(skewed > 0.5, outline, outline + clasp * (0.5 - outline) / 2)
    if lobes:
        # Each lobe swells slowly and ends abruptly, so that it leans to the tip. The last one is the tip itself.
        phase = (along / lobed * (lobes + 1.5)).clip(0.5, lobes + 0.5)
        outline = outline * (1 - lobe_depth * (1 - np.sin(np.pi * (phase % 1) ** 1.5)) ** 2)
    if teeth:
        notch = np.arange(len(along)) % 2 == 0
        outline = np.maximum(outline - _TOOTH_DEPTH * notch * np.minimum(along, 0.5), 0)
    return outline / outline.max()
