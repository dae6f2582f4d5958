"""What each kernel point of a KPConv gathers. A neighbour is near one or two of them, and the CPU visits only those."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.host import as_array, checked_rows, suits_kernels
from plantcept.ops.lanes import WIDTH, lanes_above
from plantcept.ops.pooling.grouping import neighbour_sum
from plantcept.ops.pooling.levels import offsets
from plantcept.ops.search.batched import is_padding
from plantcept.ops.simd.lane_access import add_to, channel_cuts, load, store
from plantcept.point import Point

_OUT_OF_REACH = 1e18
_SHARES = 16  # of the centres, each with scratch space of its own


def kernel_sums(point: Point, rows: Tensor, centres: Point, kernel: Tensor, influence: float) -> Tensor:
    """M x G x C: for each of G kernel points, the sum of a group's features, each fading linearly with its distance."""
    if len(rows) != len(centres.coord) or len(point.feat) != len(point.coord):
        raise ValueError(
            f"{len(rows)} groups and {len(point.feat)} rows of features do not fit "
            f"{len(centres.coord)} centres and {len(point.coord)} points"
        )
    if suits_kernels(point.feat, kernel) and len(kernel) <= WIDTH:
        lanes = F.pad(kernel.T, (0, WIDTH - len(kernel)), value=_OUT_OF_REACH)
        geometry = as_array(point.coord), checked_rows(rows, len(point.coord)), as_array(centres.coord), as_array(lanes)
        return _Sums.apply(point.feat, (*geometry, np.float32(influence)), (len(rows), len(kernel)))
    distance = (offsets(point, rows, centres)[:, :, None] - kernel).norm(dim=3)
    return neighbour_sum(point.feat, rows, (1 - distance / influence).relu_() * ~is_padding(rows)[..., None])


class _Sums(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, geometry: tuple[Any, ...], shape: tuple[int, int]) -> Tensor:
        ctx.geometry, ctx.shape, sums = geometry, feat.shape, feat.new_zeros(*shape, feat.shape[1])
        _gather(as_array(feat), sums.numpy(), *geometry)
        return sums

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        to_feat = grad.new_zeros(ctx.shape)
        _scatter(as_array(grad), to_feat.numpy(), channel_cuts(ctx.shape[1]), *ctx.geometry)
        return to_feat, None, None


@njit(cache=True, inline="always")
def _mark(centre: int, geometry: tuple, squared: np.ndarray, words: np.ndarray) -> None:
    """Each member's squared distance to each kernel point, and a bit for each that is near, in the same order.

    Going by the bits of a word costs one unpredictable branch for several members.
    """
    coord, rows, centres, kernel, influence = geometry
    for word in range(len(words)):
        words[word] = 0
    for member in range(uint64(rows.shape[1])):
        row = uint64(rows[centre, member])
        x = coord[row, 0] - centres[centre, 0] - load(kernel, (0, 0))
        y = coord[row, 1] - centres[centre, 1] - load(kernel, (1, 0))
        z = coord[row, 2] - centres[centre, 2] - load(kernel, (2, 0))
        gaps, first = x * x + y * y + z * z, WIDTH * np.intp(member)
        store(squared, (first,), gaps)
        is_real = (member == 0) | (rows[centre, member] != rows[centre, 0])
        words[uint64(first // 64)] |= lanes_above(influence * influence, gaps) * is_real << first % 64


@njit(cache=True, error_model="numpy")
def _carry(
    feat: np.ndarray, sums: np.ndarray, back: bool, centres: tuple[int, int], channels: tuple[int, int], geometry: tuple
) -> None:
    """Add the rows of points to those of the kernel points that they are near, or the other way if `back`."""
    rows, fading = geometry[1], np.float32(1) / geometry[4]
    squared = np.empty(rows.shape[1] * WIDTH, np.float32)
    words = np.empty(-(-len(squared) // 64), np.int64)
    for centre in range(centres[0], centres[1]):
        _mark(centre, geometry, squared, words)
        for word in range(len(words)):
            bits = words[word]
            while bits:
                link, bits = uint64(64 * word + trailing_zeros(bits)), bits & bits - 1
                row, place = rows[centre, link // uint64(WIDTH)], link % uint64(WIDTH)
                weight = np.float32(1) - np.sqrt(squared[link]) * fading
                for at in range(channels[0], channels[1], WIDTH):
                    if back:
                        add_to(feat, (row, at), weight * load(sums, (centre, place, at)))
                    else:
                        add_to(sums, (centre, place, at), weight * load(feat, (row, at)))


@njit(cache=True, parallel=True)
def _gather(
    feat: np.ndarray, sums: np.ndarray,
    coord: np.ndarray, rows: np.ndarray, centres: np.ndarray, kernel: np.ndarray, influence: float,
) -> None:  # fmt: skip
    for share in prange(_SHARES):
        span = len(sums) * np.intp(share) // _SHARES, len(sums) * np.intp(share + 1) // _SHARES
        _carry(feat, sums, False, span, (0, feat.shape[1]), (coord, rows, centres, kernel, influence))


@njit(cache=True, parallel=True)
def _scatter(
    grad: np.ndarray, to_feat: np.ndarray, cuts: np.ndarray,
    coord: np.ndarray, rows: np.ndarray, centres: np.ndarray, kernel: np.ndarray, influence: float,
) -> None:  # fmt: skip
    for share in prange(len(cuts) - 1):
        channels = cuts[share], cuts[share + 1]
        _carry(to_feat, grad, True, (0, len(grad)), channels, (coord, rows, centres, kernel, influence))
