"""Hands tensors to the CPU's kernels. Tensors of any other device or type take a plain torch path."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from plantcept.ops.runtime.threads import share_threads


def suits_kernels(*tensors: Tensor | None) -> bool:
    """Whether all are float32 on the CPU. If so, it also gives the kernels as many threads as torch has."""
    return (
        all(each is None or (each.is_cpu and each.dtype == torch.float32) for each in tensors) and share_threads() > 0
    )


def as_array(values: Tensor) -> np.ndarray:
    """The tensor as an array. A contiguous tensor shares its memory with it, so a kernel can write to it."""
    return values.detach().contiguous().numpy()


def checked_rows(rows: Tensor, count: int) -> np.ndarray:
    """The indices as an array, checked to be below `count`, since the kernels check none."""
    table = as_array(rows.long())
    if len(table) and table.view(np.uint64).max() >= count:
        raise IndexError(f"rows run from {table.min()} to {table.max()}, but there are {count} points")
    return table
