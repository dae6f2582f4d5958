"""Parses a block of lines with NumPy or Arrow. Both round as `float` does, and return None when in doubt."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np

from plantcept.io.text.cells import COMMENT, EMPTY_ROW, MISSING, Layout

_WORTH_IMPORTING_ARROW = 1 << 19  # bytes
_SKIPPED_LINE = re.compile(rf"\n(?:{COMMENT}[^\n]*+|{EMPTY_ROW})(?=\n)".encode())
_NULLS = sorted({spelling for cell in MISSING for spelling in (cell, cell.lower(), cell.upper())})
_BYTES_FOR_A_THREAD = 1 << 18
_BYTES_IN_CACHE = 1 << 16
_SPACE = ord(" ")
_MARK = _SPACE - 1  # a control character that `str.split` takes for white space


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
        text = (data.replace(b",", b".") if layout.first_comma else data).decode("ascii")
        if not text.strip():
            return None
        values = np.loadtxt(text.split("\n"), delimiter=layout.separator, comments=None, ndmin=2)
    except ValueError:
        return None
    return list(values.T) if values.shape[1] == layout.width else None


def _with_arrow(data: bytes, layout: Layout) -> list[np.ndarray] | None:
    text = np.frombuffer(data, np.uint8)
    if layout.separator:
        return _read_csv(text, layout.separator, layout)
    # Arrow knows no runs of spaces. A spare one makes an empty cell, which fails unless it can pass for a word.
    columns = _read_csv(text, "\t" if b" " not in data else " ", layout)
    if columns and not any((columns[position] == codes.get("", -1)).any() for position, codes in layout.words.items()):
        return columns
    if not layout.words and (columns := _read_csv(_in_pieces(_mark_ends, data), chr(_MARK), layout)):
        return columns
    return _read_csv(_in_pieces(_squeeze, data), " ", layout)


def _read_csv(text: np.ndarray, delimiter: str, layout: Layout) -> list[np.ndarray] | None:
    import pyarrow as pa
    from pyarrow import csv

    # Arrow's own memory: its threads may let go of the buffer while Python is shutting down.
    buffer = pa.allocate_buffer(len(text))
    np.frombuffer(buffer, np.uint8)[:] = text
    names = [str(position) for position in range(layout.width)]
    words = pa.dictionary(pa.int32(), pa.string())
    types = {name: words if position in layout.words else pa.float64() for position, name in enumerate(names)}
    nulls = [cell for cell in _NULLS if cell or layout.separator]
    share = len(text) + 1 if layout.words else _BYTES_FOR_A_THREAD  # a word may open a quote that spans lines
    try:
        table = csv.read_csv(
            buffer,
            csv.ReadOptions(use_threads=share <= len(text), block_size=share, column_names=names),
            csv.ParseOptions(delimiter=delimiter),
            csv.ConvertOptions(column_types=types, null_values=nulls, decimal_point=layout.decimal_mark),
        )
    except pa.ArrowInvalid:
        return None

    # An open quote, one that Arrow took for a letter, a byte-order mark, or white space that it did not split at.
    doubtful = re.compile(r'[\r\n\ufeff]|^\s+"' + ("" if layout.separator else r"|[^\S ]"))
    columns = []
    for position, chunks in enumerate(table.columns):
        column = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        if position not in layout.words:
            columns.append(column.to_numpy(zero_copy_only=False))
            continue
        cells = column.dictionary.to_pylist()
        if any(map(doubtful.search, cells)):
            return None
        codes = np.array([layout.code(position, cell.strip()) for cell in cells], np.float64)
        columns.append(codes[column.indices.to_numpy()])
    return columns


def _in_pieces(change: Callable[[bytes], np.ndarray], data: bytes) -> np.ndarray:
    pieces = []
    start = 0
    while start < len(data):
        end = data.find(b"\n", start + _BYTES_IN_CACHE) + 1 or len(data)
        pieces.append(change(data[start:end].replace(b"\t", b" ")))
        start = end
    return np.concatenate(pieces)


def _mark_ends(lines: bytes) -> np.ndarray:
    """Turn the space after each cell into a mark. It moves no byte, and Arrow trims the other spaces off numbers."""
    text = np.frombuffer(lines, np.uint8).copy()
    text[1:-1] -= (text[1:-1] == _SPACE) & (text[:-2] > _SPACE) & (text[2:] >= _SPACE)
    return text


def _squeeze(lines: bytes) -> np.ndarray:
    """Leave one space between cells, and none at the ends of a line."""
    text = np.frombuffer(b"\n%b\n" % lines, np.uint8)
    # A line's last space is followed by a blank, and so is every space of a run but the last.
    is_kept = text != _SPACE
    is_kept[:-1] |= text[1:] > _SPACE
    if b'"' in lines:
        is_kept |= np.logical_xor.accumulate(text == ord('"'))
    text = text if is_kept.all() else text[is_kept]
    is_indent = (text[1:] == _SPACE) & (text[:-1] < _SPACE)
    return text[1:][~is_indent] if is_indent.any() else text[1:]
