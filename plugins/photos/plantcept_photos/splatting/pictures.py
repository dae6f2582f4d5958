"""What a fit shows from a camera: a picture, or a depth map."""

from __future__ import annotations

import numpy as np

from plantcept_photos.scene import Camera
from plantcept_photos.splatting.checkpoint import Splats
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.rasteriser import depth_and_opacity, rasterise
from plantcept_photos.splatting.tiles import Tiles

_SOLID = 0.5  # the opacity of a pixel that shows a surface
_FAR = 1e3


def picture(splats: Splats, camera: Camera) -> np.ndarray:
    """The subject in front of the room, as height x width x 3 in 0-1."""
    tiles = Tiles.whole(camera)
    subject, room = rasterise(splats.subject, tiles), rasterise(splats.room, tiles)
    return tiles.paste((subject[:, :3] + subject[:, 3:] * room[:, :3]).clamp(0, 1).numpy())


def depth_map(gaussians: Gaussians, camera: Camera) -> np.ndarray:
    """Pixels that show no surface are far away, so that they speak against what other views put there."""
    depth, opacity = depth_and_opacity(gaussians, Tiles.whole(camera))
    return np.where(opacity > _SOLID, depth, np.float32(_FAR))
