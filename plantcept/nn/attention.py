"""What transformers share."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from plantcept.nn.dense import Linear
from plantcept.ops.attention.table_attention import table_attention
from plantcept.ops.attention.windows import Pairs
from plantcept.ops.dense.products import product


class TableAttention(nn.Module):
    """Multi-head attention over `Pairs`, whose bins pick among `rows` learnt encodings for each of q, k and v."""

    def __init__(self, channels: int, head_width: int, rows: int) -> None:
        super().__init__()
        if channels % head_width:
            raise ValueError(f"{channels} channels do not divide into heads of {head_width}")
        self.qkv, self.proj = Linear(channels, 3 * channels), Linear(channels, channels)
        self.tables = nn.Parameter(0.02 * torch.randn(3, rows, channels // head_width, head_width))

    def forward(self, feat: Tensor, pairs: Pairs) -> Tensor:
        heads = self.tables.shape[2:]
        scale = torch.ones_like(self.qkv.bias)  # of the queries, applied to the weights, which are fewer
        scale[: feat.shape[1]] = heads[1] ** -0.5
        qkv = product(feat, self.qkv.weight.T * scale, self.qkv.bias * scale)
        return self.proj(table_attention(qkv.view(-1, 3, *heads), self.tables, pairs).flatten(1))


def feed_forward(channels: int, ratio: float) -> nn.Sequential:
    """A transformer's MLP, `ratio` times as wide inside. Its layers have the names that timm and Pointcept use."""
    hidden = int(ratio * channels)
    return nn.Sequential(OrderedDict(fc1=Linear(channels, hidden), act=nn.GELU(), fc2=Linear(hidden, channels)))


def drop_rates(largest: float, depths: Sequence[int]) -> list[list[float]]:
    """For each stage, the drop-path rate of each block. They rise evenly from 0, across all stages."""
    rates = iter(np.linspace(0, largest, sum(depths)).tolist())
    return [list(islice(rates, depth)) for depth in depths]
