"""What each kernel point of a KPConv gathers. A neighbour is near one or two of them, and the CPU visits only those."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, uint64
from torch import Tensor

from plantcept.ops.grouping import neighbour_sum
from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.levels import offsets
from plantcept.ops.search import is_padding
from plantcept.point import Point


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
        _carry(as_array(feat), sums.flatten(0, 1).numpy(), False, *geometry)
        return sums

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        to_feat = grad.new_zeros(ctx.shape)
        _carry(grad.contiguous().flatten(0, 1).numpy(), to_feat.numpy(), True, *ctx.geometry)
        return to_feat, None, None


@njit(cache=True, fastmath=True)
def _carry(
    values: np.ndarray, out: np.ndarray, back: bool,
    coord: np.ndarray, rows: np.ndarray, centres: np.ndarray, kernel: np.ndarray, influence: float,
) -> None:  # fmt: skip
    """Add the rows of points to those of the kernel points that they are near, or the other way if `back`."""
    count = kernel.shape[1]
    squared, links = np.empty((rows.shape[1], count), np.float32), np.empty((rows.shape[1] * count, 2), np.uint64)
    for centre in range(len(rows)):
        found = 0
        for member in range(rows.shape[1]):
            row = uint64(rows[centre, member])
            if member and rows[centre, member] == rows[centre, 0]:
                continue
            x, y = coord[row, 0] - centres[centre, 0], coord[row, 1] - centres[centre, 1]
            z = coord[row, 2] - centres[centre, 2]
            for at in range(count):  # listed without a branch, since none could be predicted
                dx, dy, dz = x - kernel[0, at], y - kernel[1, at], z - kernel[2, at]
                squared[member, at] = gap = dx * dx + dy * dy + dz * dz
                links[uint64(found), 0], links[uint64(found), 1] = member, at
                found += gap < influence * influence
        for link in range(found):
            near, place = links[link, 0], links[link, 1]
            weight = np.float32(1) - np.sqrt(squared[near, place]) / influence
            row, slot = uint64(rows[centre, near]), uint64(centre * count) + place
            source, target = (slot, row) if back else (row, slot)
            for channel in range(values.shape[1]):
                out[target, channel] += weight * values[source, channel]
