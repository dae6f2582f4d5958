"""Sparse convolution for the CPU: gather, multiply and scatter in one pass, accumulating in registers.

Operands are arrays of 32-bit words. A float32 array holds one number a word, and an int32 array a pair of
bfloat16 that are neighbours along the summed axis. Sums are float32 either way.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.core import cgutils
from numba.extending import intrinsic

from plantcept.ops.lanes import emit_call, emit_spread
from plantcept.ops.simd.lane_access import emit_load, emit_store
from plantcept.ops.simd.processor import HAS_AVX512, HAS_BFLOAT16

TILE_WIDTH = 16  # the columns of a panel
# The rows of a tile of sums, by its number of panels. It fills at most three quarters of the vector registers.
_HEIGHTS = (12, 8, 8, 6) if HAS_AVX512 else (6,)
TILE_PANELS, TILE_ROWS = len(_HEIGHTS), max(_HEIGHTS)
_PAIRS_AT_ONCE = 128  # of the weight gradient, so that their gathered rows stay in the cache

_FLOATS = ir.VectorType(ir.FloatType(), TILE_WIDTH)
_WORDS = ir.VectorType(ir.IntType(32), TILE_WIDTH)


def _multiply_add(builder: Any, total: Any, left: Any, right: Any) -> Any:
    if left.type == _FLOATS:
        return emit_call(builder, f"fmuladd.v{TILE_WIDTH}f32", _FLOATS, left, right, total)
    if HAS_BFLOAT16:
        # As words, which is all that LLVM 15 takes. Later versions turn them into halves themselves.
        return emit_call(builder, "x86.avx512bf16.dpbf16ps.512", _FLOATS, total, left, right)
    # The same instruction spelt out, so that a bfloat16 plan replays on any processor.
    for widen, constant in ((builder.and_, -0x10000), (builder.shl, 16)):
        mask = ir.Constant(_WORDS, [constant] * TILE_WIDTH)
        left_half, right_half = (builder.bitcast(widen(words, mask), _FLOATS) for words in (left, right))
        total = _multiply_add(builder, total, left_half, right_half)
    return total


@intrinsic
def add_tiles(
    _: Any, c: Any, c_rows: Any, column: Any, a: Any, a_rows: Any, a_step: Any, b: Any, b_at: Any, b_step: Any,
    b_panel: Any, panels: Any, rows: Any, depth: Any, plus: Any, plus_step: Any, columns: Any,
) -> Any:  # fmt: skip
    """For every r below `rows`, p below `panels` or TILE_PANELS, and w below TILE_WIDTH, with flat indices:

        c[c_rows[r] + column + p * TILE_WIDTH + w] = plus[c_rows[r] * plus_step + column + p * TILE_WIDTH + w] +
            sum(a[a_rows[r] + d * a_step] * b[b_at + p * b_panel + d * b_step + w] for d < depth)

    Every load of a tile precedes every store, so the last is filled up by repeating a row.
    Unless `columns` is None, no more than so many of a row are read or written.
    """
    index = types.intp
    signature = types.void(c, c_rows, index, a, a_rows, index, b, *[index] * 6, plus, index, columns)
    is_ragged = columns != types.none
    vector = _FLOATS if a.dtype == types.float32 else _WORDS

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        c, c_rows, column, a, a_rows, a_step, b, b_at, b_step, b_panel, panels, rows, depth = values[:-3]
        plus, plus_step, columns = values[-3:]
        number = rows.type

        def at(pointer: Any, offset: Any, times: Any = None) -> Any:
            return builder.gep(pointer, [offset if times is None else builder.mul(offset, times)])

        def emit_tile(tile: list[Any], width: int) -> None:
            last = builder.sub(columns, number((width - 1) * TILE_WIDTH)) if is_ragged else None
            counts = [None] * (width - 1) + [last]

            def vectors(line: Any, step: Any = None) -> list[tuple[Any, Any]]:
                return [(at(line, number(panel), step or number(TILE_WIDTH)), counts[panel]) for panel in range(width)]

            def loaded(line: Any, kind: Any, step: Any = None) -> list[Any]:
                return [emit_load(builder, address, kind, count) for address, count in vectors(line, step)]

            places = [builder.load(at(c_rows, row)) for row in tile]
            starts = [loaded(at(at(plus, column), place, plus_step), _FLOATS) for place in places]
            sums = [[cgutils.alloca_once_value(builder, start) for start in row] for row in starts]
            sources = [at(a, builder.load(at(a_rows, row))) for row in tile]
            with cgutils.for_range(builder, depth) as loop:
                rights = loaded(at(at(b, b_at), loop.index, b_step), vector, b_panel)
                for source, totals in zip(sources, sums, strict=True):
                    left = emit_spread(builder, builder.load(at(source, loop.index, a_step)), TILE_WIDTH)
                    for right, total in zip(rights, totals, strict=True):
                        builder.store(_multiply_add(builder, builder.load(total), left, right), total)
            for place, totals in zip(places, sums, strict=True):
                for (address, count), total in zip(vectors(at(at(c, column), place)), totals, strict=True):
                    emit_store(builder, address, builder.load(total), count)

        for width, height in enumerate(_HEIGHTS, 1):
            is_chosen = builder.icmp_signed(">=" if width == len(_HEIGHTS) else "==", panels, number(width))
            with builder.if_then(is_chosen), cgutils.for_range_slice(builder, number(0), rows, number(height)) as loop:
                emit_tile([builder.add(loop[0], number(row)) for row in range(height)], width)

    return signature, generate


@njit(cache=True)
def pack(weight: np.ndarray, panels: np.ndarray) -> None:
    """Copy (offsets, in, out) to (offsets, panels, in, TILE_WIDTH) in words, with zeros to fill up."""
    offsets, in_width, out_width = weight.shape
    for offset in range(offsets):
        for panel in range(panels.shape[1]):
            first = panel * TILE_WIDTH
            for depth in range(panels.shape[2]):
                words, lanes = panels[offset, panel, depth], min(TILE_WIDTH, out_width - first)
                if weight.itemsize == 4:
                    row = weight[offset, depth, first:]
                    for lane in range(lanes):
                        words[lane] = row[lane]
                else:
                    keep = 2 * depth + 1 < in_width
                    low, high = weight[offset, 2 * depth, first:], weight[offset, 2 * depth + keep, first:]
                    for lane in range(lanes):
                        words[lane] = _word(low[lane], high[lane] * keep)
                for lane in range(lanes, TILE_WIDTH):
                    words[lane] = 0


@njit(cache=True, inline="always")
def _word(low: int, high: int) -> np.signedinteger:
    return (np.int32(low) & 0xFFFF) | (np.int32(high) << 16)


@njit(cache=True, inline="always")
def _list_pairs(
    neighbours: np.ndarray, start: int, stop: int, sources: np.ndarray, in_width: int, targets: np.ndarray,
    out_width: int,
) -> int:  # fmt: skip
    count = 0
    for row in range(start, stop):
        # Branch-free: about half of the neighbours are absent, in no order that a processor could predict.
        sources[count] = neighbours[row] * in_width
        targets[count] = row * out_width
        count += neighbours[row] >= 0
    return count


@njit(cache=True, inline="always")
def _fill_last_tile(rows: np.ndarray, count: int) -> None:
    for spare in range(count, count + TILE_ROWS):
        rows[spare] = rows[count - 1]


@njit(cache=True, parallel=True)
def convolve(
    feat: np.ndarray, panels: np.ndarray, table: np.ndarray, out: np.ndarray, blocks: int, shares: int,
    affine: np.ndarray, residual: np.ndarray, floor: float,
) -> None:  # fmt: skip
    """out[i] = max(scale * sum(feat[table[k, i]] @ weight[k]) + shift + residual[i], floor).

    `panels` is the weight as (offsets, panels, in, TILE_WIDTH), and `affine` is (scale, shift). An empty
    `affine` means the plain sum. A task owns a block of rows and a share of the panels, so none conflict.
    """
    offsets, panel_count, depth, _ = panels.shape
    rows, width = out.shape
    for task in prange(blocks * shares):
        block, share = divmod(np.intp(task), shares)
        start, stop = rows * block // blocks, rows * (block + 1) // blocks
        first_panel, last_panel = panel_count * share // shares, panel_count * (share + 1) // shares
        low, high = first_panel * TILE_WIDTH, last_panel * TILE_WIDTH
        sources = np.empty(stop - start + TILE_ROWS, np.intp)
        targets = np.empty(stop - start + TILE_ROWS, np.intp)
        for row in range(start, stop):
            sums = out[row, low:high]
            for column in range(len(sums)):
                sums[column] = 0
        for offset in range(offsets):
            count = _list_pairs(table[offset], start, stop, sources, depth, targets, width)
            if count == 0:
                continue
            _fill_last_tile(sources, count)
            _fill_last_tile(targets, count)
            for panel in range(first_panel, last_panel, TILE_PANELS):
                column, size, left = panel * TILE_WIDTH, depth * TILE_WIDTH, last_panel - panel
                at = (offset * panel_count + panel) * size
                add_tiles(
                    out, targets, column, feat, sources, 1, panels, at, TILE_WIDTH, size, left, count, depth,
                    out, 1, None,
                )  # fmt: skip
        if len(affine):
            scale, shift, lowest = affine[0, low:high], affine[1, low:high], np.float32(floor)
            for row in range(start, stop):
                sums = out[row, low:high]
                for column in range(len(sums)):
                    sums[column] = sums[column] * scale[column] + shift[column]
                if len(residual):
                    extra = residual[row, low:high]
                    for column in range(len(sums)):
                        sums[column] += extra[column]
                for column in range(len(sums)):
                    sums[column] = lowest if sums[column] < lowest else sums[column]


@njit(cache=True, inline="always")
def _gather(values: np.ndarray, rows: np.ndarray, first: int, count: int, words: np.ndarray) -> int:
    """Copy rows into words, two bfloat16 rows to one row of words, and return the rows of words used."""
    if values.itemsize == 4:
        for pair in range(count):
            source, target = values[rows[first + pair]], words[pair]
            for column in range(len(source)):
                target[column] = source[column]
        return count
    for pair in range(0, count, 2):
        low, high = values[rows[first + pair]], values[rows[first + min(pair + 1, count - 1)]]
        target, keep = words[pair // 2], pair + 1 < count
        for column in range(len(low)):
            target[column] = _word(low[column], high[column] * keep)
    return (count + 1) // 2


@njit(cache=True, parallel=True)
def weight_gradient(feat: np.ndarray, grad: np.ndarray, table: np.ndarray, out: np.ndarray, word: np.dtype) -> None:
    """out[k] = sum(outer(feat[table[k, i]], grad[i])), for float32 operands or bfloat16 ones seen as int16."""
    offsets, in_width, out_width = out.shape
    rows = table.shape[1]
    for offset in prange(offsets):
        sums = out[offset].reshape(-1)
        for cell in range(len(sums)):
            sums[cell] = 0
        sources, targets = np.empty(rows + 1, np.intp), np.empty(rows + 1, np.intp)
        count = _list_pairs(table[offset], 0, rows, sources, 1, targets, 1)
        channels, sum_rows = np.empty(in_width + TILE_ROWS, np.intp), np.empty(in_width + TILE_ROWS, np.intp)
        for channel in range(len(channels)):
            channels[channel] = min(channel, in_width - 1)
            sum_rows[channel] = channels[channel] * out_width
        left, right = np.empty((_PAIRS_AT_ONCE, in_width), word), np.empty((_PAIRS_AT_ONCE, out_width), word)
        for start in range(0, count, _PAIRS_AT_ONCE):
            pairs = min(_PAIRS_AT_ONCE, count - start)
            _gather(feat, sources, start, pairs, left)
            depth = _gather(grad, targets, start, pairs, right)
            for at in range(0, out_width, TILE_WIDTH * TILE_PANELS):
                add_tiles(
                    sums, sum_rows, at, left, channels, in_width, right, at, out_width, TILE_WIDTH,
                    (out_width - at) // TILE_WIDTH, in_width, depth, sums, 1, None,
                )  # fmt: skip
