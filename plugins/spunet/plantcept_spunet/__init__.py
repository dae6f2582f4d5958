"""Sparse UNet, in the layout of Pointcept's SpUNet-v1m1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from torch import nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import ConvNorm, SparseUNet, VoxelLevels, Voxels, segment_mean
from plantcept_spunet.pointcept import from_pointcept

_EPS = 1e-3


class SpUNet(nn.Module, Backbone):
    """A 5³ stem and four residual stages down and up. Sequences run from fine to coarse.

    Points that share a voxel are averaged, and all get that voxel's features.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 32, 32, 64, 64),
        "depths": (0, 1, 1, 1, 1),
        "decoder_widths": (32, 32, 32, 64),
        "decoder_depths": (1, 1, 1, 1),
    }
    voxel = 1.0
    from_pointcept = staticmethod(from_pointcept)

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (32, 32, 64, 128, 256),
        depths: Sequence[int] = (0, 2, 3, 4, 6),
        decoder_widths: Sequence[int] = (96, 96, 128, 256),
        decoder_depths: Sequence[int] = (2, 2, 2, 2),
    ) -> None:
        super().__init__()
        self.stem = ConvNorm(in_channels, widths[0], 5, eps=_EPS)
        self.unet = SparseUNet(widths, depths, decoder_widths, decoder_depths, eps=_EPS)
        self.level_channels = self.unet.level_channels
        self.out_channels = self.level_channels[0]

    def forward(self, point: Point) -> Features:
        voxels, voxel = Voxels.of(point.grid_coord, point.batch)
        feat = self.stem(segment_mean(point.feat, voxel, len(voxels)), voxels.neighbours(5))
        levels = self.unet(feat, voxels)
        return Features(levels[0][0].index_select(0, voxel), VoxelLevels(levels, point))
