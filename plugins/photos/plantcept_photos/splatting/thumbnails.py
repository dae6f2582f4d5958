"""Small copies of the photos, in which outlines and backdrops are worked out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from scipy.ndimage import maximum_filter
from torch.nn.functional import avg_pool2d, interpolate

from plantcept_photos.scene import Camera, Photo
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.rasteriser import rasterise
from plantcept_photos.splatting.tiles import Tiles, ray_slopes, zoomed

BLACK = 6  # of 255
_PIXELS = 100_000
_MARGIN = 3  # pixels around the subject: room to grow into
_SMOOTHING = 3  # halvings of a backdrop's correction, so that it cannot hide an organ that is still missing
_CONTRAST = 0.08  # the difference from the room below which a pixel may well show the room


@dataclass(frozen=True)
class Thumbnail:
    photo: Photo
    camera: Camera
    image: np.ndarray  # in 0-1
    frame: np.ndarray  # the pixels that are black in every photo, such as bars at the sides

    def ball(self) -> np.ndarray:
        """The pixels whose rays pass through the unit ball."""
        (x, y), centre = ray_slopes(self.camera), self.camera.translation
        along = (x * centre[0] + y * centre[1] + centre[2]) / np.sqrt(x * x + y * y + 1)
        return (centre @ centre - along.clip(0) ** 2 < 1) & ~self.frame

    def still(self, covered: np.ndarray) -> np.ndarray:
        """What lies behind all Gaussians: a turntable's still background, or else nothing."""
        if self.photo.moving is None:
            return np.zeros_like(self.image)
        return _filled(self.image, ~covered & (resized(np.uint8(255) * self.photo.moving, self.camera) == 0), 0)

    def separate(self, subject: Gaussians, room: Gaussians) -> tuple[np.ndarray, np.ndarray]:
        """A mask of the subject's surroundings, and the room as this photo would show it without the subject.

        The mask leaves out what looks like the room: Gaussians there only follow changes of light between photos.
        """
        covered, drawn = self._drawn(subject)[..., 3] < 0.85, self._drawn(room)
        mask = _widened(covered)
        backdrop = drawn[..., :3] + drawn[..., 3:] * self.still(mask)
        for _ in range(2):
            mended = backdrop + _filled(self.image - backdrop, ~(mask | self.frame), _SMOOTHING)
            mask = _widened(covered & ~self.frame & (np.abs(self.image - mended).max(axis=2) > _CONTRAST))
        return mask, backdrop + _filled(self.image - backdrop, ~(mask | self.frame), _SMOOTHING)

    def _drawn(self, gaussians: Gaussians) -> np.ndarray:
        tiles = Tiles.whole(self.camera)
        return tiles.paste(rasterise(gaussians, tiles).numpy())


def thumbnails_of(photos: Sequence[Photo]) -> list[Thumbnail]:
    cameras = [zoomed(photo.camera, min(np.sqrt(_PIXELS * 3 / photo.image.size), 1)) for photo in photos]
    images = [resized(photo.image, camera) for photo, camera in zip(photos, cameras, strict=True)]
    brightest: dict[tuple[int, ...], np.ndarray] = {}
    for image in images:
        brightest[image.shape] = np.maximum(brightest.get(image.shape, 0), image)
    frames = {shape: maximum_filter(image.max(axis=2) <= BLACK, 3) for shape, image in brightest.items()}
    return [
        Thumbnail(photo, camera, image / np.float32(255), frames[image.shape])
        for photo, camera, image in zip(photos, cameras, images, strict=True)
    ]


def resized(image: np.ndarray, camera: Camera) -> np.ndarray:
    method = cv2.INTER_AREA if camera.width < image.shape[1] else cv2.INTER_LINEAR
    return cv2.resize(image, (camera.width, camera.height), interpolation=method)


def _widened(mask: np.ndarray) -> np.ndarray:
    return maximum_filter(mask, 2 * _MARGIN + 1)


def _filled(image: np.ndarray, is_known: np.ndarray, halvings: int) -> np.ndarray:
    """The known pixels, blurred by so many halvings, and carried on smoothly into the others."""
    levels = [torch.from_numpy(np.dstack([image * is_known[..., None], is_known])).permute(2, 0, 1)[None]]
    while max(levels[-1].shape[2:]) > 1:
        levels.append(avg_pool2d(levels[-1], 2, ceil_mode=True))
    result = levels[-1][:, :3] / levels[-1][:, 3:].clamp(min=1e-6)
    for level in reversed(levels[halvings:-1]):
        result = level[:, :3] + (1 - level[:, 3:]) * interpolate(result, level.shape[2:], mode="bilinear")
    return interpolate(result, image.shape[:2], mode="bilinear")[0].permute(1, 2, 0).numpy()
