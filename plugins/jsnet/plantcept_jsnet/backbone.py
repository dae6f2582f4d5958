"""One encoder, and a decoder each for classes and instances, which exchange their features."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone, Features
from plantcept.nn import (
    BatchNorm,
    Linear,
    SetAbstraction,
    ball_query,
    cloud_mean,
    farthest_points,
    interpolation,
    knn,
    mlp,
    neighbour_sum,
    offsets,
    product,
)
from plantcept_jsnet.point_conv import DepthwisePointConv, PointConv

Widths = Sequence[Sequence[int]]

ENCODER = (32, 32, 64), (64, 64, 128), (128, 128, 256), (256, 256, 512)
DECODER = (128, 128, 128), (256, 128), (256, 256), (512, 512)
SHARES = 1 / 4, 1 / 4, 1 / 4, 1 / 2


class Ladder:
    """The searches that both decoders need. Levels are numbered from the finest."""

    def __init__(self, levels: Sequence[Point], neighbours: int, unit: float) -> None:
        steps = [*pairwise(range(len(levels))), (0, 2)]
        self._steps = {(coarse, fine): interpolation(levels[coarse], levels[fine]) for fine, coarse in steps}
        self.groups: dict[int, tuple[Tensor, Tensor]] = {}
        for level, point in enumerate(levels[1:-1], 1):
            rows = knn(point, neighbours)
            self.groups[level] = rows, offsets(point, rows) / (unit * 2**level)

    def carry(self, feat: Tensor, coarse: int, fine: int) -> Tensor:
        return neighbour_sum(feat, *self._steps[coarse, fine])[:, 0]


class Fusion(nn.Module):
    """A layer on [level 0, level 1] + level 2. Its linear map comes before the interpolation, which is linear too."""

    def __init__(self, channels: Sequence[int]) -> None:
        super().__init__()
        if channels[0] + channels[1] != channels[2]:
            raise ValueError("the decoder's third level must be as wide as the first two together")
        self.linear = Linear(channels[2], channels[0], bias=False)
        self.norm = BatchNorm(channels[0], slope=0)

    def forward(self, feats: Sequence[Tensor], ladder: Ladder) -> Tensor:
        from_finest, from_next = self.linear.weight.T.tensor_split([feats[0].shape[1]])
        coarse = ladder.carry(product(feats[1], from_next), 1, 0) + ladder.carry(self.linear(feats[2]), 2, 0)
        return self.norm(product(feats[0], from_finest, coarse))


class Decoder(nn.Module):
    """Depthwise PointConv up to level 1, plain propagation to level 0, and the fusion of the three finest levels."""

    def __init__(self, skips: Sequence[int], widths: Widths, filters: int) -> None:
        super().__init__()
        self.channels = [each[-1] for each in widths] + [skips[-1]]
        self.convs = nn.ModuleList(DepthwisePointConv(coarse, filters) for coarse in self.channels[2:])
        arriving = [self.channels[1]] + [3 + coarse for coarse in self.channels[2:]]
        self.mlps = nn.ModuleList(
            mlp(coarse + skip, *each) for coarse, skip, each in zip(arriving, skips[:-1], widths, strict=True)
        )
        self.fusion = Fusion(self.channels)

    def forward(self, levels: Sequence[Point], ladder: Ladder) -> list[Tensor]:
        feats = [level.feat for level in levels]
        for level in reversed(range(len(self.mlps))):
            feat = ladder.carry(feats[level + 1], level + 1, level)
            if level > 0:
                feat = self.convs[level - 1](feat, *ladder.groups[level])
            feats[level] = self.mlps[level](torch.cat([feat, feats[level]], dim=1))
        return [self.fusion(feats, ladder), *feats[1:]]


class Exchange(nn.Module):
    """Each point's class features join its instance features, whose mean over the cloud then joins the former."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.to_instance, self.to_semantic = mlp(channels, channels), mlp(2 * channels, channels)

    def forward(self, semantic: Tensor, instance: Tensor, point: Point) -> tuple[Tensor, Tensor]:
        instance = _gated(instance, self.to_instance(semantic))
        return _gated(semantic, cloud_mean(self.to_semantic(instance), point).index_select(0, point.batch)), instance


class JSNet(nn.Module, Backbone):
    """Sequences run from fine to coarse. `radius` is the first level's ball, in spacings; other lengths follow it."""

    small: ClassVar[Mapping[str, Any]] = {
        "encoder": ((32, 48), (32, 64), (48, 96), (64, 128)),
        "decoder": ((48, 48), (64, 48), (96,), (96,)),
        "filters": 16,
        "neighbours": 16,
        "radius": 2.4,
        "dropout": 0.0,
    }
    head = "jsnet"

    def __init__(
        self,
        in_channels: int,
        encoder: Widths = ENCODER,
        decoder: Widths = DECODER,
        filters: int = 32,
        neighbours: int = 32,
        radius: float = 3.2,
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.neighbours, self.radius = neighbours, radius
        channels = [in_channels] + [each[-1] for each in encoder]
        self.abstraction = SetAbstraction(in_channels, encoder[0], radius)
        self.down = nn.ModuleList()
        for level in range(1, len(SHARES)):
            reach = radius * 2**level
            self.down.append(PointConv(channels[level], encoder[level], filters, neighbours, reach, 5 * radius * reach))
        self.semantic, self.instance = (Decoder(channels, decoder, filters) for _ in range(2))
        self.level_channels = self.instance.channels
        self.out_channels = width = self.level_channels[0]
        self.exchange = Exchange(width)
        self.last = nn.ModuleList(nn.Sequential(*mlp(2 * width, width), nn.Dropout(dropout)) for _ in range(2))

    def forward(self, point: Point) -> Features:
        centres = farthest_points(point, SHARES[0])
        rows = ball_query(point, self.radius, self.neighbours, centres)
        levels = [point, centres.with_feat(self.abstraction(point, rows, centres))]
        for down, share in zip(self.down, SHARES[1:], strict=True):
            levels.append(down(levels[-1], farthest_points(levels[-1], share)))
        ladder = Ladder(levels, self.neighbours // 2, self.radius)
        semantic, instance = self.semantic(levels, ladder), self.instance(levels, ladder)
        for_classes, for_organs = self.exchange(semantic[0], instance[0], point)
        levels = [level.with_feat(feat) for level, feat in zip(levels, instance, strict=True)]
        return Features(self.last[0](for_classes), levels, organ_feat=self.last[1](for_organs))


def _gated(own: Tensor, received: Tensor) -> Tensor:
    both = torch.cat([own, own + received], dim=1)
    return both * both.mean(dim=1, keepdim=True).sigmoid()
