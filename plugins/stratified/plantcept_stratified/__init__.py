"""Stratified Transformer (Lai et al. 2022), in its layout for S3DIS."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    BatchNorm,
    KPConv,
    Pairs,
    ball_query,
    drop_rates,
    farthest_points,
    mlp,
    window_pairs,
    window_partition,
)
from plantcept_stratified.layers import Block, Downsample, Stage, Upsample

_STEM_RADIUS, _STEM_INFLUENCE = 2.5, 1.0  # spacings
_SAMPLED = 1 / 8  # of a level's points are keys to queries beyond their own window


def stratified_pairs(point: Point, sampled: Tensor, size: float, quanta: int, shifted: bool) -> Pairs:
    """A query's keys are all points of its window, and the `sampled` rows of its window of twice the size.

    Offsets are binned in steps of `size / quanta`, so each axis has 4 x `quanta` rows of a table.
    """
    near, wide = (window_partition(point, side, shifted * side / 2) for side in (size, 2 * size))
    tables = [range(4 * quanta * axis, 4 * quanta * (axis + 1)) for axis in range(3)]
    return window_pairs(near, point.coord * (quanta / size), tables, (wide, sampled))


class StratifiedTransformer(nn.Module, Backbone):
    """Each level keeps a quarter of the points, and doubles `window`, which is in spacings.

    Sequences run from fine to coarse.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 64, 64, 96),
        "depths": (2, 2, 2, 2),
        "quanta": 4,
        "stem_neighbours": 16,
        "mlp_ratio": 2,
        "drop_path": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (48, 96, 192, 384),
        depths: Sequence[int] = (2, 2, 6, 2),
        window: float = 4.0,
        quanta: int = 16,
        stem_neighbours: int = 34,
        head_width: int = 16,
        mlp_ratio: float = 4,
        drop_path: float = 0.3,
    ) -> None:
        super().__init__()
        if window <= 0 or not 1 <= quanta <= 256:
            raise ValueError("it needs a window above 0, and from 1 to 256 quanta")
        self.window, self.quanta, self.stem_neighbours = window, quanta, stem_neighbours
        self.level_channels, self.out_channels = widths, widths[0]
        self.stem = KPConv(in_channels, widths[0], _STEM_RADIUS, _STEM_INFLUENCE)
        self.stem_norm = BatchNorm(widths[0], slope=0.2)
        self.stages = nn.ModuleList(
            Stage(Block(width, head_width, 3 * 4 * quanta, mlp_ratio, rate) for rate in rates)
            for width, rates in zip(widths, drop_rates(drop_path, depths), strict=True)
        )
        self.down = nn.ModuleList(Downsample(fine, coarse) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(Upsample(coarse, fine) for fine, coarse in pairwise(widths))
        self.last = mlp(widths[0], widths[0])

    def forward(self, point: Point) -> Features:
        feat = self.stem(point, ball_query(point, _STEM_RADIUS, self.stem_neighbours), point)
        levels = [point.with_feat(self.stem_norm(feat))]
        for at, stage in enumerate(self.stages):
            if at:
                levels.append(self.down[at - 1](levels[-1], farthest_points(levels[-1], 1 / 4)))
            level, size = levels[at], self.window * 2**at
            sampled = farthest_points(level, _SAMPLED).rows
            pairs = [stratified_pairs(level, sampled, size, self.quanta, shifted) for shifted in (False, True)]
            level.feat = stage(level.feat, pairs)
        for at in reversed(range(len(self.up))):
            levels[at] = self.up[at](levels[at + 1], levels[at])
        return Features(self.last(levels[0].feat), levels)
