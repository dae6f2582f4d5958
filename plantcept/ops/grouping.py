"""Brings each point's neighbours to it. `feat` is N x C, and `rows` is M x K, as a search gives them.

On the CPU, only `group` stores a row for each neighbour.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.lanes import WIDTH, add_to, channel_cuts, if_above, if_equal, load, spread, store
from plantcept.ops.products import product


def group(feat: Tensor, rows: Tensor, minus: Tensor | None = None) -> Tensor:
    """`feat[rows]`, less an M x C row for each group if one is given, with a quicker gradient."""
    if feat.requires_grad and suits_kernels(feat):
        return _Group.apply(feat, rows, minus)
    return _gathered(feat, rows, minus)


def neighbour_max(feat: Tensor, rows: Tensor) -> Tensor:
    """`feat[rows].amax(1)`."""
    return _Max.apply(feat, rows) if suits_kernels(feat) else group(feat, rows).amax(dim=1)


def member_max(groups: Tensor) -> Tensor:
    """The maximum of M x K x C over K. It notes the winners, which makes its gradient quicker than that of `amax`."""
    members = groups.flatten(0, 1)
    return neighbour_max(members, torch.arange(len(members), device=members.device).view(groups.shape[:2]))


def neighbour_sum(feat: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
    """M x G x C: for each of G sets of weights, given as M x K x G, the weighted sum of a group's rows."""
    if weight.shape[2] == 1 and suits_kernels(feat) and not weight.requires_grad:
        return _Sum.apply(feat, rows, weight[..., 0])[:, None]
    return product(weight.mT, group(feat, rows))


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
        to_feat = _scattered(grad.reshape(ctx.rows.size, ctx.shape[1]), ctx.rows.reshape(-1, 1), None, ctx.shape)
        return to_feat, None, -grad.sum(dim=1) if ctx.needs_input_grad[2] else None


class _Max(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor) -> Tensor:
        peak = feat.new_empty(len(rows), feat.shape[1])
        ctx.rows, ctx.winner, ctx.shape = as_array(rows.long()), torch.empty_like(peak).numpy(), feat.shape
        _max(as_array(feat), ctx.rows, peak.numpy(), ctx.winner)
        return peak

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        to_feat = grad.new_zeros(ctx.shape)
        _to_winners(as_array(grad), ctx.rows, ctx.winner, to_feat.numpy(), channel_cuts(ctx.shape[1]))
        return to_feat, None


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
        ctx.rows, ctx.weight, ctx.shape = as_array(rows.long()), as_array(weight), feat.shape
        return F.embedding_bag(rows, feat.detach().contiguous(), per_sample_weights=weight, mode="sum")

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _scattered(grad, ctx.rows, ctx.weight, ctx.shape), None, None


def _scattered(grad: Tensor, rows: np.ndarray, weight: np.ndarray | None, shape: torch.Size) -> Tensor:
    to_feat = grad.new_zeros(shape)
    _scatter(as_array(grad), rows, weight, to_feat.numpy(), channel_cuts(shape[1]))
    return to_feat


@njit(cache=True, parallel=True)
def _scatter(
    grad: np.ndarray, rows: np.ndarray, weight: np.ndarray | None, to_feat: np.ndarray, cuts: np.ndarray
) -> None:
    for share in prange(len(cuts) - 1):
        for source in range(len(rows)):
            for column in range(rows.shape[1]):
                row, factor = rows[source, column], np.float32(1) if weight is None else weight[source, column]
                for channel in range(cuts[share], cuts[share + 1], WIDTH):
                    add_to(to_feat, (row, channel), factor * load(grad, (source, channel)))


@njit(cache=True, parallel=True)
def _max(feat: np.ndarray, rows: np.ndarray, peak: np.ndarray, winner: np.ndarray) -> None:
    """`winner` is the column of `rows`, as a float."""
    for centre in prange(len(rows)):
        for channel in range(0, feat.shape[1], WIDTH):
            best, holder = load(feat, (rows[centre, 0], channel)), spread(0)
            for column in range(1, rows.shape[1]):
                value = load(feat, (rows[centre, column], channel))
                best, holder = if_above(value, best, value, best), if_above(value, best, column, holder)
            store(peak, (centre, channel), best)
            store(winner, (centre, channel), holder)


@njit(cache=True, parallel=True)
def _to_winners(grad: np.ndarray, rows: np.ndarray, winner: np.ndarray, to_feat: np.ndarray, cuts: np.ndarray) -> None:
    for share in prange(len(cuts) - 1):
        for centre in range(len(rows)):
            for channel in range(cuts[share], cuts[share + 1], WIDTH):
                incoming, holder = load(grad, (centre, channel)), load(winner, (centre, channel))
                for column in range(rows.shape[1]):
                    add_to(to_feat, (rows[centre, column], channel), if_equal(holder, column, incoming, 0))
