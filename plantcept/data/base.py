"""Finds where an upright plant stands."""

from __future__ import annotations

import numpy as np


def foot_of(points: np.ndarray) -> np.ndarray:
    """The middle of the lowest end of upright points, passing over whatever hangs down at the side."""
    aside = np.linalg.norm(points[:, :2] - np.median(points[:, :2], axis=0), axis=1)
    start = points[(points[:, 2] + 0.5 * aside).argmin()]
    near = points[np.linalg.norm(points - start, axis=1) <= 0.06 * np.ptp(points[:, 2])]
    return np.append(near[:, :2].mean(axis=0), near[:, 2].min())


def base_of(plant: np.ndarray, soil: np.ndarray) -> np.ndarray:
    """Where an upright plant leaves the soil, or else its foot."""
    base = foot_of(plant)
    if len(soil):
        base[2] = soil[np.hypot(*(soil - base)[:, :2].T).argmin(), 2]
    return base
