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
        self,
        views: Sequence[tuple[float, float]],
        surfaces: Sequence[Surface],
        rng: np.random.Generator,
        sharpness: float = 1.0,
    ) -> None:
        """With twice the `sharpness`, pixels are half as wide and the maps take four times as long."""
        area, count = sum(surface.area for surface in surfaces), _OCCLUDERS * sharpness**2
        pixel = math.sqrt(area * _OCCLUDERS_PER_PIXEL / count)
        occluders = [each.coord(*each.draw(round(count * each.area / area), rng)) for each in surfaces]
        columns = np.ascontiguousarray(np.concatenate(occluders).T)
        self._maps = [_DepthMap(heading(*view), columns, pixel) for view in views]

    def exposure(self, coord: np.ndarray, normal: np.ndarray) -> np.ndarray:
        """For each point, the sum of the cosines to the cameras that see it."""
        columns, normals = np.ascontiguousarray(coord.T), np.ascontiguousarray(normal.T)
        return np.sum([depth_map.exposure(columns, normals) for depth_map in self._maps], axis=0)


def depth_behind(
    coord: np.ndarray, view: tuple[float, float], pixel: float, aside: tuple[int, int] = (0, 0)
) -> np.ndarray:
    """How far each point lies behind the foremost in its pixel, or in one so many pixels `aside`: -inf if empty."""
    columns = np.ascontiguousarray((coord - coord.mean(axis=0)).T)
    depth_map = _DepthMap(heading(*view), columns, pixel)
    projected = depth_map.projection @ columns
    projected[1:] += np.reshape(aside, (2, 1))
    return depth_map.behind(projected) * pixel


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
        behind = np.maximum(self.behind(projected), 0)
        # Within a pixel, a slanted surface spans up to 1.5 / cosine pixels of depth. That is no shadow.
        return cosine * ((cosine > _GRAZING) & (behind * cosine < 1.5))

    def behind(self, projected: np.ndarray) -> np.ndarray:
        return self.front.take(self._pixels(projected)) - projected[0]

    def _pixels(self, projected: np.ndarray) -> np.ndarray:
        row, column = (projected[1:] - self.corner).astype(np.int32).clip(0, self.shape - 1)
        return row * self.shape[1] + column
