"""Which points a distant camera can see."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from plantcept.simulate.paths import heading
from plantcept.simulate.surface import Surface

_OCCLUDERS = 40_000  # fixed, so that shadows do not depend on how many points a scan has
_OCCLUDERS_PER_PIXEL = 6
_GRAZING = 0.15  # the cosine below which a surface returns nothing


class Cameras:
    """Depth maps of some surfaces, by parallel rays from each (azimuth, elevation)."""

    def __init__(
        self, views: Sequence[tuple[float, float]], surfaces: Sequence[Surface], rng: np.random.Generator
    ) -> None:
        area = sum(surface.area for surface in surfaces)
        pixel = math.sqrt(area * _OCCLUDERS_PER_PIXEL / _OCCLUDERS)
        occluders = [each.coord(*each.draw(round(_OCCLUDERS * each.area / area), rng)) for each in surfaces]
        columns = np.ascontiguousarray(np.concatenate(occluders).T)
        self._maps = [_DepthMap(heading(*view), columns, pixel) for view in views]

    def exposure(self, coord: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """For each point, the sum of the cosines to the cameras that see it."""
        columns, normals = np.ascontiguousarray(coord.T), np.ascontiguousarray(normal.T)
        return np.sum([depth_map.exposure(columns, normals) for depth_map in self._maps], axis=0)


class _DepthMap:
    """Points are 3 x N here, which keeps each projected axis contiguous."""

    def __init__(self, frame: np.ndarray, occluders: np.ndarray, pixel: float) -> None:
        self.towards_camera = frame[0].astype(np.float32)
        self.projection = (frame / pixel).astype(np.float32)
        projected = self.projection @ occluders
        self.corner = projected[1:].min(axis=1, keepdims=True) - 1
        self.shape = (projected[1:].max(axis=1, keepdims=True) - self.corner + 2).astype(np.int32)
        self.front = np.full(self.shape.prod(), -np.inf, dtype=np.float32)
        np.maximum.at(self.front, self._pixels(projected), projected[0])

    def exposure(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        projected = self.projection @ points
        cosine = self.towards_camera @ normals
        behind = np.maximum(self.front.take(self._pixels(projected)) - projected[0], 0)
        # Within a pixel, a slanted surface spans up to 1.5 / cosine pixels of depth. That is no shadow.
        return cosine * ((cosine > _GRAZING) & (behind * cosine < 1.5))

    def _pixels(self, projected: np.ndarray) -> np.ndarray:
        row, column = (projected[1:] - self.corner).astype(np.int32).clip(0, self.shape - 1)
        return row * self.shape[1] + column
