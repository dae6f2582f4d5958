"""The decoder step of networks that copy features upwards and do not interpolate."""

from __future__ import annotations

import torch
from torch import nn

from plantcept.nn.dense import BatchNorm
from plantcept.ops.grouping import group
from plantcept.ops.search import knn
from plantcept.point import Point


class NearestPropagation(nn.Module):
    """Linear, BatchNorm and a leaky ReLU of a fine level's own features and those of its nearest coarse point."""

    def __init__(self, coarse_channels: int, skip_channels: int, out_channels: int, slope: float) -> None:
        super().__init__()
        self.linear = nn.Linear(skip_channels + coarse_channels, out_channels, bias=False)
        self.norm = BatchNorm(out_channels, slope)

    def forward(self, coarse: Point, fine: Point) -> Point:
        # The coarse features are mapped while they are few.
        from_skip, from_coarse = self.linear.weight.T.tensor_split([fine.feat.shape[1]])
        copied = group(coarse.feat @ from_coarse, knn(coarse, 1, fine)).flatten(1)
        return fine.with_feat(self.norm(torch.addmm(copied, fine.feat, from_skip)))
