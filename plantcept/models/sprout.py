"""The default backbone."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn

from plantcept.interfaces import Backbone, Features
from plantcept.nn import BatchNorm, Blocks, EdgeBlock, Linear, SparseUNet, VoxelLevels, Voxels, mlp, segment_mean
from plantcept.point import Point


class Sprout(nn.Module, Backbone):
    """A compact sparse U-Net between edge convolutions on the points themselves.

    Its voxels hold several points each, which makes it quick; the edges keep the detail within a voxel,
    such as the border between two leaflets.
    """

    voxel = 2.6
    input_weight = "embed.0.weight"

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (64, 64, 64, 64),
        depths: Sequence[int] = (2, 1, 1, 1),
        out_channels: int = 64,
        edges_before: int = 1,
        edges_after: int = 2,
    ) -> None:
        super().__init__()
        self.embed = mlp(in_channels + 3, widths[0])
        self.before = Blocks(EdgeBlock(widths[0]) for _ in range(edges_before))
        self.unet = SparseUNet(widths, depths, widths[:-1], [1] * (len(widths) - 1))
        self.from_voxel = Linear(widths[0], out_channels, bias=False)
        self.from_point = Linear(widths[0], out_channels, bias=False)
        self.norm = BatchNorm(out_channels, slope=0)
        self.after = Blocks(EdgeBlock(out_channels) for _ in range(edges_after))
        self.out_channels, self.level_channels = out_channels, self.unet.level_channels

    def forward(self, point: Point) -> Features:
        voxels, voxel = Voxels.of(point.grid_coord, point.batch)
        within_voxel = 3 * (point.coord / point.grid_size % 1 - 0.5)
        feat = self.before(self.embed(torch.cat([point.feat, within_voxel], dim=1)), point)
        levels = self.unet(segment_mean(feat, voxel, len(voxels)), voxels)
        context = self.from_voxel(levels[0][0]).index_select(0, voxel)
        feat = self.after(self.norm(self.from_point(feat, context)), point)
        return Features(feat, VoxelLevels(levels, point))
