"""Gathers the blocks of a text file into columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import BinaryIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.limits import check_size
from plantcept.io.text_blocks import Block, check_ending, take_lines
from plantcept.io.text_cells import DecimalCommaError, Layout, WordError, parse_cells, to_number
from plantcept.io.text_fast import parse_fast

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
    # A count that the file has no room for is damage rather than size, and is named as such further on.
    check_size(count if count * 2 * width <= file.seek(0, 2) else 0)

    def blocks() -> Iterable[Block]:
        lines = take_lines(file, start, count, "points")
        return map(tidy, lines) if tidy else lines

    columns = parse_columns(blocks, Layout(width))
    if len(columns[0]) != count:
        raise PlantceptError(f"is damaged: its header announces {count} points, but it holds {len(columns[0])}")
    return columns


def parse_columns(blocks: Callable[[], Iterable[Block]], layout: Layout) -> list[np.ndarray]:
    """One array a column, of float64 or of strings. It starts again when a cell shows that `layout` was wrong."""
    first_words: dict[int, WordError] = {}
    while True:
        stores = [bytearray() for _ in range(layout.width)]  # they grow in place, where arrays would be copied
        try:
            for block in blocks():
                for store, values in zip(stores, _parse_block(block, layout), strict=True):
                    store += np.ascontiguousarray(values).data
                check_size(len(stores[0]) // 8)
            break
        except DecimalCommaError as example:
            layout.first_comma = str(example)
        except WordError as error:
            numbers = np.isfinite(np.frombuffer(stores[error.position])).sum()
            if error.position not in layout.may_hold_words or numbers > _MOST_NUMBERS_ABOVE_WORDS:
                raise PlantceptError(str(error)) from None
            first_words[error.position] = error.with_traceback(None)
            layout.words[error.position] = {}
    columns = [np.frombuffer(store) for store in stores]
    for position, vocabulary in layout.words.items():
        columns[position] = _spell_out(columns[position].astype(np.intp), list(vocabulary), first_words.get(position))
    return columns


def _parse_block(block: Block, layout: Layout) -> list[np.ndarray]:
    check_ending(block, layout.separator == ",")
    return parse_fast(block.data, layout) or parse_cells(block, layout)


def _spell_out(codes: np.ndarray, vocabulary: list[str], first_word: WordError | None) -> np.ndarray:
    counts = np.bincount(codes, minlength=len(vocabulary))
    if first_word:
        values = [to_number(cell) for cell in vocabulary]
        is_word = np.array([value is None for value in values])
        is_number = np.array([value is not None and value == value for value in values])
        # A stray word among numbers is damage, and so are numbers that cannot be read.
        if counts[is_word].sum() <= counts[is_number].sum() or "thousands separator" in str(first_word):
            raise PlantceptError(str(first_word))
    lengths = np.array([len(cell) for cell in vocabulary], np.int64)
    longest = int(lengths.max(initial=0))
    # NumPy pads every string to the longest.
    if 4 * longest * len(codes) > _MOST_PADDING_BYTES + 64 * int(lengths @ counts + len(codes)):
        raise PlantceptError(f"has a cell of {longest} characters among {len(codes)} points; shorten it")
    return np.array(vocabulary, str)[codes]
