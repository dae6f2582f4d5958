"""The paper's feature propagation, Mk-FP: edge attention before the MLP, and a MogaBlock after it."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import Point
from plantcept.nn import Linear, Propagation, feature_knn, group, interpolate, is_padding, neighbour_sum
from plantcept_ckg_pointnet2.moga import MogaBlock

_REDUCTION = 16


class EdgeAttention(nn.Module):
    """Adds to each point a weighted sum of its edges, f_j - f_i, to its nearest neighbours in feature space."""

    def __init__(self, channels: int, neighbours: int) -> None:
        super().__init__()
        hidden, self.neighbours = max(channels // _REDUCTION, 4), neighbours
        self.own, self.edge = Linear(channels, hidden), Linear(channels, hidden, bias=False)
        self.score = Linear(hidden, 1, bias=False)

    def forward(self, feat: Tensor, point: Point) -> Tensor:
        rows, ends = feature_knn(feat, point, self.neighbours), self.edge(feat)
        scores = self.score(F.leaky_relu(group(ends, rows, ends - self.own(feat)), 0.2))
        weight = scores[..., 0].masked_fill(is_padding(rows), -torch.inf).softmax(dim=1)
        # The weights sum to 1, so the point's own features cancel against those in its edges.
        return neighbour_sum(feat, rows, weight[..., None])[:, 0]


class MogaPropagation(Propagation):
    """Feature propagation with either, both or neither of the two additions."""

    def __init__(
        self,
        coarse_channels: int,
        skip_channels: int,
        widths: Sequence[int],
        attention: EdgeAttention | None,
        moga: MogaBlock | None,
    ) -> None:
        super().__init__(coarse_channels, skip_channels, widths)
        self.attention, self.moga = attention, moga

    def forward(self, coarse: Point, fine: Point) -> Point:
        if self.attention is None:
            feat = super().forward(coarse, fine).feat
        else:
            feat = interpolate(coarse.feat, coarse, fine)
            joined = torch.cat([fine.feat, feat], dim=1) if self.skip_channels else feat
            feat = self.rest(self.first(self.attention(joined, fine)))
        return fine.with_feat(feat if self.moga is None else self.moga(feat, fine))
