"""Draws a setting through a lens."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter

from plantcept.simulate import heading
from plantcept_photos.scene import Camera
from plantcept_photos.simulated.rays import NOISE, nearest_faces, shade
from plantcept_photos.simulated.setting import Setting

_TO_LAMP = heading(40, 55)[0]
_LAMP_DISTANCE = 6  # in radii of the subject
_SHADOW_PIXELS = 128
_PENUMBRA = 2.0  # in rays of the lamp


def looking_at(target: np.ndarray, position: np.ndarray, width: int, height: int, focal: float) -> Camera:
    ahead = (target - position) / np.linalg.norm(target - position)
    right = np.cross(ahead, (0, 0, 1))
    right /= np.linalg.norm(right)
    rotation = np.array([right, np.cross(ahead, right), ahead])
    return Camera(width, height, np.full(2, focal), np.array([width, height]) / 2, rotation, -rotation @ position)


class Lens:
    """Two by two rays for each pixel. A ray at radius r lands at r (1 + distortion r^2)."""

    def __init__(self, camera: Camera, distortion: float = 0.0) -> None:
        self.distortion = distortion
        places = np.stack(np.meshgrid(np.arange(2 * camera.width), np.arange(2 * camera.height)), axis=-1)
        landed = (((places + 0.5) / 2 - camera.principal) / camera.focal).astype(np.float32)
        squared, shrink = (landed**2).sum(axis=2, keepdims=True), np.float32(1)
        for _ in range(5):
            shrink = 1 / (1 + distortion * squared * shrink**2)
        self.rays = landed * shrink

    def cast(self, triangles: np.ndarray, camera: Camera) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each ray's face and inverse depth, and the faces' planes. All faces must be ahead of the camera."""
        local = triangles @ camera.rotation.T + camera.translation
        planes = np.cross(local[:, [1, 2, 0]], local[:, [2, 0, 1]])
        volumes = (planes[:, 0] * local[:, 0]).sum(axis=1)
        flat = local[..., :2] / local[..., 2:]
        places = 2 * (flat * (1 + self.distortion * (flat**2).sum(axis=2, keepdims=True)) * camera.focal)
        places += 2 * camera.principal
        bow = 1 + np.abs(self.distortion) * np.ptp(places, axis=1).max(axis=1, keepdims=True) / 2
        boxes = np.hstack([places.min(axis=1) - bow, places.max(axis=1) + bow]).astype(np.int32)
        boxes = boxes.clip(0, 2 * self.rays.shape[1::-1])
        is_seen = np.abs(volumes) > 1e-6
        planes = (planes / np.where(is_seen, volumes, 1)[:, None, None]).astype(np.float32)
        faces, nearness = nearest_faces(self.rays, planes, boxes * is_seen[:, None])
        return faces, nearness, planes


class Renderer:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        mesh = setting.mesh
        self.triangles = mesh.vertices[mesh.faces]
        corners = self.triangles, setting.corner_normals(), mesh.color[mesh.faces]
        self._surface = (*(np.ascontiguousarray(each.swapaxes(1, 2)) for each in corners), setting.materials)

    def image(self, camera: Camera, lens: Lens, turn: np.ndarray) -> np.ndarray:
        """In 0-1. `turn` leads from the room, where the lamp is, to the setting, which a turntable turns."""
        faces, _, planes = lens.cast(self.triangles, camera)
        to_room, eye = turn.T @ camera.rotation.T, tuple(turn.T @ camera.position)
        room = to_room, eye, self.setting.floor, self.setting.radius, np.ascontiguousarray(turn)
        surface = (*self._surface, tuple(camera.position))
        return shade(lens.rays, faces, planes, surface, room, self._lamp(turn @ _TO_LAMP), NOISE)

    def _lamp(self, towards: np.ndarray) -> tuple[tuple, np.ndarray, np.ndarray]:
        """The way to the lamp, its projection, and the mean of depth and of its square around each of its rays."""
        centre, distance = self.setting.centre, _LAMP_DISTANCE * self.setting.radius
        focal = 0.4 * _SHADOW_PIXELS * _LAMP_DISTANCE
        lamp = looking_at(centre, centre + distance * towards, _SHADOW_PIXELS, _SHADOW_PIXELS, focal)
        depth = 1 / Lens(lamp).cast(self.triangles, lamp)[1].astype(float).clip(
            1 / (distance + 2 * self.setting.radius)
        )
        moments = gaussian_filter(np.dstack([depth, depth**2]), _PENUMBRA, axes=(0, 1))
        to_rays = np.array([[2 * focal, 0, _SHADOW_PIXELS - 0.5], [0, 2 * focal, _SHADOW_PIXELS - 0.5], [0, 0, 1]])
        return tuple(towards), to_rays @ np.c_[lamp.rotation, lamp.translation], moments
