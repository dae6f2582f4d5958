"""Describes the shape of each point's neighbourhood."""

from __future__ import annotations

import numpy as np
import torch
from numba import njit
from torch import Tensor

from plantcept.ops.host import as_array

_FLOOR = 1e-4  # of the variance along each axis


def local_shape(coord: Tensor, neighbour: Tensor) -> Tensor:
    """N x 18 float32, from float64 points: the lean, normal, main direction, size, flatness and bulk.

    The covariance's adjugate points along the normal and its square along the main direction. Unlike
    eigenvectors, they have no sign to choose and change smoothly with the points.
    """
    if not coord.is_cpu:
        return plain_local_shape(coord, neighbour)
    out = np.empty((len(coord), 18), np.float32)
    _describe(as_array(coord), as_array(neighbour), out)
    return torch.from_numpy(out)


def plain_local_shape(coord: Tensor, neighbour: Tensor) -> Tensor:
    """Products are spelt out, since a GPU's matrix product wastes its tiles on 3 x 3."""
    steps, share = coord[neighbour] - coord[:, None], 1 / (neighbour.shape[1] + 1)
    identity, mean = torch.eye(3, dtype=coord.dtype, device=coord.device), share * steps.sum(dim=1)
    covariance = share * _outer(steps).sum(dim=1) - _outer(mean) + _FLOOR * identity
    adjugate = torch.linalg.cross(covariance.roll(-1, 1), covariance.roll(1, 1))
    square = _outer(covariance).sum(dim=1)
    trace, area = _trace(covariance), _trace(adjugate).clamp(min=1e-12)
    volume = (covariance[:, :1] * adjugate[:, :1]).sum(dim=2, keepdim=True).clamp(min=0)
    directions = 3 * adjugate / area - identity, 3 * square / _trace(square) - identity
    sizes = 2 * trace.log() - 1, 12 * area.sqrt() / trace - 5, 8 * (volume / (area * trace)).sqrt() - 1.5
    return torch.cat([2 * mean, *map(_entries, directions), *(size[:, 0] for size in sizes)], dim=1).float()


def _outer(vectors: Tensor) -> Tensor:
    return vectors[..., :, None] * vectors[..., None, :]


def _trace(matrices: Tensor) -> Tensor:
    return matrices.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None]


def _entries(symmetric: Tensor) -> Tensor:
    """xx, yy, zz, xy, xz and yz."""
    return torch.cat([symmetric.diagonal(dim1=1, dim2=2), symmetric[:, 0, 1:], symmetric[:, 1, 2:]], dim=1)


@njit(cache=True, nogil=True, fastmath=True)
def _describe(coord: np.ndarray, neighbour: np.ndarray, out: np.ndarray) -> None:
    share = 1 / (neighbour.shape[1] + 1)
    for row in range(len(coord)):
        x = y = z = xx = yy = zz = xy = xz = yz = 0.0
        for column in range(neighbour.shape[1]):
            other = neighbour[row, column]
            dx, dy, dz = (
                coord[other, 0] - coord[row, 0],
                coord[other, 1] - coord[row, 1],
                coord[other, 2] - coord[row, 2],
            )
            x, y, z = x + dx, y + dy, z + dz
            xx, yy, zz, xy, xz, yz = (
                xx + dx * dx,
                yy + dy * dy,
                zz + dz * dz,
                xy + dx * dy,
                xz + dx * dz,
                yz + dy * dz,
            )
        x, y, z = x * share, y * share, z * share
        xx, yy, zz = xx * share - x * x + _FLOOR, yy * share - y * y + _FLOOR, zz * share - z * z + _FLOOR
        xy, xz, yz = xy * share - x * y, xz * share - x * z, yz * share - y * z
        adjugate = (yy * zz - yz * yz, xx * zz - xz * xz, xx * yy - xy * xy,
                    xz * yz - xy * zz, xy * yz - xz * yy, xy * xz - yz * xx)  # fmt: skip
        square = (xx * xx + xy * xy + xz * xz, xy * xy + yy * yy + yz * yz, xz * xz + yz * yz + zz * zz,
                  xy * (xx + yy) + xz * yz, xz * (xx + zz) + xy * yz, yz * (yy + zz) + xy * xz)  # fmt: skip
        trace, area = xx + yy + zz, max(adjugate[0] + adjugate[1] + adjugate[2], 1e-12)
        volume = max(xx * adjugate[0] + xy * adjugate[3] + xz * adjugate[4], 0.0)
        length = square[0] + square[1] + square[2]
        out[row, 0], out[row, 1], out[row, 2] = 2 * x, 2 * y, 2 * z
        for entry in range(6):
            centre = 1.0 if entry < 3 else 0.0
            out[row, 3 + entry] = 3 * adjugate[entry] / area - centre
            out[row, 9 + entry] = 3 * square[entry] / length - centre
        out[row, 15] = 2 * np.log(trace) - 1
        out[row, 16] = 12 * np.sqrt(area) / trace - 5
        out[row, 17] = 8 * np.sqrt(volume / (area * trace)) - 1.5
