"""Swin3D (Yang et al. 2023), in the layout of Pointcept's Swin3D-S."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, ClassVar

import torch
from plantcept_stratified.layers import Block, Downsample, Stage, Upsample
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    ConvNorm,
    Pairs,
    Voxels,
    drop_rates,
    mlp,
    segment_max,
    segment_mean,
    window_pairs,
    window_partition,
)

_POSITION_QUANTA = 4  # bins to a voxel
_SIGNAL_QUANTA, _SIGNAL_ROWS = 8, 32  # bins to a unit of colour or normal, and in all, for differences from -2 to 2
_TIE = 1e-3  # two children are always equally far from their mean, so rounding must not choose between them


def signals(point: Point) -> Tensor:
    """N x 9: the position in voxels, and colour and normal from -1 to 1. What the batch lacks is constant.

    A normal's sign means nothing, so it is given as the direction of +z when turned half a circle about it.
    """
    color, normal = (point.get(name, torch.zeros_like(point.coord)) for name in ("color", "normal"))
    turned = 2 * normal * normal[:, 2:]
    turned[:, 2] -= normal.square().sum(dim=1)
    return torch.cat([point.coord / point.grid_size, 2 * color - 1, turned], dim=1)


def table_rows(window: int) -> list[range]:
    """The rows of a block's tables that belong to each of the nine signals."""
    ends = accumulate([2 * window * _POSITION_QUANTA] * 3 + [_SIGNAL_ROWS] * 6, initial=0)
    return [range(*pair) for pair in pairwise(ends)]


def signal_pairs(level: Point, window: int, columns: Sequence[int], shifted: bool) -> Pairs:
    """The pairs of voxels that share a window, binned by the differences in these columns of their signals."""
    cells = Point.of(level.grid_coord.float(), level.batch)
    steps = level.signal * level.signal.new_tensor([_POSITION_QUANTA / level.stride] * 3 + [_SIGNAL_QUANTA] * 6)
    tables = table_rows(window)
    partition = window_partition(cells, window, shifted * (window // 2))
    return window_pairs(partition, steps[:, columns], [tables[column] for column in columns])


def coarser(level: Point, stride: int) -> Point:
    """Voxels `stride` times as large. Each has the signals of the child that is nearest to its children's mean."""
    voxels, parent = Voxels.of(level.grid_coord // stride, level.batch)
    likeness = -(level.signal - segment_mean(level.signal, parent, len(voxels))[parent]).norm(dim=1)
    best = torch.nonzero(likeness >= segment_max(likeness, parent, len(voxels))[parent] - _TIE)[:, 0]
    rows = segment_max(best, parent[best], len(voxels))
    more = {"grid_coord": voxels.grid_coord, "signal": level.signal[rows], "stride": level.stride * stride}
    return Point.of(level.coord[rows], voxels.batch, **more)


class Swin3D(nn.Module, Backbone):
    """Sequences run from fine to coarse, and `windows` are in each level's own voxels.

    Points that share a voxel are averaged, and all get that voxel's features.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 64, 64, 64),
        "depths": (1, 2, 2, 2),
        "head_widths": (16, 16, 16, 16),
        "windows": (4, 4, 4, 4),
        "strides": (3, 2, 2),
        "mlp_ratio": 2,
        "drop_path": 0.0,
    }
    voxel = 1.0

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (48, 96, 192, 384, 384),
        depths: Sequence[int] = (2, 4, 9, 4, 4),
        head_widths: Sequence[int] = (8, 16, 16, 16, 16),
        windows: Sequence[int] = (5, 7, 7, 7, 7),
        strides: Sequence[int] = (3, 2, 2, 2),
        mlp_ratio: float = 4,
        drop_path: float = 0.3,
    ) -> None:
        super().__init__()
        if len(strides) != len(widths) - 1 or min(*strides, *windows) < 1 or max(windows) > 256:
            raise ValueError("it needs a stride of 1 or more between each two levels, and windows from 1 to 256")
        self.windows, self.strides, self.level_channels, self.out_channels = windows, strides, widths, widths[0]
        self.stem, self.last = ConvNorm(in_channels + 3, widths[0], 3), mlp(widths[0], widths[0])
        shapes = [
            (width, head_width, table_rows(window)[-1].stop, mlp_ratio)
            for width, head_width, window in zip(widths, head_widths, windows, strict=True)
        ]
        self.encoder = nn.ModuleList(
            Stage(Block(*shape, rate) for rate in rates)
            for shape, rates in zip(shapes, drop_rates(drop_path, depths), strict=True)
        )
        self.down = nn.ModuleList(Downsample(fine, coarse) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(Upsample(coarse, fine) for fine, coarse in pairwise(widths))
        self.decoder = nn.ModuleList(Block(*shape, drop_path / 3) for shape in shapes[:-1])
        self.depths = depths

    def forward(self, point: Point) -> Features:
        voxels, voxel = Voxels.of(point.grid_coord, point.batch)
        columns = [at for at, name in enumerate(["coord"] * 3 + ["color"] * 3 + ["normal"] * 3) if name in point]
        signal, feat = (segment_mean(each, voxel, len(voxels)) for each in (signals(point), point.feat))
        feat = self.stem(torch.cat([feat, signal[:, :3] % 1 - 0.5], dim=1), voxels.neighbours(3))
        coord = signal[:, :3] * point.grid_size
        levels = [Point.of(coord, voxels.batch, feat=feat, grid_coord=voxels.grid_coord, signal=signal, stride=1)]
        pairs = []
        for at, (window, depth) in enumerate(zip(self.windows, self.depths, strict=True)):
            if at:
                levels.append(self.down[at - 1](levels[-1], coarser(levels[-1], self.strides[at - 1])))
            shifts = (False, True) if depth > 1 else (False,)
            pairs.append([signal_pairs(levels[at], window, columns, shifted) for shifted in shifts])
            levels[at].feat = self.encoder[at](levels[at].feat, pairs[at])
        for at in reversed(range(len(self.up))):
            levels[at].feat = self.decoder[at](self.up[at](levels[at + 1], levels[at]).feat, pairs[at][0])
        return Features(self.last(levels[0].feat).index_select(0, voxel), levels)
