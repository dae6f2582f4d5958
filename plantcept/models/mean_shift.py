"""The `mean-shift` post-processor, as in the SqueezeNet paper."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import numpy as np

from plantcept.models.clustering import Clustering, Patch, Scale
from plantcept.ops.clustering.mean_shift import mean_shift


class MeanShift(Clustering):
    """One organ for each peak in the density of its class. It suits round organs of a size that lie apart.

    `bandwidth` is a share of the plant's width: of the square root of its number of points, in spacings.
    So it covers as much of a leaf however densely the plant was sampled.
    """

    defaults: ClassVar[Mapping[str, float]] = {"bandwidth": 0.056}
    candidates: ClassVar[Mapping[str, Sequence[float]]] = {
        "bandwidth": (0.009, 0.012, 0.015, 0.02, 0.026, 0.034, 0.044, 0.056, 0.073, 0.095, 0.125, 0.16, 0.2)
    }

    def __init__(self, min_points: int = 1, bandwidth: Scale = defaults["bandwidth"], kernel: str = "gaussian") -> None:
        super().__init__(min_points, bandwidth=bandwidth)
        if kernel not in ("gaussian", "flat"):
            raise ValueError("the kernel is gaussian or flat")
        self.gaussian = kernel == "gaussian"

    def clusterer(self, patch: Patch) -> Callable[..., np.ndarray]:
        width = np.sqrt(patch.plant_points)
        return lambda bandwidth: mean_shift(patch.coord, bandwidth * width, gaussian=self.gaussian)
