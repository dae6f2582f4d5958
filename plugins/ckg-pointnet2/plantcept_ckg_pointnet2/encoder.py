"""The paper's two kinds of set abstraction, CK-SA and G-SA. Their blocks see the members of all balls as rows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import (
    BatchNorm,
    DepthwiseConv,
    Linear,
    SetAbstraction,
    is_padding,
    member_max,
    neighbour_sum,
    offsets,
)
from plantcept_ckg_pointnet2.kan import FastKAN, GroupKAN

WINDOW = 9  # an image's 3 x 3


def member_taps(point: Point, rows: Tensor, centres: Point) -> Tensor:
    """For each member of each ball, the nearest members of that ball, beginning with itself.

    Padding is never read, and has the taps of the member that it repeats, so it changes no maximum.
    """
    places = offsets(point, rows, centres)
    distance = torch.cdist(places, places, compute_mode="donot_use_mm_for_euclid_dist")
    distance = F.pad(distance.masked_fill_(is_padding(rows)[:, None], torch.inf), (0, WINDOW), value=torch.inf)
    distance, nearest = distance.topk(WINDOW, largest=False)
    starts = torch.arange(0, rows.numel(), rows.shape[1], device=rows.device)
    return (starts[:, None, None] + nearest).masked_fill_(distance.isinf(), rows.numel()).flatten(0, 1)


class ConvolutionalGLU(nn.Module):
    """TransNeXt's gated linear unit, whose gate alone sees the taps."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = max(2 * channels // 3, 1)
        self.gate, self.value = Linear(channels, hidden), Linear(channels, hidden)
        self.conv, self.out = DepthwiseConv(hidden, WINDOW), Linear(hidden, channels)

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        return self.out(F.gelu(self.conv(self.gate(feat), taps)) * self.value(feat))


class CGLUBlock(nn.Module):
    """Two residual branches: the mean of the taps less the member itself, and then a convolutional GLU."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.pool_norm, self.glu_norm = nn.LayerNorm(channels, bias=False), nn.LayerNorm(channels)
        # At full scale, each block would subtract several times its input, and gradients would grow through all six.
        nn.init.constant_(self.pool_norm.weight, 0.05)
        self.glu = ConvolutionalGLU(channels)

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        normed, filled = self.pool_norm(feat), taps < len(feat)
        share = filled / filled.sum(dim=1, keepdim=True)
        feat = feat + neighbour_sum(normed, taps * filled, share[..., None])[:, 0] - normed
        return feat + self.glu(self.glu_norm(feat), taps)


class GConv(nn.Module):
    """A residual depthwise convolution, gated by a sigmoid of each member alone."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm, self.conv = BatchNorm(channels), DepthwiseConv(channels, WINDOW)
        self.value, self.gate, self.out = (Linear(channels, channels) for _ in range(3))

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        normed = self.norm(feat)
        return feat + self.out(self.conv(self.value(normed), taps) * self.gate(normed).sigmoid())


class CKAbstraction(SetAbstraction):
    """CK-SA. Each layer of the MLP is weighted by a sigmoid of FastKAN of its input, and followed by a CGLU block."""

    def __init__(self, in_channels: int, widths: Sequence[int], unit: float, cglu: bool, kan: bool, bases: int) -> None:
        super().__init__(in_channels, widths, unit)
        self.kans, self.blocks = nn.ModuleList(), nn.ModuleList(CGLUBlock(each) for each in widths if cglu)
        if kan:
            self.kans.append(GroupKAN(in_channels, widths[0], bases, unit))
            self.kans.extend(FastKAN(*ends, bases) for ends in pairwise(widths))

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:
        taps = member_taps(point, rows, centres) if self.blocks else None
        inputs: tuple = point, rows, centres
        layers = [self.first, *self.rest]
        for index, (linear, norm) in enumerate(zip(layers[::2], layers[1::2], strict=True)):
            feat = norm(linear(*inputs).flatten(0, -2))
            if self.kans:
                feat = feat * self.kans[index](*inputs).sigmoid()
            if self.blocks:
                feat = self.blocks[index](feat, taps)
            inputs = (feat,)
        return member_max(feat.unflatten(0, rows.shape))


class GatedAbstraction(SetAbstraction):
    """G-SA: GConv between the MLP and the maximum."""

    def __init__(self, in_channels: int, widths: Sequence[int], unit: float) -> None:
        super().__init__(in_channels, widths, unit)
        self.gconv = GConv(widths[-1])

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Tensor:
        feat = self.rest(self.first(point, rows, centres)).flatten(0, 1)
        return member_max(self.gconv(feat, member_taps(point, rows, centres)).unflatten(0, rows.shape))
