"""Sparse convolution by Triton: one launch forward and two or three backward, and none waits for the device."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from plantcept.ops.gpu import conv_kernels
from plantcept.ops.kernel_map import Epilogue, KernelMap

_TILE_ROWS = 64
_PROGRAMS = 512  # enough to fill a large GPU
_LEAST_SHARE = 512  # of the rows, for a program of the weight gradient


class TritonConv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, weight: Tensor, kernel: KernelMap, precision: torch.dtype) -> Tensor:
        feat, weight = operand(feat, precision), operand(weight, precision)
        ctx.save_for_backward(feat, weight)
        ctx.kernel = kernel
        return convolve(feat, weight, kernel.inputs)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        feat, weight = ctx.saved_tensors
        inputs, outputs = ctx.kernel
        grad = operand(grad, feat.dtype)
        feat_grad = weight_grad = None
        if ctx.needs_input_grad[0]:
            table = inputs if outputs is None else outputs
            feat_grad = convolve(grad, weight, table, is_transposed=True, is_reversed=outputs is None)
        if ctx.needs_input_grad[1]:
            weight_grad = _weight_gradient(feat, grad, inputs)
        return feat_grad, weight_grad, None, None


def operand(values: Tensor, precision: torch.dtype) -> Tensor:
    return values.to(precision).contiguous()


def convolve(
    feat: Tensor,
    weight: Tensor,
    table: Tensor,
    epilogue: Epilogue | None = None,
    is_transposed: bool = False,
    is_reversed: bool = False,
) -> Tensor:
    """Convolve one `operand` by another, without gradients."""
    (offsets, rows), in_width, out_width = table.shape, feat.shape[1], weight.shape[1 if is_transposed else 2]
    affine, residual, relu = epilogue or (None, None, False)
    residual = None if residual is None else operand(residual, torch.float32)
    out = feat.new_empty(rows, out_width, dtype=torch.float32)
    # One tile across gathers each row once. Wider layers have few rows, and need more programs instead.
    ins, outs = _tile(in_width), 128 if 64 < out_width <= 128 and feat.itemsize == 2 else _tile(out_width)
    with torch.cuda.device_of(feat):
        conv_kernels.convolve[-(-rows // _TILE_ROWS), -(-out_width // outs)](
            feat, weight, table.contiguous(), out, affine, residual, rows, offsets, in_width, out_width,
            is_transposed, is_reversed, relu, _TILE_ROWS, min(ins, _depth(feat)), outs,
        )  # fmt: skip
    return out


def _weight_gradient(feat: Tensor, grad: Tensor, table: Tensor) -> Tensor:
    """Each share of the rows has sums of its own. Atomic adds would give another result each time."""
    (offsets, rows), in_width, out_width = table.shape, feat.shape[1], grad.shape[1]
    ins, outs = _tile(in_width), _tile(out_width)
    tiles = -(-in_width // ins) * -(-out_width // outs)
    shares = max(1, min(_PROGRAMS // (tiles * offsets), rows // _LEAST_SHARE))
    sums = feat.new_empty(shares, offsets, in_width, out_width, dtype=torch.float32)
    with torch.cuda.device_of(feat):
        conv_kernels.weight_gradient[tiles, offsets, shares](
            feat, grad, table.contiguous(), sums, rows, offsets, in_width, out_width, _depth(feat), ins, outs
        )
    return sums[0] if shares == 1 else sums.sum(dim=0)


def _tile(width: int) -> int:
    return 32 if width % 64 else 64


def _depth(values: Tensor) -> int:
    """The most terms of a sum that are taken at once, so that the tiles fit any GPU's shared memory."""
    return 128 // values.itemsize
