"""PointMLP for part segmentation (Ma et al. 2022)."""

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
    Linear,
    Propagation,
    cloud_max,
    cloud_mean,
    farthest_points,
    group,
    knn,
    member_max,
    mlp,
)

UNIT = 0.4  # of offsets, in a level's spacings. They share sigma with many more features, and must not drown


class GeometricAffine(nn.Module):
    """alpha (u_j - u_i) / sigma + beta, where sigma is the standard deviation of all of one cloud's differences."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.alpha, self.beta = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))

    def forward(self, values: Tensor, rows: Tensor, centres: Point) -> Tensor:
        differences = group(values, rows, values[centres.rows])
        flat = differences.flatten(1)
        mean, square = cloud_mean(torch.stack([flat.mean(dim=1), flat.square().mean(dim=1)], dim=1), centres).T
        sigma = (square - mean**2).clamp(min=1e-12).sqrt()  # a lone point has none
        return differences * (self.alpha / (sigma[:, None] + 1e-5))[centres.batch, None] + self.beta


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        last = BatchNorm(channels)
        nn.init.constant_(last.weight, 0.1)  # a deep stack learns sooner if it begins near the identity
        self.branch = nn.Sequential(*mlp(channels, channels), Linear(channels, channels, bias=False), last)

    def forward(self, feat: Tensor) -> Tensor:
        return (feat + self.branch(feat)).relu_()


def residuals(channels: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(channels) for _ in range(count)))


class Stage(nn.Module):
    """Keeps a quarter of the points. Residual blocks work on each one's neighbours, and then on their maximum."""

    def __init__(self, in_channels: int, out_channels: int, blocks: int, neighbours: int, unit: float) -> None:
        super().__init__()
        self.neighbours, self.unit = neighbours, unit
        self.affine = GeometricAffine(in_channels + 3)
        self.from_group = Linear(in_channels + 3, out_channels, bias=False)
        self.from_centre = Linear(in_channels, out_channels, bias=False)
        self.before = nn.Sequential(BatchNorm(out_channels, slope=0), *residuals(out_channels, blocks))
        self.after = residuals(out_channels, blocks)

    def forward(self, point: Point) -> Point:
        centres = farthest_points(point, 1 / 4)
        rows = knn(point, self.neighbours, centres)
        grouped = self.affine(torch.cat([point.feat, point.coord / self.unit], dim=1), rows, centres)
        edges = self.before(self.from_group(grouped) + self.from_centre(point.feat[centres.rows])[:, None])
        return centres.with_feat(self.after(member_max(edges)))


class PointMLP(nn.Module, Backbone):
    """`widths` are the stem's and the stages', and `decoder` has one for each stage. Both run from fine to coarse."""

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 32, 64, 96, 128),
        "decoder": (48, 64, 96, 128),
        "blocks": 1,
        "decoder_blocks": 1,
        "neighbours": 16,
        "context": 16,
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (64, 128, 256, 512, 1024),
        decoder: Sequence[int] = (128, 128, 256, 512),
        blocks: int = 2,
        decoder_blocks: int = 4,
        neighbours: int = 32,
        context: int = 64,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.level_channels, self.out_channels = [*decoder, widths[-1]], decoder[0]
        self.stem = mlp(in_channels, widths[0])
        self.down = nn.ModuleList(
            Stage(*ends, blocks, neighbours, unit=UNIT * 2**level) for level, ends in enumerate(pairwise(widths))
        )
        self.up = nn.ModuleList(
            Propagation(coarse, skip, [width])
            for coarse, skip, width in zip(self.level_channels[1:], widths[:-1], decoder, strict=True)
        )
        self.refine = nn.ModuleList(residuals(width, decoder_blocks) for width in decoder)
        self.summaries = nn.ModuleList(mlp(width, context) for width in widths)
        self.context = mlp(len(widths) * context, context)
        self.from_own = Linear(decoder[0], decoder[0], bias=False)
        self.from_context = Linear(context, decoder[0], bias=False)
        nn.init.zeros_(self.from_context.weight)  # normalised over a few clouds, the context begins as noise
        self.last = nn.Sequential(BatchNorm(decoder[0]), nn.Dropout(dropout))

    def forward(self, point: Point) -> Features:
        levels = [point.with_feat(self.stem(point.feat))]
        for down in self.down:
            levels.append(down(levels[-1]))
        peaks = [cloud_max(summary(each.feat), each) for summary, each in zip(self.summaries, levels, strict=True)]
        context = self.from_context(self.context(torch.cat(peaks, dim=1))).index_select(0, point.batch)
        for level in reversed(range(len(self.up))):
            joined = self.up[level](levels[level + 1], levels[level])
            levels[level] = joined.with_feat(self.refine[level](joined.feat))
        return Features(self.last(self.from_own(levels[0].feat, context)), levels)
