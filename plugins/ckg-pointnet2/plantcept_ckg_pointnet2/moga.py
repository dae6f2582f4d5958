"""MogaNet's block (Li et al. 2024). Its kernels weight a point's neighbours by their rank in distance."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import BatchNorm, DepthwiseConv, Linear, cloud_mean, is_padding, knn, product
from plantcept_ckg_pointnet2.encoder import WINDOW

_DILATIONS = 1, 2, 3


def _scale(channels: int) -> nn.Parameter:
    return nn.Parameter(torch.full((channels,), 1e-5))


class MultiOrderConv(nn.Module):
    """Three depthwise convolutions with these numbers of taps.

    The first takes all channels. Of its result an eighth is kept, three eighths go through the second at
    dilation 2, and half through the third at dilation 3. Dilation d reads every d-th neighbour.
    """

    def __init__(self, channels: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.cuts = [channels // 8, channels // 2]
        self.neighbours = max((size - 1) * dilation + 1 for size, dilation in zip(sizes, _DILATIONS, strict=True))
        widths = channels, self.cuts[1] - self.cuts[0], channels - self.cuts[1]
        self.near, self.middle, self.far = (DepthwiseConv(*each) for each in zip(widths, sizes, strict=True))

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        kept, middle, far = self.near(feat, taps).tensor_split(self.cuts, dim=1)
        _, second, third = (taps[:, ::dilation] for dilation in _DILATIONS)
        return torch.cat([kept, self.middle(middle, second), self.far(far, third)], dim=1)


class SpatialAggregation(nn.Module):
    """Stresses what differs from the cloud's mean, and gates context of three ranges."""

    def __init__(self, channels: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.first, self.gate, self.value, self.out = (Linear(channels, channels) for _ in range(4))
        self.stress, self.context = _scale(channels), MultiOrderConv(channels, sizes)

    def forward(self, feat: Tensor, taps: Tensor, point: Point) -> Tensor:
        first = self.first(feat)
        mean = (self.stress * cloud_mean(first, point)).index_select(0, point.batch)
        stressed = F.silu(first * (1 + self.stress) - mean)
        return feat + self.out(F.silu(self.gate(stressed)) * F.silu(self.value(self.context(stressed, taps))))


class ChannelAggregation(nn.Module):
    """A wide MLP with a depthwise convolution, which stresses what differs from one summary of its channels."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.widen, self.conv = Linear(channels, hidden), DepthwiseConv(hidden, WINDOW)
        self.summary, self.stress, self.out = Linear(hidden, 1), _scale(hidden), Linear(hidden, channels)

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        wide = F.gelu(self.conv(self.widen(feat), taps))
        # This is out(wide + stress * (wide - summary)), with the stress applied to the weights instead of each point.
        feat = product(wide, (self.out.weight * (1 + self.stress)).T, self.out.bias)
        return product(F.gelu(self.summary(wide)), -(self.out.weight @ self.stress)[None], feat)


class MogaBlock(nn.Module):
    """Spatial and then channel aggregation, as residual branches that start near zero."""

    def __init__(self, channels: int, sizes: Sequence[int], expansion: int) -> None:
        super().__init__()
        self.spatial_norm, self.channel_norm = BatchNorm(channels), BatchNorm(channels)
        self.spatial_scale, self.channel_scale = _scale(channels), _scale(channels)
        self.spatial = SpatialAggregation(channels, sizes)
        self.channel = ChannelAggregation(channels, expansion * channels)

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        rows = knn(point, max(self.spatial.context.neighbours, WINDOW))
        taps = rows.masked_fill_(is_padding(rows), len(feat))
        feat = torch.addcmul(feat, self.spatial_scale, self.spatial(self.spatial_norm(feat), taps, point))
        return torch.addcmul(feat, self.channel_scale, self.channel(self.channel_norm(feat), taps))
