"""The pixels of each photo that are worth training on, and what lies behind the Gaussians in them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from plantcept_photos.splatting.blending import TILE
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.thumbnails import BLACK, Thumbnail, resized
from plantcept_photos.splatting.tiles import Tiles, zoomed

_DISTINCT = 25  # of 255


@dataclass(frozen=True)
class View:
    tiles: Tiles
    target: Tensor  # tiles x 3 x PIXELS, uint8, as is the next
    backdrop: Tensor
    shown: Tensor  # tiles x 1 x PIXELS: false past the photo's edge and in a black frame
    solid: Tensor | None  # those well inside something that stands out from the room, once that is known


def wide_views(thumbnails: Sequence[Thumbnail], pixels: int) -> tuple[list[View], float]:
    """All that each photo shows of the unit ball, in at most about so many pixels; and the zoom which that takes."""
    views, zoom = _views(thumbnails, [(each.ball(), each.still(each.frame)) for each in thumbnails], pixels)
    return [replace(view, solid=None) for view in views], zoom


def close_views(
    thumbnails: Sequence[Thumbnail], subject: Gaussians, room: Gaussians, pixels: int
) -> tuple[list[View], float]:
    """As `wide_views`, but only the subject's surroundings, before a picture of the room."""
    return _views(thumbnails, [each.separate(subject, room) for each in thumbnails], pixels)


def _views(
    thumbnails: Sequence[Thumbnail], layers: Sequence[tuple[np.ndarray, np.ndarray]], pixels: int
) -> tuple[list[View], float]:
    area = np.mean(
        [mask.mean() * each.photo.image.size / 3 for each, (mask, _) in zip(thumbnails, layers, strict=True)]
    )
    zoom = float(np.sqrt(pixels / max(area, pixels)))
    return [_view(each, zoom, *layer) for each, layer in zip(thumbnails, layers, strict=True)], zoom


def _view(thumbnail: Thumbnail, zoom: float, mask: np.ndarray, backdrop: np.ndarray) -> View:
    camera = zoomed(thumbnail.photo.camera, zoom)
    lines, columns = Tiles.whole(camera).chosen.shape
    line = ((np.arange(lines) + 0.5) * TILE * mask.shape[0] / camera.height).astype(int)
    column = ((np.arange(columns) + 0.5) * TILE * mask.shape[1] / camera.width).astype(int)
    tiles = Tiles(camera, mask.take(line, axis=0, mode="clip").take(column, axis=1, mode="clip"))
    image, behind = (
        resized(thumbnail.photo.image, camera),
        resized((255 * backdrop.clip(0, 1) + 0.5).astype("u1"), camera),
    )
    contrast = cv2.erode(np.maximum.reduce(cv2.split(cv2.absdiff(image, behind))), np.ones((3, 3), "u1"))
    target, unframed = tiles.cut(image), tiles.cut(resized(np.uint8(255) * ~thumbnail.frame, camera)[..., None])
    shown = (unframed > 127) | (target.max(axis=1, keepdims=True) > 4 * BLACK)
    solid = shown & (tiles.cut(contrast[..., None]) > _DISTINCT)
    return View(tiles, *map(torch.from_numpy, (target, tiles.cut(behind), shown, solid)))
