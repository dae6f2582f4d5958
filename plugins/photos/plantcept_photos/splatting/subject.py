"""Tells the subject, which deserves detail, from the room around it and the ground under it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

_THICKNESS = 0.02  # of the ground, in radii of the subject
_REACH = 3.0  # how far out the ground is looked for
_STEEPEST = np.cos(np.radians(35))
_FEWEST = 30
_TRIALS = 500


@dataclass(frozen=True)
class Bounds:
    """The unit ball, less the ground and all below it."""

    up: np.ndarray
    level: float  # of the ground along `up`

    @classmethod
    def around(cls, points: np.ndarray) -> Bounds:
        """Only a plane that goes on outside the ball counts as ground, and so no rosette or soil is taken for it."""
        radius = np.linalg.norm(points, axis=1)
        inside, outside = points[radius < 1][:5000], points[(radius > 1) & (radius < _REACH)][:5000]
        best, most = cls(np.array([0.0, 0.0, 1.0]), -2.0), max(_FEWEST, len(outside) / 4)
        if len(outside) < _FEWEST:
            return best
        for first, second, third in np.random.default_rng(0).choice(outside, (_TRIALS, 3)):
            normal = np.cross(second - first, third - first)
            if abs(normal[2]) <= _STEEPEST * np.linalg.norm(normal):
                continue
            up = normal / np.copysign(np.linalg.norm(normal), normal[2])
            count = np.sum(np.abs((outside - first) @ up) < _THICKNESS / 2)
            if count > most and np.sum((inside - first) @ up < -_THICKNESS) < 0.03 * len(inside):
                best, most = cls(up, float(first @ up)), count
        return best

    def hold(self, position: Tensor) -> Tensor:
        return (position.norm(dim=1) < 1.1) & (self._height(position) > _THICKNESS)

    def is_ground(self, position: Tensor) -> Tensor:
        return self._height(position).abs() <= _THICKNESS

    def _height(self, position: Tensor) -> Tensor:
        return position @ torch.tensor(self.up).to(position) - self.level
