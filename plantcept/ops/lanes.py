"""Vectors for numba, which stay in registers on any processor.

numba vectorises a plain loop by itself, but goes through memory, with checks that outweigh a row of 64.
Lanes have `+`, `-`, `*` and `/`, and a number stands for that number in every lane.
numba's cache does not notice edits here: delete `__pycache__` after making one.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16  # floats in a cache line


class Lanes(types.Type):
    """Of `float32`, whose arithmetic may be fused and reordered, or of `float64`, whose arithmetic is exact."""

    def __init__(self, number: Any, width: int) -> None:
        super().__init__(f"Lanes({number}, {width})")
        is_single = number == types.float32
        self.number, self.vector = number, ir.VectorType(ir.FloatType() if is_single else ir.DoubleType(), width)
        self.flags = ("fast",) if is_single else ()


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def emit_spread(builder: Any, number: Any, width: int) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, width)(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, width)(None))


def emit_call(builder: Any, name: str, result: Any, *operands: Any, **options: Any) -> Any:
    """To one of LLVM's own functions."""
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), operands, **options)


def _common(*kinds: Any) -> Lanes:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), Lanes(types.float32, WIDTH))


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    """The signature and the code of an intrinsic whose arguments are lanes or numbers."""
    lanes = _common(*kinds)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        width, pairs = lanes.vector.count, zip(values, signature.args, strict=True)
        return emit(builder, *(value if kind == lanes else emit_spread(builder, value, width) for value, kind in pairs))

    return lanes(*(kind if kind == lanes else lanes.number for kind in kinds)), generate


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """`WIDTH` floats."""
    return _lanewise(lambda builder, lanes: lanes, number)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name, number = f"vector.reduce.fadd.v{lanes.vector.count}f{lanes.number.bitwidth}", lanes.vector.element
        return emit_call(builder, name, number, number(0), values[0], fastmath=lanes.flags)

    return lanes.number(lanes), generate


def _choice(comparison: str) -> Any:
    def emit(builder: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, value, limit), then, otherwise)

    return intrinsic(lambda _, value, limit, then, otherwise: _lanewise(emit, value, limit, then, otherwise))


def _extreme(comparison: str) -> Any:
    def emit(builder: Any, one: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, one, other), one, other)

    return intrinsic(lambda _, one, other: _lanewise(emit, one, other))


if_above, if_equal = _choice(">"), _choice("==")
# For NaN both give their second argument, so that a clamped index is always safe.
least = _extreme("<")
most = _extreme(">")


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
        flags = _common(one, other).flags
        return _lanewise(lambda builder, *pair: getattr(builder, instruction)(*pair, flags=flags), one, other)

    @overload(operation, jit_options={"forceinline": True})
    def _(one, other):  # type: ignore[no-untyped-def]  # numba wants the lambda's signature exactly
        has_lanes = isinstance(one, Lanes) or isinstance(other, Lanes)
        return (lambda one, other: apply(one, other)) if has_lanes else None


for _pair in (operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv"):
    _define(*_pair)
