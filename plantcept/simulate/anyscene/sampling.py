"""How densely, evenly and sharply a cloud covers its surfaces."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

_PROBES, _NEIGHBOURS = 500, 10
_EVEN = 0.62  # the nearest point is 0.47 spacings away among random points, and about 0.8 in a thinned scan


@dataclass(frozen=True)
class Sampling:
    spacing: float  # the side of the square of surface that each point has to itself
    noise: float  # the standard deviation across the surface, where that is flattest
    is_even: bool

    @classmethod
    def of(cls, coord: np.ndarray) -> Sampling:
        """Of at least 11 finite points."""
        tree = KDTree(coord, balanced_tree=False, compact_nodes=False)
        distance, near = tree.query(coord[:: 1 + len(coord) // _PROBES], _NEIGHBOURS + 1)
        spacing = float(np.median(distance[:, -1])) * math.sqrt(math.pi / _NEIGHBOURS)
        offsets = coord[near] - coord[near].mean(axis=1, keepdims=True)
        # Fitting a plane takes up three of the points' degrees of freedom.
        variance = np.linalg.eigvalsh(offsets.transpose(0, 2, 1) @ offsets)[:, 0] / (_NEIGHBOURS - 2)
        noise = math.sqrt(max(np.quantile(variance, 0.4), 0))
        return cls(spacing, noise, bool(np.median(distance[:, 1]) > _EVEN * spacing))
