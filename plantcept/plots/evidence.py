"""Tells a scan of several plants from one of a single plant, whose hanging leaves and pot can look like more."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.plots.lengths import Lengths
from plantcept.plots.stand import Stand

_FEWEST_VOXELS = 80


@dataclass(frozen=True)
class Evidence:
    """Measures of those parts of a stand that look like whole plants: tall, large, and upright on the ground."""

    plants: int
    share: float  # of the vegetation, that they hold
    clearness: float
    span: float  # of their stem bases, in radii of a plant
    has_ground: bool

    @classmethod
    def of(cls, stand: Stand, lengths: Lengths) -> Evidence:
        plant_height = lengths.height
        is_tall = stand.greatest(stand.heights) - stand.base_heights > 0.45 * plant_height
        is_large = stand.sizes > max(0.2 * np.quantile(stand.sizes, 0.75), _FEWEST_VOXELS)
        # The stem base of a potted plant is on the wall of its pot, but then the plant stands well apart.
        is_upright = stand.leans < np.where(stand.clearness > 0.7, 0.85, 0.7) * stand.radii
        is_whole = is_tall & is_large & is_upright & (stand.base_heights < 0.12 * plant_height)
        bases, shares = stand.bases[is_whole, :2] @ [1, 1j], stand.sizes / stand.sizes.sum()
        span = np.abs(bases[:, None] - bases).max(initial=0) / max(shares @ stand.radii, 0.05 * plant_height)
        share, clearness = float(shares @ is_whole), float(shares @ stand.clearness)
        return cls(len(bases), share, clearness, float(span), lengths.roughness is not None)

    @property
    def is_plot(self) -> bool:
        """Whether it clearly shows several plants. The fewer the plants, the more clearly they must stand apart."""
        if self.plants < 2 or self.share < 0.7:
            return False
        if self.clearness >= 0.75 and self.share >= 0.9 and self.span >= 4:
            return True
        is_clear = self.clearness >= np.interp(self.plants, [2, 3, 6, 9], [0.72, 0.5, 0.38, 0.35])
        # Without ground, whatever hangs lowest seems to stand on it.
        return bool(is_clear and self.span >= (5 if self.has_ground else 7))

    @property
    def is_one_plant(self) -> bool:
        """Whether it shows one plant, even if the user calls it a plot."""
        return self.plants == 1 and self.share > 0.7
