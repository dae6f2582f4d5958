"""The pixels of each photo that are worth training on, and what lies behind the subject in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from PIL import Image
from scipy.ndimage import maximum_filter
from torch import Tensor
from torch.nn.functional import avg_pool2d, interpolate

from plantcept_photos.scene import Camera, Photo
from plantcept_photos.splatting.blending import TILE
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.rasteriser import rasterise
from plantcept_photos.splatting.tiles import Tiles, zoomed

_SKETCH = 100_000  # pixels of the small images in which outlines and backdrops are worked out
_MARGIN = 4  # around the subject, in those pixels: room to grow into
_SMOOTHING = 3  # halvings of a backdrop's correction, so that it cannot hide an organ that is still missing


@dataclass(frozen=True)
class View:
    tiles: Tiles
    target: Tensor  # tiles x 3 x PIXELS, uint8, as is the next
    backdrop: Tensor


def wide_views(photos: Sequence[Photo], pixels: int) -> list[View]:
    """All that each photo shows of the unit ball, in about so many pixels."""
    outlines = [_ball(_sketch(photo.camera)) for photo in photos]
    zoom = _zoom(photos, outlines, pixels)
    return [
        _view(photo, zoom, outline, _still(photo, _small(photo), np.zeros_like(outline)))
        for photo, outline in zip(photos, outlines, strict=True)
    ]


def close_views(photos: Sequence[Photo], subject: Gaussians, room: Gaussians, pixels: int) -> list[View]:
    """The subject's surroundings, in front of a picture of the room that is made to match the rest of the photo."""
    outlines = [outline(subject, photo.camera) for photo in photos]
    zoom = _zoom(photos, outlines, pixels)
    views = []
    for photo, covered in zip(photos, outlines, strict=True):
        image, drawn = _small(photo), _drawn(room, photo.camera)
        backdrop = drawn[..., :3] + drawn[..., 3:] * _still(photo, image, covered)
        views.append(_view(photo, zoom, covered, backdrop + _filled(image - backdrop, ~covered, _SMOOTHING)))
    return views


def outline(gaussians: Gaussians, camera: Camera) -> np.ndarray:
    """A small mask of what they cover, with a margin."""
    return maximum_filter(_drawn(gaussians, camera)[..., 3] < 0.85, 2 * _MARGIN + 1)


def tiles_over(mask: np.ndarray, camera: Camera) -> Tiles:
    lines, columns = Tiles.whole(camera).chosen.shape
    line = (np.arange(lines) + 0.5) * TILE * mask.shape[0] / camera.height
    column = (np.arange(columns) + 0.5) * TILE * mask.shape[1] / camera.width
    return Tiles(camera, mask.take(line.astype(int), axis=0, mode="clip").take(column.astype(int), axis=1, mode="clip"))


def _view(photo: Photo, zoom: float, mask: np.ndarray, backdrop: np.ndarray) -> View:
    camera = zoomed(photo.camera, zoom)
    tiles = tiles_over(mask, camera)
    tiles.chosen[camera.height // TILE :] = tiles.chosen[:, camera.width // TILE :] = False  # they overhang
    images = photo.image, (255 * backdrop.clip(0, 1)).round().astype(np.uint8)
    return View(tiles, *(torch.from_numpy(tiles.cut(_resized(image, camera))) for image in images))


def _zoom(photos: Sequence[Photo], masks: Sequence[np.ndarray], pixels: int) -> float:
    areas = [mask.mean() * photo.camera.width * photo.camera.height for photo, mask in zip(photos, masks, strict=True)]
    return float(np.sqrt(pixels / max(np.mean(areas), pixels)))


def _sketch(camera: Camera) -> Camera:
    return zoomed(camera, min(np.sqrt(_SKETCH / (camera.width * camera.height)), 1))


def _small(photo: Photo) -> np.ndarray:
    return _resized(photo.image, _sketch(photo.camera)) / np.float32(255)


def _resized(image: np.ndarray, camera: Camera) -> np.ndarray:
    method = Image.Resampling.BOX if camera.width < image.shape[1] / 2 else Image.Resampling.HAMMING
    return np.asarray(Image.fromarray(image).resize((camera.width, camera.height), method))


def _drawn(gaussians: Gaussians, camera: Camera) -> np.ndarray:
    tiles = Tiles.whole(_sketch(camera))
    return tiles.paste(rasterise(gaussians, tiles).numpy())


def _ball(camera: Camera) -> np.ndarray:
    """The pixels whose rays pass through the unit ball."""
    x = (np.arange(camera.width) + 0.5 - camera.principal[0]) / camera.focal[0]
    y = (np.arange(camera.height)[:, None] + 0.5 - camera.principal[1]) / camera.focal[1]
    centre = camera.translation
    along = (x * centre[0] + y * centre[1] + centre[2]) / np.sqrt(x * x + y * y + 1)
    return centre @ centre - along.clip(0) ** 2 < 1


def _still(photo: Photo, image: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """What lies behind all Gaussians: a turntable's still background, or else the photo's usual colour."""
    if photo.moving is None:
        return np.broadcast_to(np.median(image[::8, ::8], axis=(0, 1)), image.shape)
    return _filled(image, ~(covered | (_resized(np.uint8(255) * photo.moving, _sketch(photo.camera)) > 0)), 0)


def _filled(image: np.ndarray, is_known: np.ndarray, halvings: int) -> np.ndarray:
    """The known pixels, blurred by so many halvings, and carried on smoothly into the others."""
    levels = [torch.from_numpy(np.dstack([image * is_known[..., None], is_known])).permute(2, 0, 1)[None]]
    while max(levels[-1].shape[2:]) > 1:
        levels.append(avg_pool2d(levels[-1], 2, ceil_mode=True))
    result = levels[-1][:, :3] / levels[-1][:, 3:].clamp(min=1e-6)
    for level in reversed(levels[halvings:-1]):
        result = level[:, :3] + (1 - level[:, 3:]) * interpolate(result, level.shape[2:], mode="bilinear")
    return interpolate(result, image.shape[:2], mode="bilinear")[0].permute(1, 2, 0).numpy()
