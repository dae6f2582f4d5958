"""A one-layer network on pairs of points. On the CPU it never stores a row for each pair."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.ops.host import as_array, suits_kernels


def pair_scores(rows: Tensor, pairs: Tensor, extra: Tensor, mixing: Tensor, verdict: Tensor) -> Tensor:
    """relu(start[i] + end[j] + |contrast[i] - contrast[j]| + extra @ mixing) @ verdict, for each pair (i, j).

    `rows` is N x 3 x C: start, end and contrast. `pairs` is 2 x P, and `extra` P x E, without a gradient.
    """
    if suits_kernels(rows):
        return _CpuPairScores.apply(rows, pairs, extra, mixing, verdict)
    return plain_pair_scores(rows, pairs, extra, mixing, verdict)


def plain_pair_scores(rows: Tensor, pairs: Tensor, extra: Tensor, mixing: Tensor, verdict: Tensor) -> Tensor:
    one, other = rows.index_select(0, pairs[0]), rows.index_select(0, pairs[1])
    return (one[:, 0] + other[:, 1] + (one[:, 2] - other[:, 2]).abs() + extra.detach() @ mixing).relu() @ verdict


class _CpuPairScores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, pairs: Tensor, extra: Tensor, mixing: Tensor, verdict: Tensor) -> Tensor:
        ctx.save_for_backward(rows, pairs, extra, mixing, verdict)
        scores = rows.new_empty(pairs.shape[1])
        _score(*map(as_array, (rows, pairs, extra, mixing, verdict, scores)))
        return scores

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None, Tensor, Tensor]:
        rows, _, _, mixing, verdict = ctx.saved_tensors
        rows_grad, mixing_grad, verdict_grad = (each.new_zeros(each.shape) for each in (rows, mixing, verdict))
        _differentiate(*map(as_array, (*ctx.saved_tensors, grad, rows_grad, mixing_grad, verdict_grad)))
        return rows_grad, None, None, mixing_grad, verdict_grad


@njit(cache=True, fastmath=True, inline="always")
def _hidden(one: np.ndarray, other: np.ndarray, extra: np.ndarray, mixing: np.ndarray, out: np.ndarray) -> None:
    for channel in range(len(out)):
        out[channel] = one[0, channel] + other[1, channel] + abs(one[2, channel] - other[2, channel])
    for entry in range(len(extra)):
        value = extra[entry]
        for channel in range(len(out)):
            out[channel] += value * mixing[entry, channel]


@njit(cache=True, fastmath=True, parallel=True)
def _score(
    rows: np.ndarray, pairs: np.ndarray, extra: np.ndarray, mixing: np.ndarray, verdict: np.ndarray,
    scores: np.ndarray,
) -> None:  # fmt: skip
    for block in prange((len(scores) + 255) // 256):
        hidden = np.empty(len(verdict), np.float32)
        for pair in range(256 * block, min(256 * block + 256, len(scores))):
            _hidden(rows[pairs[0, pair]], rows[pairs[1, pair]], extra[pair], mixing, hidden)
            total = np.float32(0)
            for channel in range(len(hidden)):
                total += max(hidden[channel], np.float32(0)) * verdict[channel]
            scores[pair] = total


@njit(cache=True, fastmath=True)
def _differentiate(
    rows: np.ndarray, pairs: np.ndarray, extra: np.ndarray, mixing: np.ndarray, verdict: np.ndarray,
    grad: np.ndarray, to_rows: np.ndarray, to_mixing: np.ndarray, to_verdict: np.ndarray,
) -> None:  # fmt: skip
    zero = np.float32(0)
    hidden, signed = np.empty(len(verdict), np.float32), np.empty(len(verdict), np.float32)
    for pair in range(len(grad)):
        i, j, incoming = pairs[0, pair], pairs[1, pair], grad[pair]
        _hidden(rows[i], rows[j], extra[pair], mixing, hidden)
        for channel in range(len(hidden)):
            to_verdict[channel] += incoming * max(hidden[channel], zero)
            hidden[channel] = incoming * verdict[channel] * np.float32(hidden[channel] > 0)
        for channel in range(len(hidden)):
            difference = rows[i, 2, channel] - rows[j, 2, channel]
            signed[channel] = hidden[channel] * (np.float32(difference > 0) - np.float32(difference < 0))
        for channel in range(len(hidden)):
            to_rows[i, 0, channel] += hidden[channel]
            to_rows[i, 2, channel] += signed[channel]
        for channel in range(len(hidden)):
            to_rows[j, 1, channel] += hidden[channel]
            to_rows[j, 2, channel] -= signed[channel]
        for entry in range(extra.shape[1]):
            value = extra[pair, entry]
            for channel in range(len(hidden)):
                to_mixing[entry, channel] += value * hidden[channel]
