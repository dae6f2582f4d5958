"""The plant segmentation network of Fire, squeeze-reweight and ASPP layers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import Blocks, farthest_points, mlp, neighbour_max, with_zero_row
from plantcept_squeezenet.layers import ASPP, Conv, Fire, FireDeconv, SqueezeReweight, corner_taps

# Each Fire layer's squeezed and expanded width, from fine to coarse.
STAGES = [(16, 128)] * 2, [(32, 256)] * 2, [(48, 384)] * 2 + [(64, 512)] * 2
STEM = 64
DECODER_SQUEEZED = 16, 16, 64, 64
CONTEXT = 32, 256  # of the Fire layer after ASPP
ASPP_BRANCH = 128


class Stage(nn.Module):
    """Pools to a coarser level, and applies Fire layers and then a squeeze-reweight layer."""

    def __init__(self, in_channels: int, widths: Sequence[Sequence[int]], fire: bool, reweight: bool) -> None:
        super().__init__()
        self.fires, self.out_channels = Blocks(), in_channels
        for squeezed, expanded in widths:
            self.fires.append(Fire(self.out_channels, squeezed, expanded, fire))
            self.out_channels = expanded
        self.reweight = SqueezeReweight(self.out_channels) if reweight else None

    def forward(self, fine: Point, coarse: Point) -> Point:
        feat = self.fires(neighbour_max(with_zero_row(fine.feat), fine.taps[coarse.rows]), coarse.taps)
        return coarse.with_feat(feat if self.reweight is None else self.reweight(feat, coarse))


class SqueezeNet(nn.Module, Backbone):
    """Eight Fire layers down, one after ASPP, and four up. Each of four levels keeps `ratio` of the points.

    `half_edge` is that of the finest level's kernel, in spacings. It grows with each level's spacing.
    The default size is our reconstruction, since the paper gives no widths.
    """

    small: ClassVar[Mapping[str, Any]] = {"width": 0.5, "dropout": 0.0}

    def __init__(
        self,
        in_channels: int,
        fire: bool = True,
        reweight: bool = True,
        aspp: bool = True,
        width: float = 1.0,
        ratio: float = 0.5,
        half_edge: float = 1.0,
        rates: Sequence[float] = (1, 2, 3, 4),
        dropout: float = 0.25,
    ) -> None:
        super().__init__()

        def scaled(*widths: int) -> list[int]:
            return [max(2, round(width * each)) for each in widths]

        self.ratio, self.half_edges = ratio, [half_edge / ratio ** (level / 2) for level in range(len(STAGES) + 2)]
        stem, branch = scaled(STEM, ASPP_BRANCH)
        self.skip, self.stem = mlp(in_channels, stem), Conv(in_channels, stem)
        self.down, channels = nn.ModuleList(), [stem, stem]
        for widths in STAGES:
            self.down.append(stage := Stage(channels[-1], [scaled(*each) for each in widths], fire, reweight))
            channels.append(stage.out_channels)
        self.level_channels, self.out_channels = channels.copy(), stem
        self.aspp = ASPP(channels[-1], branch, rates) if aspp else None
        if self.aspp is not None:
            squeezed, expanded = scaled(*CONTEXT)
            self.context_up = FireDeconv(self.aspp.out_channels, squeezed, expanded, fire)
            self.level_channels[-2] += expanded
        self.up = nn.ModuleList(
            FireDeconv(self.level_channels[level + 1], squeezed, channels[level], fire)
            for level, squeezed in enumerate(scaled(*DECODER_SQUEEZED))
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, point: Point) -> Features:
        levels: list[Point] = []
        for half_edge in self.half_edges:
            level = farthest_points(levels[-1], self.ratio) if levels else point
            levels.append(Point(level, taps=corner_taps(level, half_edge)))
        levels[1].feat = self.stem(point.feat, levels[0].taps[levels[1].rows])
        levels[0].feat = self.skip(point.feat)
        for index, stage in enumerate(self.down, start=2):
            levels[index] = stage(levels[index - 1], levels[index])
        for up, fine, coarse in reversed(list(zip(self.up, levels, levels[1:], strict=False))):
            fine.feat = fine.feat + up(coarse.feat, coarse, fine)
            if coarse is levels[-1] and self.aspp is not None:
                context = self.context_up(self.aspp(coarse.feat, coarse, self.half_edges[-1]), coarse, fine)
                fine.feat = torch.cat([fine.feat, context], dim=1)
        return Features(self.dropout(levels[0].feat), levels)
