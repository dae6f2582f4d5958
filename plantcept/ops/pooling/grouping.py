"""Gathers the features of each point's neighbours. `feat` is N x C, and `rows` is M x K, as a search gives them.

On the CPU, only `group` stores a row for each neighbour.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from plantcept.ops.host import as_array, checked_rows, suits_kernels
from plantcept.ops.pooling import grouping_kernels as kernels
from plantcept.ops.simd.lane_access import channel_cuts


def group(feat: Tensor, rows: Tensor, minus: Tensor | None = None) -> Tensor:
    """`feat[rows]`, less an M x C row for each group if one is given, with a quicker gradient."""
    if feat.requires_grad and suits_kernels(feat):
        return _Group.apply(feat, rows, minus)
    return _gathered(feat, rows, minus)


def neighbour_max(feat: Tensor, rows: Tensor) -> Tensor:
    """`feat[rows].amax(1)`, but the CPU passes over a NaN unless it is its group's first."""
    return _Max.apply(feat, rows) if suits_kernels(feat) else group(feat, rows).max(dim=1).values


def member_max(groups: Tensor) -> Tensor:
    """The maximum of M x K x C over K. It notes the winners, which makes its gradient quicker than that of `amax`."""
    members = groups.flatten(0, 1)
    return neighbour_max(members, torch.arange(len(members), device=members.device).view(groups.shape[:2]))


def neighbour_sum(feat: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
    """M x G x C: for each of G sets of weights, given as M x K x G, the weighted sum of a group's rows."""
    if weight.shape[:2] != rows.shape:
        raise ValueError(f"weights of {tuple(weight.shape)} do not fit rows of {tuple(rows.shape)}")
    return _Sum.apply(feat, rows, weight) if suits_kernels(feat, weight) else weight.mT @ group(feat, rows)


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
        kernels.scatter(as_array(grad.flatten(0, -2)), ctx.rows.ravel(), to_feat.numpy(), channel_cuts(ctx.shape[1]))
        return to_feat, None, -grad.sum(dim=1) if ctx.needs_input_grad[2] else None


class _Max(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor) -> Tensor:
        peak = feat.new_empty(len(rows), feat.shape[1])
        ctx.rows, ctx.winner, ctx.shape = checked_rows(rows, len(feat)), torch.empty_like(peak).numpy(), feat.shape
        kernels.maxima(as_array(feat), ctx.rows, peak.numpy(), ctx.winner)
        return peak

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        to_feat = grad.new_zeros(ctx.shape)
        kernels.to_winners(as_array(grad), ctx.rows, ctx.winner, to_feat.numpy(), channel_cuts(ctx.shape[1]))
        return to_feat, None


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, rows: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(feat if weight.requires_grad else None, weight)
        ctx.rows, ctx.shape = checked_rows(rows, len(feat)), feat.shape
        sums = feat.new_empty(len(rows), weight.shape[2], feat.shape[1])
        kernels.weighted_sums(as_array(feat), ctx.rows, as_array(weight), sums.numpy())
        return sums

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, Tensor | None]:
        (feat, weight), grads, to_feat, to_weight = ctx.saved_tensors, as_array(grad), grad.new_zeros(ctx.shape), None
        kernels.to_terms(grads, ctx.rows, as_array(weight), to_feat.numpy(), channel_cuts(ctx.shape[1]))
        if feat is not None:
            to_weight = weight.new_empty(weight.shape)
            kernels.to_weights(grads, ctx.rows, as_array(feat), to_weight.numpy())
        return to_feat, None, to_weight
