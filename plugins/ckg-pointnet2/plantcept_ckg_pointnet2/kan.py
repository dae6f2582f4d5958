"""The FastKAN layer (Li 2024): a learned function of one variable for each input and output."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import BatchNorm, Linear, group, offsets

_GRID_END = 2.0


def radial_basis(values: Tensor, count: int) -> Tensor:
    """For N x C values, N x (`count` * C): Gaussians at even steps from -2 to 2, each as wide as a step."""
    step = 2 * _GRID_END / (count - 1)
    # With the points last, every operation runs along a long axis.
    return _Gaussians.apply(((values + _GRID_END) / step).T.contiguous(), count).flatten(0, 1).T


class FastKAN(nn.Module):
    """A linear map of radial basis functions of the normalised input, plus one of the input's SiLU."""

    def __init__(self, in_channels: int, out_channels: int, bases: int) -> None:
        super().__init__()
        if bases < 2:
            raise ValueError("FastKAN needs at least 2 bases")
        self.bases, self.norm = bases, BatchNorm(in_channels)
        self.base = Linear(in_channels, out_channels, bias=False)
        self.spline = Linear(bases * in_channels, out_channels, bias=False)
        nn.init.trunc_normal_(self.spline.weight, std=0.1)

    def forward(self, feat: Tensor) -> Tensor:
        return self.spline(radial_basis(self.norm(feat), self.bases), self.base(F.silu(feat)))


class GroupKAN(nn.Module):
    """FastKAN of [p_j - p_i, f_j] for each member j of each group i, with the groups' rows one after another.

    It is a sum over its inputs, so the features' part is computed for each point once, before grouping.
    """

    def __init__(self, in_channels: int, out_channels: int, bases: int, unit: float) -> None:
        super().__init__()
        self.unit = unit
        self.of_offsets, self.of_feat = FastKAN(3, out_channels, bases), FastKAN(in_channels, out_channels, bases)

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:
        from_offsets = self.of_offsets(offsets(point, rows, centres).flatten(0, 1) / self.unit)
        return from_offsets + group(self.of_feat(point.feat), rows).flatten(0, 1)


class _Gaussians(torch.autograd.Function):
    """exp(-(x - g)²) for g from 0 to `count` - 1. Autograd would make several more tensors of that size."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, count: int) -> Tensor:
        ctx.grid = torch.arange(count, dtype=values.dtype, device=values.device)
        # Far from a centre, the floor keeps results out of the denormal numbers, which a CPU is slow with.
        bases = (values - ctx.grid[:, None, None]).square_().clamp_(max=30).neg_().exp_()
        ctx.save_for_backward(values, bases)
        return bases

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        values, bases = ctx.saved_tensors
        weighted = grad * bases
        return 2 * (torch.tensordot(ctx.grid, weighted, 1) - values * weighted.sum(dim=0)), None
