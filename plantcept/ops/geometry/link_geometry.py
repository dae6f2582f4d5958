"""What the `affinity` head is told about the shape of each link."""

from __future__ import annotations

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.ops.host import as_array, suits_kernels

_SOFTENING = 0.01


def link_geometry(coord: Tensor, to_centre: Tensor, pairs: Tensor) -> Tensor:
    """P x 8: a link's direction and length, the gap between the centres that its ends guess, and where those lie."""
    reach = soft_length(to_centre.T)[:, None]
    table = torch.cat([coord, to_centre, coord + to_centre * (1 + reach), reach], dim=1)
    if not suits_kernels(table):
        return plain_link_geometry(table, pairs)
    out, lengths = table.new_empty(pairs.shape[1], 8), table.new_empty(2, pairs.shape[1])
    _describe(*map(as_array, (table, pairs, out, lengths)))
    length, gap = lengths.log_()  # which numba does not vectorise
    out[:, 3], out[:, 4] = 2 * length - 2, gap
    return out


def plain_link_geometry(table: Tensor, pairs: Tensor) -> Tensor:
    one, other = (table.index_select(0, rows).T for rows in pairs)
    step = other[:3] - one[:3]
    length = soft_length(step)
    step = step * (1.5 / length)
    along = [0.3 * (end[3:6] * step).sum(dim=0) for end in (one, other)]
    gap = soft_length(other[6:9] - one[6:9])
    return torch.stack([*step, 2 * length.log1p() - 2, gap.log(), (one[9] + other[9]) / 2, *along], dim=1)


def soft_length(vectors: Tensor) -> Tensor:
    """The length of 3 x N vectors, softened so that it is never 0."""
    return (vectors.square().sum(dim=0) + _SOFTENING).sqrt()


@njit(cache=True, inline="always")
def _step(table: np.ndarray, i: int, j: int, at: int) -> tuple:
    x, y, z = table[j, at] - table[i, at], table[j, at + 1] - table[i, at + 1], table[j, at + 2] - table[i, at + 2]
    return x, y, z, np.sqrt(x * x + y * y + z * z + np.float32(_SOFTENING))


@njit(cache=True, fastmath=True, parallel=True)
def _describe(table: np.ndarray, pairs: np.ndarray, out: np.ndarray, lengths: np.ndarray) -> None:
    for pair in prange(len(out)):
        i, j = np.uint64(pairs[0, pair]), np.uint64(pairs[1, pair])
        x, y, z, length = _step(table, i, j, 0)
        scale = np.float32(1.5) / length
        out[pair, 0], out[pair, 1], out[pair, 2] = scale * x, scale * y, scale * z
        lengths[0, pair], lengths[1, pair] = 1 + length, _step(table, i, j, 6)[3]
        out[pair, 5] = (table[i, 9] + table[j, 9]) / 2
        out[pair, 6] = 0.3 * scale * (table[i, 3] * x + table[i, 4] * y + table[i, 5] * z)
        out[pair, 7] = 0.3 * scale * (table[j, 3] * x + table[j, 4] * y + table[j, 5] * z)
