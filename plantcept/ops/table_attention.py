"""Attention over a list of pairs, with tables that encode how the two points of each pair differ.

On the CPU it stores nothing for each pair. The kernels hold the channels of one head in one vector register,
which numba does not do by itself for loops so short. So they are compiled once for each width of head.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from torch import Tensor
from torch.nn import functional as F

from plantcept.ops.host import as_array, suits_kernels
from plantcept.ops.segments import segment_softmax, segment_sum
from plantcept.ops.windows import Pairs

_Q, _K, _V = range(3)


def table_attention(qkv: Tensor, tables: Tensor, pairs: Pairs) -> Tensor:
    """N x H x D: the sum over j of softmax(q_i·k_j + q_i·e^q + k_j·e^k) (v_j + e^v), for each head.

    `qkv` is N x 3 x H x D, with q already scaled. `tables` is 3 x R x H x D, and each e sums a pair's rows of one.
    """
    if len(qkv) != len(pairs.queries) or qkv.shape[2:] != tables.shape[2:] or pairs.bins.max() >= tables.shape[1]:
        raise ValueError(f"these pairs do not fit inputs of {tuple(qkv.shape)} and tables of {tuple(tables.shape)}")
    if suits_kernels(qkv):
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
        ctx.pairs, ctx.log_sums = [each.numpy() for each in pairs], np.empty(out.shape[:2], np.float32)
        _attend(*_heads(qkv, tables, out), ctx.log_sums, *ctx.pairs)
        ctx.save_for_backward(qkv, tables, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, None]:
        qkv, tables, out = ctx.saved_tensors
        to_qkv, to_tables = qkv.new_zeros(qkv.shape), tables.new_zeros(tables.shape)
        _differentiate(*_heads(qkv, tables, out, grad, to_qkv, to_tables), ctx.log_sums, *ctx.pairs)
        return to_qkv, to_tables, None


def _heads(*tensors: Tensor) -> list[np.ndarray]:
    """Views whose elements are whole heads, so that their type tells the kernels the width."""
    head = np.dtype([("channels", np.float32, tensors[0].shape[-1:])])
    return [as_array(tensor).view(head)[..., 0] for tensor in tensors]


class _Head(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Head({width})")
        self.vector = ir.VectorType(ir.FloatType(), width)


@register_model(_Head)
class _HeadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, head: _Head) -> None:
        super().__init__(manager, head, head.vector)


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """Of `array[index]`, which are an intrinsic's first two arguments."""
    parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    array = context.make_array(kinds[0])(context, builder, values[0])
    address = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(address, _Head(kinds[0].dtype.size // 4).vector.as_pointer())


@intrinsic
def _get(_: Any, array: Any, index: Any) -> Any:
    head = _Head(array.dtype.size // 4)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature.args, values), align=4, typ=head.vector)

    return head(array, index), generate


@intrinsic
def _put(_: Any, array: Any, index: Any, head: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature.args, values), align=4)

    return types.void(array, index, head), generate


@intrinsic
def _plus(_: Any, one: Any, other: Any) -> Any:
    return one(one, other), lambda context, builder, signature, values: builder.fadd(*values, flags=["fast"])


@intrinsic
def _times(_: Any, head: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(head.vector(None), values[1], cgutils.int32_t(0))
        everywhere = builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, head.vector.count)(None))
        return builder.fmul(values[0], everywhere, flags=["fast"])

    return head(head, types.float32), generate


@intrinsic
def _dot(_: Any, one: Any, other: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        number = ir.FloatType()
        name, kind = f"llvm.vector.reduce.fadd.v{one.vector.count}f32", ir.FunctionType(number, [number, one.vector])
        total = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.call(total, [number(0), builder.fmul(*values, flags=["fast"])], fastmath=["fast"])

    return types.float32(one, other), generate


@njit(cache=True, fastmath=True, forceinline=True)
def _encodings(tables: np.ndarray, bins: np.ndarray, pair: int, head: int) -> tuple[Any, Any, Any]:
    row = bins[pair, 0]
    q, k, v = _get(tables, (_Q, row, head)), _get(tables, (_K, row, head)), _get(tables, (_V, row, head))
    for column in range(1, bins.shape[1]):
        row = bins[pair, column]
        q = _plus(q, _get(tables, (_Q, row, head)))
        k = _plus(k, _get(tables, (_K, row, head)))
        v = _plus(v, _get(tables, (_V, row, head)))
    return q, k, v


@njit(cache=True, fastmath=True, forceinline=True)
def _add(array: np.ndarray, index: tuple, value: Any) -> None:
    _put(array, index, _plus(_get(array, index), value))


@njit(cache=True, fastmath=True, parallel=True)
def _attend(
    qkv: np.ndarray, tables: np.ndarray, out: np.ndarray, log_sums: np.ndarray,
    queries: np.ndarray, starts: np.ndarray, keys: np.ndarray, bins: np.ndarray,
) -> None:  # fmt: skip
    """The softmax takes one pass: when a larger logit comes, what has been summed so far is scaled down."""
    for run in prange(len(queries)):
        for head in range(qkv.shape[2]):
            q = _get(qkv, (queries[run], _Q, head))
            peak, total, mixed = np.float32(-1e30), np.float32(0), _times(q, 0)
            for pair in range(starts[run], starts[run + 1]):
                k, (for_q, for_k, for_v) = _get(qkv, (keys[pair], _K, head)), _encodings(tables, bins, pair, head)
                logit = _dot(q, _plus(k, for_q)) + _dot(k, for_k)
                smaller, one = math.exp(-abs(logit - peak)), np.float32(1)
                old, new, peak = smaller if logit > peak else one, one if logit > peak else smaller, max(peak, logit)
                total = total * old + new
                mixed = _plus(_times(mixed, old), _times(_plus(_get(qkv, (keys[pair], _V, head)), for_v), new))
            _put(out, (queries[run], head), _times(mixed, 1 / total))
            log_sums[run, head] = peak + math.log(total)


@njit(cache=True, fastmath=True, parallel=True)
def _differentiate(
    qkv: np.ndarray, tables: np.ndarray, out: np.ndarray, grad: np.ndarray, to_qkv: np.ndarray, to_tables: np.ndarray,
    log_sums: np.ndarray, queries: np.ndarray, starts: np.ndarray, keys: np.ndarray, bins: np.ndarray,
) -> None:  # fmt: skip
    """Each thread takes whole heads, so that no two add to the same number."""
    for head in prange(qkv.shape[2]):
        for run, query in enumerate(queries):
            q, incoming = _get(qkv, (query, _Q, head)), _get(grad, (query, head))
            mean, to_q = _dot(incoming, _get(out, (query, head))), _times(q, 0)
            for pair in range(starts[run], starts[run + 1]):
                key, (for_q, for_k, for_v) = keys[pair], _encodings(tables, bins, pair, head)
                k = _get(qkv, (key, _K, head))
                weight = math.exp(_dot(q, _plus(k, for_q)) + _dot(k, for_k) - log_sums[run, head])
                to_logit = weight * (_dot(incoming, _plus(_get(qkv, (key, _V, head)), for_v)) - mean)
                to_q, to_v = _plus(to_q, _times(_plus(k, for_q), to_logit)), _times(incoming, weight)
                _add(to_qkv, (key, _K, head), _times(_plus(q, for_k), to_logit))
                _add(to_qkv, (key, _V, head), to_v)
                for column in range(bins.shape[1]):
                    row = bins[pair, column]
                    _add(to_tables, (_Q, row, head), _times(q, to_logit))
                    _add(to_tables, (_K, row, head), _times(k, to_logit))
                    _add(to_tables, (_V, row, head), to_v)
            _put(to_qkv, (query, _Q, head), to_q)
