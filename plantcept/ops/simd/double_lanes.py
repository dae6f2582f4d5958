"""The k-d tree's `lanes` of doubles. Edits here go unnoticed by numba's cache too."""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from plantcept.ops.lanes import Lanes, emit_spread

LANES = 16

_DOUBLES = Lanes(types.float64, LANES)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _DOUBLES.vector.as_pointer()), [values[1]])


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """A row of a contiguous table that is LANES wide."""
    return _DOUBLES(table, types.intp), lambda *call: call[1].load(_row(*call), align=8)


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(table, types.intp, lanes), generate


@intrinsic
def tagged(_: Any, lanes: Any, mask: Any, tag: Any) -> Any:
    """With an integer in place of those of their lowest bits that `mask` has."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        spared, own = (emit_spread(builder, each, LANES) for each in (builder.not_(values[1]), values[2]))
        bits = builder.bitcast(values[0], ir.VectorType(ir.IntType(64), LANES))
        return builder.bitcast(builder.or_(builder.and_(bits, spared), own), lanes.vector)

    return lanes(lanes, types.int64, types.int64), generate
