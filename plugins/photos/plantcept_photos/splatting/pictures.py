"""What a fit shows from a camera: a picture, or a depth map."""

from __future__ import annotations

import cv2
import numpy as np

from plantcept_photos.scene import Camera
from plantcept_photos.splatting.checkpoint import Splats
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.rasteriser import depth_and_opacity, rasterise
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.tiles import Tiles

_FAINTEST = 0.2  # the opacity of a stalk that is thinner than a pixel
_FAR = 1e3


def picture(splats: Splats, camera: Camera) -> np.ndarray:
    """The subject in front of the room, as height x width x 3 in 0-1."""
    tiles = Tiles.whole(camera)
    subject, room = rasterise(splats.subject, tiles), rasterise(splats.room, tiles)
    return tiles.paste((subject[:, :3] + subject[:, 3:] * room[:, :3]).clamp(0, 1).numpy())


def depth_map(subject: Gaussians, bounds: Bounds, camera: Camera) -> np.ndarray:
    """The subject before the ground's plane. The rest is far away, and so speaks against what other views put there."""
    depth, opacity = depth_and_opacity(subject, Tiles.whole(camera))
    edge, ground = cv2.dilate(opacity, np.ones((5, 5), np.uint8)) / 2, bounds.ground_depth(camera)
    behind = np.where(ground > 0, ground.clip(max=_FAR), _FAR).astype(np.float32)
    return np.where(opacity > np.maximum(edge, _FAINTEST), np.minimum(depth, behind), behind)
