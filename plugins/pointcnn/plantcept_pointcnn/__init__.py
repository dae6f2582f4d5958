"""PointCNN for part segmentation (Li et al. 2018)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import farthest_points, knn, offsets, unit_coord
from plantcept_pointcnn.xconv import XConv, dense

Reaches = Sequence[Sequence[int]]  # for each layer, its neighbours K and their dilation D


def dilated(source: Point, queries: Point, reach: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The rows and offsets of every D-th of the K x D points nearest to each query. Offsets reach about 1."""
    size, dilation = reach
    rows = knn(source, (size - 1) * dilation + 1, queries)[:, ::dilation]
    return rows, offsets(source, rows, queries) / (source.spacing * math.sqrt(size * dilation / math.pi))


class PointCNN(nn.Module, Backbone):
    """X-Conv down through the levels, and back up.

    `widths` and `encoder` run from fine to coarse, and `shares` says how much of a level the next one keeps.
    `decoder` is in the order of its layers: within the coarsest level, up to each finer one, and within the finest.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 64, 96, 128),
        "shares": (1 / 4, 1 / 4, 1 / 4),
        "encoder": ((8, 1), (8, 2), (8, 2), (8, 2)),
        "decoder": ((8, 2), (8, 1), (8, 1), (4, 1), (4, 2)),
        "multiplier": 2,
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (256, 256, 512, 1024),
        shares: Sequence[float] = (3 / 8, 1 / 2, 1 / 3),
        encoder: Reaches = ((8, 1), (12, 2), (16, 2), (16, 6)),
        decoder: Reaches = ((16, 6), (16, 6), (12, 6), (8, 6), (8, 4)),
        multiplier: int = 4,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        if not len(shares) + 1 == len(widths) == len(encoder) == len(decoder) - 1:
            raise ValueError("encoder needs as many entries as widths, shares one fewer, and decoder one more")
        self.shares, self.encoder, self.decoder = shares, encoder, decoder
        self.level_channels, self.out_channels = list(widths), widths[0]
        self.embed = dense(in_channels, widths[0] // 2)
        self.down = nn.ModuleList([XConv(widths[0] // 2, widths[0], encoder[0][0], widths[0] // 4, multiplier)])
        for before, after, (size, _) in zip(widths[:-1], widths[1:], encoder[1:], strict=True):
            self.down.append(XConv(before, after, size, before // 4, math.ceil(after / before)))
        self.place = dense(3, widths[-1] // 4, widths[-1] // 4)

        skips = [*widths[:-1], widths[-1] + widths[-1] // 4]
        self.targets = [*reversed(range(len(widths))), 0]
        self.up, self.fuse = nn.ModuleList(), nn.ModuleList()
        channels, source = skips[-1], -1
        for target, (size, _) in zip(self.targets, decoder, strict=True):
            self.up.append(XConv(channels, widths[target], size, widths[source] // 4))
            self.fuse.append(dense(widths[target] + skips[target], widths[target]))
            channels, source = widths[target], target
        self.last = nn.Sequential(*dense(channels, channels, channels), nn.Dropout(dropout))

    def forward(self, point: Point) -> Features:
        levels, position = [Point(point, spacing=1.0)], unit_coord(point)
        for share in self.shares:
            levels.append(Point(farthest_points(levels[-1], share), spacing=levels[-1].spacing / math.sqrt(share)))
            position = position[levels[-1].rows]

        skips, source = [], levels[0].with_feat(self.embed(point.feat))
        for conv, reach, level in zip(self.down, self.encoder, levels, strict=True):
            source = level.with_feat(conv(source.feat, *dilated(source, level, reach)))
            skips.append(source.feat)
        source.feat = skips[-1] = torch.cat([self.place(position), source.feat], dim=1)

        for conv, fuse, reach, target in zip(self.up, self.fuse, self.decoder, self.targets, strict=True):
            feat = conv(source.feat, *dilated(source, levels[target], reach))
            source = levels[target] = levels[target].with_feat(fuse(torch.cat([feat, skips[target]], dim=1)))
        return Features(self.last(source.feat), levels)
