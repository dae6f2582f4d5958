"""Layers that treat each point alone."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class BatchNorm(nn.BatchNorm1d):
    """Batch normalisation of N x C rows that also takes a single row, as a seedling's coarsest level is."""

    def forward(self, feat: Tensor) -> Tensor:
        if len(feat) > 1:
            return super().forward(feat)
        return F.batch_norm(feat, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)

    def folded(self) -> Tensor:
        """Scale and shift (2 x C) that do what this layer does at inference."""
        assert self.running_mean is not None and self.running_var is not None
        scale = self.weight * torch.rsqrt(self.running_var + self.eps)
        return torch.stack([scale, self.bias - self.running_mean * scale])


def mlp(*widths: int) -> nn.Sequential:
    """Linear, BatchNorm and ReLU from each width to the next."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after, bias=False), BatchNorm(after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
