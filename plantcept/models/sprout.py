"""The default backbone."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import nn

from plantcept.interfaces import Backbone, Features
from plantcept.nn import BatchNorm, SparseUNet, Voxels, level_points, mlp, voxel_mean
from plantcept.point import Point


class Sprout(nn.Module, Backbone):
    """A compact sparse U-Net between two per-point MLPs.

    Its voxels hold several points each, which makes it quick; the MLPs keep the detail within a voxel.
    """

    voxel = 2.6
    optimizer = "muon"
    learning_rate = 8e-3

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (64, 64, 64, 64),
        depths: Sequence[int] = (2, 1, 1, 1),
        out_channels: int = 64,
    ) -> None:
        super().__init__()
        self.before = mlp(in_channels + 3, widths[0], widths[0])
        self.unet = SparseUNet(widths, depths, widths[:-1], [1] * (len(widths) - 1))
        self.from_voxel = nn.Linear(widths[0], out_channels, bias=False)
        self.from_point = nn.Linear(widths[0], out_channels, bias=False)
        self.after = nn.Sequential(BatchNorm(out_channels), nn.ReLU(inplace=True), *mlp(out_channels, out_channels))
        self.out_channels, self.level_channels = out_channels, self.unet.level_channels

    def forward(self, point: Point) -> Features:
        voxels, voxel = Voxels.of(point.grid_coord, point.batch)
        within_voxel = 3 * (point.coord / point.grid_size % 1 - 0.5)
        feat = self.before(torch.cat([point.feat, within_voxel], dim=1))
        levels = self.unet(voxel_mean(feat, voxel, len(voxels)), voxels)
        context = self.from_voxel(levels[0][0]).index_select(0, voxel)
        return Features(self.after(context + self.from_point(feat)), level_points(levels, point))
