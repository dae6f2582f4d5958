"""Placed photos, as every dense method takes them."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Camera:
    """A pinhole in COLMAP's convention: x right, y down, z ahead, and the first pixel's centre at (0.5, 0.5)."""

    width: int
    height: int
    focal: np.ndarray  # fx and fy, in pixels
    principal: np.ndarray
    rotation: np.ndarray  # from the scene to the camera
    translation: np.ndarray

    @property
    def position(self) -> np.ndarray:
        return -self.translation @ self.rotation

    def project(self, coord: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's place in the image, and its depth."""
        local = coord @ self.rotation.T + self.translation
        return local[:, :2] / local[:, 2:] * self.focal + self.principal, local[:, 2]

    def shows(self, coord: np.ndarray) -> np.ndarray:
        """Which points are in the frame, hidden or not."""
        pixels, depths = self.project(coord)
        return (depths > 0) & ((pixels > 0) & (pixels < (self.width, self.height))).all(axis=1)

    def resized(self, width: int, height: int) -> Camera:
        """The same view with so many pixels."""
        ratio = np.array([width / self.width, height / self.height])
        return replace(self, width=width, height=height, focal=self.focal * ratio, principal=self.principal * ratio)


@dataclass(frozen=True)
class Photo:
    name: str
    image: np.ndarray  # height x width x 3, uint8, free of lens distortion
    camera: Camera
    seen: np.ndarray  # the rows of `Scene.points` that were matched in it
    moving: np.ndarray | None = None  # on a turntable, the pixels that are not still background
    mask: np.ndarray | None = None  # the pixels that the user's mask shows

    def colors_at(self, coord: np.ndarray) -> np.ndarray:
        """The pixel that each point falls on, or the nearest."""
        last = self.camera.width - 1, self.camera.height - 1
        columns, rows = self.camera.project(coord)[0].clip(0, last).astype(int).T
        return self.image[rows, columns]


@dataclass(frozen=True)
class Scene:
    """The subject, with its pot and any reference, lies in the unit ball, and +z is roughly up."""

    photos: Sequence[Photo]
    points: np.ndarray  # the sparse matches, those of the room included
    colors: np.ndarray  # in 0-1

    def digest(self) -> str:
        """It tells whether work that was kept is that of this very scene."""
        digest = hashlib.sha256(self.points.tobytes())
        for photo in self.photos:
            for values in (photo.image, *astuple(photo.camera), False if photo.moving is None else photo.moving):
                digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Similarity:
    """A change of frame: turn, scale, then shift."""

    rotation: np.ndarray
    scale: float
    translation: np.ndarray

    def __call__(self, coord: np.ndarray) -> np.ndarray:
        return self.scale * coord @ self.rotation.T + self.translation

    def moved(self, camera: Camera) -> Camera:
        rotation = camera.rotation @ self.rotation.T
        return replace(camera, rotation=rotation, translation=-rotation @ self(camera.position))
