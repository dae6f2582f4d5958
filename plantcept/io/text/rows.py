"""Gathers the blocks of a text file into columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size
from plantcept.io.numbers import to_number
from plantcept.io.text.blocks import Block, Lines
from plantcept.io.text.parser import Columns, Layout, LayoutError, parse_block

_MOST_NUMBERS_ABOVE_WORDS = 100_000
_MOST_PADDING_BYTES = 1 << 28


def parse_rows(file: BinaryIO, count: int, width: int, tidy: Callable[[Block], Block] = lambda block: block) -> Columns:
    """The next `count` lines of `width` numbers between white space, as `width` float64 columns.

    Blank lines do not count, and the file is left just after the last row. `tidy` may rewrite each block first.
    """
    start = file.tell()
    if 2 * width * count <= file.seek(0, 2) - start + 1:  # or else it is cut short, which is the better message
        check_size(count)
    shortfall = f"its header announces {count} points, but it holds {{}}"
    columns = parse_columns(lambda: map(tidy, Lines(file, start).take(count, shortfall)), Layout(width))
    if len(columns[0]) != count:
        raise PlantceptError(f"is damaged: {shortfall.format(len(columns[0]))}")
    return columns


def parse_columns(blocks: Callable[[], Iterable[Block]], layout: Layout) -> Columns:
    """One array a column, of float64 or of strings. It starts again when a cell shows that `layout` was wrong."""
    while True:
        store, known_words = _Store(layout.width), {*layout.words}
        try:
            for block in blocks():
                for rows in parse_block(block, layout):
                    store.append(rows)
            break
        except LayoutError:
            for position in sorted(layout.words.keys() - known_words):
                if np.isfinite(store.columns()[position]).sum() > _MOST_NUMBERS_ABOVE_WORDS:
                    raise PlantceptError(layout.complaints[position]) from None
    columns = store.columns()
    for position, words in layout.words.items():
        columns[position] = _spell_out(columns[position].astype(np.intp), list(words), layout.complaints.get(position))
    return columns


class _Store:
    """Columns that grow in place. The first three, which are mostly x, y and z, share one N x 3 array."""

    def __init__(self, width: int) -> None:
        self._shape = 0, min(width, 3)
        self._buffers = [bytearray() for _ in range(max(width - 2, 1))]

    def append(self, columns: Columns) -> None:
        self._shape = self._shape[0] + len(columns[0]), self._shape[1]
        check_size(self._shape[0])
        for buffer, values in zip(self._buffers, [np.column_stack(columns[:3]), *columns[3:]], strict=True):
            buffer += values.data

    def columns(self) -> Columns:
        return [*np.ndarray(self._shape, np.float64, self._buffers[0]).T, *map(np.frombuffer, self._buffers[1:])]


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
