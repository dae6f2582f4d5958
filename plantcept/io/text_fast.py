"""Parses a block of lines with NumPy or Arrow. Both round as `float` does, and return None when in doubt."""

from __future__ import annotations

import re

import numpy as np

from plantcept.io.text_cells import COMMENT, EMPTY_ROW, MISSING, Layout

_WORTH_IMPORTING_ARROW = 1 << 19  # bytes
_SKIPPED_LINE = re.compile(rf"\n(?:{COMMENT}[^\n]*+|{EMPTY_ROW})(?=\n)".encode())
_NULLS = sorted({spelling for cell in MISSING for spelling in (cell, cell.lower(), cell.upper())})
_SPACE = ord(" ")


def parse_fast(data: bytes, layout: Layout) -> list[np.ndarray] | None:
    parse = _with_numpy if len(data) < _WORTH_IMPORTING_ARROW else _with_arrow
    # A comment could pass for a row whose first cell is a word, and an empty row for missing values.
    if 0 not in layout.words and (columns := parse(data, layout)) and not np.isnan(columns[0]).any():
        return columns
    return parse(_SKIPPED_LINE.sub(b"", b"\n" + data.replace(b"\r", b"\n") + b"\n"), layout)


def _with_numpy(data: bytes, layout: Layout) -> list[np.ndarray] | None:
    if layout.words or (layout.first_comma and (b"." in data or layout.separator == ",")):
        return None
    try:
        text = (re.sub(rb",(?=\d)", b".", data) if layout.first_comma else data).decode("ascii")
        if not text.strip():
            return None
        values = np.loadtxt(text.split("\n"), delimiter=layout.separator, comments=None, ndmin=2)
    except ValueError:
        return None
    return list(values.T) if values.shape[1] == layout.width else None


def _with_arrow(data: bytes, layout: Layout) -> list[np.ndarray] | None:
    import pyarrow as pa
    from pyarrow import csv

    text = np.frombuffer(data, np.uint8) if layout.separator else _single_spaced(data)
    # Arrow's own memory: its threads may let go of the buffer while Python is shutting down.
    buffer = pa.allocate_buffer(len(text))
    np.frombuffer(buffer, np.uint8)[:] = text
    names = [str(position) for position in range(layout.width)]
    words = pa.dictionary(pa.int32(), pa.string())
    types = {name: words if position in layout.words else pa.float64() for position, name in enumerate(names)}
    try:
        table = csv.read_csv(
            buffer,
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(delimiter=layout.separator or " "),
            csv.ConvertOptions(column_types=types, null_values=_NULLS, decimal_point=layout.decimal_mark),
        )
    except pa.ArrowInvalid:
        return None

    columns = []
    for position, chunks in enumerate(table.columns):
        column = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        if position not in layout.words:
            columns.append(column.to_numpy(zero_copy_only=False))
            continue
        cells = column.dictionary.to_pylist()
        if any("\n" in cell or "\r" in cell or cell.startswith(' "') for cell in cells):
            return None  # an open quote, or one that Arrow took for a letter
        codes = np.array([layout.code(position, cell.strip()) for cell in cells], np.float64)
        columns.append(codes[column.indices.to_numpy()])
    return columns


def _single_spaced(data: bytes) -> np.ndarray:
    """The text with one space between cells and none at the ends of a line, since Arrow knows no runs of spaces."""
    text = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    is_space = text == _SPACE
    is_blank = text <= _SPACE
    # A line's last space is followed by a blank, and so is every space of a run but the last.
    spare = is_space & np.append(is_blank[1:], True)
    is_line_start = np.append(True, is_blank[:-1] & ~is_space[:-1])
    is_indented = (is_space & is_line_start).any()
    if spare.any():
        if b'"' in data:
            spare &= ~np.logical_xor.accumulate(text == ord('"'))
        text = text[~spare]
    if is_indented:
        text = text[(text != _SPACE) | np.append(False, (text[:-1] != ord("\n")) & (text[:-1] != ord("\r")))]
    return text
