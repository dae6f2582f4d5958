"""Vectors of floats with one lane for each tap of a window, and how they read an image.

LLVM does not vectorise a short loop that reads scattered pixels. Written so, it does, for any processor.
numba's cache does not notice edits here: delete `__pycache__` after making one.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from plantcept.ops.lanes import Lanes

COUNT = 32

_LANES = Lanes(types.float32, COUNT)
_FLOATS, _WORDS = _LANES.vector, ir.VectorType(ir.IntType(32), COUNT)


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
