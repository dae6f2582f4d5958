"""Reduces the rows that share a number: the points of a cloud, a voxel or a window.

`index` gives each row's number, below `count`, in any order. A number that no row has gives zeros.
"""

from __future__ import annotations

import torch
from torch import Tensor


def segment_sum(feat: Tensor, index: Tensor, count: int) -> Tensor:
    return feat.new_zeros(count, *feat.shape[1:]).index_add_(0, index, feat)


def segment_mean(feat: Tensor, index: Tensor, count: int) -> Tensor:
    sizes = torch.bincount(index, minlength=count).clamp_(min=1)
    return segment_sum(feat, index, count) / _against(sizes, feat)


def segment_max(feat: Tensor, index: Tensor, count: int) -> Tensor:
    index, zeros = _against(index, feat).expand_as(feat), feat.new_zeros(count, *feat.shape[1:])
    return zeros.scatter_reduce(0, index, feat, "amax", include_self=False)


def segment_softmax(logits: Tensor, index: Tensor, count: int) -> Tensor:
    """A softmax over the rows of each number, for each column."""
    powers = (logits - segment_max(logits.detach(), index, count).index_select(0, index)).exp()
    return powers / segment_sum(powers, index, count).index_select(0, index)


def _against(vector: Tensor, feat: Tensor) -> Tensor:
    return vector.view(-1, *[1] * (feat.ndim - 1))
