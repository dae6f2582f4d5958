"""A training pass of batch normalisation on the CPU, fused with the activation and the pooling that follow it.

Layers on neighbourhoods are narrow and have millions of rows, so their time goes on passes through memory. The
kernels see the rows as one flat array, in tiles of several rows, which keeps vector units full at any width.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange, uint64
from torch import Tensor

_TILE = 512  # numbers
_SHARES = 8  # of the rows, each summed apart. Fixed, so that the sums do not depend on the number of threads


def moments(feat: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and biased variance, without gradients. `feat` is contiguous float32, as below."""
    values, channels = _flat(feat), feat.shape[-1]
    origin = values[:channels]  # sums of squares about a typical value keep their digits
    mean, square = _added(_sum_powers(values, _tiled(origin)[0]), channels) / (len(values) // channels)
    return _tensor(origin + mean), _tensor(np.maximum(square - mean**2, 0))


class Normalise(torch.autograd.Function):
    """leaky_relu((feat - mean) * spread * weight + bias), where `mean` and `spread` come from `feat` itself.

    With `pooled`, `feat` is M x K x C and the result is the maximum over K.
    """

    @staticmethod
    def forward(
        ctx: Any, feat: Tensor, weight: Tensor, bias: Tensor, mean: Tensor, spread: Tensor, slope: float, pooled: bool
    ) -> Tensor:
        ctx.save_for_backward(feat)
        ctx.affine = _flat(mean), _flat(weight) * _flat(spread), _flat(bias).copy()
        ctx.spread, ctx.slope, ctx.winner = _flat(spread), np.float32(slope), None
        if pooled:
            ctx.peak, ctx.winner = np.empty_like(feat.detach()[:, 0].numpy()), np.empty(feat.shape[::2], np.int32)
            _pool(feat.detach().numpy(), ctx.affine[1], ctx.peak, ctx.winner)
        out = feat.new_empty(ctx.peak.shape if pooled else feat.shape)
        _activate(ctx.peak.ravel() if pooled else _flat(feat), _tiled(*ctx.affine), ctx.slope, _flat(out))
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        (feat,), grads, pooled = ctx.saved_tensors, _flat(grad.contiguous()), ctx.winner is not None
        channels, scale = feat.shape[-1], ctx.affine[1]
        sums = _sum_gradients(ctx.peak.ravel() if pooled else _flat(feat), grads, _tiled(*ctx.affine), ctx.slope)
        to_bias, to_weight = _added(sums, channels) * [np.ones(channels), ctx.spread]
        share = scale / (feat.numel() // channels)
        terms = *ctx.affine, share * to_bias, share * to_weight * ctx.spread
        to_feat = torch.empty_like(feat)
        if pooled:
            terms_by_channel, grads = np.array(terms, np.float32), grads.reshape(ctx.peak.shape)
            _unpool(feat.detach().numpy(), grads, ctx.winner, terms_by_channel, ctx.slope, to_feat.numpy())
        else:
            _hand_back(_flat(feat), grads, _tiled(*terms), ctx.slope, _flat(to_feat))
        return to_feat, _tensor(to_weight), _tensor(to_bias), None, None, None, None


def _flat(values: Tensor) -> np.ndarray:
    return values.detach().numpy().reshape(-1)


def _tensor(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values.astype(np.float32))


def _tiled(*vectors: np.ndarray) -> np.ndarray:
    return np.tile(np.array(vectors, np.float32), max(1, _TILE // len(vectors[0])))


def _added(sums: np.ndarray, channels: int) -> np.ndarray:
    """From 2 x shares x tile to 2 x channels."""
    return sums.reshape(2, -1, channels).sum(axis=1, dtype=np.float64)


@njit(cache=True, inline="always")
def _tiles(share: int, length: int, tile: int) -> tuple[int, int]:
    """Where a share begins and ends."""
    span = -(-length // (tile * _SHARES)) * tile
    return share * span, min((share + 1) * span, length)


@njit(cache=True, fastmath=True, parallel=True)
def _sum_powers(values: np.ndarray, origin: np.ndarray) -> np.ndarray:
    sums = np.empty((2, _SHARES, len(origin)), np.float32)
    for share in prange(_SHARES):
        first, second = sums[0, share], sums[1, share]
        for at in range(len(origin)):
            first[at] = second[at] = 0
        start, stop = _tiles(share, len(values), len(origin))
        for tile in range(start, stop, len(origin)):
            for at in range(uint64(min(len(origin), stop - tile))):
                value = values[uint64(tile) + at] - origin[at]
                first[at] += value
                second[at] += value * value
    return sums


@njit(cache=True, fastmath=True, parallel=True)
def _activate(values: np.ndarray, affine: np.ndarray, slope: float, out: np.ndarray) -> None:
    mean, scale, bias = affine[0], affine[1], affine[2]
    for share in prange(_SHARES):
        start, stop = _tiles(share, len(values), len(mean))
        for tile in range(start, stop, len(mean)):
            for at in range(uint64(min(len(mean), stop - tile))):
                value = (values[uint64(tile) + at] - mean[at]) * scale[at] + bias[at]
                out[uint64(tile) + at] = value if value > 0 else value * slope


@njit(cache=True, fastmath=True, parallel=True)
def _sum_gradients(values: np.ndarray, grads: np.ndarray, affine: np.ndarray, slope: float) -> np.ndarray:
    mean, scale, bias = affine[0], affine[1], affine[2]
    sums = np.empty((2, _SHARES, len(mean)), np.float32)
    for share in prange(_SHARES):
        first, second = sums[0, share], sums[1, share]
        for at in range(len(mean)):
            first[at] = second[at] = 0
        start, stop = _tiles(share, len(values), len(mean))
        for tile in range(start, stop, len(mean)):
            for at in range(uint64(min(len(mean), stop - tile))):
                centred, grad = values[uint64(tile) + at] - mean[at], grads[uint64(tile) + at]
                grad = grad if centred * scale[at] + bias[at] > 0 else grad * slope
                first[at] += grad
                second[at] += grad * centred
    return sums


@njit(cache=True, fastmath=True, parallel=True)
def _hand_back(values: np.ndarray, grads: np.ndarray, terms: np.ndarray, slope: float, out: np.ndarray) -> None:
    mean, scale, bias, by_mean, by_spread = terms[0], terms[1], terms[2], terms[3], terms[4]
    for share in prange(_SHARES):
        start, stop = _tiles(share, len(values), len(mean))
        for tile in range(start, stop, len(mean)):
            for at in range(uint64(min(len(mean), stop - tile))):
                centred, grad = values[uint64(tile) + at] - mean[at], grads[uint64(tile) + at]
                grad = grad if centred * scale[at] + bias[at] > 0 else grad * slope
                out[uint64(tile) + at] = grad * scale[at] - by_mean[at] - centred * by_spread[at]


@njit(cache=True, fastmath=True, parallel=True)
def _pool(feat: np.ndarray, scale: np.ndarray, peak: np.ndarray, winner: np.ndarray) -> None:
    """The value of each group that is largest once it is scaled, which the activation cannot change."""
    for group in prange(len(feat)):
        best, holder = peak[group], winner[group]
        for channel in range(len(scale)):
            best[channel], holder[channel] = feat[group, 0, channel], 0
        for member in range(1, feat.shape[1]):
            for channel in range(len(scale)):
                value = feat[group, member, channel]
                wins = (value - best[channel]) * scale[channel] > 0
                holder[channel] = np.int32(member) if wins else holder[channel]
                best[channel] = value if wins else best[channel]


@njit(cache=True, fastmath=True, parallel=True)
def _unpool(
    feat: np.ndarray, grads: np.ndarray, winner: np.ndarray, terms: np.ndarray, slope: float, out: np.ndarray
) -> None:
    mean, scale, bias, by_mean, by_spread = terms[0], terms[1], terms[2], terms[3], terms[4]
    for group in prange(len(feat)):
        for member in range(feat.shape[1]):
            for at in range(len(mean)):
                out[group, member, at] = (mean[at] - feat[group, member, at]) * by_spread[at] - by_mean[at]
        for at in range(len(mean)):
            member, grad = winner[group, at], grads[group, at] * scale[at]
            is_active = (feat[group, member, at] - mean[at]) * scale[at] + bias[at] > 0
            out[group, member, at] += grad if is_active else grad * slope
