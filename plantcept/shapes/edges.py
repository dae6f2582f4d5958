"""Where a surface really ends. Sparse points stop short of its edge, and noisy ones overshoot it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

_SIGMAS = np.linspace(4, -6, 81)
_OUTERMOST = 3
# The closest pairs of random points are at under 0.19 of the distance to the sixth nearest, and even ones at 0.5.
_CLOSENESS, _RANDOMNESS = (0.19, 0.27, 0.5), (1, 0.62, 0.28)


@dataclass(frozen=True)
class Sampling:
    """How points were drawn from a surface.

    noise       Their standard deviation about it.
    randomness  1 if they fell independently. Near 0 if they were thinned evenly, which keeps those on the edge.
    """

    noise: float = 0.0
    randomness: float = 1.0

    @classmethod
    def judged(cls, noise: float, closeness: float) -> Sampling:
        """Evenly thinned points have no close pairs, without which noise cannot be told from the surface's shape."""
        return cls(
            noise * float(np.interp(closeness, [0.19, 0.23], [1, 0])),
            float(np.interp(closeness, _CLOSENESS, _RANDOMNESS)),
        )

    def overshoot(self, depth: np.ndarray | float, power: float) -> np.ndarray:
        """How far beyond the edge noise puts the points that would be this far inside it, counting from outside.

        The number of points within d of the edge grows as d ** `power`: 1 along a straight edge, 1.5 at a round
        end and 2 at a pointed one.
        """
        if self.noise == 0:
            return -np.asarray(depth)
        inside = self.noise * _depths(round(power, 1))
        return np.where(depth < inside[-1], self.noise * np.interp(depth, inside, _SIGMAS), -depth)

    def far_side(self, places: np.ndarray, crowding: float) -> float:
        """`far_end` for a strip that holds `crowding` points in each unit of depth, and may end in teeth."""
        ordered, count = self._outer(places, 10)
        # The less of their band the outer points fill, the more pointed is what they lie on.
        band = crowding * (self.far_end(places, 1.25) - ordered[count - 1])
        return self.far_end(places, float(np.clip(band / count, 1, 1.9)))

    def far_end(self, places: np.ndarray, power: float) -> float:
        """The upper end of the surface whose points are at these `places`."""
        ordered, count = self._outer(places, min(max(len(places) // 12, 8), 30))
        outer = ordered[: min(_OUTERMOST, count)]
        shares = ((np.arange(len(outer)) + (1 + 1 / power) / 2) / count) ** (1 / power)
        shares -= shares[0] * (1 - self.randomness)
        end = ordered[0]
        for _ in range(3):
            end = (outer - self.overshoot(shares * max(end - ordered[count - 1], self.noise), power)).mean()
        return float(end)

    def _outer(self, places: np.ndarray, fewest: int) -> tuple[np.ndarray, int]:
        """The places from the top down, and how many of them it takes to get below the blurred edge."""
        ordered = np.sort(places)[::-1]
        blurred = int(np.searchsorted(-ordered, 4 * self.noise - ordered[0]))
        return ordered, min(max(fewest, blurred), (len(places) + 1) // 2)


@cache
def _depths(power: float) -> np.ndarray:
    """The depth within which a sharp edge has as many points as a blurred one has beyond each of `_SIGMAS`."""
    shifts = np.linspace(-6, 6, 241)
    chances = np.exp(-(shifts**2) / 2)
    return (np.maximum(shifts - _SIGMAS[:, None], 0) ** power @ chances / chances.sum()) ** (1 / power)
