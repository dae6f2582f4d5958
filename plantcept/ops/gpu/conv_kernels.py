"""Sparse convolution as an implicit matrix product: rows are gathered tile by tile, and never stored.

Sums are float32, and float32 operands are multiplied as such, not as TF32. No row count causes a compilation.
"""

from __future__ import annotations

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["rows", "offsets"])
def convolve(
    feat: tl.tensor, weight: tl.tensor, table: tl.tensor, out: tl.tensor, affine: tl.tensor, residual: tl.tensor,
    rows: tl.tensor, offsets: tl.tensor, in_width: tl.tensor, out_width: tl.tensor,
    TRANSPOSED: tl.constexpr, REVERSED: tl.constexpr, RELU: tl.constexpr,
    ROWS: tl.constexpr, INS: tl.constexpr, OUTS: tl.constexpr,
) -> None:  # fmt: skip
    """Fills in a tile of ROWS x OUTS. A TRANSPOSED weight is offsets x out x in; a REVERSED table is read backwards."""
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    column = tl.program_id(1) * OUTS + tl.arange(0, OUTS)
    is_row, is_column = row < rows, column[None, :] < out_width
    parts = tl.cdiv(in_width, INS)
    sums = tl.zeros((ROWS, OUTS), tl.float32)
    for step in range(offsets * parts):  # one flat loop, so that the compiler can load ahead across offsets
        offset, channel = step // parts, step % parts * INS + tl.arange(0, INS)
        line = offsets - 1 - offset if REVERSED else offset
        source = tl.load(table + line * rows.to(tl.int64) + row, is_row, -1).to(tl.int64)[:, None]
        left = tl.load(feat + source * in_width + channel[None, :], (source >= 0) & (channel[None, :] < in_width), 0.0)
        if TRANSPOSED:
            entry = column[None, :] * in_width + channel[:, None]
        else:
            entry = channel[:, None] * out_width + column[None, :]
        right = tl.load(weight + offset * in_width * out_width + entry, (channel[:, None] < in_width) & is_column, 0.0)
        sums = tl.dot(left, right, sums, input_precision="ieee")

    place, is_inside = row[:, None] * out_width + column[None, :], is_row[:, None] & is_column
    if affine is not None:
        scale = affine + column[None, :]
        sums = sums * tl.load(scale, is_column) + tl.load(scale + out_width, is_column)
    if residual is not None:
        sums += tl.load(residual + place, is_inside)
    if RELU:
        sums = tl.where(sums < 0, 0.0, sums)  # a maximum would hide NaN
    tl.store(out + place, sums, is_inside)


@triton.jit(do_not_specialize=["rows", "offsets"])
def weight_gradient(
    feat: tl.tensor, grad: tl.tensor, table: tl.tensor, out: tl.tensor,
    rows: tl.tensor, offsets: tl.tensor, in_width: tl.tensor, out_width: tl.tensor,
    ROWS: tl.constexpr, INS: tl.constexpr, OUTS: tl.constexpr,
) -> None:  # fmt: skip
    """Fills in a tile of INS x OUTS of `out`, which is shares x offsets x in x out, from its share of the rows."""
    tile, offset, share = tl.program_id(0), tl.program_id(1), tl.program_id(2)
    across = tl.cdiv(out_width, OUTS)
    channel, column = tile // across * INS + tl.arange(0, INS), tile % across * OUTS + tl.arange(0, OUTS)
    is_channel, is_column = channel[None, :] < in_width, column[None, :] < out_width
    sums = tl.zeros((INS, OUTS), tl.float32)
    for first in range(share * ROWS, rows, tl.num_programs(2) * ROWS):
        row = (first + tl.arange(0, ROWS)).to(tl.int64)
        source = tl.load(table + offset * rows.to(tl.int64) + row, row < rows, -1).to(tl.int64)[:, None]
        left = tl.load(feat + source * in_width + channel[None, :], (source >= 0) & is_channel, 0.0)
        right = tl.load(grad + row[:, None] * out_width + column[None, :], (row[:, None] < rows) & is_column, 0.0)
        sums = tl.dot(tl.trans(left), right, sums, input_precision="ieee")
    line = (share * offsets + offset) * in_width + channel[:, None]
    tl.store(out + line * out_width + column[None, :], sums, (channel[:, None] < in_width) & is_column)
