"""The matrix products of layers on points.

torch's library is slow on narrow matrices, and on AMD's processors it leaves AVX-512 unused. Its other library,
oneDNN, compiles anew for each number of rows, and no two batches have the same.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from plantcept.ops.dense.product_kernel import TILE_ROWS, Operand, multiply
from plantcept.ops.host import suits_kernels
from plantcept.ops.lanes import WIDTH
from plantcept.ops.simd.processor import HAS_AVX2

_LEAST_WORK = 150_000  # steps of a vector. On fewer, the kernel saves less than calling it costs
_TASK_ROWS = 16 * TILE_ROWS
_SHARES = 8  # of a long sum, each added up apart. Fixed, so that the result does not depend on the number of threads


def product(left: Tensor, right: Tensor, plus: Tensor | None = None) -> Tensor:
    """`plus + left @ right`, for ... x K and K x C, or for B x M x K and B x K x C. `plus` may be a bias."""
    work = _vector_steps(left.shape[:-1].numel(), left.shape[-1] + WIDTH, right.shape[-1])
    # Without AVX2, the kernel has not been raced against the library.
    if HAS_AVX2 and work >= _LEAST_WORK and suits_kernels(left, right, plus) and _fit(left, right, plus):
        return _Product.apply(left, right, plus)
    if plus is None:
        return left @ right
    return torch.addmm(plus, left, right) if left.ndim == 2 else (left @ right).add_(plus)


def _vector_steps(rows: int, depth: int, columns: int) -> int:
    return rows * depth * -(-columns // WIDTH)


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
    """A task is some rows of the result, or one matrix of a batch."""
    right, out = right.contiguous(), left.new_empty(*left.shape[:-1], right.shape[-1])
    plus = (left.new_zeros(right.shape[-1]) if plus is None else plus.contiguous()).expand_as(out)
    if right.ndim == 3:
        shape = left.shape[1], *right.shape[1:]
        multiply(*(_operand(each, each.stride(0)) for each in (left, right, plus, out)), len(left), shape, shape)
        return out
    left, plus, rows = (each.flatten(0, -2) for each in (left, plus, out))
    tasks, last = divmod(rows.shape[0] - 1, _TASK_ROWS)
    first, *rest = (_operand(each, _TASK_ROWS * each.stride(0)) for each in (left, plus, rows))
    multiply(first, _operand(right, 0), *rest, tasks + 1, (_TASK_ROWS, *right.shape), (last + 1, *right.shape))
    return out


def _by_depth(left: Tensor, right: Tensor) -> Tensor:
    """A task is a share of each long sum."""
    right, (rows, depth), columns = right.contiguous(), left.shape, right.shape[1]
    share = -(-depth // _SHARES)
    tasks, last = divmod(depth - 1, share)
    zeros, sums = left.new_zeros(columns).expand(rows, -1), left.new_empty(tasks + 1, rows, columns)
    factors = _operand(left, share * left.stride(1)), _operand(right, share * columns)
    shapes = (rows, share, columns), (rows, last + 1, columns)
    multiply(*factors, _operand(zeros, 0), _operand(sums, rows * columns), tasks + 1, *shapes)
    return sums.sum(dim=0)


def _operand(matrix: Tensor, task_step: int) -> Operand:
    *_, row_step, column_step = matrix.stride()
    return matrix.data_ptr(), 4 * task_step, 4 * row_step, 4 * column_step
