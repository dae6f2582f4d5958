"""A set of anisotropic Gaussians."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor


class Gaussians(NamedTuple):
    """One row for each Gaussian, in float32, in the form in which it is optimised."""

    position: Tensor
    log_scale: Tensor  # of the standard deviation along each of its axes
    rotation: Tensor  # a quaternion of any length, w first
    logit: Tensor  # of the opacity
    color: Tensor  # the mean over all directions, in 0-1
    harmonics: Tensor  # N x (0, 3 or 8) x 3: the change of colour with the direction of view

    @property
    def size(self) -> int:
        return len(self.position)

    def take(self, rows: Tensor) -> Gaussians:
        return Gaussians(*(values.detach()[rows] for values in self))

    def join(self, other: Gaussians) -> Gaussians:
        return Gaussians(*(torch.cat(pair).detach() for pair in zip(self, other, strict=True)))

    def to(self, device: torch.device | str) -> Gaussians:
        return Gaussians(*(values.detach().to(device) for values in self))

    def with_degree(self, degree: int) -> Gaussians:
        """With spherical harmonics up to that degree; the new ones are zero."""
        missing = (degree + 1) ** 2 - 1 - self.harmonics.shape[1]
        return self._replace(harmonics=torch.nn.functional.pad(self.harmonics.detach(), (0, 0, 0, missing)))

    def coefficients(self) -> Tensor:
        """The colour as splat files and gsplat have it: the harmonics from degree 0 up, of its difference from grey."""
        return torch.cat([(self.color[:, None] - 0.5) * 2 * torch.pi**0.5, self.harmonics], dim=1)
