"""A layer on the taps of `plantcept.ops.point_conv.taps`."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from plantcept.ops.point_conv.taps import depthwise_conv


class DepthwiseConv(nn.Module):
    """A weight for each tap and channel, and a bias. It reads the first `size` columns of the taps that it is given."""

    def __init__(self, channels: int, size: int) -> None:
        super().__init__()
        # The leading axis keeps Muon from taking separate filters for a matrix.
        self.weight = nn.Parameter(torch.empty(1, size, channels).uniform_(-(size**-0.5), size**-0.5))
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, feat: Tensor, taps: Tensor) -> Tensor:
        return depthwise_conv(feat, taps[:, : self.weight.shape[1]], self.weight[0]).add_(self.bias)
