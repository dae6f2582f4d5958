"""DGCNN for semantic segmentation (Wang et al. 2019)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone
from plantcept.nn import GlobalContext, Linear, MLPTail, feature_knn, group, knn, mlp, product

SLOPE = 0.2


class EdgeConv(nn.Module):
    """The maximum, over a point's neighbours j, of an MLP of [f_j - f_i, f_i]."""

    def __init__(self, in_channels: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.first = Linear(2 * in_channels, widths[0], bias=False)
        self.rest = MLPTail(widths, SLOPE)

    def forward(self, feat: Tensor, rows: Tensor) -> Tensor:
        # The first map is linear, so it is applied to the points and not to the edges.
        from_difference, from_own = self.first.weight.T.chunk(2)
        edges = group(product(feat, from_difference), rows, minus=product(feat, from_difference - from_own))
        return self.rest(edges, pooled=True)


class DGCNN(nn.Module, Backbone):
    """One EdgeConv for each MLP in `edges`. The first is on a graph in space, each other on one among its inputs."""

    small: ClassVar[Mapping[str, Any]] = {
        "edges": ((24, 24), (24, 32), (48,)),
        "neighbours": 16,
        "global_width": 64,
        "head_widths": (96, 64),
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        edges: Sequence[Sequence[int]] = ((64, 64), (64, 64), (64,)),
        neighbours: int = 20,
        global_width: int = 1024,
        head_widths: Sequence[int] = (512, 256),
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        self.neighbours, self.out_channels = neighbours, head_widths[-1]
        channels = [widths[-1] for widths in edges]
        self.convs = nn.ModuleList(map(EdgeConv, [in_channels, *channels], edges))
        self.context = GlobalContext(sum(channels), global_width, head_widths[0], SLOPE)
        self.last = nn.Sequential(*mlp(*head_widths, slope=SLOPE), nn.Dropout(dropout))

    def forward(self, point: Point) -> Tensor:
        first, *dynamic = self.convs
        feats = [first(point.feat, knn(point, self.neighbours))]
        for conv in dynamic:
            feats.append(conv(feats[-1], feature_knn(feats[-1], point, self.neighbours)))
        return self.last(self.context(torch.cat(feats, dim=1), point))
