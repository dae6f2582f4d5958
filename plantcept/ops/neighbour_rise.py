"""How far each channel rises among a point's neighbours. On the CPU it never stores a row for each neighbour."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.ops.threads import share_threads

_CHANNELS_AT_ONCE = 32  # a thread's share of the gradient: whole cache lines, so that no two write to one


def neighbour_rise(feat: Tensor, neighbour: Tensor) -> Tensor:
    """The largest of feat[j] - feat[i] over i itself and its neighbours j, for N x C rows and N x K neighbours."""
    if feat.is_cpu and feat.dtype == torch.float32:
        return _CpuRise.apply(feat, neighbour)
    return plain_neighbour_rise(feat, neighbour)


def plain_neighbour_rise(feat: Tensor, neighbour: Tensor) -> Tensor:
    return (feat[neighbour].max(dim=1).values - feat).relu()


class _CpuRise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, feat: Tensor, neighbour: Tensor) -> Tensor:
        share_threads()
        rise, ctx.winner = feat.new_empty(feat.shape), np.empty(feat.shape, np.uint32)
        _rise(feat.detach().contiguous().numpy(), neighbour.long().contiguous().numpy(), rise.numpy(), ctx.winner)
        return rise

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None]:
        grad = grad.contiguous()
        to_feat = -grad
        _hand_back(grad.numpy(), ctx.winner, to_feat.numpy())
        return to_feat, None


@njit(cache=True, fastmath=True, parallel=True)
def _rise(feat: np.ndarray, neighbour: np.ndarray, rise: np.ndarray, winner: np.ndarray) -> None:
    for row in prange(len(feat)):
        own, best, holder = feat[row], rise[row], winner[row]
        for channel in range(len(own)):
            best[channel], holder[channel] = own[channel], row
        for column in range(neighbour.shape[1]):
            other = np.uint32(neighbour[row, column])
            values = feat[other]
            for channel in range(len(own)):
                wins = values[channel] > best[channel]
                holder[channel] = other if wins else holder[channel]
                best[channel] = values[channel] if wins else best[channel]
        for channel in range(len(own)):
            best[channel] -= own[channel]


@njit(cache=True, fastmath=True, parallel=True)
def _hand_back(grad: np.ndarray, winner: np.ndarray, to_feat: np.ndarray) -> None:
    for share in prange(-(-grad.shape[1] // _CHANNELS_AT_ONCE)):
        first = np.uint32(share * _CHANNELS_AT_ONCE)
        stop = np.uint32(min(first + _CHANNELS_AT_ONCE, grad.shape[1]))
        for row in range(len(grad)):
            for channel in range(first, stop):
                to_feat[winner[row, channel], channel] += grad[row, channel]
