"""The Fire, squeeze-reweight and ASPP layers, on a kernel of nine taps that stands for an image's 3 x 3."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.nn import BatchNorm, Linear, cloud_mean, group, interpolate, mlp, taps_at, with_zero_row

_TAPS = 9
_REACH = 1.5  # in half edges. A corner is √3 from the middle, so it never reads the point itself.


def corner_taps(point: Point, half_edge: float) -> Tensor:
    """Each point itself, and then what lies at the eight corners of a cube around it."""
    corners = half_edge * point.coord.new_tensor(list(product((-1, 1), repeat=3)))
    own = torch.arange(len(point.coord), device=corners.device)[:, None]
    return torch.cat([own, taps_at(point, corners, _REACH * half_edge)], dim=1)


class Conv(nn.Module):
    """A matrix for each tap, then batch normalisation and a ReLU. It gives a row for each row of taps."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.mix = mlp(_TAPS * in_channels, out_channels)

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        return self.mix(group(with_zero_row(feat), taps).flatten(1))


class Fire(nn.Module):
    """Squeezes the channels, and expands them again: half from each point alone, and half from its taps.

    With `fire` off, one convolution of the same width takes the place of all three.
    """

    def __init__(self, in_channels: int, squeezed: int, out_channels: int, fire: bool = True) -> None:
        super().__init__()
        alone = out_channels // 2 if fire else 0
        self.squeeze = mlp(in_channels, squeezed) if fire else nn.Identity()
        self.expand_alone = mlp(squeezed, alone) if fire else None
        self.expand_taps = Conv(squeezed if fire else in_channels, out_channels - alone)

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        return self.expand(self.squeeze(feat), taps)

    def expand(self, feat: Tensor, taps: Tensor) -> Tensor:
        around = self.expand_taps(feat, taps)
        return around if self.expand_alone is None else torch.cat([self.expand_alone(feat), around], dim=1)


class FireDeconv(Fire):
    """A Fire layer that moves to a finer level while its channels are squeezed."""

    def forward(self, feat: Tensor, coarse: Point, fine: Point) -> Tensor:  # type: ignore[override]
        return self.expand(interpolate(self.squeeze(feat), coarse, fine), fine.taps)


class SqueezeReweight(nn.Module):
    """Scales each channel by a weight in 0-1, which two linear layers predict from the cloud's mean."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(channels // 2, 1)
        self.scale = nn.Sequential(Linear(channels, hidden), nn.ReLU(), Linear(hidden, channels), nn.Sigmoid())

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        return feat * self.scale(cloud_mean(feat, point)).index_select(0, point.batch)


class ASPP(nn.Module):
    """Reduces the channels, and joins one dilated convolution for each rate. Each adds a map of the cloud's mean."""

    def __init__(self, in_channels: int, channels: int, rates: Sequence[float]) -> None:
        super().__init__()
        self.rates, self.out_channels = rates, channels * len(rates)
        self.reduce = mlp(in_channels, channels)
        self.dilated = nn.ModuleList(Linear(_TAPS * channels, channels, bias=False) for _ in rates)
        self.from_mean = Linear(channels, self.out_channels, bias=False)
        self.norm = BatchNorm(self.out_channels, slope=0)

    def forward(self, feat: Tensor, point: Point, half_edge: float) -> Tensor:
        feat = self.reduce(feat)
        branches = [
            dilated(group(with_zero_row(feat), corner_taps(point, rate * half_edge)).flatten(1))
            for dilated, rate in zip(self.dilated, self.rates, strict=True)
        ]
        pooled = self.from_mean(cloud_mean(feat, point)).index_select(0, point.batch)
        return self.norm(torch.cat(branches, dim=1) + pooled)
