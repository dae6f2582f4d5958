"""PointConv (Wu et al. 2019), whose filters are an MLP of each neighbour's offset. Offsets are in `unit`s."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.nn import (
    BatchNorm,
    GroupLinear,
    Linear,
    MLPTail,
    ball_query,
    group,
    is_padding,
    knn,
    mlp,
    offsets,
    product,
)


def density(point: Point, radius: float, variance: float, members: int) -> Tensor:
    """The mean of a Gaussian over the ball around each point, up to a constant factor."""
    rows = ball_query(point, radius, members)
    real = ~is_padding(rows)
    offset = offsets(point, rows)
    return (torch.exp(torch.linalg.vecdot(offset, offset) / (-2 * variance)) * real).sum(dim=1) / real.sum(dim=1)


class PointConv(nn.Module):
    """A linear map of the sum of s_j h_j w_j^T over the neighbours.

    h is an MLP of [offset, features], w one of the offset, and s one of the inverse density.
    """

    def __init__(
        self, in_channels: int, widths: Sequence[int], filters: int, neighbours: int, unit: float, variance: float
    ) -> None:
        super().__init__()
        *hidden, out_channels = widths
        self.neighbours, self.unit, self.variance = neighbours, unit, variance
        self.first = GroupLinear(in_channels, hidden[0], unit)
        self.rest = MLPTail(hidden)
        self.filters = mlp(3, filters)
        self.scale = nn.Sequential(*mlp(1, 16), *mlp(16, 1, slope=1), nn.Sigmoid())
        self.out = mlp(hidden[-1] * filters, out_channels)

    def forward(self, point: Point, centres: Point) -> Point:
        rows = knn(point, self.neighbours, centres)
        sparsity = 1 / density(point, self.unit, self.variance, 4 * self.neighbours)[rows, None]
        scale = self.scale(sparsity / sparsity.amax(dim=1, keepdim=True))
        weight = self.filters(offsets(point, rows, centres) / self.unit) * scale
        return centres.with_feat(self.out(product(weight.mT, self.rest(self.first(point, rows, centres))).flatten(1)))


class DepthwisePointConv(nn.Module):
    """The sum over the neighbours of [offset, features], times a weight for each channel that the offset gives."""

    def __init__(self, in_channels: int, filters: int) -> None:
        super().__init__()
        self.filters = mlp(3, filters)
        self.for_offset, self.for_feat = Linear(filters, 3), Linear(filters, in_channels)
        self.norm = BatchNorm(3 + in_channels, slope=0)

    def forward(self, feat: Tensor, rows: Tensor, offset: Tensor) -> Tensor:
        filters = self.filters(offset)
        parts = self.for_offset(filters) * offset, self.for_feat(filters) * group(feat, rows)
        return self.norm(torch.cat([part.sum(dim=1) for part in parts], dim=1))
