"""FlashAttention's one function that Pointcept calls, for a CPU or where that package is missing."""

from __future__ import annotations

from itertools import groupby
from types import ModuleType
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F


class FlashAttention:
    """Stands where a model's file has the module `flash_attn`, or None for it."""

    def __init__(self, real: ModuleType | None) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def flash_attn_varlen_qkvpacked_func(
        self, qkv: Tensor, cu_seqlens: Tensor, max_seqlen: int, dropout_p: float = 0, softmax_scale: float | None = None
    ) -> Tensor:
        """N x 3 x heads x width to N x heads x width, with attention within the runs between `cu_seqlens`."""
        if self._real and qkv.is_cuda:
            return self._real.flash_attn_varlen_qkvpacked_func(qkv, cu_seqlens, max_seqlen, dropout_p, softmax_scale)
        alike = [(length, len(list(runs))) for length, runs in groupby(cu_seqlens.diff().tolist())]
        mixed = []
        for (length, _), rows in zip(alike, qkv.float().split([length * runs for length, runs in alike]), strict=True):
            q, k, v = rows.unflatten(0, (-1, length)).permute(2, 0, 3, 1, 4)
            out = F.scaled_dot_product_attention(q, k, v, dropout_p=dropout_p, scale=softmax_scale)
            mixed.append(out.transpose(1, 2).flatten(0, 1))
        return torch.cat(mixed)
