"""CAVF-PointNet++: multi-scale PointNet++ with context anchor attention, trained with a Varifocal loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, cast

import torch
from plantcept_pointnet2 import Abstraction, PointNet2MSG, Widths
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import (
    DepthwiseConv,
    Linear,
    SetAbstraction,
    cloud_mean,
    is_padding,
    member_max,
    neighbour_sum,
    taps_at,
)

_REDUCTION = 2
_REACH = 0.9  # in steps, so that only the middle tap reads the centre itself


def strips(centres: Point, size: int, step: float) -> tuple[Tensor, Tensor]:
    """Two lines of `size` taps through each centre: away from its cloud's vertical axis, and upwards.

    Together they span the plane in which a petiole leaves a stem, however the plant is turned about that axis.
    """
    up = centres.coord.new_tensor([0, 0, 1])
    outward = F.normalize((centres.coord - cloud_mean(centres.coord, centres)[centres.batch]) * (1 - up), eps=1e-3)
    along = step * (torch.arange(size, device=up.device)[:, None] - size // 2)
    return taps_at(centres, along * outward[:, None], _REACH * step), taps_at(centres, along * up, _REACH * step)


class ContextAnchorAttention(nn.Module):
    """A gate in 0-1 for each centre and channel, from the anchors along a horizontal and then a vertical strip."""

    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        hidden = max(channels // _REDUCTION, 1)
        self.reduce = Linear(channels, hidden)
        self.horizontal, self.vertical = DepthwiseConv(hidden, size), DepthwiseConv(hidden, size)
        self.fuse = Linear(hidden, channels)

    def forward(self, anchors: Tensor, horizontal: Tensor, vertical: Tensor) -> Tensor:
        return self.fuse(self.vertical(self.horizontal(self.reduce(anchors), horizontal), vertical)).sigmoid()


class AnchoredAbstraction(Abstraction):
    """The paper's CAApoint. A ball's anchor is the mean of its members' features, and its gate scales them all."""

    def __init__(self, in_channels: int, widths: Widths, radius: float, members: int, strip: int) -> None:
        super().__init__(in_channels, widths, radius, members)
        self.strip, self.step = strip, radius / 2
        self.attention = nn.ModuleList(ContextAnchorAttention(each[-1], strip) for each in widths)

    def describe(self, point: Point, groups: Sequence[Tensor], centres: Point) -> list[Tensor]:
        taps, parts = strips(centres, self.strip, self.step), []
        scales = cast(Sequence[SetAbstraction], self.scales)
        for scale, attention, rows in zip(scales, self.attention, groups, strict=True):
            members = scale.rest(scale.first(point, rows, centres))
            # The gate is positive and the same throughout a ball, so it can wait until after the maximum.
            parts.append(member_max(members) * attention(_member_mean(members, rows), *taps))
        return parts


class CAVFPointNet2(PointNet2MSG):
    """`strip` is the number of taps in each strip. Other options are those of `PointNet2MSG`."""

    loss = "varifocal-sesame"

    def __init__(self, in_channels: int, caa: bool = True, strip: int = 11, **options: Any) -> None:
        self.caa, self.strip = caa, strip
        super().__init__(in_channels, **options)

    def abstraction(self, level: int, in_channels: int, widths: Widths, radius: float, members: int) -> Abstraction:
        if self.caa:
            return AnchoredAbstraction(in_channels, widths, radius, members, self.strip)
        return super().abstraction(level, in_channels, widths, radius, members)


def _member_mean(members: Tensor, rows: Tensor) -> Tensor:
    """Without the padding, which would favour whichever member came first."""
    real, slots = ~is_padding(rows), torch.arange(rows.numel(), device=rows.device).view(rows.shape)
    return neighbour_sum(members.flatten(0, 1), slots, (real / real.sum(dim=1, keepdim=True))[..., None])[:, 0]
