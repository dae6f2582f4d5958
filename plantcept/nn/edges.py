"""A layer on each point's nearest neighbours."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from plantcept.nn.dense import BatchNorm, Linear
from plantcept.ops.pooling.grouping import neighbour_max
from plantcept.point import Point


class EdgeBlock(nn.Module):
    """A residual edge convolution that costs little more than a per-point MLP.

    An edge's message is linear in the differences of features and of positions. So it is computed for each
    point, not each edge, and only the maximum visits the neighbours.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.from_feat = Linear(channels, channels, bias=False)
        self.from_coord = Linear(3, channels, bias=False)
        self.from_edges = Linear(channels, channels, bias=False)
        self.from_own = Linear(channels, channels, bias=False)
        self.norm = BatchNorm(channels, slope=0)

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        message = self.from_feat(feat, self.from_coord(point.coord))
        own = torch.arange(len(feat), device=feat.device)[:, None]
        edges = neighbour_max(message, torch.cat([own, point.neighbour], dim=1)).sub_(message)
        return feat + self.norm(self.from_edges(edges, self.from_own(feat)))
