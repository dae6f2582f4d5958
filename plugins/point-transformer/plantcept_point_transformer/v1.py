"""Point Transformer (Zhao et al. 2021), in the layout of Pointcept's Seg50."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    BatchNorm,
    Blocks,
    Linear,
    SetAbstraction,
    TransitionUp,
    cloud_mean,
    farthest_points,
    group,
    knn,
    mlp,
)
from plantcept_point_transformer.vector_attention import Block, Neighbours, aggregate, weight_count


class VectorAttention(nn.Module):
    """The sum over j of softmax(weigh(k_j - q_i + δ_ij)) (v_j + δ_ij), where δ encodes p_j - p_i."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        weights = weight_count(channels)
        self.query, self.key, self.value = (Linear(channels, channels) for _ in range(3))
        self.position = nn.Sequential(*mlp(3, 3), Linear(3, channels))
        self.weigh = nn.Sequential(BatchNorm(channels, slope=0), *mlp(channels, weights), Linear(weights, weights))

    def weights(self, feat: Tensor, position: Tensor, near: Neighbours) -> Tensor:
        return near.softmax(self.weigh(group(self.key(feat), near.rows, self.query(feat)).add_(position)))

    def forward(self, feat: Tensor, near: Neighbours) -> Tensor:
        position = self.position(near.offsets)
        return aggregate(self.weights(feat, position, near), self.value(feat), position, near.rows)


class Summit(nn.Module):
    """Begins the decoder, by joining each point with the mean of its cloud."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.from_mean, self.joined = Linear(channels, channels), mlp(2 * channels, channels)

    def forward(self, point: Point) -> Tensor:
        mean = self.from_mean(cloud_mean(point.feat, point)).relu()
        return self.joined(torch.cat([point.feat, mean.index_select(0, point.batch)], dim=1))


class PointTransformerV1(nn.Module, Backbone):
    """Each level keeps a quarter of the points. Sequences run from fine to coarse."""

    small: ClassVar[Mapping[str, Any]] = {"widths": (32, 48, 64, 96), "depths": (1, 1, 1, 1), "neighbours": (8,) * 4}

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        depths: Sequence[int] = (1, 2, 3, 5, 2),
        neighbours: Sequence[int] = (8, 16, 16, 16, 16),
    ) -> None:
        super().__init__()
        self.neighbours, self.level_channels, self.out_channels = neighbours, widths, widths[0]
        self.stem = mlp(in_channels, widths[0])
        self.down = nn.ModuleList(
            SetAbstraction(fine, [coarse], unit=2 * 2**level) for level, (fine, coarse) in enumerate(pairwise(widths))
        )
        self.encoder = nn.ModuleList(
            Blocks(Block(width, VectorAttention(width)) for _ in range(depth))
            for width, depth, _ in zip(widths, depths, neighbours, strict=True)
        )
        self.summit = Summit(widths[-1])
        self.up = nn.ModuleList(TransitionUp(coarse, fine) for fine, coarse in pairwise(widths))
        self.decoder = nn.ModuleList(Block(width, VectorAttention(width)) for width in widths)
        self.last = mlp(widths[0], widths[0])

    def forward(self, point: Point) -> Features:
        levels: list[Point] = []
        nears, feat = [], self.stem(point.feat)
        for level, count in enumerate(self.neighbours):
            if level:
                point = farthest_points(levels[-1], 1 / 4)
                feat = self.down[level - 1](levels[-1], knn(levels[-1], count, point), point)
            nears.append(Neighbours.of(point, count))
            levels.append(point.with_feat(self.encoder[level](feat, nears[level])))
        for level, fine in reversed(list(enumerate(levels))):
            feat = self.up[level](levels[level + 1], fine).feat if level < len(self.up) else self.summit(fine)
            levels[level] = fine.with_feat(self.decoder[level](feat, nears[level]))
        return Features(self.last(levels[0].feat), levels)
