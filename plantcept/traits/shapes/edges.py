"""Where a surface really ends. Sparse points stop short of its edge, and noisy ones overshoot it."""

from __future__ import annotations

from functools import cache

import numpy as np

_SIGMAS = np.linspace(4, -6, 81)
_OUTERMOST = 3


def overshoot(depth: np.ndarray | float, noise: float, power: float) -> np.ndarray:
    """How far beyond the edge noise puts the points that would be this far inside it, counting from outside.

    The number of points within d of the edge grows as d ** `power`: 1 along a straight edge, 1.5 at a round end
    and 2 at a pointed one.
    """
    noise = max(noise, 1e-300)
    inside = _depths(power)
    return np.where(depth < noise * inside[-1], noise * np.interp(depth, noise * inside, _SIGMAS), -depth)


def far_end(places: np.ndarray, noise: float, power: float) -> float:
    """The upper end of the surface that points at these `places` were drawn from."""
    ordered = np.sort(places)[::-1]
    blurred = int(np.searchsorted(-ordered, 4 * noise - ordered[0]))
    count = min(max(8, min(len(places) // 12, 30), blurred), (len(places) + 1) // 2)
    outer = ordered[: min(_OUTERMOST, count)]
    shares = ((np.arange(len(outer)) + (1 + 1 / power) / 2) / count) ** (1 / power)
    end = ordered[0]
    for _ in range(3):
        end = (outer - overshoot(shares * max(end - ordered[count - 1], noise), noise, power)).mean()
    return float(end)


@cache
def _depths(power: float) -> np.ndarray:
    """The depth within which a sharp edge has as many points as a blurred one has beyond each of `_SIGMAS`."""
    shifts = np.linspace(-6, 6, 241)
    chances = np.exp(-(shifts**2) / 2)
    return (np.maximum(shifts - _SIGMAS[:, None], 0) ** power @ chances / chances.sum()) ** (1 / power)
