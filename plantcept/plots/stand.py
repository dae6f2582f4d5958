"""A coarse split of a plot into plants, with the measures that decide which of them are real."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plantcept.ops.cells import greatest


@dataclass(frozen=True)
class Stand:
    """The first four fields have a row for each coarse voxel, and everything else one for each plant."""

    nodes: np.ndarray
    heights: np.ndarray  # above the ground
    plant: np.ndarray
    saving: np.ndarray  # the share by which the path from its own stem base is cheaper than that from the next
    bases: np.ndarray
    base_heights: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.plant, minlength=len(self.bases))

    @property
    def clearness(self) -> np.ndarray:
        """From 0 if a plant could as well belong to its neighbours, to 1 if it stands alone."""
        return self._mean(self.saving)

    @property
    def radii(self) -> np.ndarray:
        """The mean distance from the stem base, seen from above."""
        return self._mean(np.hypot(*self._offsets))

    @property
    def reaches(self) -> np.ndarray:
        """The greatest such distance."""
        return self.greatest(np.hypot(*self._offsets))

    @property
    def leans(self) -> np.ndarray:
        """The distance of the plant's centre from its stem base, seen from above."""
        return np.hypot(*map(self._mean, self._offsets))

    def greatest(self, values: np.ndarray) -> np.ndarray:
        return greatest(self.plant, values, len(self.bases))

    def _mean(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.plant, values, len(self.bases)) / self.sizes.clip(1)

    @cached_property
    def _offsets(self) -> np.ndarray:
        return (self.nodes - self.bases[self.plant])[:, :2].T
