"""Image convolutions for points. A kernel's taps are N x T rows, one column for each of its weights.

A tap that reads no point holds the number of points, and gives zeros, as an image's padding does.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.host import as_array, checked_rows, suits_kernels
from plantcept.ops.lanes import WIDTH, spread
from plantcept.ops.pooling.grouping import group
from plantcept.ops.pooling.levels import offsets
from plantcept.ops.search.batched import knn
from plantcept.ops.simd.lane_access import add_to, channel_cuts, load, store
from plantcept.point import Point


def taps_at(point: Point, shifts: Tensor, reach: float) -> Tensor:
    """For T x 3 or N x T x 3 shifts from each point, the row nearest to that place, if it lies within `reach`."""
    count = shifts.shape[-2]
    places = Point(coord=(point.coord[:, None] + shifts).flatten(0, 1), offset=count * point.offset)
    rows = knn(point, 1, places)
    return rows.masked_fill(offsets(point, rows, places).norm(dim=2) > reach, len(point.coord)).view(-1, count)


def with_zero_row(feat: Tensor) -> Tensor:
    """Features that taps can index."""
    return F.pad(feat, (0, 0, 0, 1))


def depthwise_conv(feat: Tensor, taps: Tensor, weight: Tensor) -> Tensor:
    """The sum over taps of their features times T x C weights. On the CPU it stores no row for each tap."""
    if weight.shape != (taps.shape[1], feat.shape[1]):
        raise ValueError(
            f"weights of {tuple(weight.shape)} do not fit {taps.shape[1]} taps of {feat.shape[1]} channels"
        )
    if suits_kernels(feat, weight):
        return _Depthwise.apply(feat, taps, weight)
    return (group(with_zero_row(feat), taps) * weight).sum(dim=1)


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, taps: Tensor, weight: Tensor) -> Tensor:
        feat, taps, out = feat.contiguous(), taps.long().contiguous(), feat.new_empty(len(taps), feat.shape[1])
        ctx.save_for_backward(feat, taps, weight)
        _convolve(as_array(feat), checked_rows(taps, len(feat) + 1), as_array(weight), out.numpy())
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, Tensor]:
        feat, taps, weight = ctx.saved_tensors
        to_feat, to_weight = feat.new_zeros(feat.shape), weight.new_zeros(weight.shape)
        _gradients(*map(as_array, (feat, taps, weight, grad, to_feat, to_weight)), channel_cuts(feat.shape[1]))
        return to_feat, None, to_weight


@njit(cache=True, parallel=True)
def _convolve(feat: np.ndarray, taps: np.ndarray, weight: np.ndarray, out: np.ndarray) -> None:
    for centre in prange(len(taps)):
        for at in range(0, feat.shape[1], WIDTH):
            summed = spread(0)
            for tap in range(taps.shape[1]):
                if taps[centre, tap] < len(feat):
                    summed = summed + load(weight, (tap, at)) * load(feat, (taps[centre, tap], at))
            store(out, (centre, at), summed)


@njit(cache=True, parallel=True)
def _gradients(
    feat: np.ndarray, taps: np.ndarray, weight: np.ndarray, grad: np.ndarray, to_feat: np.ndarray,
    to_weight: np.ndarray, cuts: np.ndarray,
) -> None:  # fmt: skip
    for share in prange(len(cuts) - 1):
        for centre in range(len(taps)):
            for at in range(cuts[share], cuts[share + 1], WIDTH):
                incoming = load(grad, (centre, at))
                for tap in range(taps.shape[1]):
                    row = taps[centre, tap]
                    if row < len(feat):
                        add_to(to_feat, (row, at), load(weight, (tap, at)) * incoming)
                        add_to(to_weight, (tap, at), load(feat, (row, at)) * incoming)
