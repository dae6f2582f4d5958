"""Takes the distortion out of photos."""

from __future__ import annotations

import cv2
import numpy as np

from plantcept_photos.colmap import pycolmap
from plantcept_photos.frames import resized_mask
from plantcept_photos.scene import Camera

_GRID = 8  # pixels between the rays that are traced


class Lens:
    """A COLMAP camera of any model, for images of `size`, and the pinhole that sees no blank border in them."""

    def __init__(self, camera: pycolmap.Camera, size: tuple[int, int]) -> None:
        self._real = pycolmap.Camera(model=camera.model, width=camera.width, height=camera.height, params=camera.params)
        self._real.rescale(*size)
        ideal = pycolmap.undistort_camera(pycolmap.UndistortCameraOptions(max_scale=1.0), self._real)
        self._size = ideal.width, ideal.height
        self._focal, self._principal = np.split(np.array(ideal.params), 2)

    def camera(self, pose: pycolmap.Rigid3d) -> Camera:
        return Camera(*self._size, self._focal, self._principal, pose.rotation.matrix(), np.array(pose.translation))

    def corrected(self, image: np.ndarray, *masks: np.ndarray | None) -> tuple[np.ndarray, list[np.ndarray | None]]:
        """The masks may have any size."""
        sources = self._sources()

        def remapped(pixels: np.ndarray, interpolation: int) -> np.ndarray:
            return cv2.remap(pixels, sources, None, interpolation, borderMode=cv2.BORDER_REPLICATE)

        sized = (None if mask is None else resized_mask(mask, image.shape[1::-1]) for mask in masks)
        corrected = [None if mask is None else remapped(mask, cv2.INTER_NEAREST) > 0 for mask in sized]
        return remapped(image, cv2.INTER_CUBIC), corrected

    def _sources(self) -> np.ndarray:
        """Where each pixel is in the real image. The grid overhangs by a cell, since resizing does not extrapolate."""
        width, height = self._size
        grid = np.stack(np.meshgrid(*((np.arange(side // _GRID + 3) - 0.5) * _GRID for side in self._size)), axis=2)
        rays = (grid.reshape(-1, 2) - self._principal) / self._focal
        real = np.asarray(self._real.img_from_cam(np.c_[rays, np.ones(len(rays))])).reshape(grid.shape) - 0.5
        return cv2.resize(real.astype(np.float32), None, fx=_GRID, fy=_GRID)[_GRID:, _GRID:][:height, :width]
