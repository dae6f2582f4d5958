"""A vector of floats for numba, with one lane for each tap of a window.

LLVM does not vectorise a short loop that reads scattered pixels. Written so, it does, for any processor.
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

COUNT = 32

_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), COUNT), ir.VectorType(ir.IntType(32), COUNT)
_FAST = ("fast",)


class Lanes(types.Type):
    pass


_LANES = Lanes("lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _FLOATS)


def _elementwise(emit: Callable[..., ir.Value]) -> Any:
    """A function of two vectors, either of which may be a number."""

    @intrinsic
    def apply(_: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            vectors = []
            for kind, value in zip(signature.args, values, strict=True):
                if kind != _LANES:
                    number = context.cast(builder, value, kind, types.float32)
                    value = _picked(builder, builder.insert_element(_FLOATS(None), number, _word(0)), [0] * COUNT)
                vectors.append(value)
            return emit(builder, *vectors)

        return _LANES(first, second), generate

    return apply


def _define(operation: Callable, instruction: str) -> None:
    apply = _elementwise(lambda builder, *pair: getattr(builder, instruction)(*pair, flags=_FAST))

    @overload(operation, jit_options={"forceinline": True})
    def _(first, second):  # type: ignore[no-untyped-def]  # numba wants the lambda's signature exactly
        return (lambda first, second: apply(first, second)) if _LANES in (first, second) else None


for _pair in (operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv"):
    _define(*_pair)

# Both give their second argument for NaN, so that a clamped index is always safe.
greater = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
lesser = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def load(_: Any, values: Any) -> Any:
    """The start of a contiguous float32 array."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        data = context.make_array(values)(context, builder, arguments[0]).data
        return builder.load(builder.bitcast(data, _FLOATS.as_pointer()), align=4)

    return _LANES(values), generate


@intrinsic
def truncated(_: Any, lanes: Any) -> Any:
    return _LANES(lanes), lambda _, builder, __, values: builder.sitofp(builder.fptosi(values[0], _WORDS), _FLOATS)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        vector = values[0]
        while half := vector.type.count // 2:
            halves = (_picked(builder, vector, list(range(start, start + half))) for start in (0, half))
            vector = builder.fadd(*halves, flags=_FAST)
        return builder.extract_element(vector, _word(0))

    return types.float32(lanes), generate


@intrinsic
def pixel_pairs(_: Any, image: Any, index: Any) -> Any:
    """The eight bytes of the pixel at each index and of the next, in a contiguous array of four bytes a pixel."""

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        data = context.make_array(image)(context, builder, values[0]).data
        pixels = builder.bitcast(data, ir.IntType(32).as_pointer())
        # Indices go through memory, since loading one is faster than extracting it from a vector.
        stored = cgutils.alloca_once(builder, _WORDS)
        builder.store(builder.fptosi(values[1], _WORDS), stored)
        indices, pairs = builder.bitcast(stored, pixels.type), ir.VectorType(ir.IntType(64), COUNT)(None)
        for lane in range(COUNT):
            pixel = builder.gep(pixels, [builder.load(builder.gep(indices, [_word(lane)]))])
            pair = builder.load(builder.bitcast(pixel, ir.IntType(64).as_pointer()), align=1)
            pairs = builder.insert_element(pairs, pair, _word(lane))
        words = builder.bitcast(pairs, ir.VectorType(ir.IntType(32), 2 * COUNT))
        octets = [
            builder.and_(
                builder.lshr(_picked(builder, words, list(range(pixel, 2 * COUNT, 2))), _WORDS(shift)), _WORDS(255)
            )
            for pixel in (0, 1)
            for shift in (0, 8, 16, 24)
        ]
        return context.make_tuple(builder, signature.return_type, [builder.sitofp(each, _FLOATS) for each in octets])

    return types.UniTuple(_LANES, 8)(image, index), generate


def _word(value: int) -> ir.Constant:
    return ir.IntType(32)(value)


def _picked(builder: ir.IRBuilder, vector: ir.Value, lanes: list[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(lanes))(lanes))
