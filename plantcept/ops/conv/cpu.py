"""Sparse convolution on the CPU: lays tensors out for its kernels, and gives them gradients."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.conv import kernels as conv_kernels
from plantcept.ops.conv.kernels import TILE_WIDTH
from plantcept.ops.kernel_map import Epilogue, KernelMap
from plantcept.ops.runtime.threads import share_threads

_BLOCK_ROWS = 512  # a block's inputs and sums stay in the second-level cache
# How the kernels see a number and a word, since NumPy has no bfloat16.
_STORAGE = {torch.float32: (torch.float32, np.float32), torch.bfloat16: (torch.int16, np.int32)}
_NOTHING = np.empty((0, 0), np.float32)


def pack_weight(weight: Tensor, precision: torch.dtype) -> np.ndarray:
    """Lay (offsets, in, out) out in the order that the CPU kernel reads it."""
    offsets, in_width, out_width = weight.shape
    stored, word = _STORAGE[precision]
    shape = offsets, -(-out_width // TILE_WIDTH), -(-in_width * precision.itemsize // 4), TILE_WIDTH
    panels = _empty(*shape).view(word)
    conv_kernels.pack(weight.detach().to(precision).view(stored).numpy(), panels)
    return panels


def packed_conv(
    feat: Tensor, panels: np.ndarray, table: Tensor, width: int, epilogue: Epilogue | None = None
) -> Tensor:
    """Convolve on the CPU, without gradients, by a weight from `pack_weight` that has `width` outputs."""
    threads = share_threads()
    rows, panel_count = table.shape[1], panels.shape[1]
    if rows < threads * _BLOCK_ROWS and panel_count % threads == 0:
        # With few rows, reading the weight is the cost, so each thread reads only its share of it.
        blocks, shares = -(-rows // _BLOCK_ROWS), threads
    else:
        blocks, shares = -(-rows // (threads * _BLOCK_ROWS)) * threads, 1
    affine, residual, floor = _NOTHING, _NOTHING, -np.inf
    if epilogue:
        affine, floor = (
            _words(_pad(epilogue.affine, TILE_WIDTH), torch.float32),
            0.0 if epilogue.relu else floor,
        )
        if epilogue.residual is not None:
            residual = _words(_pad(epilogue.residual, TILE_WIDTH), torch.float32)
    precision = torch.float32 if panels.dtype == np.float32 else torch.bfloat16
    words = _words(_pad(feat, 4 // precision.itemsize), precision)
    out = torch.from_numpy(_empty(rows, panel_count * TILE_WIDTH))
    conv_kernels.convolve(words, panels, table.numpy(), out.numpy(), blocks, shares, affine, residual, floor)
    return out if out.shape[1] == width else out[:, :width].contiguous()


class CpuConv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, weight: Tensor, kernel: KernelMap, precision: torch.dtype) -> Tensor:
        feat = feat.to(precision)
        ctx.save_for_backward(feat, weight)
        ctx.kernel = kernel
        return packed_conv(feat, pack_weight(weight, precision), kernel.inputs, weight.shape[2])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        feat, weight = ctx.saved_tensors
        inputs, outputs = ctx.kernel
        grad = grad.to(feat.dtype)
        feat_grad = weight_grad = None
        if ctx.needs_input_grad[0]:
            # The same convolution run the other way, so nothing is scattered.
            table = inputs.flip(0) if outputs is None else outputs
            feat_grad = packed_conv(grad, pack_weight(weight.mT, feat.dtype), table, weight.shape[1])
        if ctx.needs_input_grad[1]:
            weight_grad = _weight_gradient(feat, _pad(grad, TILE_WIDTH), inputs)[..., : weight.shape[2]]
        return feat_grad, weight_grad, None, None


def _weight_gradient(feat: Tensor, grad: Tensor, table: Tensor) -> Tensor:
    share_threads()
    out = torch.empty(len(table), feat.shape[1], grad.shape[1], dtype=torch.float32)
    stored, word = _STORAGE[feat.dtype]
    left, right = (values.detach().contiguous().view(stored).numpy() for values in (feat, grad))
    conv_kernels.weight_gradient(left, right, table.numpy(), out.numpy(), np.dtype(word))
    return out


def _empty(*shape: int) -> np.ndarray:
    """float32, aligned to cache lines. Unlike torch, NumPy asks for huge pages, which spares most page faults."""
    size = math.prod(shape)
    spare = np.empty(size + 15, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)


def _pad(values: Tensor, multiple: int) -> Tensor:
    missing = -values.shape[-1] % multiple
    return F.pad(values, (0, missing)) if missing else values


def _words(values: Tensor, precision: torch.dtype) -> np.ndarray:
    values = values.detach().to(precision).contiguous()
    return (values if precision == torch.float32 else values.view(torch.int32)).numpy()
