"""The matrix products of layers on points.

On AMD's processors torch's library leaves AVX-512 unused, so there they run on the convolution's register tile.
Its other library, oneDNN, compiles anew for each number of rows, and no two batches have the same.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.ops.conv.kernels import TILE_PANELS, TILE_ROWS, TILE_WIDTH, add_tiles
from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.simd.processor import HAS_AVX512, IS_AMD

_BEATS_TORCH = IS_AMD and HAS_AVX512  # with AVX2 the two are level, and on Intel's AVX-512 they have not been compared
_LEAST_WORK = 150_000  # steps of a vector. On fewer, the kernel saves less than calling it costs
_TASK_ROWS = 96  # a multiple of every tile's height
_DEPTH_AT_ONCE = 64  # so that the operands stay in the first-level cache
_SHARES = 8  # of a long sum, each added up apart. Fixed, so that the result does not depend on the number of threads


def product(left: Tensor, right: Tensor, plus: Tensor | None = None) -> Tensor:
    """`plus + left @ right`, for ... x K and K x C, or for B x M x K and B x K x C. `plus` may be a bias."""
    work = _vector_steps(left.shape[:-1].numel(), left.shape[-1] + TILE_WIDTH, right.shape[-1])
    if _BEATS_TORCH and work >= _LEAST_WORK and suits_kernels(left, right, plus) and _fit(left, right, plus):
        return _Product.apply(left, right, plus)
    if plus is None:
        return left @ right
    return torch.addmm(plus, left, right) if left.ndim == 2 else (left @ right).add_(plus)


def _vector_steps(rows: int, depth: int, columns: int) -> int:
    return rows * depth * -(-columns // TILE_WIDTH)


def _fit(left: Tensor, right: Tensor, plus: Tensor | None) -> bool:
    """The kernel trusts its operands. Any others go to torch, which has the error messages."""
    shape, is_batch = (*left.shape[:-1], right.shape[-1]), left.ndim == right.ndim == 3
    return (
        left.ndim > 1
        and left.numel() > 0
        and right.shape[:-1] == (left.shape[::2] if is_batch else left.shape[-1:])
        and (plus is None or plus.shape in (shape, shape[-1:]))
    )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, plus: Tensor | None) -> Tensor:
        ctx.save_for_backward(left, right)
        ctx.is_bias = plus is not None and plus.ndim == 1
        if plus is None and left.ndim == 2 and left.shape[1] > _SHARES * len(left):
            return _by_depth(left, right)
        return _by_rows(left, right, plus)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (left, right), grad = ctx.saved_tensors, grad.contiguous()
        grad_rows, to_left, to_right, to_plus = grad.flatten(0, -2), None, None, None
        if ctx.needs_input_grad[0]:
            to_left = _by_rows(grad, right.mT)
        if ctx.needs_input_grad[1] and right.ndim == 3:
            to_right = _by_rows(left.mT, grad)
        elif ctx.needs_input_grad[1]:
            rows, (before, after) = left.flatten(0, -2), right.shape
            # Transposed, it is laid out as a layer's weight is, which saves a copy.
            is_transposed = _vector_steps(after, 1, before) <= _vector_steps(before, 1, after) and rows.is_contiguous()
            to_right = _by_depth(grad_rows.T, rows).T if is_transposed else _by_depth(rows.T, grad_rows)
        if ctx.needs_input_grad[2]:
            to_plus = _by_depth(grad.new_ones(1).expand(1, len(grad_rows)), grad_rows)[0] if ctx.is_bias else grad
        return to_left, to_right, to_plus


def _by_rows(left: Tensor, right: Tensor, plus: Tensor | None = None) -> Tensor:
    out = left.new_empty(*left.shape[:-1], right.shape[-1])
    _fill(out, left, right, plus, left.shape[-1])
    return out


def _by_depth(left: Tensor, right: Tensor) -> Tensor:
    """For few rows and long sums, whose shares go to different threads."""
    terms = -(-len(right) // _SHARES)
    sums = left.new_empty(-(-len(right) // terms), len(left), right.shape[1])
    _fill(sums, left, right, None, terms)
    return sums.sum(dim=0)


def _fill(out: Tensor, left: Tensor, right: Tensor, plus: Tensor | None, terms: int) -> None:
    """`out` gets a product for each share of so many `terms` of the sums."""
    left, columns = left if right.ndim == 3 else left.flatten(0, -2)[None], right.shape[-1]
    start = np.zeros(columns, np.float32) if plus is None else as_array(plus).ravel()
    extent = 1 + sum((size - 1) * step for size, step in zip(left.shape, left.stride(), strict=True))
    factors = as_array(left.as_strided([extent], [1])), left.stride(), as_array(right).reshape(len(left), -1, columns)
    _multiply(*factors, start, terms, out.numpy().reshape(-1, *left.shape[:2], columns))


@njit(cache=True, parallel=True)
def _multiply(left: np.ndarray, steps: tuple, right: np.ndarray, plus: np.ndarray, terms: int, out: np.ndarray) -> None:
    """`left` is flat, with `steps` along its three axes. So is `plus`, which holds one row or all of them."""
    shares, batches, rows, width = out.shape
    blocks, depth = -(-rows // _TASK_ROWS), right.shape[1]
    at_once = _DEPTH_AT_ONCE * (4 if steps[2] == 1 else 1)  # along its rows, `left` is better read in one go
    sums = out.reshape(-1)
    for task in prange(shares * batches * blocks):
        matrix, block = divmod(np.intp(task), blocks)
        share, batch = divmod(matrix, batches)
        first, count = block * _TASK_ROWS, min(_TASK_ROWS, rows - block * _TASK_ROWS)
        places = np.empty((2, count + TILE_ROWS), np.intp)
        for slot in range(count + TILE_ROWS):
            row = first + min(slot, count - 1)
            places[0, slot], places[1, slot] = batch * steps[0] + row * steps[1], (matrix * rows + row) * width
        start, start_step, stop = plus, int(len(plus) > width), min((share + 1) * terms, depth)
        for done in range(share * terms, stop, at_once):
            for column in range(0, width, TILE_WIDTH * TILE_PANELS):
                add_tiles(
                    sums, places[1], column, left[done * steps[2] :], places[0], steps[2], right[batch, done:], column,
                    width, TILE_WIDTH, -((column - width) // TILE_WIDTH), count, min(at_once, stop - done),
                    start, start_step, width - column,
                )  # fmt: skip
            start, start_step = sums, 1
