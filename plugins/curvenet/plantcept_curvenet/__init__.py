"""CurveNet for part segmentation (Xiang et al. 2021)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    Blocks,
    Linear,
    ball_query,
    cloud_max,
    cloud_mean,
    farthest_points,
    mlp,
    neighbour_max,
    unit_coord,
)
from plantcept_curvenet.blocks import Block, GatedPropagation, Stem, with_graph
from plantcept_curvenet.curves import SLOPE


class CurveNet(nn.Module, Backbone):
    """Sequences have an entry for each level, from fine to coarse. Each level keeps a quarter of the points.

    `radius` is that of the ball which the second level pools, in spacings; it doubles with each level.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "stem": 32,
        "widths": (48, 64, 64, 96, 96),
        "depths": (1, 1, 1, 1, 1),
        "neighbours": (8, 12, 12, 12, 7),
        "curves": (16, 16, 0, 0, 0),
        "radius": 2.2,
        "head_width": 64,
        "head_depth": 1,
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        stem: int = 32,
        widths: Sequence[int] = (64, 128, 256, 512, 1024),
        depths: Sequence[int] = (2, 2, 2, 2, 3),
        neighbours: Sequence[int] = (32, 32, 32, 31, 7),
        curves: Sequence[int] = (100, 100, 0, 0, 0),
        length: int = 5,
        radius: float = 3.2,
        head_width: int = 256,
        head_depth: int = 2,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        if len({len(widths), len(depths), len(neighbours), len(curves)}) > 1:
            raise ValueError("widths, depths, neighbours and curves each need one entry for every level")
        self.neighbours, self.radius = neighbours, radius
        self.level_channels, self.out_channels = list(widths), head_width
        # Offsets are measured in halves of a neighbourhood's radius.
        self.units = [2**level * math.sqrt(count / math.pi) / 2 for level, count in enumerate(neighbours)]
        self.stem, self.down = Stem(in_channels, stem, self.units[0]), nn.ModuleList()
        for before, width, depth, count in zip([stem, *widths[:-1]], widths, depths, curves, strict=True):
            rest = [Block(width, width, 4, count, length) for _ in range(depth - 1)]
            self.down.append(Blocks([Block(before, width, 2, count, length), *rest]))
        self.up = nn.ModuleList(map(GatedPropagation, widths[1:], widths))
        self.refine = nn.ModuleList(Block(width, width) for width in widths[1:-1])

        self.summaries = nn.ModuleList(mlp(width, width // 8, slope=SLOPE) for width in widths[-2:])
        joined = 3 + widths[0] + sum(width // 8 for width in widths[-2:])
        self.joined = Blocks(Block(head_width if block else joined, head_width) for block in range(head_depth))
        self.last = mlp(head_width, head_width, slope=SLOPE)
        self.excite = nn.Sequential(
            Linear(head_width, head_width // 8),
            nn.LeakyReLU(SLOPE),
            Linear(head_width // 8, head_width),
            nn.Sigmoid(),
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, point: Point) -> Features:
        levels = self._encode(point)
        pooled = [cloud_max(layer(each.feat), each) for layer, each in zip(self.summaries, levels[-2:], strict=True)]
        for at in reversed(range(len(self.up))):
            feat = self.up[at](levels[at + 1], levels[at])
            levels[at] = levels[at].with_feat(self.refine[at - 1](feat, levels[at]) if at else feat)
        fine, summary = levels[0], torch.cat(pooled, dim=1).index_select(0, point.batch)
        feat = self.last(self.joined(torch.cat([fine.position, fine.feat, summary], dim=1), fine))
        return Features(self.dropout(feat * self.excite(cloud_mean(feat, point)).index_select(0, point.batch)), levels)

    def _encode(self, point: Point) -> list[Point]:
        level = with_graph(point, unit_coord(point), self.neighbours[0], self.units[0])
        levels = [level.with_feat(self.down[0](self.stem(level), level))]
        for at in range(1, len(self.down)):
            fine, centres = levels[-1], farthest_points(levels[-1], 1 / 4)
            level = with_graph(centres, fine.position[centres.rows], self.neighbours[at], self.units[at])
            balls = ball_query(fine, self.radius * 2 ** (at - 1), self.neighbours[at], centres)
            levels.append(level.with_feat(self.down[at](neighbour_max(fine.feat, balls), level)))
        return levels
