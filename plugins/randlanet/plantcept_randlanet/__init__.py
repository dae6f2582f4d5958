"""RandLA-Net (Hu et al. 2020)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import Linear, NearestPropagation, edge_geometry, group, knn, mlp, neighbour_max, unit_coord

SLOPE = 0.2


def random_points(point: Point, ratio: int, repeatable: bool) -> Point:
    """One in `ratio` of each cloud's points, rounded up. A `repeatable` draw depends on the cloud's size alone."""
    parts = []
    for span, size in zip(point.spans(), point.sizes(), strict=True):
        order = torch.randperm(size, generator=torch.Generator().manual_seed(0) if repeatable else None)
        parts.append(span.start + order[: math.ceil(size / ratio)])
    return point.subset(torch.cat(parts).to(point.coord.device))


class AttentivePooling(nn.Module):
    """An MLP of the sum of u_j = [f_j, e_j] over the neighbours, weighted for each channel by a softmax of W u_j."""

    def __init__(self, channels: int, out_channels: int) -> None:
        super().__init__()
        self.score = Linear(channels, channels, bias=False)
        self.out = mlp(channels, out_channels, slope=SLOPE)

    def forward(self, feat: Tensor, rows: Tensor, encoding: Tensor) -> Tensor:
        members = torch.cat([group(feat, rows), encoding], dim=2)
        return self.out((self.score(members).softmax(dim=1) * members).sum(dim=1))


class DilatedResidual(nn.Module):
    """Pools twice over the same neighbours, and so reaches theirs. The output is twice as wide as `width`."""

    def __init__(self, in_channels: int, width: int) -> None:
        super().__init__()
        half = width // 2
        self.narrow = mlp(in_channels, half, slope=SLOPE)
        self.encode, self.encode_again = mlp(10, half, slope=SLOPE), mlp(half, half, slope=SLOPE)
        self.pool, self.pool_again = AttentivePooling(width, half), AttentivePooling(width, width)
        self.widen, self.shortcut = mlp(width, 2 * width, slope=1), mlp(in_channels, 2 * width, slope=1)

    def forward(self, feat: Tensor, rows: Tensor, code: Tensor) -> Tensor:
        encoding = self.encode(code)
        pooled = self.pool(self.narrow(feat), rows, encoding)
        pooled = self.pool_again(pooled, rows, self.encode_again(encoding))
        return F.leaky_relu(self.widen(pooled) + self.shortcut(feat), SLOPE)


class RandLANet(nn.Module, Backbone):
    """A block for each of `widths`, after which one point in that level's `ratios` is kept."""

    small: ClassVar[Mapping[str, Any]] = {
        "stem": 32,
        "widths": (16, 32, 64, 64),
        "ratios": (4, 4, 4, 4),
        "neighbours": 12,
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        stem: int = 8,
        widths: Sequence[int] = (16, 64, 128, 256, 512),
        ratios: Sequence[int] = (4, 4, 4, 4, 2),
        neighbours: int = 16,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.ratios, self.neighbours = ratios, neighbours
        outputs = [2 * width for width in widths]
        self.level_channels, self.out_channels = [outputs[0], *outputs], 32
        self.stem = mlp(in_channels, stem, slope=SLOPE)
        self.down = nn.ModuleList(
            DilatedResidual(before, width)
            for before, width, _ in zip([stem, *outputs[:-1]], widths, ratios, strict=True)
        )
        self.bottom = mlp(outputs[-1], outputs[-1], slope=SLOPE)
        self.up = nn.ModuleList(
            NearestPropagation(coarse, fine, fine, SLOPE) for fine, coarse in pairwise(self.level_channels)
        )
        self.last = nn.Sequential(*mlp(outputs[0], 64, self.out_channels, slope=SLOPE), nn.Dropout(dropout))

    def forward(self, point: Point) -> Features:
        levels, position, spacing = [point.with_feat(self.stem(point.feat))], unit_coord(point), 1.0
        for block, ratio in zip(self.down, self.ratios, strict=True):
            fine = levels[-1]
            rows = knn(fine, self.neighbours)
            feat = block(fine.feat, rows, edge_geometry(fine, rows, position, spacing))
            if len(levels) == 1:  # the other skips are taken after the sampling
                levels[0] = fine.with_feat(feat)
            kept = random_points(fine, ratio, repeatable=not self.training)
            levels.append(kept.with_feat(neighbour_max(feat, rows[kept.rows])))
            position, spacing = position[kept.rows], spacing * math.sqrt(ratio)
        levels[-1] = levels[-1].with_feat(self.bottom(levels[-1].feat))
        for level in reversed(range(len(self.up))):
            levels[level] = self.up[level](levels[level + 1], levels[level])
        return Features(self.last(levels[0].feat), levels)
