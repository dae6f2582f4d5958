"""The Gaussians that training starts from."""

from __future__ import annotations

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from scipy.special import logit

from plantcept_photos.scene import Scene
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.subject import Bounds

_MOST_MATCHES = 3000  # of the subject, and as many of the room
_SCATTERED = 3000
_FAR = 2000
_GROUND_SPACING = 0.04
_LARGEST = 0.02  # a match's size, as a share of its distance from the nearest camera


def seeds(scene: Scene, bounds: Bounds) -> Gaussians:
    """One on each match; faint ones all over the ball, for organs without any; and a far sphere for plain walls."""
    rng = np.random.default_rng(0)
    cameras = np.array([photo.camera.position for photo in scene.photos])
    is_subject = bounds.hold(torch.tensor(scene.points)).numpy()
    rows = np.concatenate([rng.permutation(np.flatnonzero(side))[:_MOST_MATCHES] for side in (is_subject, ~is_subject)])
    matches = scene.points[rows]
    spacing = KDTree(matches).query(matches, [2, 3, 4])[0].mean(axis=1)
    size = np.minimum(spacing / 2, _LARGEST * KDTree(cameras).query(matches)[0]).clip(1e-3)
    gaussians = _balls(matches, size, 0.3, scene.colors[rows])

    scattered = _sphere(_SCATTERED) * rng.random((_SCATTERED, 1)) ** (1 / 3)
    gaussians = gaussians.join(_coloured_balls(scene, scattered[bounds.hold(torch.tensor(scattered))], 0.015, 0.05))
    gaussians = gaussians.join(_ground(scene, bounds))
    if all(photo.moving is None for photo in scene.photos):
        radius = 3 * np.linalg.norm(cameras, axis=1).max()
        gaussians = gaussians.join(_coloured_balls(scene, radius * _sphere(_FAR), 2.5 * radius / _FAR**0.5, 0.9))
    return gaussians


def _ground(scene: Scene, bounds: Bounds) -> Gaussians:
    """Opaque discs where the ground crosses the ball. Left to itself, a plain floor stays half transparent."""
    steps = np.arange(-1.2, 1.2, _GROUND_SPACING)
    turn = Rotation.align_vectors([bounds.up], [[0, 0, 1]])[0]
    position = turn.apply(np.stack(np.meshgrid(steps, steps, bounds.level), axis=-1).reshape(-1, 3))
    balls = _coloured_balls(scene, position[np.linalg.norm(position, axis=1) < 1.2], 0.7 * _GROUND_SPACING, 0.9)
    rotation = torch.tensor(turn.as_quat(), dtype=torch.float32).roll(1).repeat(balls.size, 1)
    return balls._replace(log_scale=balls.log_scale - torch.tensor([0, 0, 4]), rotation=rotation)


def _sphere(count: int) -> np.ndarray:
    z, angle = np.linspace(-1, 1, 2 * count + 1)[1::2], np.pi * (3 - np.sqrt(5)) * np.arange(count)
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z])


def _coloured_balls(scene: Scene, position: np.ndarray, size: float, opacity: float) -> Gaussians:
    """Those that some photo shows, in their mean colour."""
    total, count = np.zeros((len(position), 3)), np.zeros(len(position))
    for photo in scene.photos:
        shown = photo.camera.shows(position)
        total[shown] += photo.colors_at(position[shown]) / 255
        count += shown
    shown = count > 0
    return _balls(position[shown], np.full(shown.sum(), size), opacity, total[shown] / count[shown, None])


def _balls(position: np.ndarray, size: np.ndarray, opacity: float, color: np.ndarray) -> Gaussians:
    count = len(position)
    log_scale, rotation = np.log(size)[:, None].repeat(3, axis=1), np.tile([1, 0, 0, 0], (count, 1))
    columns = position, log_scale, rotation, np.full(count, logit(opacity)), color, np.zeros((count, 0, 3))
    return Gaussians(*(torch.tensor(values, dtype=torch.float32) for values in columns))
