"""The layers of Stratified Transformer, which Swin3D takes over."""

from __future__ import annotations

from collections.abc import Sequence

from timm.layers import DropPath
from torch import Tensor, nn

from plantcept import Point
from plantcept.nn import Linear, Pairs, TableAttention, TransitionUp, feed_forward, knn, neighbour_max

_POOLED = 16  # neighbours


class Block(nn.Module):
    def __init__(self, channels: int, head_width: int, table_rows: int, mlp_ratio: float, drop_path: float) -> None:
        super().__init__()
        self.norm1, self.attention = nn.LayerNorm(channels), TableAttention(channels, head_width, table_rows)
        self.norm2, self.mlp = nn.LayerNorm(channels), feed_forward(channels, mlp_ratio)
        self.drop_path = DropPath(drop_path)

    def forward(self, feat: Tensor, pairs: Pairs) -> Tensor:
        feat = feat + self.drop_path(self.attention(self.norm1(feat), pairs))
        return feat + self.drop_path(self.mlp(self.norm2(feat)))


class Stage(nn.ModuleList):
    """Blocks that take regular and shifted windows in turn."""

    def forward(self, feat: Tensor, pairs: Sequence[Pairs]) -> Tensor:
        for number, block in enumerate(self):
            feat = block(feat, pairs[number % 2])
        return feat


class Downsample(nn.Module):
    """The maximum of linear(norm(f)) over the fine points nearest to each coarse one."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.proj = _normed_linear(in_channels, out_channels, bias=False)

    def forward(self, fine: Point, coarse: Point) -> Point:
        return coarse.with_feat(neighbour_max(self.proj(fine.feat), knn(fine, _POOLED, coarse)))


class Upsample(TransitionUp):
    def __init__(self, coarse_channels: int, channels: int) -> None:
        super().__init__(coarse_channels, channels, _normed_linear)


def _normed_linear(in_channels: int, out_channels: int, bias: bool = True) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(in_channels), Linear(in_channels, out_channels, bias))
