"""X-Conv: a learned matrix weighs and orders a point's neighbours, and an ordinary convolution reads them."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from plantcept.nn import BatchNorm, Linear, group, product


class ELU(nn.Module):
    """`nn.ELU` by way of `exp`, which takes a CPU a tenth of the time of `expm1`."""

    def forward(self, feat: Tensor) -> Tensor:
        return _ELU.apply(feat)


class _ELU(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor) -> Tensor:
        slope = feat.clamp(-30, 0).exp_()  # the floor keeps it out of the denormal numbers
        ctx.save_for_backward(slope)
        return feat.relu().add_(slope).sub_(1)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Tensor:
        return grad * ctx.saved_tensors[0]


def activation(channels: int) -> list[nn.Module]:
    """PointCNN normalises after it activates."""
    return [ELU(), BatchNorm(channels)]


def dense(*widths: int) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [Linear(before, after, bias=False), *activation(after)]
    return nn.Sequential(*layers)


class ColumnMaps(nn.Module):
    """Each column of a flattened K x K matrix goes through a map of its own, and becomes a row of the next matrix."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(size, size, size) / size**0.5)  # row, column, output

    def forward(self, matrix: Tensor) -> Tensor:
        # One product with a matrix that is mostly zeros is quicker than K narrow ones.
        return product(matrix, torch.diag_embed(self.weight.mT, dim1=1, dim2=2).flatten(2).flatten(0, 1))


class SeparableConv(nn.Module):
    """M x K x C to M x `out_channels`: each channel's K values give `multiplier` values, and a dense layer follows."""

    def __init__(self, in_channels: int, out_channels: int, size: int, multiplier: int) -> None:
        super().__init__()
        self.depthwise = nn.Parameter(torch.randn(multiplier, size, in_channels) / size**0.5)
        self.pointwise = dense(multiplier * in_channels, out_channels)

    def forward(self, feat: Tensor) -> Tensor:
        return self.pointwise(torch.cat([(feat * kernel).sum(dim=1) for kernel in self.depthwise], dim=1))


class XConv(nn.Module):
    """A separable convolution of X [lifted offsets, features] over `size` neighbours, X coming from the offsets."""

    def __init__(self, in_channels: int, out_channels: int, size: int, lifted: int, multiplier: int = 1) -> None:
        super().__init__()
        self.lift = dense(3, lifted, lifted)
        self.transform = nn.Sequential(
            nn.Flatten(),
            *dense(3 * size, size**2),
            ColumnMaps(size),
            *activation(size**2),
            ColumnMaps(size),
            last := BatchNorm(size**2),
            nn.Unflatten(1, (size, size)),
        )
        # X starts near the identity. A random one scrambles the neighbours until it has been learned.
        with torch.no_grad():
            last.weight.fill_(0.5 / size)
            last.bias.copy_(torch.eye(size).flatten())
        self.conv = SeparableConv(lifted + in_channels, out_channels, size, multiplier)

    def forward(self, feat: Tensor, rows: Tensor, offset: Tensor) -> Tensor:
        """`rows` (M x K) are each query's neighbours, nearest first, and `offset` (M x K x 3) is where they lie."""
        return self.conv(product(self.transform(offset), torch.cat([self.lift(offset), group(feat, rows)], dim=2)))
