"""What a line and a cell of delimited text mean. The fast parsers must agree with this one, or give way to it."""

from __future__ import annotations

import csv
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.text.blocks import Block

COMMENT = r"[ \t]*+(?://|#(?![A-Z/0]++[!?]|N/A))"  # but not a spreadsheet's #DIV/0!
EMPTY_ROW = r'[ \t,;|"\x1a]*+'
MISSING = ("", "NA", "N/A", "#N/A", "NULL", "None", "-nan(ind)", "nan(ind)", "1.#QNAN", "-1.#IND")

_LINES_SEARCHED_FOR_WORDS = 200  # after the first, so that a wide file is not parsed again for each column
_SKIPPED = re.compile(rf"{COMMENT}|{EMPTY_ROW}$")
_MISSING = {spelling.lower() for spelling in MISSING}
_THOUSANDS = re.compile(r"[-+]?\d{1,3}([\s,.'\u2019]\d{3})+([.,]\d*)?")
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(\S*+)|(\S+)')


@dataclass
class Layout:
    """How the lines of one file are written, as far as is known."""

    width: int
    separator: str | None = None  # None stands for white space
    header: str = ""  # files that were joined repeat it
    may_hold_words: frozenset[int] = frozenset()
    # For each column of words, its distinct cells with the codes that stand for them.
    words: dict[int, dict[str, int]] = field(default_factory=dict)
    first_comma: str = ""  # the number that showed the decimal mark to be a comma

    @property
    def decimal_mark(self) -> str:
        return "," if self.first_comma else "."

    def code(self, position: int, word: str) -> int:
        return self.words[position].setdefault(word, len(self.words[position]))


class DecimalCommaError(Exception):
    """The file must be parsed again with the other decimal mark."""


class WordsError(Exception):
    """Words stand in columns that were taken for numbers. The file must be parsed again."""

    def __init__(self, complaints: dict[int, str]) -> None:
        self.complaints = complaints  # about the first word in each


def is_skipped(line: str) -> bool:
    return _SKIPPED.match(line) is not None


def split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    if separator is None:
        return [bare or (quoted.replace('""', '"') + rest).strip() for quoted, rest, bare in _SPACED_CELL.findall(line)]
    try:
        # A quote that is never closed swallows the line end, which is how it is noticed.
        cells = next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    return [cell.strip() for cell in cells] if cells and "\n" not in cells[-1] else [line]


def to_number(cell: str) -> float | None:
    """With either decimal mark. A missing value is NaN, and a word is None."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None


def is_number(cell: str) -> bool:
    """Whether a cell stands for a number, even a missing or unreadable one."""
    return cell[-1:] not in ("", ",") and (to_number(cell) is not None or _THOUSANDS.fullmatch(cell) is not None)


def parse_cells(block: Block, layout: Layout) -> list[np.ndarray]:
    """One array a column, with codes for words. It is slow, but takes every form and says which line is wrong."""
    values = array("d")
    other_mark = "." if layout.first_comma else ","
    complaints: dict[int, str] = {}
    lines_with_complaints = 0
    for index, cells in _rows(block, layout):
        for position, cell in enumerate(cells):
            if position in layout.words:
                values.append(layout.code(position, cell))
            elif (number := to_number(cell)) is None:
                if position not in complaints:
                    complaints[position] = _complaint(cell, block.place(index), position in layout.may_hold_words)
            elif other_mark in cell and cell.lower() not in _MISSING:
                raise _other_mark(f"{cell[:40]} on {block.place(index)}", layout)
            else:
                values.append(number)
        lines_with_complaints += bool(complaints)
        if lines_with_complaints > _LINES_SEARCHED_FOR_WORDS:
            break
    if complaints:
        raise WordsError(complaints)
    return list(np.frombuffer(values).reshape(-1, layout.width).T)


def _rows(block: Block, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    for index, raw in enumerate(block.data.splitlines()):
        line = raw.decode(errors="replace").removeprefix("\ufeff")
        if is_skipped(line) or line == layout.header or line.isspace():
            continue
        cells = split(line, layout.separator)
        if len(cells) < layout.width or any(cells[layout.width :]):
            if line.count('"') % 2:
                raise PlantceptError(f"{block.place(index)} has a quote that is not closed on that line")
            raise PlantceptError(f"{block.place(index)} has {len(cells)} values, but a point has {layout.width}")
        yield index, cells[: layout.width]


def _complaint(word: str, place: str, may_be_a_word: bool) -> str:
    """Raise it if it is certain, and return it if the word may yet prove to be one of a column of words."""
    if _THOUSANDS.fullmatch(word):
        raise PlantceptError(f"{place}: remove the thousands separator from {word[:40]!r}")
    complaint = f"{place}: {word[:40]!r} is not a number"
    if not may_be_a_word:
        raise PlantceptError(complaint)
    return complaint


def _other_mark(example: str, layout: Layout) -> Exception:
    if not layout.first_comma:
        return DecimalCommaError(example)
    return PlantceptError(
        f"has both {layout.first_comma} and {example}; use one decimal mark and no thousands separator"
    )
