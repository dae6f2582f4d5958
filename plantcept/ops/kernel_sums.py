"""What each kernel point of a KPConv gathers. A neighbour is near one or two of them, and the CPU visits only those."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange, uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from torch import Tensor

from plantcept.ops.grouping import neighbour_sum
from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.lanes import WIDTH, add_to, channel_cuts, lanes_above, load, store
from plantcept.ops.levels import offsets
from plantcept.ops.search import is_padding
from plantcept.point import Point

_SHARES = 16  # of the centres, each with scratch space of its own


def kernel_sums(point: Point, rows: Tensor, centres: Point, kernel: Tensor, influence: float) -> Tensor:
    """M x G x C: for each of G kernel points, the sum of a group's features, each fading linearly with its distance."""
    if suits_kernels(point.feat):
        geometry = (each.contiguous().numpy() for each in (point.coord, rows, centres.coord, kernel.T))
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


@njit(cache=True)
def _link(centre: int, geometry: tuple, squared: np.ndarray, links: np.ndarray, weights: np.ndarray) -> int:
    """List the row and the kernel point of each pair that is near, with its weight, and return their number."""
    coord, rows, centres, kernel, influence = geometry
    found = uint64(0)
    for member in range(rows.shape[1]):
        row = rows[centre, member]
        if member and row == rows[centre, 0]:
            continue
        for first in range(0, kernel.shape[1], WIDTH):
            x = coord[row, 0] - centres[centre, 0] - load(kernel, (0, first))
            y = coord[row, 1] - centres[centre, 1] - load(kernel, (1, first))
            z = coord[row, 2] - centres[centre, 2] - load(kernel, (2, first))
            gaps = x * x + y * y + z * z
            store(squared, (0,), gaps)
            near = lanes_above(influence * influence, gaps) & (1 << min(kernel.shape[1] - first, WIDTH)) - 1
            while near:
                lane, near = trailing_zeros(near), near & near - 1
                links[found, 0], links[found, 1] = row, first + lane
                weights[found] = np.float32(1) - np.sqrt(squared[lane]) / influence
                found += uint64(1)
    return found


@njit(cache=True)
def _scratch(geometry: tuple) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    most = geometry[1].shape[1] * geometry[3].shape[1]
    return np.empty(WIDTH, np.float32), np.empty((most, 2), np.intp), np.empty(most, np.float32)


@njit(cache=True, parallel=True)
def _gather(
    feat: np.ndarray, sums: np.ndarray,
    coord: np.ndarray, rows: np.ndarray, centres: np.ndarray, kernel: np.ndarray, influence: float,
) -> None:  # fmt: skip
    for share in prange(_SHARES):
        geometry = coord, rows, centres, kernel, influence
        squared, links, weights = _scratch(geometry)
        for centre in range(len(sums) * share // _SHARES, len(sums) * (share + 1) // _SHARES):
            for link in range(_link(centre, geometry, squared, links, weights)):
                for at in range(0, feat.shape[1], WIDTH):
                    add_to(sums, (centre, links[link, 1], at), weights[link] * load(feat, (links[link, 0], at)))


@njit(cache=True, parallel=True)
def _scatter(
    grad: np.ndarray, to_feat: np.ndarray, cuts: np.ndarray,
    coord: np.ndarray, rows: np.ndarray, centres: np.ndarray, kernel: np.ndarray, influence: float,
) -> None:  # fmt: skip
    for share in prange(len(cuts) - 1):
        geometry = coord, rows, centres, kernel, influence
        squared, links, weights = _scratch(geometry)
        for centre in range(len(grad)):
            for link in range(_link(centre, geometry, squared, links, weights)):
                for at in range(cuts[share], cuts[share + 1], WIDTH):
                    add_to(to_feat, (links[link, 0], at), weights[link] * load(grad, (centre, links[link, 1], at)))
