"""The residual sparse U-Net behind `sprout` and `spunet`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from plantcept.nn.blocks import Blocks
from plantcept.nn.sparse import ConvNorm, ResidualBlock
from plantcept.ops.conv.voxels import Voxels
from plantcept.point import Point


class SparseUNet(nn.Module):
    """Every sequence runs from fine to coarse; the decoder's have no entry for the coarsest level.

    Each level halves the resolution. On the way up, a level concatenates what comes from below with its
    own encoder's output. The input has `widths[0]` channels.
    """

    def __init__(
        self,
        widths: Sequence[int],
        depths: Sequence[int],
        decoder_widths: Sequence[int],
        decoder_depths: Sequence[int],
        eps: float = 1e-5,
    ) -> None:
        super().__init__()
        self.level_channels = (*decoder_widths, widths[-1])
        self.encoder, self.decoder = nn.ModuleList(), nn.ModuleList()
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for width, depth in zip(widths, depths, strict=True):
            self.encoder.append(_stage(width, width, depth, eps))
        for level, (skip, width, depth) in enumerate(zip(widths[:-1], decoder_widths, decoder_depths, strict=True)):
            self.down.append(ConvNorm(skip, widths[level + 1], 2, eps=eps))
            self.up.append(ConvNorm(self.level_channels[level + 1], width, 2, eps=eps))
            self.decoder.append(_stage(width + skip, width, depth, eps))

    def forward(self, feat: Tensor, voxels: Voxels) -> list[tuple[Tensor, Voxels]]:
        """The decoded features of each level, with their voxels, from fine to coarse."""
        levels = [(self.encoder[0](feat, voxels), voxels)]
        for level, down in enumerate(self.down):
            feat, voxels = levels[level]
            levels.append((self.encoder[level + 1](down(feat, voxels.down), voxels.coarser), voxels.coarser))
        for level in reversed(range(len(self.up))):
            skip, voxels = levels[level]
            feat = torch.cat([self.up[level](levels[level + 1][0], voxels.up), skip], dim=1)
            levels[level] = self.decoder[level](feat, voxels), voxels
        return levels


class VoxelLevels(Sequence[Point]):
    """A U-Net's levels as `Features.levels`: voxel centres in the frame of `point`, with their features.

    They are placed when first read, since most heads never do.
    """

    def __init__(self, levels: Sequence[tuple[Tensor, Voxels]], point: Point) -> None:
        self._levels, self._point = levels, point

    def __len__(self) -> int:
        return len(self._levels)

    def __getitem__(self, index: Any) -> Any:
        return self._placed[index]

    @cached_property
    def _placed(self) -> list[Point]:
        point, last, placed = self._point, self._point.offset - 1, []
        origin = torch.floor(point.coord[last] / point.grid_size) - point.grid_coord[last]
        for level, (feat, voxels) in enumerate(self._levels):
            batch = voxels.batch
            coord = ((voxels.grid_coord + 0.5) * 2**level + origin[batch]) * point.grid_size
            placed.append(Point.of(coord, batch, feat=feat))
        return placed


def _stage(in_channels: int, out_channels: int, depth: int, eps: float) -> Blocks:
    return Blocks(ResidualBlock(out_channels if block else in_channels, out_channels, eps) for block in range(depth))
