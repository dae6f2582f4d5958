"""Depth maps on the CPU: a search of whole photos at half size, then of the subject alone at full size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from plantcept_photos.scene import Scene
from plantcept_photos.stereo.patch_match import STRIDE, sweep
from plantcept_photos.stereo.sources import sources_of
from plantcept_photos.stereo.views import View, stacked
from plantcept_photos.threaded import for_photos

_ROUGH_JITTERS, _FINE_JITTERS = (4.0, 2.0, 1.0), (1.5, 0.7)  # of each sweep
_WORST_COST = 0.9
_CONFIRMING = 2  # sources
_TOLERANCE = 3.0  # along the ray, in widths of a pixel
_SHARP = 25  # the contrast of an edge, in grey levels
_CACHED_VIEWS = 32


class _Rough(NamedTuple):
    view: View
    planes: np.ndarray
    matched: np.ndarray


def depth_maps(scene: Scene, numbers: Sequence[int]) -> Iterator[np.ndarray]:
    """That of each of these photos, with 0 where nothing matched."""
    matcher = _Matcher(scene)
    needed = sorted({each for number in numbers for each in (number, *sources_of(scene, number))})
    roughs = dict(zip(needed, for_photos(matcher.rough, needed, "searching"), strict=True))
    return for_photos(lambda number: matcher.fine(number, roughs), numbers, "matching")


class _Matcher:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self._view = lru_cache(_CACHED_VIEWS)(
            lambda number, halved: View.of(scene.photos[number], scene, halved=halved)
        )

    def rough(self, number: int) -> _Rough:
        """The search starts from planes that face the camera at the sparse matches."""
        view = self._view(number, True)
        planes = np.zeros((*view.cells, 3))
        pixels, depths = view.camera.project(self.scene.points[self.scene.photos[number].seen])
        cells = (pixels[:, ::-1] * view.cells[1] / view.camera.width).astype(int)
        planes[*cells.clip(0, np.array(view.cells) - 1).T, 0] = 1 / depths
        matched = self._search(number, True, view.spans(), planes, _ROUGH_JITTERS)
        return _Rough(view, planes.astype(np.float32), matched)

    def fine(self, number: int, roughs: dict[int, _Rough]) -> np.ndarray:
        rough, spans = roughs[number], self._view(number, False).spans()
        inside = rough.planes[..., 0] > rough.view.spans()[..., 0]
        confirmed = sum(_agrees(rough, roughs[each]) for each in sources_of(self.scene, number)) >= _CONFIRMING
        light = rough.view.image[..., 0]
        sharp = (maximum_filter(light, 3) - minimum_filter(light, 3))[::STRIDE, ::STRIDE] > _SHARP
        # What is too thin to match at half size still shows as an edge.
        searched = _doubled(maximum_filter(confirmed & inside, 5) | (sharp & ~confirmed))
        planes = _doubled(rough.planes) * (1, 0.5, 0.5)
        down, right = (STRIDE * (np.arange(count) % 2) - 0.5 for count in searched.shape)
        planes[..., 0] += planes[..., 1] * right + planes[..., 2] * down[:, None]
        matched = self._search(number, False, spans * searched[..., None], planes, _FINE_JITTERS)
        matched |= ~searched & _doubled(rough.matched & ~inside)
        # A plane is given at its cell's first pixel, and a depth at the cell's centre.
        inverse = planes[..., 0] + (STRIDE - 1) / 2 * (planes[..., 1] + planes[..., 2])
        return np.divide(1, inverse, out=np.zeros(inverse.shape, np.float32), where=matched & (inverse > 0))

    def _search(
        self, number: int, halved: bool, spans: np.ndarray, planes: np.ndarray, jitters: Sequence[float]
    ) -> np.ndarray:
        """Improve the planes, and tell which of them match."""
        view, *sources = (self._view(each, halved) for each in (number, *sources_of(self.scene, number)))
        images, warps = stacked(sources), np.array([view.warp_to(source) for source in sources], np.float32)
        baseline = np.mean([np.linalg.norm(source.camera.position - view.camera.position) for source in sources])
        focal, costs = view.intrinsics[0, 0], np.full(view.cells, np.inf)
        for turn, jitter in enumerate(jitters):
            sweep(view.image, images, warps, spans, planes, costs, focal, focal * baseline, jitter, turn)
        return costs < _WORST_COST


def _agrees(rough: _Rough, other: _Rough) -> np.ndarray:
    """The matched cells that lie on a plane of the other photo."""
    agrees = np.zeros_like(rough.matched)
    rows, columns = np.nonzero(rough.matched)
    inverse = rough.planes[rows, columns, 0]
    x, y, ratio = rough.view.warp_to(other.view) @ [STRIDE * columns, STRIDE * rows, np.ones(len(rows)), inverse]
    ratio = ratio.clip(1e-6)
    x, y = x / ratio, y / ratio
    down, across = (
        (each / STRIDE + 0.5).astype(int).clip(0, count - 1)
        for each, count in zip((y, x), other.matched.shape, strict=True)
    )
    found, slope_x, slope_y = other.planes[down, across].T
    found = found + slope_x * (x - STRIDE * across) + slope_y * (y - STRIDE * down)
    is_near = np.abs(found * ratio / inverse - 1) < _TOLERANCE / other.view.intrinsics[0, 0]
    agrees[rows, columns] = is_near & other.matched[down, across]
    return agrees


def _doubled(cells: np.ndarray) -> np.ndarray:
    return cells.repeat(2, axis=0).repeat(2, axis=1)
