"""Like `lanes`, but of doubles, and exact, for searches.

They have `+`, `-` and `*`, also with a double on the right.
numba's cache does not notice edits here: delete `__pycache__` after making one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from plantcept.ops.lanes import emit_spread

LANES = 16

_DOUBLES, _BITS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(ir.IntType(64), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("DoubleLanes")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


def _everywhere(builder: Any, value: Any) -> Any:
    return value if isinstance(value.type, ir.VectorType) else emit_spread(builder, value, LANES)


def _row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.gep(builder.bitcast(data, _DOUBLES.as_pointer()), [values[1]], source_etype=_DOUBLES)


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """A row of a contiguous table that is LANES wide."""
    return _Lanes()(table, types.intp), lambda *call: call[1].load(_row(*call), align=8, typ=_DOUBLES)


@intrinsic
def store(_: Any, table: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row(context, builder, signature, values), align=8)

    return types.void(table, types.intp, lanes), generate


@intrinsic
def tagged(_: Any, lanes: Any, mask: Any, tag: Any) -> Any:
    """With an integer in place of those of their lowest bits that `mask` has."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kept = builder.and_(builder.bitcast(values[0], _BITS), _everywhere(builder, builder.not_(values[1])))
        return builder.bitcast(builder.or_(kept, _everywhere(builder, values[2])), _DOUBLES)

    return lanes(lanes, types.int64, types.int64), generate


def _pairwise(build: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    @intrinsic
    def function(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return build(builder, values[0], _everywhere(builder, values[1]))

        return (result or one)(one, other), generate

    return function


def _overload(symbol: Callable[[Any, Any], Any], function: Any) -> None:
    @overload(symbol)
    def _(one, other):  # type: ignore[no-untyped-def]  # numba wants the lambda's signature
        return (lambda one, other: function(one, other)) if isinstance(one, _Lanes) else None


def _any_below(builder: Any, one: Any, other: Any) -> Any:
    flags = builder.bitcast(builder.fcmp_ordered("<", one, other), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


any_below = _pairwise(_any_below, types.boolean)
least = _pairwise(lambda builder, one, other: builder.select(builder.fcmp_ordered("<", one, other), one, other))
most = _pairwise(lambda builder, one, other: builder.select(builder.fcmp_ordered(">", one, other), one, other))
_overload(operator.add, _pairwise(ir.IRBuilder.fadd))
_overload(operator.sub, _pairwise(ir.IRBuilder.fsub))
_overload(operator.mul, _pairwise(ir.IRBuilder.fmul))
