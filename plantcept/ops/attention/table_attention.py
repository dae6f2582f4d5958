"""Attention over a list of pairs, with tables that encode how the two points of each pair differ.

On the CPU it stores only a weight for each pair and head. The kernels hold the channels of one head in one vector
register, so they are compiled once for each width of head.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from numba import njit, prange, uint64
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.attention.windows import Pairs
from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.lanes import total
from plantcept.ops.pooling.segments import segment_softmax, segment_sum
from plantcept.ops.simd.lane_access import add_to, load, store

_Q, _K, _V = range(3)
_FAINTEST = -50  # of a logit below its query's largest. It keeps out denormal numbers, which a CPU is slow with


def table_attention(qkv: Tensor, tables: Tensor, pairs: Pairs) -> Tensor:
    """N x H x D: the sum over j of softmax(q_i·k_j + q_i·e^q + k_j·e^k) (v_j + e^v), for each head.

    `qkv` is N x 3 x H x D, with q already scaled. `tables` is 3 x R x H x D, and each e sums a pair's rows of one.
    """
    if len(qkv) != len(pairs.queries) or qkv.shape[2:] != tables.shape[2:] or pairs.bins.max() >= tables.shape[1]:
        raise ValueError(f"these pairs do not fit inputs of {tuple(qkv.shape)} and tables of {tuple(tables.shape)}")
    if suits_kernels(qkv, tables):
        return _CpuAttention.apply(qkv, tables, pairs)
    return plain_table_attention(qkv, tables, pairs)


def plain_table_attention(qkv: Tensor, tables: Tensor, pairs: Pairs) -> Tensor:
    query, bins = pairs.queries.repeat_interleave(pairs.starts.diff()), pairs.bins.int()
    q, k, v = (qkv[:, part].index_select(0, rows) for part, rows in enumerate([query, pairs.keys, pairs.keys]))
    for_q, for_k, for_v = (F.embedding_bag(bins, table.flatten(1), mode="sum").view_as(q) for table in tables)
    weight = segment_softmax((q * (k + for_q) + k * for_k).sum(dim=2), query, len(qkv))
    return segment_sum(weight[..., None] * (v + for_v), query, len(qkv))


class _CpuAttention(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, qkv: Tensor, tables: Tensor, pairs: Pairs) -> Tensor:
        out = qkv.new_empty(len(qkv), *qkv.shape[2:])
        ctx.pairs, ctx.weights = [each.numpy() for each in pairs], qkv.new_empty(qkv.shape[2], len(pairs.keys)).numpy()
        _logits(*_heads(qkv, tables), ctx.weights, *ctx.pairs)
        torch.from_numpy(ctx.weights).exp_()
        _mix(*_heads(qkv, tables, out), ctx.weights, *ctx.pairs)
        ctx.save_for_backward(qkv, tables, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        qkv, tables, out = ctx.saved_tensors
        to_qkv, to_tables = qkv.new_zeros(qkv.shape), tables.new_zeros(tables.shape)
        _differentiate(*_heads(qkv, tables, out, grad, to_qkv, to_tables), ctx.weights, *ctx.pairs)
        return to_qkv, to_tables, None


def _heads(*tensors: Tensor) -> list[np.ndarray]:
    """Views whose elements are whole heads, so that their type tells the kernels the width."""
    head = np.dtype([("channels", np.float32, tensors[0].shape[-1:])])
    return [as_array(tensor).view(head)[..., 0] for tensor in tensors]


@njit(cache=True, inline="always")
def _encoding(tables: np.ndarray, part: int, bins: np.ndarray, pair: int, head: int) -> Any:
    summed = load(tables, (part, bins[pair, 0], head))
    for column in range(1, bins.shape[1]):
        summed = summed + load(tables, (part, bins[pair, column], head))
    return summed


@njit(cache=True, parallel=True)
def _logits(
    qkv: np.ndarray, tables: np.ndarray, logits: np.ndarray,
    queries: np.ndarray, starts: np.ndarray, keys: np.ndarray, bins: np.ndarray,
) -> None:  # fmt: skip
    """Each less the largest of its query."""
    for run in prange(len(queries)):
        for head in range(qkv.shape[2]):
            q, peak = load(qkv, (queries[run], _Q, head)), np.float32(-np.inf)
            for pair in range(uint64(starts[run]), uint64(starts[run + 1])):
                for_q, for_k = _encoding(tables, _Q, bins, pair, head), _encoding(tables, _K, bins, pair, head)
                logits[head, pair] = total(q * for_q + load(qkv, (keys[pair], _K, head)) * (q + for_k))
                peak = max(peak, logits[head, pair])
            for pair in range(uint64(starts[run]), uint64(starts[run + 1])):
                logits[head, pair] = max(logits[head, pair] - peak, np.float32(_FAINTEST))


@njit(cache=True, parallel=True)
def _mix(
    qkv: np.ndarray, tables: np.ndarray, out: np.ndarray, weights: np.ndarray,
    queries: np.ndarray, starts: np.ndarray, keys: np.ndarray, bins: np.ndarray,
) -> None:  # fmt: skip
    """It also scales each query's weights to a sum of 1."""
    for run in prange(len(queries)):
        for head in range(qkv.shape[2]):
            mixed, whole = 0 * load(qkv, (queries[run], _V, head)), np.float32(0)
            for pair in range(uint64(starts[run]), uint64(starts[run + 1])):
                value = load(qkv, (keys[pair], _V, head)) + _encoding(tables, _V, bins, pair, head)
                mixed, whole = mixed + weights[head, pair] * value, whole + weights[head, pair]
            scale = np.float32(1) / whole
            store(out, (queries[run], head), scale * mixed)
            for pair in range(uint64(starts[run]), uint64(starts[run + 1])):
                weights[head, pair] *= scale


@njit(cache=True, parallel=True)
def _differentiate(
    qkv: np.ndarray, tables: np.ndarray, out: np.ndarray, grad: np.ndarray, to_qkv: np.ndarray, to_tables: np.ndarray,
    weights: np.ndarray, queries: np.ndarray, starts: np.ndarray, keys: np.ndarray, bins: np.ndarray,
) -> None:  # fmt: skip
    """Each thread takes whole heads, so that no two add to the same number."""
    for head in prange(qkv.shape[2]):
        for run, query in enumerate(queries):
            q, incoming, mixed = load(qkv, (query, _Q, head)), load(grad, (query, head)), load(out, (query, head))
            to_q = 0 * q
            for pair in range(uint64(starts[run]), uint64(starts[run + 1])):
                key, to_v = keys[pair], weights[head, pair] * incoming
                k, value = load(qkv, (key, _K, head)), load(qkv, (key, _V, head))
                to_logit = total(to_v * (value + _encoding(tables, _V, bins, pair, head) - mixed))
                to_q = to_q + to_logit * (k + _encoding(tables, _Q, bins, pair, head))
                add_to(to_qkv, (key, _K, head), to_logit * (q + _encoding(tables, _K, bins, pair, head)))
                add_to(to_qkv, (key, _V, head), to_v)
                for column in range(bins.shape[1]):
                    row = bins[pair, column]
                    add_to(to_tables, (_Q, row, head), to_logit * q)
                    add_to(to_tables, (_K, row, head), to_logit * k)
                    add_to(to_tables, (_V, row, head), to_v)
            store(to_qkv, (query, _Q, head), to_q)
