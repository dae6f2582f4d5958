"""The blocks of CurveNet. A level has the keys that `with_graph` gives it."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import BatchNorm, GroupLinear, Linear, edge_geometry, group, interpolate, knn, mlp
from plantcept_curvenet.curves import SLOPE, CurveAggregation, CurveGrouping


def with_graph(level: Point, position: Tensor, neighbours: int, unit: float) -> Point:
    """Adds what the blocks of a level share.

    position  N x 3, in radii of the cloud
    graph     N x 1 + K, each point and its nearest others, over which curves walk
    near      N x K, the graph without its farthest
    geometry  N x K x 9, [p_i, p_j, p_j - p_i] for those, the offsets in `unit`s
    """
    graph = knn(level, neighbours + 1)
    near = graph[:, :-1].contiguous()
    geometry = edge_geometry(level, near, position, unit)[..., :9]
    return Point(level, position=position, graph=graph, near=near, geometry=geometry)


class Stem(nn.Module):
    """The maximum, over a point's neighbours, of one layer on [f_i, p_j - p_i, f_j]. Offsets are in `unit`s."""

    def __init__(self, in_channels: int, out_channels: int, unit: float) -> None:
        super().__init__()
        self.from_own = Linear(in_channels, out_channels, bias=False)
        self.from_other = GroupLinear(in_channels, out_channels, unit)
        self.norm = BatchNorm(out_channels, SLOPE)

    def forward(self, level: Point) -> Tensor:
        edges = self.from_other(level, level.near, level)
        return self.norm(edges.add_(self.from_own(level.feat)[:, None]), pooled=True)


class LocalAggregation(nn.Module):
    """The mean, over a point's neighbours, of an MLP of f_j - f_i plus an encoding of their positions."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.encode = mlp(9, channels, slope=1)
        self.mlp = mlp(channels, channels, channels, slope=SLOPE)

    def forward(self, feat: Tensor, level: Point) -> Tensor:
        edges = group(feat, level.near, minus=feat).add_(self.encode(level.geometry))
        return self.mlp(F.leaky_relu_(edges, SLOPE)).mean(dim=1)


class Block(nn.Module):
    """A residual bottleneck, `ratio` times narrower than its input, around curves and local aggregation."""

    def __init__(self, in_channels: int, out_channels: int, ratio: int = 4, curves: int = 0, length: int = 0) -> None:
        super().__init__()
        narrow = in_channels // ratio
        self.narrow = mlp(in_channels, narrow, slope=SLOPE)
        self.walk = CurveGrouping(narrow, curves, length) if curves else None
        self.read = CurveAggregation(narrow) if curves else None
        self.local = LocalAggregation(narrow)
        self.widen = mlp(narrow, out_channels, slope=1)
        self.shortcut = nn.Identity() if in_channels == out_channels else mlp(in_channels, out_channels, slope=1)

    def forward(self, feat: Tensor, level: Point) -> Tensor:
        inner = self.narrow(feat)
        if self.walk and self.read:
            inner = self.read(inner, self.walk(inner, level)[0], level)
        return F.leaky_relu_(self.widen(self.local(inner, level)) + self.shortcut(feat), SLOPE)


class GatedPropagation(nn.Module):
    """An MLP of a coarse level's interpolated features and a fine level's own, which an attention gate scales."""

    def __init__(self, coarse_channels: int, channels: int) -> None:
        super().__init__()
        self.from_coarse = mlp(coarse_channels, channels // 2, slope=1)
        self.from_skip = mlp(channels, channels // 2, slope=1)
        self.gate = nn.Sequential(nn.LeakyReLU(SLOPE), *mlp(channels // 2, 1, slope=1), nn.Sigmoid())
        self.mlp = mlp(channels + coarse_channels, channels, channels, slope=SLOPE)

    def forward(self, coarse: Point, fine: Point) -> Tensor:
        up = interpolate(coarse.feat, coarse, fine)
        skip = fine.feat * self.gate(self.from_coarse(up) + self.from_skip(fine.feat))
        return self.mlp(torch.cat([skip, up], dim=1))
