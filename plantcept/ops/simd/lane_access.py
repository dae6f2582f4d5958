"""Moves `lanes` of floats between registers and arrays. Edits here go unnoticed by numba's cache too."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import get_num_threads, types
from numba.core import cgutils
from numba.extending import intrinsic

from plantcept.ops.lanes import WIDTH, Lanes, emit_call, emit_spread


def channel_cuts(channels: int) -> np.ndarray:
    """Where each thread's channels begin, and the last's end. Threads that scatter so never meet in a cache line."""
    vectors = -(-channels // WIDTH)
    shares = max(min(get_num_threads(), vectors), 1)
    return np.arange(shares + 1) * vectors // shares * WIDTH


def emit_load(builder: Any, address: Any, vector: Any, count: Any = None) -> Any:
    """Given a `count`, it reads no more floats than that, and the other lanes are 0."""
    address = builder.bitcast(address, vector.as_pointer())
    if count is None:
        return builder.load(address, align=4)
    operands = address, cgutils.int32_t(4), _first(builder, count, vector.count), vector(None)
    return emit_call(builder, f"masked.load.v{vector.count}f32.p0", vector, *operands)


def emit_store(builder: Any, address: Any, value: Any, count: Any = None) -> None:
    address, width = builder.bitcast(address, value.type.as_pointer()), value.type.count
    if count is None:
        builder.store(value, address, align=4)
    else:
        operands = value, address, cgutils.int32_t(4), _first(builder, count, width)
        emit_call(builder, f"masked.store.v{width}f32.p0", ir.VoidType(), *operands)


def _first(builder: Any, count: Any, width: int) -> Any:
    limit = emit_spread(builder, builder.trunc(count, cgutils.int32_t), width)
    return builder.icmp_signed("<", limit.type(list(range(width))), limit)


def _lanes_of(array: Any) -> Lanes:
    if array.layout == "C" and isinstance(array.dtype, types.Record):
        return Lanes(types.float32, array.dtype.size // 4)
    if array.layout == "C" and array.dtype == types.float32:
        return Lanes(types.float32, WIDTH)
    raise TypeError(f"lanes need contiguous float32, not {array}")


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

    return types.void(array, index, _lanes_of(array)), generate


@intrinsic
def add_to(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def emit(address: Any, count: Any) -> None:
            before = emit_load(builder, address, lanes.vector, count)
            emit_store(builder, address, builder.fadd(before, values[2], flags=lanes.flags), count)

        _access(context, builder, signature.args, values, emit)

    return types.void(array, index, _lanes_of(array)), generate
