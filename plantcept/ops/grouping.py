"""Brings each point's neighbours to it. `feat` is N x C, and `rows` is M x K, as a search gives them.

On the CPU, only `group` stores a row for each neighbour.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange, uint64
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.host import as_array, suits_kernels


def group(feat: Tensor, rows: Tensor, minus: Tensor | None = None) -> Tensor:
    """`feat[rows]`, less an M x C row for each group if one is given, with a quicker gradient."""
    if feat.requires_grad and suits_kernels(feat):
        return _Group.apply(feat, rows, minus)
    return _gathered(feat, rows, minus)


def neighbour_max(feat: Tensor, rows: Tensor) -> Tensor:
    """`feat[rows].amax(1)`."""
    return _Max.apply(feat, rows) if suits_kernels(feat) else group(feat, rows).amax(dim=1)


def neighbour_sum(feat: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
    """M x G x C: for each of G sets of weights, given as M x K x G, the weighted sum of a group's rows."""
    if weight.shape[2] == 1 and suits_kernels(feat) and not weight.requires_grad:
        return _Sum.apply(feat, rows, weight[..., 0])[:, None]
    return weight.mT @ group(feat, rows)


def _gathered(feat: Tensor, rows: Tensor, minus: Tensor | None) -> Tensor:
    out = feat.index_select(0, rows.flatten()).view(*rows.shape, feat.shape[1])
    return out if minus is None else out.sub_(minus[:, None])


class _Group(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor, minus: Tensor | None) -> Tensor:
        ctx.rows, ctx.shape = as_array(rows.long()), feat.shape
        return _gathered(feat, rows, minus).detach()  # no view, so that it may be changed in place

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, Tensor | None]:
        to_feat = grad.new_zeros(ctx.shape)
        _scatter(as_array(grad).reshape(ctx.rows.size, -1), ctx.rows.reshape(-1, 1), None, to_feat.numpy())
        return to_feat, None, -grad.sum(dim=1) if ctx.needs_input_grad[2] else None


class _Max(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor) -> Tensor:
        peak = feat.new_empty(len(rows), feat.shape[1])
        ctx.winner, ctx.shape = np.empty(peak.shape, np.uint32), feat.shape
        _max(as_array(feat), as_array(rows.long()), peak.numpy(), ctx.winner)
        return peak

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        to_feat = grad.new_zeros(ctx.shape)
        _to_winners(as_array(grad), ctx.winner, to_feat.numpy())
        return to_feat, None


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
        ctx.rows, ctx.weight, ctx.shape = as_array(rows.long()), as_array(weight), feat.shape
        return F.embedding_bag(rows, feat.detach().contiguous(), per_sample_weights=weight, mode="sum")

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        to_feat = grad.new_zeros(ctx.shape)
        _scatter(as_array(grad), ctx.rows, ctx.weight, to_feat.numpy())
        return to_feat, None, None


@njit(cache=True, fastmath=True)
def _scatter(grad: np.ndarray, rows: np.ndarray, weight: np.ndarray | None, to_feat: np.ndarray) -> None:
    for source in range(len(rows)):
        for column in range(rows.shape[1]):
            row = uint64(rows[source, column])
            share = np.float32(1) if weight is None else weight[source, column]
            for channel in range(grad.shape[1]):
                to_feat[row, channel] += share * grad[source, channel]


@njit(cache=True, fastmath=True, parallel=True)
def _max(feat: np.ndarray, rows: np.ndarray, peak: np.ndarray, winner: np.ndarray) -> None:
    for centre in prange(len(rows)):
        best, holder, first = peak[centre], winner[centre], np.uint32(rows[centre, 0])
        for channel in range(len(best)):
            best[channel], holder[channel] = feat[first, channel], first
        for column in range(1, rows.shape[1]):
            other = np.uint32(rows[centre, column])
            values = feat[other]
            for channel in range(len(best)):
                wins = values[channel] > best[channel]
                holder[channel] = other if wins else holder[channel]
                best[channel] = values[channel] if wins else best[channel]


@njit(cache=True, fastmath=True)
def _to_winners(grad: np.ndarray, winner: np.ndarray, to_feat: np.ndarray) -> None:
    for centre in range(len(grad)):
        for channel in range(grad.shape[1]):
            to_feat[winner[centre, channel], channel] += grad[centre, channel]
