"""Point Transformer V3 (Wu et al. 2024), with every parameter of Pointcept's PT-v3m1."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from timm.layers import DropPath
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    CURVES,
    BatchNorm,
    Linear,
    Patches,
    SparseConv,
    VoxelLevels,
    Voxels,
    curve_codes,
    curve_patches,
    drop_rates,
    feed_forward,
    group,
    segment_max,
    segment_mean,
)
from plantcept_point_transformer.v3_pointcept import from_pointcept

_EPS = 1e-3


class Level:
    """The voxels of one resolution, and their patches along each curve, which are cut when first asked for."""

    def __init__(self, voxels: Voxels, codes: Tensor, patch: int, shuffle: bool) -> None:
        self.voxels, self.patch, self.shuffle = voxels, patch, shuffle
        self.codes = codes[torch.randperm(len(codes))] if shuffle else codes  # curves x voxels
        self._patches: dict[int, Patches] = {}

    def patches(self, block: int) -> Patches:
        curve = block % len(self.codes)
        if curve not in self._patches:
            self._patches[curve] = curve_patches(self.codes[curve], self.voxels.batch, self.patch)
        return self._patches[curve]

    def coarser(self) -> tuple[Level, Tensor]:
        """The next level, and each voxel's parent there."""
        voxels, parent = Voxels.of(self.voxels.grid_coord >> 1, self.voxels.batch)
        codes = self.codes.new_empty(len(self.codes), len(voxels)).index_copy_(1, parent, self.codes >> 3)
        return Level(voxels, codes, self.patch, self.shuffle), parent


class SerializedAttention(nn.Module):
    """Ordinary multi-head attention within each patch."""

    def __init__(self, channels: int, head_width: int) -> None:
        super().__init__()
        if channels % head_width:
            raise ValueError(f"{channels} channels do not divide into heads of {head_width}")
        self.head_width = head_width
        self.qkv, self.proj = Linear(channels, 3 * channels), Linear(channels, channels)

    def forward(self, feat: Tensor, patches: Patches) -> Tensor:
        qkv = group(self.qkv(feat), patches.rows).unflatten(2, (3, -1, self.head_width))
        q, k, v = (part.transpose(1, 2) for part in qkv.unbind(2))
        mixed = F.scaled_dot_product_attention(q, k, v, None if patches.real is None else patches.real[:, None, None])
        return self.proj(mixed.transpose(1, 2).reshape(-1, feat.shape[1]).index_select(0, patches.place))


class Block(nn.Module):
    """A sparse convolution, which is all that attention learns of positions; attention; and an MLP."""

    def __init__(self, channels: int, head_width: int, mlp_ratio: float, drop_path: float) -> None:
        super().__init__()
        self.conv, self.conv_bias = SparseConv(channels, channels, 3), nn.Parameter(torch.zeros(channels))
        self.cpe = nn.Sequential(Linear(channels, channels), nn.LayerNorm(channels))
        self.norm1, self.attn = nn.LayerNorm(channels), SerializedAttention(channels, head_width)
        self.norm2, self.mlp = nn.LayerNorm(channels), feed_forward(channels, mlp_ratio)
        self.drop_path = DropPath(drop_path)

    def forward(self, feat: Tensor, to_convolve: Tensor, voxels: Voxels, patches: Patches) -> Tensor:
        feat = feat + self.cpe(self.conv(to_convolve, voxels.neighbours(3)) + self.conv_bias)
        feat = feat + self.drop_path(self.attn(self.norm1(feat), patches))
        return feat + self.drop_path(self.mlp(self.norm2(feat)))


class Stage(nn.ModuleList):
    """Blocks that take the curves in turn."""

    def forward(self, feat: Tensor, level: Level, skip: Tensor | None = None) -> Tensor:
        for number, block in enumerate(self):
            # In Pointcept, a decoder's first convolution sees the skip alone, and its weights are trained to that.
            feat = block(feat, feat if number or skip is None else skip, level.voxels, level.patches(number))
        return feat


class Pooling(nn.Module):
    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.proj, self.norm = Linear(in_channels, out_channels), BatchNorm(out_channels, eps=_EPS)

    def forward(self, feat: Tensor, parent: Tensor, count: int) -> Tensor:
        return F.gelu(self.norm(segment_max(self.proj(feat), parent, count)))


class PointTransformerV3(nn.Module, Backbone):
    """Sequences run from fine to coarse; the decoder's have no entry for the coarsest level.

    Points that share a voxel are averaged, and all get that voxel's features.
    """

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 48, 64, 64, 64),
        "depths": (1, 1, 1, 1, 1),
        "decoder_widths": (32, 48, 64, 64),
        "decoder_depths": (1, 1, 1, 1),
        "patch": 32,
        "mlp_ratio": 2,
        "drop_path": 0.0,
    }
    voxel = 1.0
    from_pointcept = staticmethod(from_pointcept)

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (32, 64, 128, 256, 512),
        depths: Sequence[int] = (2, 2, 2, 6, 2),
        decoder_widths: Sequence[int] = (64, 64, 128, 256),
        decoder_depths: Sequence[int] = (2, 2, 2, 2),
        patch: int = 1024,
        curves: Sequence[str] = CURVES,
        head_width: int = 16,
        mlp_ratio: float = 4,
        drop_path: float = 0.3,
    ) -> None:
        super().__init__()
        if patch < 1 or not curves or set(curves) - set(CURVES):
            raise ValueError(f"it needs a patch of 1 or more, and curves among {', '.join(CURVES)}")
        self.patch, self.curves = patch, curves
        self.level_channels, self.out_channels = (*decoder_widths, widths[-1]), decoder_widths[0]
        self.stem, self.stem_norm = SparseConv(in_channels, widths[0], 5), BatchNorm(widths[0], eps=_EPS)
        self.down = nn.ModuleList(Pooling(*pair) for pair in pairwise(widths))
        self.encoder, self.from_coarse, self.from_skip, self.decoder = (nn.ModuleList() for _ in range(4))
        for width, rates in zip(widths, drop_rates(drop_path, depths), strict=True):
            self.encoder.append(Stage(Block(width, head_width, mlp_ratio, rate) for rate in rates))
        decoder = zip(widths[:-1], pairwise(self.level_channels), drop_rates(drop_path, decoder_depths), strict=True)
        for skip, (width, coarse), rates in decoder:
            self.from_coarse.append(_projection(coarse, width))
            self.from_skip.append(_projection(skip, width))
            self.decoder.append(Stage(Block(width, head_width, mlp_ratio, rate) for rate in reversed(rates)))

    def forward(self, point: Point) -> Features:
        voxels, voxel = Voxels.of(point.grid_coord, point.batch)
        codes = torch.stack([curve_codes(voxels.grid_coord, voxels.batch, curve) for curve in self.curves])
        levels, parents = [Level(voxels, codes, self.patch, shuffle=self.training)], []
        feat = self.stem(segment_mean(point.feat, voxel, len(voxels)), voxels.neighbours(5))
        feats = [self.encoder[0](F.gelu(self.stem_norm(feat)), levels[0])]
        for down, stage in zip(self.down, self.encoder[1:], strict=True):
            level, parent = levels[-1].coarser()
            feats.append(stage(down(feats[-1], parent, len(level.voxels)), level))
            levels.append(level)
            parents.append(parent)
        for at in reversed(range(len(self.decoder))):
            skip, coarse = self.from_skip[at](feats[at]), self.from_coarse[at](feats[at + 1])
            feats[at] = self.decoder[at](skip + coarse.index_select(0, parents[at]), levels[at], skip)
        decoded = [(feat, level.voxels) for feat, level in zip(feats, levels, strict=True)]
        return Features(feats[0].index_select(0, voxel), VoxelLevels(decoded, point))


def _projection(in_channels: int, out_channels: int) -> nn.Sequential:
    return nn.Sequential(Linear(in_channels, out_channels), BatchNorm(out_channels, eps=_EPS), nn.GELU())
