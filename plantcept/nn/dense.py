"""Layers that treat each row alone."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept.ops.dense.batch_norm import Normalise, moments
from plantcept.ops.dense.products import product
from plantcept.ops.host import suits_kernels

_FUSED_ROWS = 2048  # on fewer, the kernels save less than calling them costs


class BatchNorm(nn.BatchNorm1d):
    """Normalises the last axis, and then applies a leaky ReLU: `slope` 1 is none, and 0 a plain ReLU.

    It also takes a single row, as a seedling's coarsest level is.
    """

    running_mean: Tensor
    running_var: Tensor
    momentum: float

    def __init__(self, channels: int, slope: float = 1.0, eps: float = 1e-5) -> None:
        super().__init__(channels, eps=eps)
        self.slope = slope

    def forward(self, feat: Tensor, pooled: bool = False) -> Tensor:
        """With `pooled`, M x K x C gives its maximum over K, in less time and memory than taking it afterwards."""
        rows = feat.numel() // self.num_features
        learning = self.training and rows > 1
        if learning and rows >= _FUSED_ROWS and suits_kernels(feat):
            feat = feat.contiguous()
            mean, variance = moments(feat)
            self.running_mean.lerp_(mean, self.momentum)
            self.running_var.lerp_(variance * (rows / (rows - 1)), self.momentum)
            spread = torch.rsqrt(variance + self.eps)
            return Normalise.apply(feat, self.weight, self.bias, mean, spread, self.slope, pooled)
        state = self.running_mean, self.running_var, self.weight, self.bias
        feat = F.batch_norm(feat.reshape(rows, -1), *state, learning, self.momentum, self.eps).view(feat.shape)
        feat = feat.amax(dim=1) if pooled else feat
        return feat if self.slope == 1 else F.leaky_relu(feat, self.slope, inplace=not feat.requires_grad)

    def folded(self) -> Tensor:
        """Scale and shift (2 x C) that do what this layer does at inference, before its activation."""
        scale = self.weight * torch.rsqrt(self.running_var + self.eps)
        return torch.stack([scale, self.bias - self.running_mean * scale])


class Linear(nn.Linear):
    """`nn.Linear` by way of `product`, which suits the many short rows of a cloud. It can add its result to `plus`."""

    def forward(self, feat: Tensor, plus: Tensor | None = None) -> Tensor:
        if self.bias is not None:
            plus = self.bias if plus is None else plus + self.bias
        return product(feat, self.weight.T, plus)


def mlp(*widths: int, slope: float = 0.0) -> nn.Sequential:
    """Linear, BatchNorm and a (leaky) ReLU from each width to the next, on the last axis."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [Linear(before, after, bias=False), BatchNorm(after, slope)]
    return nn.Sequential(*layers)


class MLPTail(nn.Sequential):
    """An `mlp` without its first linear map, for a layer that applies that where the rows are fewer."""

    def __init__(self, widths: Sequence[int], slope: float = 0.0) -> None:
        super().__init__(BatchNorm(widths[0], slope), *mlp(*widths, slope=slope))

    def forward(self, feat: Tensor, pooled: bool = False) -> Tensor:
        *hidden, last = self
        for layer in hidden:
            feat = layer(feat)
        return last(feat, pooled)
