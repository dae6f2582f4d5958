"""The steps of a decoder, which carry a coarse level's features to a finer one."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from torch import nn

from plantcept.nn.dense import BatchNorm, Linear, MLPTail, mlp
from plantcept.ops.dense.products import product
from plantcept.ops.pooling.grouping import group
from plantcept.ops.pooling.levels import interpolate
from plantcept.ops.search.batched import knn
from plantcept.point import Point


class Propagation(nn.Module):
    """An MLP of a fine level's own features, if `skip_channels` is not 0, and a coarse level's interpolated ones."""

    def __init__(self, coarse_channels: int, skip_channels: int, widths: Sequence[int], power: int = 2) -> None:
        super().__init__()
        self.skip_channels, self.power = skip_channels, power
        self.first, self.rest = Linear(skip_channels + coarse_channels, widths[0], bias=False), MLPTail(widths)

    def forward(self, coarse: Point, fine: Point) -> Point:
        # Interpolation is linear too, so the coarse features are mapped while they are few.
        from_skip, from_coarse = self.first.weight.T.tensor_split([self.skip_channels])
        feat = interpolate(product(coarse.feat, from_coarse), coarse, fine, self.power)
        return fine.with_feat(self.rest(product(fine.feat, from_skip, feat) if self.skip_channels else feat))


class NearestPropagation(nn.Module):
    """Linear, BatchNorm and a leaky ReLU of a fine level's own features and those of its nearest coarse point."""

    def __init__(self, coarse_channels: int, skip_channels: int, out_channels: int, slope: float) -> None:
        super().__init__()
        self.linear = Linear(skip_channels + coarse_channels, out_channels, bias=False)
        self.norm = BatchNorm(out_channels, slope)

    def forward(self, coarse: Point, fine: Point) -> Point:
        from_skip, from_coarse = self.linear.weight.T.tensor_split([fine.feat.shape[1]])
        copied = group(product(coarse.feat, from_coarse), knn(coarse, 1, fine)).flatten(1)
        return fine.with_feat(self.norm(product(fine.feat, from_skip, copied)))


class TransitionUp(nn.Module):
    """The sum of a `layer` on a fine level's own features, and of another on a coarse level's, interpolated."""

    def __init__(self, coarse_channels: int, channels: int, layer: Callable[[int, int], nn.Module] = mlp) -> None:
        super().__init__()
        self.from_coarse, self.from_skip = layer(coarse_channels, channels), layer(channels, channels)

    def forward(self, coarse: Point, fine: Point) -> Point:
        carried = interpolate(self.from_coarse(coarse.feat), coarse, fine, power=1)
        return fine.with_feat(self.from_skip(fine.feat) + carried)
