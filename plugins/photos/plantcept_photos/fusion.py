"""Fuses depth maps into one cloud of the surface that they agree on."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numba import njit
from PIL import Image
from scipy.ndimage import minimum_filter

from plantcept import Cloud
from plantcept.ops.cells import cells_of
from plantcept.ops.kdtree import KDTree
from plantcept.ops.planes import fit_planes
from plantcept_photos.frames import resized_mask
from plantcept_photos.fringes import trimmed
from plantcept_photos.scene import Photo
from plantcept_photos.threaded import for_photos

MASKED = "masked"  # the field of the points that the user's masks hide

_TOLERANCE = 1.5  # in pixels of a depth map, as are the next two
_CLEARANCE = 3.0  # how far past a point a photo must see to speak against it
_SPACING = 0.8
_COPIES = 8  # of a point that many photos agree on
_NEIGHBOURS = 16
_NO_MASK = 1  # a photo's say on a pixel, halfway between that of a mask that hides it and one that shows it


def fuse(photos: Sequence[Photo], depths: Sequence[np.ndarray]) -> Cloud:
    """The points of the unit ball that several photos agree on, and few see through, evenly spaced.

    A depth map covers its whole photo at any resolution, and is 0 where nothing is known. Depths beyond the ball
    help, since they show what is empty. Photos of either face of a leaf vote for the same points.

    What masks hide may still give the scale and the level, so it is only marked. The photos that see a point decide.
    """
    sizes = np.array([depth.shape[::-1] for depth in depths])
    starts = np.r_[0, sizes.prod(axis=1).cumsum()]
    projections = np.array([_projection(photo, size) for photo, size in zip(photos, sizes, strict=True)])
    inverses = np.linalg.inv(projections)
    pixel_angles = np.linalg.norm(inverses[:, :3, 0], axis=1)
    views = sizes, starts, projections, inverses, pixel_angles
    fewest = int(np.clip(round(len(photos) / 12), 2, 4))
    numbers = range(len(photos))
    trimming = for_photos(lambda view: _maps(photos[view], depths[view], pixel_angles[view]), numbers, "trimming")
    maps = [np.concatenate(each) for each in zip(*trimming, strict=True)]
    agreed = np.vstack(list(for_photos(lambda view: _agreed(view, fewest, *views, *maps), numbers, "fusing")))
    if not len(agreed):
        return Cloud(np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 3)))
    spacing = _SPACING * np.median(pixel_angles * np.linalg.norm(inverses[:, :3, 3], axis=1))
    return _sheets(_cell_means(agreed, spacing), spacing)


def _projection(photo: Photo, size: np.ndarray) -> np.ndarray:
    """The 4 x 4 matrix from the scene to (column, row, 1) times depth."""
    camera, projection = photo.camera.resized(*size), np.eye(4)
    projection[:2, :3] = np.c_[np.diag(camera.focal), camera.principal]
    return projection @ np.vstack([np.c_[camera.rotation, camera.translation], (0, 0, 0, 1)])


def _maps(photo: Photo, depth: np.ndarray, pixel_angle: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pixel of the depth map: its depth, the least depth around it, its colour and its mask's say."""
    size, depth = depth.shape[::-1], depth.astype(np.float32)
    color = np.array(Image.fromarray(photo.image).resize(size, Image.Resampling.BOX))
    if photo.moving is not None:  # a turntable's still background is nowhere in the scene
        depth = depth * np.array(Image.fromarray(photo.moving).resize(size))
    say = np.full(depth.shape, _NO_MASK, np.uint8) if photo.mask is None else 2 * resized_mask(photo.mask, size)
    values = np.dstack([color, say]).reshape(-1, 4)
    return trimmed(depth, color, pixel_angle).ravel(), minimum_filter(depth, 3).ravel(), values


def _cell_means(rows: np.ndarray, edge: float) -> np.ndarray:
    """The mean of the rows whose first three values, a place, share a cell."""
    cell = cells_of(rows[:, :3], edge)
    return np.column_stack([np.bincount(cell, column) for column in rows.T]) / np.bincount(cell)[:, None]


def _sheets(rows: np.ndarray, spacing: float) -> Cloud:
    """Each point moves onto the plane of its neighbours, and those that have few are dropped."""
    coord, color, outwards, say = np.hsplit(rows, [3, 6, 9])
    distance, near = KDTree(coord).neighbours(_NEIGHBOURS)
    centre, normal, _ = fit_planes(coord, near)
    coord = coord - normal * ((coord - centre) * normal).sum(axis=1, keepdims=True)
    normal *= np.copysign(1, (normal * outwards).sum(axis=1, keepdims=True))
    fields = {MASKED: is_masked.astype(np.uint8)} if (is_masked := say[:, 0] < _NO_MASK - 1e-4).any() else {}
    cloud = Cloud(coord, (color / 255).astype(np.float32), normal.astype(np.float32), fields=fields)
    return cloud[(distance[:, distance.shape[1] // 2] < 4 * spacing) & (np.linalg.norm(coord, axis=1) < 1)]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _agreed(
    view: int, fewest: int, sizes: np.ndarray, starts: np.ndarray, projections: np.ndarray, inverses: np.ndarray,
    pixel_angles: np.ndarray, depths: np.ndarray, nearest: np.ndarray, colors: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """For each pixel of a view that passes: the place, colour, way back and say, as means of the views that agree."""
    width, count = sizes[view, 0], 0
    found = np.empty((starts[view + 1] - starts[view], 10), np.float32)
    places, sums, votes = np.empty((width, 3)), np.empty((width, 10)), np.empty((width, 2), np.int64)
    pixels = np.empty(width, np.int64)
    # Views are visited once for a whole row, whose pixels land side by side in them.
    for row in range(sizes[view, 1]):
        inside = 0
        for column in range(width):
            pixel = starts[view] + row * width + column
            x, y, z = _lifted(inverses[view], column, row, depths[pixel])
            if depths[pixel] > 0 and x * x + y * y + z * z < 1:
                places[inside, 0], places[inside, 1], places[inside, 2], pixels[inside] = x, y, z, pixel
                inside += 1
        sums[:], votes[:] = 0, 0
        for other in range(len(sizes)):
            projection, inverse = projections[other], inverses[other]
            for point in range(inside):
                u, v, depth = _applied(projection, places[point, 0], places[point, 1], places[point, 2])
                if not (0 < u < sizes[other, 0] * depth and 0 < v < sizes[other, 1] * depth):
                    continue
                across, down, footprint = int(u / depth), int(v / depth), depth * pixel_angles[other]
                pixel = starts[other] + down * sizes[other, 0] + across
                if abs(depths[pixel] - depth) < _TOLERANCE * footprint:
                    votes[point, 0] += 1
                    place = _lifted(inverse, across, down, depths[pixel])
                    for axis in range(3):
                        sums[point, axis] += place[axis]
                        sums[point, 3 + axis] += colors[pixel, axis]
                        sums[point, 6 + axis] += inverse[axis, 3] - place[axis]
                    sums[point, 9] += colors[pixel, 3]
                elif nearest[pixel] > depth + _CLEARANCE * footprint:
                    votes[point, 1] += 1
        for point in range(inside):
            agreeing, against = votes[point, 0], votes[point, 1]
            # Each view that agrees finds this point too, so a few picked by a hash are enough.
            if agreeing >= max(fewest, 2 * against) and (pixels[point] * 2654435761 >> 16) % agreeing < _COPIES:
                for column in range(10):
                    found[count, column] = sums[point, column] / agreeing
                count += 1
    return found[:count].copy()


@njit(inline="always")
def _lifted(inverse: np.ndarray, column: int, row: int, depth: float) -> tuple[float, float, float]:
    return _applied(inverse, (column + 0.5) * depth, (row + 0.5) * depth, depth)


@njit(cache=True, fastmath=True)
def _applied(matrix: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )
