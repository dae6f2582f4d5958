"""PointNet++ for semantic segmentation (Qi et al. 2017)."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import Propagation, SetAbstraction, ball_query, farthest_points, mlp

Widths = Sequence[Sequence[int]]

SINGLE_SCALE = [[32, 32, 64]], [[64, 64, 128]], [[128, 128, 256]], [[256, 256, 512]]
MULTI_SCALE = (
    [[16, 16, 32], [32, 32, 64]],
    [[64, 64, 128], [64, 96, 128]],
    [[128, 196, 256], [128, 196, 256]],
    [[256, 256, 512], [256, 384, 512]],
)
DECODER = [128, 128, 128], [256, 128], [256, 256], [256, 256]


class Abstraction(nn.Module):
    """Keeps a quarter of the points, and describes the balls around them: one for each MLP in `widths`.

    The last ball has `radius` and `members`. Each one before it has half of both. `scale` builds the MLPs.
    """

    def __init__(
        self,
        in_channels: int,
        widths: Widths,
        radius: float,
        members: int,
        scale: Callable[[int, Sequence[int], float], SetAbstraction] = SetAbstraction,
    ) -> None:
        super().__init__()
        self.balls = [(radius / 2**halved, max(members >> halved, 1)) for halved in reversed(range(len(widths)))]
        self.scales = nn.ModuleList(scale(in_channels, each, radius) for each in widths)
        self.out_channels = sum(each[-1] for each in widths)

    def forward(self, point: Point, centres: Point | None = None) -> Point:
        centres = farthest_points(point, 1 / 4) if centres is None else centres
        groups = [ball_query(point, *ball, centres) for ball in self.balls]
        return centres.with_feat(torch.cat(self.describe(point, groups, centres), dim=1))

    def describe(self, point: Point, groups: Sequence[Tensor], centres: Point) -> list[Tensor]:
        """For each size of ball, a row for each centre."""
        return [scale(point, rows, centres) for scale, rows in zip(self.scales, groups, strict=True)]


class PointNet2(nn.Module, Backbone):
    """Set abstraction down, and feature propagation up. Sequences run from fine to coarse.

    `radius` is the first level's, in spacings; it doubles with each level.
    A variant overrides `abstraction` or `propagation`, which the constructor calls.
    """

    small: ClassVar[Mapping[str, Any]] = {"width": 0.5, "members": 16, "radius": 2.4, "dropout": 0.0}

    def __init__(
        self,
        in_channels: int,
        encoder: Sequence[Widths] = SINGLE_SCALE,
        decoder: Widths = DECODER,
        width: float = 1.0,
        radius: float = 3.2,
        members: int = 32,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.down, self.up, channels = nn.ModuleList(), nn.ModuleList(), [in_channels]
        for level, scales in enumerate(encoder):
            down = self.abstraction(level, channels[-1], _scaled(scales, width), radius * 2**level, members)
            self.down.append(down)
            channels.append(down.out_channels)
        decoder = _scaled(decoder, width)
        self.level_channels = [each[-1] for each in decoder] + channels[-1:]
        for coarse, skip, widths in zip(self.level_channels[1:], [0, *channels[1:-1]], decoder, strict=True):
            self.up.append(self.propagation(coarse, skip, widths))
        self.out_channels = self.level_channels[0]
        self.last = nn.Sequential(*mlp(self.out_channels, self.out_channels), nn.Dropout(dropout))

    def abstraction(self, level: int, in_channels: int, widths: Widths, radius: float, members: int) -> Abstraction:
        return Abstraction(in_channels, widths, radius, members)

    def propagation(self, coarse_channels: int, skip_channels: int, widths: Sequence[int]) -> Propagation:
        return Propagation(coarse_channels, skip_channels, widths)

    def forward(self, point: Point) -> Features:
        levels = [point]
        for down in self.down:
            levels.append(down(levels[-1]))
        for level in reversed(range(len(self.up))):
            levels[level] = self.up[level](levels[level + 1], levels[level])
        return Features(self.last(levels[0].feat), levels)


class PointNet2MSG(PointNet2):
    """Two balls around each centre."""

    def __init__(self, in_channels: int, encoder: Sequence[Widths] = MULTI_SCALE, **options: Any) -> None:
        super().__init__(in_channels, encoder, **options)


def _scaled(widths: Widths, factor: float) -> list[list[int]]:
    return [[max(1, round(factor * each)) for each in layers] for layers in widths]
