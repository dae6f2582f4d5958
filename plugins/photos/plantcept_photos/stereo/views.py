"""Photos in the form that `patch_match` takes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image

from plantcept_photos.scene import Camera, Photo, Scene
from plantcept_photos.stereo.patch_match import STRIDE

_MOST_PIXELS = 2_000_000
NEAREST_DEPTH = 0.2  # for a camera inside the ball


@dataclass(frozen=True)
class View:
    image: np.ndarray
    camera: Camera
    intrinsics: np.ndarray  # to the pixels of `image`, whose centres are whole numbers

    @classmethod
    def of(cls, photo: Photo, scene: Scene, *, halved: bool) -> View:
        size = working_size(photo.camera) // (2 if halved else 1)
        camera = photo.camera.resized(*size)
        levels = (np.outer(_gains(photo, scene), np.arange(256)) + 0.5).clip(0, 255).astype(int)
        resized = Image.fromarray(photo.image).resize(tuple(size), Image.Resampling.BILINEAR)
        light, blue, red = resized.point(levels.ravel().tolist()).convert("YCbCr").split()
        image = np.array(Image.merge("RGBA", (light, light.crop((0, 1, light.width, light.height + 1)), blue, red)))
        intrinsics = np.diag([*camera.focal, 1])
        intrinsics[:2, 2] = camera.principal - 0.5
        return cls(image, photo.camera, intrinsics)

    @property
    def cells(self) -> tuple[int, int]:
        return len(self.image) // STRIDE, self.image.shape[1] // STRIDE

    def warp_to(self, source: View) -> np.ndarray:
        turn = source.camera.rotation @ self.camera.rotation.T
        shift = source.camera.translation - turn @ self.camera.translation
        return source.intrinsics @ np.c_[turn @ np.linalg.inv(self.intrinsics), shift]

    def spans(self) -> np.ndarray:
        """The least and greatest inverse depth of the unit ball along each cell's ray. They are equal if it misses."""
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics
        rows, columns = np.ogrid[: self.cells[0], : self.cells[1]]
        x, y, centre = (STRIDE * columns - cx) / fx, (STRIDE * rows - cy) / fy, self.camera.translation
        squared, ahead = x**2 + y**2 + 1, x * centre[0] + y * centre[1] + centre[2]
        half = np.sqrt((ahead**2 - squared * (centre @ centre - 1)).clip(0))
        return 1 / (np.dstack([ahead + half, ahead - half]) / squared[..., None]).clip(NEAREST_DEPTH)


def working_size(camera: Camera) -> np.ndarray:
    """The width and height at which a photo is matched. Half of each is still a whole number of cells."""
    size = np.array([camera.width, camera.height])
    return (size * min(np.sqrt(_MOST_PIXELS / size.prod()), 1) / (2 * STRIDE)).round().astype(int) * 2 * STRIDE


def stacked(views: list[View]) -> np.ndarray:
    """The images in one array, padded with black."""
    images = np.zeros((len(views), *np.max([view.image.shape for view in views], axis=0)), np.uint8)
    for image, view in zip(images, views, strict=True):
        image[: len(view.image), : view.image.shape[1]] = view.image
    return images


def _gains(photo: Photo, scene: Scene) -> np.ndarray:
    """What undoes the photo's own exposure and white balance."""
    if not len(photo.seen):
        return np.ones(3)
    return np.median((255 * scene.colors[photo.seen] + 1) / (photo.colors_at(scene.points[photo.seen]) + 1.0), axis=0)
