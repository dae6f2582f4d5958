"""PAConv, the position-adaptive convolution, in its network for part segmentation (Xu et al. 2021)."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from plantcept import Point
from plantcept.interfaces import Backbone
from plantcept.nn import (
    BatchNorm,
    GlobalContext,
    Linear,
    SetAbstraction,
    edge_geometry,
    knn,
    mlp,
    neighbour_sum,
    product,
    unit_coord,
)


class ScoreNet(nn.Module):
    """From an edge's geometry, the share that each matrix of a bank has in its kernel."""

    def __init__(self, widths: Sequence[int], matrices: int) -> None:
        super().__init__()
        self.hidden, self.last = mlp(10, *widths), Linear(widths[-1], matrices)

    def forward(self, geometry: Tensor) -> Tensor:
        # With the edges along the last axis, the softmax over a few matrices is vectorised.
        logits = torch.addmm(self.last.bias[:, None], self.last.weight, self.hidden(geometry).flatten(0, 1).T)
        return logits.softmax(dim=0).T.contiguous().unflatten(0, geometry.shape[:2])


class PAConv(nn.Module):
    """The sum, over neighbours j and matrices m, of s_ijm [f_j - f_i, f_j] B_m, where s comes from a ScoreNet."""

    def __init__(self, in_channels: int, out_channels: int, matrices: int, score_widths: Sequence[int]) -> None:
        super().__init__()
        self.scores = ScoreNet(score_widths, matrices)
        # Outputs come first, as in a linear layer, so that an optimiser sees the bank as one matrix.
        self.bank = nn.Parameter(torch.empty(out_channels, matrices, 2 * in_channels))
        nn.init.kaiming_normal_(self.bank)
        self.norm = BatchNorm(out_channels, slope=0)

    def forward(self, feat: Tensor, rows: Tensor, geometry: Tensor) -> Tensor:
        # Summing over the neighbours first means that no edge needs a kernel, or a product with one.
        scores = self.scores(geometry)
        others, own = neighbour_sum(feat, rows, scores), scores.sum(dim=1)[:, :, None] * feat[:, None]
        from_difference, from_other = (half.flatten(1).T for half in self.bank.chunk(2, dim=2))
        summed = product(others.flatten(1), from_difference + from_other)
        return self.norm(product(own.flatten(1), -from_difference, summed))


class PAConvNet(nn.Module, Backbone):
    """A plain edge layer to the first of `widths` and a PAConv to each other, all on one graph in space."""

    small: ClassVar[Mapping[str, Any]] = {
        "widths": (32, 32, 32, 32, 32),
        "neighbours": 12,
        "matrices": 4,
        "score_widths": (8,),
        "global_width": 64,
        "head_widths": (96, 64),
        "dropout": 0.0,
    }

    def __init__(
        self,
        in_channels: int,
        widths: Sequence[int] = (64, 64, 64, 64, 64),
        neighbours: int = 30,
        matrices: int = 8,
        score_widths: Sequence[int] = (16, 16, 16),
        global_width: int = 1024,
        head_widths: Sequence[int] = (256, 256, 128),
        dropout: float = 0.4,
    ) -> None:
        super().__init__()
        self.neighbours, self.out_channels = neighbours, head_widths[-1]
        self.unit = math.sqrt(neighbours / math.pi) / 2  # half the radius of a neighbourhood
        self.first = SetAbstraction(in_channels, widths[:1], self.unit)
        self.convs = nn.ModuleList(PAConv(*pair, matrices, score_widths) for pair in pairwise(widths))
        self.context = GlobalContext(sum(widths), global_width, head_widths[0])
        self.last = nn.Sequential(*(nn.Sequential(nn.Dropout(dropout), *mlp(*pair)) for pair in pairwise(head_widths)))

    def forward(self, point: Point) -> Tensor:
        rows = knn(point, self.neighbours)
        geometry = edge_geometry(point, rows, unit_coord(point), self.unit)
        feats = [self.first(point, rows, point)]
        for conv in self.convs:
            feats.append(conv(feats[-1], rows, geometry))
        return self.last(self.context(torch.cat(feats, dim=1), point))
