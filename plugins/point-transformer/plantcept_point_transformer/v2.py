"""Point Transformer V2 (Wu et al. 2022), in the layout that Pointcept uses for S3DIS."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from timm.layers import DropPath
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    BatchNorm,
    Blocks,
    Linear,
    TransitionUp,
    drop_rates,
    grid_pool,
    group,
    mlp,
    segment_max,
)
from plantcept_point_transformer.vector_attention import SHARE, Block, Neighbours, aggregate, weight_count


class GroupedLinear(nn.Module):
    """Maps each group of channels to one number."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(channels) / SHARE**0.5)

    def forward(self, feat: Tensor) -> Tensor:
        return (feat * self.weight).unflatten(-1, (-1, SHARE)).sum(dim=-1)


class GroupedVectorAttention(nn.Module):
    """The sum over j of softmax(weigh(k_j - q_i + δ_ij)) (v_j + δ_ij), with one weight for each group of channels.

    With `multiplier`, a second encoding of p_j - p_i multiplies k_j - q_i, and each group is weighed by itself.
    """

    def __init__(self, channels: int, multiplier: bool) -> None:
        super().__init__()
        groups = weight_count(channels)
        self.query, self.key = mlp(channels, channels), mlp(channels, channels)
        self.value = Linear(channels, channels)
        self.position = _position_encoding(channels)
        self.multiplier = _position_encoding(channels) if multiplier else None
        self.to_groups = GroupedLinear(channels) if multiplier else Linear(channels, groups, bias=False)
        self.weigh = nn.Sequential(BatchNorm(groups, slope=0), Linear(groups, groups))

    def weights(self, feat: Tensor, position: Tensor, near: Neighbours) -> Tensor:
        query, key = self.query(feat), self.key(feat)
        if self.multiplier is None:
            # The map is linear, so keys and queries pass it before they are grouped.
            relation = group(self.to_groups(key), near.rows, self.to_groups(query)) + self.to_groups(position)
        else:
            relation = self.to_groups(group(key, near.rows, query) * self.multiplier(near.offsets) + position)
        return near.softmax(self.weigh(relation))

    def forward(self, feat: Tensor, near: Neighbours) -> Tensor:
        position = self.position(near.offsets)
        return aggregate(self.weights(feat, position, near), self.value(feat), position, near.rows)


class GridPool(nn.Module):
    """One point for each occupied cell: at the mean of its points, with the maximum of their features."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.proj = mlp(in_channels, out_channels)

    def forward(self, point: Point, size: float) -> Point:
        cells, cell = grid_pool(point, size)
        return cells.with_feat(segment_max(self.proj(point.feat), cell, len(cells.coord)))


class PointTransformerV2(nn.Module, Backbone):
    """Sequences run from fine to coarse. `grids` are the cells that pool each level but the last, in voxels."""

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 48, 64, 96),
        "depths": (1, 1, 1, 1),
        "grids": (1, 2.5, 6),
        "neighbours": 8,
        "drop_path": 0.0,
    }
    voxel = 2.5

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (48, 96, 192, 384),
        depths: Sequence[int] = (2, 2, 6, 2),
        grids: Sequence[float] = (1, 2, 4),
        neighbours: int = 16,
        drop_path: float = 0.3,
        multiplier: bool = False,
    ) -> None:
        super().__init__()
        self.grids, self.neighbours, self.level_channels, self.out_channels = grids, neighbours, widths, widths[0]
        self.stem, self.last = mlp(in_channels, widths[0]), mlp(widths[0], widths[0])

        def block(width: int, rate: float) -> Block:
            return Block(width, GroupedVectorAttention(width, multiplier), DropPath(rate))

        rates = [[0.0] * depths[0], *drop_rates(drop_path, depths[1:])]
        self.encoder = nn.ModuleList(
            Blocks(block(width, rate) for rate in stage) for width, stage in zip(widths, rates, strict=True)
        )
        self.down, self.up, self.decoder = (nn.ModuleList() for _ in range(3))
        for (fine, coarse), rate in zip(pairwise(widths), *drop_rates(drop_path, [len(grids)]), strict=True):
            self.down.append(GridPool(fine, coarse))
            self.up.append(TransitionUp(coarse, fine))
            self.decoder.append(block(fine, rate))

    def forward(self, point: Point) -> Features:
        levels, nears = [point.with_feat(self.stem(point.feat))], []
        for level, stage in enumerate(self.encoder):
            if level:
                levels.append(self.down[level - 1](levels[-1], self.grids[level - 1] * point.grid_size))
            nears.append(Neighbours.of(levels[level], self.neighbours))
            levels[level].feat = stage(levels[level].feat, nears[level])
        for level in reversed(range(len(self.decoder))):
            joined = self.up[level](levels[level + 1], levels[level])
            levels[level].feat = self.decoder[level](joined.feat, nears[level])
        return Features(self.last(levels[0].feat), levels)


def _position_encoding(channels: int) -> nn.Sequential:
    return nn.Sequential(*mlp(3, channels), Linear(channels, channels))
