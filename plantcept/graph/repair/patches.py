"""The place and shape of weighted sets of points, many at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

# The columns that are averaged over a patch, after those of `moments`.
DEPTH, BELIEF, IS_SURE, THICKNESS, TO_STEM, TO_ANY, IS_FREE = range(10, 17)

_SQUARE = np.array([[4, 5, 6], [5, 7, 8], [6, 8, 9]])


@dataclass(frozen=True)
class Patches:
    """`weight` is each patch's total, and `means` are those of the points' columns."""

    weight: np.ndarray
    means: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, rows: np.ndarray, sizes: np.ndarray, weight: np.ndarray) -> Patches:
        """`rows` has the points of one patch after another, and `sizes` how many each has."""
        sums = csr_array((weight, rows, np.r_[0, sizes.cumsum()]), shape=(len(sizes), len(columns))) @ columns
        return cls(sums[:, 0], sums / sums[:, :1])

    @property
    def centre(self) -> np.ndarray:
        return self.means[:, 1:4]

    @property
    def spread(self) -> np.ndarray:
        """Standard deviations through, across and along."""
        return np.sqrt(np.maximum(self._axes[0], 0))

    @property
    def normal(self) -> np.ndarray:
        return self._axes[1][..., 0]

    @property
    def axis(self) -> np.ndarray:
        return self._axes[1][..., 2]

    @cached_property
    def _axes(self) -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.eigh(self.means[:, _SQUARE] - self.centre[:, :, None] * self.centre[:, None])


def moments(coord: np.ndarray) -> np.ndarray:
    """Ten columns: one, the coordinates, and their products."""
    one, other = np.triu_indices(3)
    return np.column_stack([np.ones(len(coord)), coord, coord[:, one] * coord[:, other]])


def dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("nd,nd->n", one, other)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def direction(vectors: np.ndarray) -> np.ndarray:
    """Of length 1, but shorter for a vector under a spacing or so, whose direction is mostly noise."""
    return vectors / np.sqrt(dot(vectors, vectors) + 0.25)[:, None]
