"""Directions, and the centre lines that stalks follow."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

_STEPS = 10


def heading(azimuth: float, elevation: float, roll: float = 0.0) -> np.ndarray:
    """A frame whose rows point forward, to the left and up.

    Azimuth runs from +x towards +y, elevation is above the horizontal, and roll lifts the left side.
    """
    angles = math.radians(azimuth), math.radians(elevation), math.radians(roll)
    cos_a, cos_e, cos_r = map(math.cos, angles)
    sin_a, sin_e, sin_r = map(math.sin, angles)
    level = [
        [cos_e * cos_a, cos_e * sin_a, sin_e],
        [-sin_a, cos_a, 0],
        [-sin_e * cos_a, -sin_e * sin_a, cos_e],
    ]
    return np.array([[1, 0, 0], [0, cos_r, sin_r], [0, -sin_r, cos_r]]) @ np.array(level)


def arc(
    start: ArrayLike, azimuth: float, elevation: float, length: float, droop: float = 0.0, steps: int = _STEPS
) -> np.ndarray:
    """A path of exactly `length` that sets out at `elevation` and turns down evenly by `droop`."""
    slope = np.radians(elevation - droop * (np.arange(steps) + 0.5) / steps)
    outward = np.array([math.cos(math.radians(azimuth)), math.sin(math.radians(azimuth)), 0])
    directions = np.cos(slope)[:, None] * outward
    directions[:, 2] = np.sin(slope)
    path = np.zeros((steps + 1, 3))
    path[1:] = directions.cumsum(axis=0) * (length / steps)
    return path + np.asarray(start)


def point_along(path: np.ndarray, fraction: float) -> np.ndarray:
    """The point at a `fraction` of a path whose steps are equal."""
    return np.array([np.interp(fraction, np.linspace(0, 1, len(path)), axis) for axis in path.T])


def curve(start: ArrayLike, towards: ArrayLike, end: ArrayLike) -> np.ndarray:
    """A parabola that sets out for `towards`, and arrives at `end` as if it came from there."""
    t = np.arange(_STEPS + 1) / _STEPS
    return np.array([(1 - t) ** 2, 2 * t * (1 - t), t**2]).T @ np.array([start, towards, end])
