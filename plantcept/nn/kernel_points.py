"""The rigid kernel point convolution (Thomas et al. 2019)."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn

from plantcept.nn.dense import Linear
from plantcept.ops.point_conv.kernel_sums import kernel_sums
from plantcept.point import Point

_SHELL, _NOISE = 0.66, 0.01  # shares of the radius
_RING_HEIGHT = 0.4554  # at which 14 points on a unit sphere repel each other least


class KPConv(nn.Module):
    """The sum, over a ball's members j and 15 kernel points m, of max(0, 1 - |p_j - p_i - x_m| / influence) f_j W_m.

    Each layer turns and jitters its kernel points at random, and saves them with its weights.
    """

    kernel: Tensor

    def __init__(self, in_channels: int, out_channels: int, radius: float, influence: float) -> None:
        super().__init__()
        self.influence = influence
        kernel = _SHELL * _spread_points() @ torch.linalg.qr(torch.randn(3, 3)).Q
        self.register_buffer("kernel", radius * (kernel + _NOISE * torch.randn_like(kernel)))
        self.linear = Linear(len(kernel) * in_channels, out_channels, bias=False)  # the W_m, side by side

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:
        """One row for each of `centres`, whose `rows` are a ball query's."""
        return self.linear(kernel_sums(point, rows, centres, self.kernel, self.influence).flatten(1))


def _spread_points() -> Tensor:
    """The centre, and 14 points as repulsion leaves them on the unit sphere: two poles and two staggered hexagons."""
    height = torch.tensor([_RING_HEIGHT, -_RING_HEIGHT] * 6 + [1, -1])
    angle, reach = torch.arange(14) * math.pi / 6, (1 - height**2).sqrt()
    return torch.cat([torch.zeros(1, 3), torch.stack([reach * angle.cos(), reach * angle.sin(), height], dim=1)])
