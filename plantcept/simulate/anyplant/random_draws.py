"""Random draws that the generic plants and their sensors share."""

from __future__ import annotations

import math

import numpy as np

GREEN = (0.25, 0.46, 0.2)  # for the meshes; the scans have no colour


def scaled(rng: np.random.Generator, low: float, high: float) -> float:
    """Between two sizes, with every doubling equally likely."""
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def ripples(coord: np.ndarray, wavelength: float, rng: np.random.Generator, count: int = 1) -> np.ndarray:
    """`count` smooth random fields of about unit variance, as N x `count`."""
    waves = 10
    phase = coord @ rng.normal(0, 2 * np.pi / wavelength / math.sqrt(3), (3, waves)) + rng.uniform(0, 2 * np.pi, waves)
    return np.sin(phase, dtype=np.float32) @ rng.normal(0, math.sqrt(2 / waves), (waves, count))
