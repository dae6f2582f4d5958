"""Tells the subject, which deserves detail, from the room around it and the ground under it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from plantcept_photos.scene import Camera
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.tiles import ray_slopes

_RADIUS = 1.1  # a little more than the unit ball, so that what it cuts through is whole
_THICKNESS = 0.02  # of the ground
_FOOT = 0.06  # how far from the subject the ground may have taken on its colours
_REACH = 3.0  # how far out the ground is looked for
_STEEPEST = np.cos(np.radians(35))
_FEWEST, _MOST = 30, 5000  # points
_TRIALS = 500


@dataclass(frozen=True)
class Bounds:
    """The subject's ball, less the ground and all below it."""

    up: np.ndarray
    level: float  # of the ground along `up`; far below the ball if there is none

    @classmethod
    def around(cls, points: np.ndarray) -> Bounds:
        """Only a plane that goes on outside the ball counts as ground, and so no rosette or soil is taken for it."""
        rng, radius = np.random.default_rng(0), np.linalg.norm(points, axis=1)
        inside, outside = (
            rng.permutation(points[rows])[:_MOST] for rows in (radius < 1, (radius > 1) & (radius < _REACH))
        )
        ground = outside[:0]
        for first, second, third in rng.choice(outside, (_TRIALS * (len(outside) > 0), 3)):
            normal = np.cross(second - first, third - first)
            if abs(normal[2]) <= _STEEPEST * np.linalg.norm(normal):
                continue
            up = normal / np.copysign(np.linalg.norm(normal), normal[2])
            is_on = np.abs((outside - first) @ up) < _THICKNESS / 2
            if is_on.sum() > len(ground) and np.sum((inside - first) @ up < -_THICKNESS) < 0.03 * len(inside):
                ground = outside[is_on]
        if len(ground) < max(_FEWEST, len(outside) / 4):
            return cls(np.array([0.0, 0.0, 1.0]), -_REACH)
        up = np.linalg.eigh(np.cov(ground.T))[1][:, 0]
        up *= np.sign(up[2])
        return cls(up, float(ground.mean(axis=0) @ up))

    def hold(self, position: Tensor) -> Tensor:
        return (position.norm(dim=1) < _RADIUS) & (self._height(position) > _THICKNESS)

    def split(self, gaussians: Gaussians) -> tuple[Gaussians, Gaussians]:
        """The subject, down to its feet, and the room.

        Ground that a pot or a cube hides takes on its colour, which lets it stay transparent, so that is wiped off.
        """
        position, height = gaussians.position, self._height(gaussians.position)
        is_held, is_ground = self.hold(position), height.abs() <= _THICKNESS
        solid = KDTree(position[is_held & (gaussians.logit > 0)].numpy())
        is_near = torch.from_numpy(solid.query(position.numpy(), distance_upper_bound=_FOOT)[0] < _FOOT)
        is_subject = is_held | (is_ground & is_near & (height > _THICKNESS / 4))
        color, is_wiped = gaussians.color.clone(), is_near & ~is_subject & (height <= _THICKNESS)
        if (is_ground & ~is_near).any():
            color[is_wiped] = color[is_ground & ~is_near].median(dim=0).values
        return gaussians.take(is_subject), gaussians._replace(color=color).take(~is_subject)

    def ground_depth(self, camera: Camera) -> np.ndarray:
        """Each pixel's depth on the ground's plane; not positive where it looks above the horizon."""
        (x, y), normal = ray_slopes(camera), camera.rotation @ self.up
        with np.errstate(divide="ignore"):
            return (self.level - camera.position @ self.up) / (x * normal[0] + y * normal[1] + normal[2])

    def _height(self, position: Tensor) -> Tensor:
        return position @ torch.tensor(self.up).to(position) - self.level
