"""Parses a block of lines with Arrow. Lines that it refuses are tidied for it, or named in an error."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.numbers import MISSING, THOUSANDS, to_number
from plantcept.io.text.blocks import Block, check_ending
from plantcept.io.text.cells import SKIPPED, is_skipped, split

_NULLS = sorted({spelling for cell in MISSING for spelling in (cell, cell.lower(), cell.upper())})
_SKIPPED_LINE = re.compile(rf"[\r\n](?![\r\n]|\Z)(?:{SKIPPED})".encode())
_MISREAD_WORD = re.compile(r'["\ufeff]|[^\S ]|^ +$')  # a stray quote, a byte-order mark, or odd white space
_BYTES_FOR_A_THREAD = 1 << 18
_LINES_TIDIED_AT_ONCE = 1000
_DELIMITER = "\x1f"  # stands in for white space

Columns = list[np.ndarray]


@dataclass
class Layout:
    """How the lines of one file are written, as far as is known."""

    width: int
    separator: str | None = None  # None stands for white space
    header: str = ""  # files that were joined repeat it
    may_hold_words: frozenset[int] = frozenset()
    # For each column of words, its distinct cells with the codes that stand for them.
    words: dict[int, dict[str, int]] = field(default_factory=dict)
    complaints: dict[int, str] = field(default_factory=dict)  # about the first word in a column taken for numbers
    first_comma: str = ""  # the number that showed the decimal mark to be a comma

    @property
    def decimal_mark(self) -> str:
        return "," if self.first_comma else "."


class LayoutError(Exception):
    """The layout has been corrected, and the file must be parsed again."""


def parse_block(block: Block, layout: Layout) -> Iterator[Columns]:
    """Runs of rows, as one array a column. Words are given by their codes."""
    check_ending(block, layout.separator == ",")
    if columns := _as_written(block.data, layout):
        yield columns
        return
    remaining = _point_lines(block, layout)
    while lines := dict(islice(remaining, _LINES_TIDIED_AT_ONCE)):
        rows = (_cells(line, layout) for line in lines.values())
        columns = _read_rows(rows, layout) or _read_rows(_respelled(lines, layout), layout)
        assert columns is not None
        yield columns


def _as_written(data: bytes, layout: Layout) -> Columns | None:
    # A comment could pass for a row whose first cell is a word, and an empty row for missing values.
    if 0 in layout.words and _SKIPPED_LINE.search(b"\n" + data):
        return None
    columns = _read_csv(data, layout.separator or " ", layout)
    if not columns and not layout.separator:
        columns = _read_csv(_with_delimiters(data), _DELIMITER, layout)
    return None if columns and np.isnan(columns[0]).any() and _SKIPPED_LINE.search(b"\n" + data) else columns


def _with_delimiters(data: bytes) -> np.ndarray:
    """Arrow knows no runs of blanks, but trims them off numbers. So the first blank of a run becomes a delimiter."""
    if b"  \n" in data[:4096].replace(b"\r", b"\n"):  # the last column is padded too
        data = b"\n".join(map(bytes.strip, data.splitlines()))
    text = np.frombuffer(bytearray(b"\n%b\n" % data), np.uint8)
    is_blank, is_filled = (text == ord(" ")) | (text == ord("\t")), text > ord(" ")
    ends_cell = is_filled[:-2] & is_blank[1:-1] & (is_filled | is_blank)[2:]
    if b'"' in data:
        ends_cell &= ~np.logical_xor.accumulate(text == ord('"'))[1:-1]
    text[1:-1] -= ends_cell * (text[1:-1] - np.uint8(ord(_DELIMITER)))
    return text


def _read_csv(text: bytes | np.ndarray, delimiter: str, layout: Layout, is_tidy: bool = False) -> Columns | None:
    """None if Arrow refuses the text, or may have split it into words otherwise than `split` would."""
    import pyarrow as pa
    import pyarrow.csv

    # Arrow's own memory: its threads may let go of the buffer while Python is shutting down.
    buffer = pa.allocate_buffer(len(text) + 1)
    np.concatenate([np.frombuffer(part, np.uint8) for part in (text, b"\n")], out=np.frombuffer(buffer, np.uint8))
    words = pa.dictionary(pa.int32(), pa.string())
    types = {str(position): words if position in layout.words else pa.float64() for position in range(layout.width)}
    nulls = [cell for cell in _NULLS if cell or layout.separator or is_tidy]
    share = len(buffer) + 1 if layout.words else _BYTES_FOR_A_THREAD  # a word may open a quote that spans lines
    try:
        table = pa.csv.read_csv(
            buffer,
            pa.csv.ReadOptions(use_threads=share <= len(text), block_size=share, column_names=list(types)),
            pa.csv.ParseOptions(delimiter=delimiter),
            pa.csv.ConvertOptions(column_types=types, null_values=nulls, decimal_point=layout.decimal_mark),
        )
    except pa.ArrowInvalid:
        return None
    arrays = [column.combine_chunks() for column in table.columns]
    cells = {position: arrays[position].dictionary.to_pylist() for position in layout.words}
    found = {cell for each in cells.values() for cell in each}
    if not is_tidy and (any(map(_MISREAD_WORD.search, found)) or (delimiter == " " and "" in found)):
        return None
    numbers = [array.indices if position in cells else array for position, array in enumerate(arrays)]
    # By way of a tensor, since an array's `to_numpy` imports pandas where that is installed.
    columns = list(pa.record_batch(numbers, list(types)).to_tensor(null_to_nan=True, row_major=False).to_numpy().T)
    for position, known in layout.words.items():
        codes = np.array([known.setdefault(cell.strip(), len(known)) for cell in cells[position]], np.float64)
        columns[position] = codes[columns[position].astype(np.intp)]
    return columns


def _read_rows(rows: Iterable[list[str]], layout: Layout) -> Columns | None:
    csv.writer(text := io.StringIO(), quoting=csv.QUOTE_ALL).writerows(rows)
    return _read_csv(text.getvalue().encode(), ",", layout, is_tidy=True)


def _point_lines(block: Block, layout: Layout) -> Iterator[tuple[str, str]]:
    """Each line that should hold a point, after its place in the file."""
    for index, raw in enumerate(block.data.splitlines()):
        line = raw.decode(errors="replace").removeprefix("\ufeff")
        if not (is_skipped(line) or line == layout.header or line.isspace()):
            yield block.place(index), line


def _cells(line: str, layout: Layout) -> list[str]:
    """Without the empty cells that spare separators leave at the end."""
    cells = split(line, layout.separator)
    return cells if any(cells[layout.width :]) else cells[: layout.width]


def _respelled(lines: dict[str, str], layout: Layout) -> Iterator[list[str]]:
    """The rows with every number spelled as Arrow knows it, unless a line or the layout proves wrong."""
    known_words, other_mark = len(layout.words), "." if layout.first_comma else ","
    for place, line in lines.items():
        if len(cells := _cells(line, layout)) != layout.width:
            if line.count('"') % 2:
                raise PlantceptError(f"{place} has a quote that is not closed on that line")
            raise PlantceptError(f"{place} has {len(cells)} values, but a point has {layout.width}")
        for position, cell in enumerate(cells):
            if position in layout.words:
                continue
            if (number := to_number(cell)) is None:
                _take_for_word(cell[:40], place, position, layout)
            elif other_mark in cell and not math.isnan(number):
                _take_for_decimal_comma(f"{cell[:40]} on {place}", layout)
            else:
                cells[position] = repr(number).replace(".", layout.decimal_mark)
        yield cells
    if len(layout.words) > known_words:
        raise LayoutError


def _take_for_word(cell: str, place: str, position: int, layout: Layout) -> None:
    if THOUSANDS.fullmatch(cell):
        raise PlantceptError(f"{place}: remove the thousands separator from {cell!r}")
    layout.words[position], layout.complaints[position] = {}, f"{place}: {cell!r} is not a number"
    if position not in layout.may_hold_words:
        raise PlantceptError(layout.complaints[position])


def _take_for_decimal_comma(example: str, layout: Layout) -> None:
    if first := layout.first_comma:
        raise PlantceptError(f"has both {first} and {example}; use one decimal mark and no thousands separator")
    layout.first_comma = example
    raise LayoutError
