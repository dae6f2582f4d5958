"""KP-FCNN, the segmentation network of rigid kernel point convolutions (Thomas et al. 2019)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    BatchNorm,
    Blocks,
    KPConv,
    Linear,
    NearestPropagation,
    ball_query,
    grid_pool,
    mlp,
    neighbour_max,
)

RADIUS, INFLUENCE = 2.5, 1.2  # in cells of a level's grid
SLOPE = 0.1


class Convolution(nn.Module):
    """KPConv on a level whose grid has this `cell`, BatchNorm and a leaky ReLU."""

    def __init__(self, in_channels: int, out_channels: int, cell: float) -> None:
        super().__init__()
        self.conv = KPConv(in_channels, out_channels, RADIUS * cell, INFLUENCE * cell)
        self.norm = BatchNorm(out_channels, SLOPE)

    def forward(self, point: Point, rows: Tensor, centres: Point) -> Point:
        return centres.with_feat(self.norm(self.conv(point, rows, centres)))


class Bottleneck(nn.Module):
    """A residual block that convolves at a quarter of its width. Given the next level's `centres`, it is strided."""

    def __init__(self, in_channels: int, out_channels: int, cell: float) -> None:
        super().__init__()
        self.narrow = mlp(in_channels, out_channels // 4, slope=SLOPE)
        self.conv = Convolution(out_channels // 4, out_channels // 4, cell)
        self.widen = mlp(out_channels // 4, out_channels, slope=1)
        self.shortcut = nn.Identity() if in_channels == out_channels else mlp(in_channels, out_channels, slope=1)

    def forward(self, point: Point, rows: Tensor, centres: Point | None = None) -> Point:
        out = self.conv(point.with_feat(self.narrow(point.feat)), rows, point if centres is None else centres)
        shortcut = self.shortcut(point.feat if centres is None else neighbour_max(point.feat, rows))
        return out.with_feat(F.leaky_relu(self.widen(out.feat) + shortcut, SLOPE))


class Stage(nn.Module):
    """A strided block onto a grid of this `cell`, and blocks on that grid."""

    def __init__(self, in_channels: int, out_channels: int, blocks: int, cell: float, members: int) -> None:
        super().__init__()
        self.cell, self.members = cell, members
        self.strided = Bottleneck(in_channels, in_channels, cell / 2)
        self.blocks = Blocks(
            Bottleneck(before, out_channels, cell) for before in [in_channels] + [out_channels] * (blocks - 1)
        )

    def forward(self, fine: Point) -> Point:
        centres, _ = grid_pool(fine, self.cell)
        point = self.strided(fine, ball_query(fine, RADIUS * self.cell / 2, self.members, centres), centres)
        return self.blocks(point, ball_query(point, RADIUS * self.cell, self.members))


class KPFCNN(nn.Module, Backbone):
    """A U-Net with a level for each of `widths`. The first has the plan's voxel as its cell, which then doubles."""

    small: ClassVar[Mapping[str, Any]] = {"widths": (64, 96, 128, 192), "blocks": 1, "members": 32}
    voxel = 1.0

    def __init__(
        self, in_channels: int, widths: Sequence[int] = (128, 256, 512, 1024, 2048), blocks: int = 2, members: int = 48
    ) -> None:
        super().__init__()
        self.members, self.level_channels, self.out_channels = members, list(widths), widths[0]
        self.stem = Convolution(in_channels, widths[0] // 2, cell=1)
        self.first = Bottleneck(widths[0] // 2, widths[0], cell=1)
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, (fine, coarse) in enumerate(pairwise(widths), 1):
            self.down.append(Stage(fine, coarse, blocks, 2**level, members))
            self.up.append(NearestPropagation(coarse, fine, fine, SLOPE))
        self.last = nn.Sequential(Linear(widths[0], widths[0]), nn.LeakyReLU(SLOPE))

    def forward(self, point: Point) -> Features:
        cells = Point(point, coord=point.coord / point.grid_size)
        rows = ball_query(cells, RADIUS, self.members)
        levels = [self.first(self.stem(cells, rows, cells), rows)]
        for down in self.down:
            levels.append(down(levels[-1]))
        for level in reversed(range(len(self.up))):
            levels[level] = self.up[level](levels[level + 1], levels[level])
        return Features(self.last(levels[0].feat), [Point(each, coord=each.coord * point.grid_size) for each in levels])
