"""Vectors of floats for numba, which stay in registers on any processor.

numba vectorises a loop over channels by itself, but goes through memory, with checks that outweigh a row of 64.
Lanes have `+`, `-` and `*`, and a number stands for that number in every lane.
numba's cache does not notice edits here: delete `__pycache__` after making one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import get_num_threads, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16  # a cache line
_FAST = ("fast",)


def channel_cuts(channels: int) -> np.ndarray:
    """Where each thread's channels begin, and the last's end. Threads that scatter so never meet in a cache line."""
    vectors = -(-channels // WIDTH)
    shares = max(min(get_num_threads(), vectors), 1)
    return np.arange(shares + 1) * vectors // shares * WIDTH


class _Lanes(types.Type):
    def __init__(self, width: int) -> None:
        super().__init__(f"Lanes({width})")
        self.vector = ir.VectorType(ir.FloatType(), width)


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def emit_spread(builder: Any, number: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, width)(None))


def emit_load(builder: Any, address: Any, vector: Any, count: Any = None) -> Any:
    """Given a `count`, it reads no more floats than that, and the other lanes are 0."""
    address = builder.bitcast(address, vector.as_pointer())
    if count is None:
        return builder.load(address, align=4, typ=vector)
    operands = address, cgutils.int32_t(4), _first(builder, count, vector.count), vector(None)
    return _call(builder, f"masked.load.v{vector.count}f32.p0", vector, *operands)


def emit_store(builder: Any, address: Any, value: Any, count: Any = None) -> None:
    address, width = builder.bitcast(address, value.type.as_pointer()), value.type.count
    if count is None:
        builder.store(value, address, align=4)
    else:
        operands = value, address, cgutils.int32_t(4), _first(builder, count, width)
        _call(builder, f"masked.store.v{width}f32.p0", ir.VoidType(), *operands)


def _first(builder: Any, count: Any, width: int) -> Any:
    limit = emit_spread(builder, builder.trunc(count, cgutils.int32_t), width)
    return builder.icmp_signed("<", limit.type(list(range(width))), limit)


def _call(builder: Any, name: str, result: Any, *operands: Any, **options: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), operands, **options)


def _lanes_of(array: Any) -> _Lanes:
    return _Lanes(array.dtype.size // 4 if isinstance(array.dtype, types.Record) else WIDTH)


def _access(context: Any, builder: Any, kinds: Any, values: Any, emit: Callable[[Any, Any], Any]) -> None:
    """Emits an access to `array[index]`, which are an intrinsic's first two arguments."""
    parts = zip(cgutils.unpack_tuple(builder, values[1]), kinds[1], strict=True)
    index = [context.cast(builder, part, kind, types.intp) for part, kind in parts]
    array = context.make_array(kinds[0])(context, builder, values[0])
    address = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    if isinstance(kinds[0].dtype, types.Record):
        emit(address, None)
        return
    left = builder.sub(cgutils.unpack_tuple(builder, array.shape)[-1], index[-1])
    # Not every processor can mask, so only a row's end does.
    with builder.if_else(builder.icmp_signed(">=", left, left.type(WIDTH)), likely=True) as (whole, partly):
        with whole:
            emit(address, None)
        with partly:
            emit(address, left)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`WIDTH` floats of a contiguous array, with zeros beyond the end of the row; or one record, of any width."""
    lanes = _lanes_of(array)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = cgutils.alloca_once(builder, lanes.vector)

        def emit(address: Any, count: Any) -> None:
            builder.store(emit_load(builder, address, lanes.vector, count), result)

        _access(context, builder, signature.args, values, emit)
        return builder.load(result)

    return lanes(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """To where `load` reads."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _access(context, builder, signature.args, values, lambda at, count: emit_store(builder, at, values[2], count))

    return types.void(array, index, lanes), generate


@intrinsic
def add_to(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def emit(address: Any, count: Any) -> None:
            before = emit_load(builder, address, lanes.vector, count)
            emit_store(builder, address, builder.fadd(before, values[2], flags=_FAST), count)

        _access(context, builder, signature.args, values, emit)

    return types.void(array, index, lanes), generate


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, number = f"vector.reduce.fadd.v{lanes.vector.count}f32", ir.FloatType()
        return _call(builder, name, number, number(0), values[0], fastmath=_FAST)

    return types.float32(lanes), generate


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and the code of an intrinsic whose arguments are lanes or numbers."""
    lanes = next((kind for kind in kinds if isinstance(kind, _Lanes)), _Lanes(WIDTH))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width, pairs = lanes.vector.count, zip(values, signature.args, strict=True)
        return emit(builder, *(value if kind == lanes else emit_spread(builder, value, width) for value, kind in pairs))

    return lanes(*(kind if kind == lanes else types.float32 for kind in kinds)), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return _lanewise(lambda builder, lanes: lanes, number)


def _choice(comparison: str) -> Any:
    def emit(builder: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, value, limit), then, otherwise)

    return intrinsic(lambda _, value, limit, then, otherwise: _lanewise(emit, value, limit, then, otherwise))


if_above, if_equal = _choice(">"), _choice("==")


@intrinsic
def lanes_above(_: Any, value: Any, limit: Any) -> Any:
    """An integer with a bit for each lane, from the lowest."""

    def emit(builder: Any, value: Any, limit: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", value, limit), ir.IntType(value.type.count))
        return builder.zext(bits, ir.IntType(64))

    signature, generate = _lanewise(emit, value, limit)
    return types.int64(*signature.args), generate


def _define(operation: Callable, instruction: str) -> None:
    @intrinsic
    def apply(_: Any, one: Any, other: Any) -> Any:
        return _lanewise(lambda builder, *pair: getattr(builder, instruction)(*pair, flags=_FAST), one, other)

    @overload(operation, jit_options={"forceinline": True})
    def _(one, other):  # type: ignore[no-untyped-def]  # numba wants the lambda's signature exactly
        has_lanes = isinstance(one, _Lanes) or isinstance(other, _Lanes)
        return (lambda one, other: apply(one, other)) if has_lanes else None


for _pair in (operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"):
    _define(*_pair)
