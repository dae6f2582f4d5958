"""What the vector attention of V1 and V2 has in common."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from numba import njit, prange, uint64
from torch import Tensor, nn

from plantcept import Point
from plantcept.nn import BatchNorm, group, is_padding, knn, mlp, offsets
from plantcept.ops.host import as_array, suits_kernels

SHARE = 8  # so many adjacent channels share a weight


class Neighbours(NamedTuple):
    """Found once for a level, and used by all its blocks, down and up."""

    rows: Tensor  # N x K
    offsets: Tensor  # N x K x 3
    absent: Tensor | None  # N x K x 1, where a cloud has fewer than K points. None if none has

    @classmethod
    def of(cls, point: Point, count: int) -> Neighbours:
        rows = knn(point, count)
        return cls(rows, offsets(point, rows), is_padding(rows)[..., None] if min(point.sizes()) < count else None)

    def softmax(self, logits: Tensor) -> Tensor:
        return (logits if self.absent is None else logits.masked_fill(self.absent, -torch.inf)).softmax(dim=1)


class Block(nn.Module):
    """A residual branch of attention between two layers. `last` ends the branch."""

    def __init__(self, channels: int, attention: nn.Module, *last: nn.Module) -> None:
        super().__init__()
        self.before, self.attention = mlp(channels, channels), attention
        self.after = nn.Sequential(BatchNorm(channels, slope=0), *mlp(channels, channels, slope=1), *last)

    def forward(self, feat: Tensor, near: Neighbours) -> Tensor:
        return (feat + self.after(self.attention(self.before(feat), near))).relu_()


def weight_count(channels: int) -> int:
    if channels % SHARE:
        raise ValueError(f"widths must be multiples of {SHARE}, which {channels} is not")
    return channels // SHARE


def aggregate(weight: Tensor, value: Tensor, position: Tensor, rows: Tensor) -> Tensor:
    """The sum over j of w_ij (v_j + δ_ij), for weights of N x K x C/8, values of N x C and δ of N x K x C."""
    if suits_kernels(value):
        return _CpuAggregate.apply(weight, value, position, rows)
    return ((group(value, rows) + position).unflatten(2, (-1, SHARE)) * weight[..., None]).sum(dim=1).flatten(1)


class _CpuAggregate(torch.autograd.Function):
    """One pass over δ each way, where torch makes several."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, value: Tensor, position: Tensor, rows: Tensor) -> Tensor:
        ctx.save_for_backward(weight, value, position, rows)
        out = value.new_zeros(value.shape)
        _aggregate(*map(as_array, (weight, value, position, rows, out)))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        weight, value, position, rows = ctx.saved_tensors
        grads = weight.new_empty(weight.shape), value.new_zeros(value.shape), position.new_empty(position.shape)
        _differentiate(*map(as_array, (weight, value, position, rows, grad, *grads)))
        return *grads, None


@njit(cache=True, fastmath=True, parallel=True)
def _aggregate(weight: np.ndarray, value: np.ndarray, position: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for point in prange(len(rows)):
        for member in range(rows.shape[1]):
            row = uint64(rows[point, member])
            for part in range(weight.shape[2]):
                share = weight[point, member, part]
                for lane in range(SHARE):
                    channel = uint64(SHARE * part + lane)
                    out[point, channel] += share * (value[row, channel] + position[point, member, channel])


@njit(cache=True, fastmath=True)
def _differentiate(
    weight: np.ndarray, value: np.ndarray, position: np.ndarray, rows: np.ndarray, grad: np.ndarray,
    to_weight: np.ndarray, to_value: np.ndarray, to_position: np.ndarray,
) -> None:  # fmt: skip
    for point in range(len(rows)):
        for member in range(rows.shape[1]):
            row = uint64(rows[point, member])
            for part in range(weight.shape[2]):
                share, total = weight[point, member, part], np.float32(0)
                for lane in range(SHARE):
                    channel = uint64(SHARE * part + lane)
                    incoming = grad[point, channel]
                    total += incoming * (value[row, channel] + position[point, member, channel])
                    to_position[point, member, channel] = share * incoming
                    to_value[row, channel] += share * incoming
                to_weight[point, member, part] = total
