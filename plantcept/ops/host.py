"""Hands tensors to the CPU's kernels. Tensors of any other device or type take a plain torch path."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from plantcept.ops.threads import share_threads


def suits_kernels(feat: Tensor) -> bool:
    """If it does, the kernels also get as many threads as torch has."""
    return feat.is_cpu and feat.dtype == torch.float32 and share_threads() > 0


def as_array(values: Tensor) -> np.ndarray:
    """It shares the memory of a contiguous tensor, so a kernel can write to one."""
    return values.detach().contiguous().numpy()
