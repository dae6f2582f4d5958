"""Sparse convolution over a table of neighbours, with gradients, on any device."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.conv.cpu import CpuConv
from plantcept.ops.gpu import suits_triton
from plantcept.ops.host import suits_kernels
from plantcept.ops.kernel_map import KernelMap
from plantcept.ops.simd.processor import HAS_BFLOAT16


def best_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if HAS_BFLOAT16 else torch.float32


def sparse_conv(feat: Tensor, weight: Tensor, kernel: KernelMap, precision: torch.dtype = torch.float32) -> Tensor:
    """out[i] = sum(feat[kernel.inputs[k, i]] @ weight[k]), with operands rounded to `precision`."""
    kernel.check(feat, weight)
    if suits_triton(feat):
        from plantcept.ops.gpu.conv import TritonConv

        return TritonConv.apply(feat, weight, kernel, precision)
    if suits_kernels(feat):
        return CpuConv.apply(feat, weight, kernel, precision)
    return gathered_conv(feat, weight, kernel, precision)


def gathered_conv(feat: Tensor, weight: Tensor, kernel: KernelMap, precision: torch.dtype) -> Tensor:
    """The same in plain torch, as one matrix product. This is the default on a GPU."""
    operand = feat.dtype if precision == torch.float32 else precision
    # The row of zeros in front stands for every absent neighbour, and takes no gradient.
    rows = F.embedding(kernel.inputs.T + 1, F.pad(feat.to(operand), (0, 0, 1, 0)), padding_idx=0)
    return (rows.flatten(1) @ weight.to(operand).flatten(0, 1)).to(feat.dtype)
