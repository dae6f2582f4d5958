"""Gathers the blocks of a text file into columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size
from plantcept.io.text.blocks import Block, check_ending, take_lines
from plantcept.io.text.cells import DecimalCommaError, Layout, WordsError, parse_cells, to_number
from plantcept.io.text.fast import parse_fast

_MOST_NUMBERS_ABOVE_WORDS = 100_000
_MOST_PADDING_BYTES = 1 << 28


def parse_rows(
    file: BinaryIO, count: int, width: int, tidy: Callable[[Block], Block] | None = None
) -> list[np.ndarray]:
    """The next `count` lines of `width` numbers between white space, as `width` float64 columns.

    Blank lines do not count, and the file is left just after the last row. Nothing is allocated for rows that the
    file lacks. `tidy` may rewrite each block of lines first.
    """
    start = file.tell()
    room = (file.seek(0, 2) - start + 1) // (2 * width)

    def blocks() -> Iterable[Block]:
        lines = take_lines(file, start, count, "points")
        return map(tidy, lines) if tidy else lines

    columns = parse_columns(blocks, Layout(width), count if count <= room else 0)
    if len(columns[0]) != count:
        raise PlantceptError(f"is damaged: its header announces {count} points, but it holds {len(columns[0])}")
    return columns


def parse_columns(blocks: Callable[[], Iterable[Block]], layout: Layout, expected: int) -> list[np.ndarray]:
    """One array a column, of float64 or of strings. It starts again when a cell shows that `layout` was wrong.

    `expected` is an estimate of the rows.
    """
    check_size(expected)
    first_words: dict[int, str] = {}
    while True:
        store = _Store(layout.width, expected + expected // 8)
        try:
            for block in blocks():
                store.append(_parse_block(block, layout))
            break
        except DecimalCommaError as example:
            layout.first_comma = str(example)
        except WordsError as error:
            columns = store.columns()
            for position, complaint in error.complaints.items():
                if np.isfinite(columns[position]).sum() > _MOST_NUMBERS_ABOVE_WORDS:
                    raise PlantceptError(complaint) from None
                first_words[position] = complaint
                layout.words[position] = {}
    columns = store.columns()
    for position, vocabulary in layout.words.items():
        columns[position] = _spell_out(columns[position].astype(np.intp), list(vocabulary), first_words.get(position))
    return columns


def parse_chunks(blocks: Iterator[Block], layout: Layout, rows: int, lines: int) -> Iterator[list[np.ndarray]]:
    """`parse_columns` for about so many rows at a time. `lines` is an estimate of the rows in a block."""
    count = max(rows // max(lines, 1), 1)
    while chunk := list(islice(blocks, count)):
        yield parse_columns(chunk.copy, layout, len(chunk) * lines)


class _Store:
    """Columns that grow in place. The first three, which are mostly x, y and z, share one N x 3 array."""

    def __init__(self, width: int, capacity: int) -> None:
        self._count = 0
        # Pages that are never written take no memory.
        self._arrays = [np.empty((capacity, min(width, 3))), *(np.empty(capacity) for _ in range(3, width))]

    def append(self, columns: list[np.ndarray]) -> None:
        rows = slice(self._count, self._count + len(columns[0]))
        check_size(rows.stop)
        if rows.stop > len(self._arrays[0]):
            self._resize(rows.stop + rows.stop // 8)
        for target, values in zip(self._views(), columns, strict=True):
            target[rows] = values
        self._count = rows.stop

    def columns(self) -> list[np.ndarray]:
        """Nothing may be appended after this."""
        self._resize(self._count)
        return self._views()

    def _views(self) -> list[np.ndarray]:
        return [*self._arrays[0].T, *self._arrays[1:]]

    def _resize(self, capacity: int) -> None:
        for array in self._arrays:
            array.resize((capacity, *array.shape[1:]), refcheck=False)


def _parse_block(block: Block, layout: Layout) -> list[np.ndarray]:
    check_ending(block, layout.separator == ",")
    return parse_fast(block.data, layout) or parse_cells(block, layout)


def _spell_out(codes: np.ndarray, vocabulary: list[str], complaint: str | None) -> np.ndarray:
    counts = np.bincount(codes, minlength=len(vocabulary))
    if complaint:
        values = [to_number(cell) for cell in vocabulary]
        is_word = np.array([value is None for value in values])
        is_number = np.array([value is not None and value == value for value in values])
        # A stray word among numbers is damage.
        if counts[is_word].sum() <= counts[is_number].sum():
            raise PlantceptError(complaint)
    lengths = np.array([len(cell) for cell in vocabulary], np.int64)
    longest = int(lengths.max(initial=0))
    # NumPy pads every string to the longest.
    if 4 * longest * len(codes) > _MOST_PADDING_BYTES + 64 * int(lengths @ counts + len(codes)):
        raise PlantceptError(f"has a cell of {longest} characters among {len(codes)} points; shorten it")
    return np.array(vocabulary, str)[codes]
