"""The parts of an image that are drawn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plantcept_photos.scene import Camera
from plantcept_photos.splatting.blending import PIXELS, TILE


@dataclass(frozen=True)
class Tiles:
    """Some of the tiles of one camera. Their pixels are kept as tiles x channels x PIXELS."""

    camera: Camera
    chosen: np.ndarray  # the grid of tiles, which may overhang the image at the right and the bottom

    @classmethod
    def whole(cls, camera: Camera) -> Tiles:
        return cls(camera, np.ones((-(-camera.height // TILE), -(-camera.width // TILE)), bool))

    @cached_property
    def slots(self) -> np.ndarray:
        """The grid, with the number of each chosen tile and -1 elsewhere."""
        return np.where(self.chosen, self.chosen.cumsum().reshape(self.chosen.shape) - 1, -1).astype(np.int32)

    @cached_property
    def corners(self) -> np.ndarray:
        """The centre of each tile's first pixel."""
        return np.ascontiguousarray(np.argwhere(self.chosen)[:, ::-1] * TILE + 0.5, np.float32)

    def cut(self, image: np.ndarray) -> np.ndarray:
        """The tiles of an image of height x width x channels, with zeros past its edge."""
        rows, columns = self.chosen.shape
        padded = np.pad(image, ((0, rows * TILE - image.shape[0]), (0, columns * TILE - image.shape[1]), (0, 0)))
        grid = padded.reshape(rows, TILE, columns, TILE, -1).transpose(0, 2, 4, 1, 3)
        return np.ascontiguousarray(grid[self.chosen].reshape(-1, image.shape[2], PIXELS))

    def paste(self, pixels: np.ndarray) -> np.ndarray:
        """The image that has these tiles, and zeros elsewhere."""
        (rows, columns), channels = self.chosen.shape, pixels.shape[1]
        image = np.zeros((rows, TILE, columns, TILE, channels), pixels.dtype)
        image.transpose(0, 2, 4, 1, 3)[self.chosen] = pixels.reshape(-1, channels, TILE, TILE)
        return image.reshape(rows * TILE, columns * TILE, channels)[: self.camera.height, : self.camera.width]


def zoomed(camera: Camera, zoom: float) -> Camera:
    """The same view with `zoom` times as many pixels each way."""
    return camera.resized(max(round(camera.width * zoom), 1), max(round(camera.height * zoom), 1))


def ray_slopes(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The x and y of each pixel's ray at depth 1, as a row and a column."""
    x, y = np.arange(camera.width) + 0.5, np.arange(camera.height)[:, None] + 0.5
    return (x - camera.principal[0]) / camera.focal[0], (y - camera.principal[1]) / camera.focal[1]
