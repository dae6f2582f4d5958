"""A layer on each point's nearest neighbours."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from plantcept.nn.dense import BatchNorm
from plantcept.ops.grouping import neighbour_max
from plantcept.point import Point


class EdgeBlock(nn.Module):
    """A residual edge convolution that costs little more than a per-point MLP.

    An edge's message is linear in the differences of features and of positions. So it is computed for each
    point, not each edge, and only the maximum visits the neighbours.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.from_feat = nn.Linear(channels, channels, bias=False)
        self.from_coord = nn.Linear(3, channels, bias=False)
        self.from_edges = nn.Linear(channels, channels, bias=False)
        self.from_own = nn.Linear(channels, channels, bias=False)
        self.norm = BatchNorm(channels, slope=0)

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        message = torch.addmm(self.from_feat(feat), point.coord, self.from_coord.weight.T.contiguous())
        own = torch.arange(len(feat), device=feat.device)[:, None]
        edges = neighbour_max(message, torch.cat([own, point.neighbour], dim=1)).sub_(message)
        return feat + self.norm(torch.addmm(self.from_own(feat), edges, self.from_edges.weight.T))
