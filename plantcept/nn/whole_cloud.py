"""Gives each point features of its whole cloud."""

from __future__ import annotations

from torch import Tensor, nn

from plantcept.nn.dense import BatchNorm, Linear, mlp
from plantcept.ops.dense.products import product
from plantcept.ops.pooling.levels import cloud_max, cloud_mean
from plantcept.point import Point


def unit_coord(point: Point) -> Tensor:
    """Positions from each cloud's centre, in units of its root mean square radius, which is at least a spacing."""
    centred = point.coord - cloud_mean(point.coord, point)[point.batch]
    radius = cloud_mean(centred.square(), point).sum(dim=1, keepdim=True).sqrt().clamp(min=1)
    return centred / radius[point.batch]


class GlobalContext(nn.Module):
    """One layer on [f_i, g], where g is the cloud's maximum of another layer on f. It maps g once for each cloud."""

    def __init__(self, in_channels: int, global_channels: int, out_channels: int, slope: float = 0.0) -> None:
        super().__init__()
        self.embed = mlp(in_channels, global_channels, slope=slope)
        self.join = Linear(in_channels + global_channels, out_channels, bias=False)
        self.norm = BatchNorm(out_channels, slope)

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        from_own, from_cloud = self.join.weight.T.tensor_split([feat.shape[1]])
        shared = cloud_max(self.embed(feat), point) @ from_cloud
        return self.norm(product(feat, from_own, shared.index_select(0, point.batch)))
