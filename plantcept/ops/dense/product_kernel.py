"""Matrix products for the CPU, of the shapes that layers on points have: a great many rows, and few columns.

An operand is an address and three steps in bytes: to the next task's part, to the next row and to the next column.
"""

from __future__ import annotations

from typing import Any

from llvmlite import ir
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import intrinsic

from plantcept.ops.lanes import WIDTH, emit_spread
from plantcept.ops.simd.lane_access import emit_load, emit_store
from plantcept.ops.simd.processor import HAS_AVX512

Operand = tuple[int, int, int, int]
Shape = tuple[int, int, int]  # rows, depth and columns

# A tile of sums takes three quarters of the vector registers.
TILE_ROWS, _TILE_COLUMNS = 6, 4 * WIDTH if HAS_AVX512 else WIDTH
_DEPTH_AT_ONCE = 64  # so that the operands stay in the first-level cache


@intrinsic
def _strip(_: Any, left: Any, right: Any, plus: Any, out: Any, shape: Any) -> Any:
    """The product's first `_TILE_COLUMNS`, or as many as it has."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        *operands, (rows, depth, columns) = (cgutils.unpack_tuple(builder, each) for each in values)
        with builder.if_then(builder.icmp_signed(">=", columns, columns.type(_TILE_COLUMNS))):
            _emit_strip(builder, operands, rows, depth, [None] * (_TILE_COLUMNS // WIDTH))
        for whole in range(_TILE_COLUMNS // WIDTH):
            rest, most = (
                builder.sub(columns, columns.type(whole * WIDTH)),
                min(WIDTH, _TILE_COLUMNS - whole * WIDTH - 1),
            )
            with builder.if_then(builder.icmp_unsigned("<", builder.sub(rest, rest.type(1)), rest.type(most))):
                _emit_strip(builder, operands, rows, depth, [None] * whole + [rest])

    return types.void(left, right, plus, out, shape), generate


def _emit_strip(builder: Any, operands: list[Any], rows: Any, depth: Any, counts: list[Any]) -> None:
    """`counts` has an entry for each vector of a row: None if it is full, or else its number of floats."""
    (left, right, plus, out), index, vector = operands, rows.type, ir.VectorType(ir.FloatType(), WIDTH)

    def at(operand: Any, row: Any, offset: Any) -> Any:
        address = builder.add(builder.add(operand[0], builder.mul(row, operand[2])), offset)
        return builder.inttoptr(address, ir.FloatType().as_pointer())

    def vectors(operand: Any, row: Any) -> list[tuple[Any, Any]]:
        return [(at(operand, row, index(4 * WIDTH * number)), count) for number, count in enumerate(counts)]

    def loaded(operand: Any, row: Any) -> list[Any]:
        return [emit_load(builder, address, vector, count) for address, count in vectors(operand, row)]

    def emit_tile(tile: list[Any]) -> None:
        sums = [[cgutils.alloca_once_value(builder, start) for start in loaded(plus, row)] for row in tile]
        with cgutils.for_range(builder, depth) as loop:
            factors = loaded(right, loop.index)
            for row, totals in zip(tile, sums, strict=True):
                number = emit_spread(builder, builder.load(at(left, row, builder.mul(loop.index, left[3]))), WIDTH)
                for factor, total in zip(factors, totals, strict=True):
                    term = builder.fmul(number, factor, flags=["contract"])
                    builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, totals in zip(tile, sums, strict=True):
            for (address, count), total in zip(vectors(out, row), totals, strict=True):
                emit_store(builder, address, builder.load(total), count)

    done = index(0)
    for height in TILE_ROWS, 4, 1:
        stop = builder.sub(rows, builder.urem(builder.sub(rows, done), index(height)))
        with cgutils.for_range_slice(builder, done, stop, index(height)) as (first, _):
            emit_tile([builder.add(first, index(row)) for row in range(height)])
        done = stop


@njit(cache=True, inline="always")
def _moved(operand: Operand, task: int, row: int, column: int) -> Operand:
    address, to_task, to_row, to_column = operand
    return address + task * to_task + row * to_row + column * to_column, to_task, to_row, to_column


@njit(cache=True, parallel=True)
def multiply(left: Operand, right: Operand, plus: Operand, out: Operand, tasks: int, shape: Shape, last: Shape) -> None:
    """out = plus + left @ right for each task, the last of which has a shape of its own.

    Only `left` may have columns that are not adjacent.
    """
    for number in prange(tasks):
        task = types.intp(number)
        rows, depth, columns = last if task == tasks - 1 else shape
        at_once = _DEPTH_AT_ONCE * (4 if left[3] == 4 else 1)  # along its rows, `left` is better read in one go
        for done in range(0, depth, at_once):
            for column in range(0, columns, _TILE_COLUMNS):
                _strip(
                    _moved(left, task, 0, done),
                    _moved(right, task, done, column),
                    _moved(out if done else plus, task, 0, column),
                    _moved(out, task, 0, column),
                    (rows, min(depth - done, at_once), columns - column),
                )
