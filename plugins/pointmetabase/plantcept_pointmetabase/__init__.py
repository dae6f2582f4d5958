"""PointMetaBase-L (Lin et al. 2023)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import Blocks, Linear, Propagation, ball_query, farthest_points, group, member_max, mlp, offsets


class Balls(nn.Module):
    """Finds each centre's ball, and encodes where its members lie: psi((p_j - p_i) / r)."""

    def __init__(self, channels: int, radius: float, members: int) -> None:
        super().__init__()
        self.radius, self.members = radius, members
        self.psi = mlp(3, channels)

    def forward(self, point: Point, centres: Point) -> tuple[Tensor, Tensor]:
        rows = ball_query(point, self.radius, self.members, centres)
        return rows, self.psi(offsets(point, rows, centres) / self.radius)


class Aggregation(nn.Module):
    """The maximum over a ball of phi(f_j) and the member's encoded position. Phi sees each point once."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.phi = mlp(in_channels, out_channels)

    def forward(self, feat: Tensor, rows: Tensor, position: Tensor) -> Tensor:
        return member_max(group(self.phi(feat), rows).add_(position))


class Block(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.aggregation = Aggregation(channels, channels)
        self.update = nn.Sequential(*mlp(channels, channels), *mlp(channels, channels, slope=1))

    def forward(self, feat: Tensor, rows: Tensor, position: Tensor) -> Tensor:
        return (feat + self.update(self.aggregation(feat, rows, position))).relu_()


class Stage(nn.Module):
    """Aggregates onto a quarter of the points. Its blocks share balls of twice the radius, and their encoding."""

    def __init__(self, in_channels: int, out_channels: int, blocks: int, radius: float, members: int) -> None:
        super().__init__()
        self.down_balls = Balls(out_channels, radius, members)
        self.down = Aggregation(in_channels, out_channels)
        self.block_balls = Balls(out_channels, 2 * radius, members)
        self.blocks = Blocks(Block(out_channels) for _ in range(blocks))

    def forward(self, point: Point) -> Point:
        centres = farthest_points(point, 1 / 4)
        feat = self.down(point.feat, *self.down_balls(point, centres))
        return centres.with_feat(self.blocks(feat, *self.block_balls(centres, centres)))


class PointMetaBase(nn.Module, Backbone):
    """`widths` are the stem's and the stages'. `radius` is the first stage's, in spacings; it doubles with each."""

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (48, 64, 96, 128, 128),
        "blocks": (1, 2, 1, 1),
        "members": 16,
        "radius": 2.2,
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        blocks: Sequence[int] = (2, 4, 2, 2),
        radius: float = 2.5,
        members: int = 32,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.level_channels, self.out_channels = list(widths), widths[0]
        self.stem = Linear(in_channels, widths[0])
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, ((fine, coarse), count) in enumerate(zip(pairwise(widths), blocks, strict=True)):
            self.down.append(Stage(fine, coarse, count, radius * 2**level, members))
            self.up.append(Propagation(coarse, fine, [fine, fine], power=1))
        self.last = nn.Sequential(*mlp(widths[0], widths[0]), nn.Dropout(dropout))

    def forward(self, point: Point) -> Features:
        levels = [point.with_feat(self.stem(point.feat))]
        for down in self.down:
            levels.append(down(levels[-1]))
        for level in reversed(range(len(self.up))):
            levels[level] = self.up[level](levels[level + 1], levels[level])
        return Features(self.last(levels[0].feat), levels)
