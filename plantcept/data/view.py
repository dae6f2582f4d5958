"""A thinned plant with its neighbour links, as the network sees it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.data.prepare import mapped, neighbourhoods, transformed
from plantcept.ops.kdtree import KDTree

LOW_RESOLUTION_POINTS = 400  # enough to see which way is up
_LANDMARKS = (12, 4), (64, 4)  # so many of the nearest, among an even cover by one point in so many
_DISTANT_LANDMARKS = 4


@dataclass(frozen=True)
class View:
    """The cloud is centred, and its lengths are in spacings. The links are those that `Point` describes."""

    cloud: Cloud
    neighbour: np.ndarray
    landmark: np.ndarray
    up: np.ndarray | None = None  # given in training only

    @classmethod
    def of(cls, cloud: Cloud, neighbours: int) -> View:
        """Link up a cloud whose every prefix covers it evenly, as `thin` leaves it."""
        coord, count = cloud.coord - cloud.coord[0], len(cloud)
        neighbour, spacing = neighbourhoods(coord, neighbours)
        landmarks = [np.random.default_rng(0).integers(count, size=(count, _DISTANT_LANDMARKS))]
        for share, nearest in _LANDMARKS:
            found = KDTree(coord[: max(nearest, count // share)]).nearest(coord, nearest)[1]
            landmarks.append(found[:, np.arange(nearest) % found.shape[1]])
        scaled = transformed(cloud, np.eye(3) / spacing)
        return cls(scaled, neighbour.astype(np.int32), np.hstack(landmarks).astype(np.int32))

    def turned(self, rotation: np.ndarray, shift: np.ndarray | float = 0.0) -> View:
        return replace(self, cloud=mapped(self.cloud, rotation, shift))
