"""A one-layer network on pairs of points. On the CPU it never stores a row for each pair."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange
from torch import Tensor

from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.lanes import WIDTH, if_above, spread, total
from plantcept.ops.simd.lane_access import add_to, channel_cuts, load


def pair_scores(rows: Tensor, pairs: Tensor, extra: Tensor, mixing: Tensor, verdict: Tensor) -> Tensor:
    """relu(start[i] + end[j] + |contrast[i] - contrast[j]| + extra @ mixing) @ verdict, for each pair (i, j).

    `rows` is N x 3 x C: start, end and contrast. `pairs` is 2 x P, and `extra` P x E, without a gradient.
    """
    if suits_kernels(rows, extra, mixing, verdict):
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
        arrays = map(as_array, (*ctx.saved_tensors, grad, rows_grad, mixing_grad, verdict_grad))
        _differentiate(*arrays, channel_cuts(len(verdict)))
        return rows_grad, None, None, mixing_grad, verdict_grad


@njit(cache=True, inline="always")
def _hidden(rows: np.ndarray, i: int, j: int, extra: np.ndarray, pair: int, mixing: np.ndarray, at: int) -> tuple:
    """The hidden layer's channels from `at` on, before the ReLU, and the signs of the differences in contrast."""
    difference = load(rows, (i, 2, at)) - load(rows, (j, 2, at))
    sign = if_above(difference, 0, 1, if_above(0, difference, -1, 0))
    hidden = load(rows, (i, 0, at)) + load(rows, (j, 1, at)) + sign * difference
    for entry in range(extra.shape[1]):
        hidden = hidden + extra[pair, entry] * load(mixing, (entry, at))
    return hidden, sign


@njit(cache=True, parallel=True)
def _score(
    rows: np.ndarray, pairs: np.ndarray, extra: np.ndarray, mixing: np.ndarray, verdict: np.ndarray,
    scores: np.ndarray,
) -> None:  # fmt: skip
    for pair in prange(len(scores)):
        score = spread(0)
        for at in range(0, len(verdict), WIDTH):
            hidden, _ = _hidden(rows, pairs[0, pair], pairs[1, pair], extra, pair, mixing, at)
            score = score + if_above(0, hidden, 0, hidden) * load(verdict, (at,))
        scores[pair] = total(score)


@njit(cache=True, parallel=True)
def _differentiate(
    rows: np.ndarray, pairs: np.ndarray, extra: np.ndarray, mixing: np.ndarray, verdict: np.ndarray,
    grad: np.ndarray, to_rows: np.ndarray, to_mixing: np.ndarray, to_verdict: np.ndarray, cuts: np.ndarray,
) -> None:  # fmt: skip
    for share in prange(len(cuts) - 1):
        for pair in range(len(grad)):
            i, j = pairs[0, pair], pairs[1, pair]
            for at in range(cuts[share], cuts[share + 1], WIDTH):
                hidden, sign = _hidden(rows, i, j, extra, pair, mixing, at)
                incoming = if_above(hidden, 0, grad[pair], 0)
                to_hidden = incoming * load(verdict, (at,))
                add_to(to_verdict, (at,), incoming * hidden)
                add_to(to_rows, (i, 0, at), to_hidden)
                add_to(to_rows, (j, 1, at), to_hidden)
                add_to(to_rows, (i, 2, at), sign * to_hidden)
                add_to(to_rows, (j, 2, at), -1 * sign * to_hidden)
                for entry in range(extra.shape[1]):
                    add_to(to_mixing, (entry, at), extra[pair, entry] * to_hidden)
