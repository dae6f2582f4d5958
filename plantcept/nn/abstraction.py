"""The two layers of PointNet++, on which many point networks build."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from plantcept.nn.dense import BatchNorm, mlp
from plantcept.ops.grouping import group
from plantcept.ops.levels import interpolate
from plantcept.point import Point


class GroupLinear(nn.Linear):
    """A linear map of [p_j - p_i, f_j] for each member j of each group i, as M x K x C.

    Being linear, it is applied to each point once, before the points are grouped.
    """

    def __init__(self, in_channels: int, out_channels: int, unit: float = 1.0) -> None:
        super().__init__(3 + in_channels, out_channels, bias=False)
        self.unit = unit  # of the offsets, in spacings

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:  # type: ignore[override]
        from_coord, from_feat = self.weight[:, :3].T / self.unit, self.weight[:, 3:].T
        return group(torch.addmm(point.feat @ from_feat, point.coord, from_coord), rows, centres.coord @ from_coord)


class SetAbstraction(nn.Module):
    """The maximum, over each group, of an MLP of [p_j - p_i, f_j]. Offsets are in `unit`s."""

    def __init__(self, in_channels: int, widths: Sequence[int], unit: float = 1.0) -> None:
        super().__init__()
        self.first = GroupLinear(in_channels, widths[0], unit)
        self.rest = nn.Sequential(BatchNorm(widths[0], slope=0), *mlp(*widths))

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:
        *hidden, last = self.rest
        feat = self.first(point, rows, centres)
        for layer in hidden:
            feat = layer(feat)
        return last(feat, pooled=True)


class Propagation(nn.Module):
    """An MLP of a fine level's own features, if `skip_channels` is not 0, and a coarse level's interpolated ones."""

    def __init__(self, coarse_channels: int, skip_channels: int, widths: Sequence[int], power: int = 2) -> None:
        super().__init__()
        self.skip_channels, self.power = skip_channels, power
        self.first = nn.Linear(skip_channels + coarse_channels, widths[0], bias=False)
        self.rest = nn.Sequential(BatchNorm(widths[0], slope=0), *mlp(*widths))

    def forward(self, coarse: Point, fine: Point) -> Point:
        # Interpolation is linear too, so the coarse features are mapped while they are few.
        from_skip, from_coarse = self.first.weight.T.tensor_split([self.skip_channels])
        feat = interpolate(coarse.feat @ from_coarse, coarse, fine, self.power)
        return fine.with_feat(self.rest(torch.addmm(feat, fine.feat, from_skip) if self.skip_channels else feat))
