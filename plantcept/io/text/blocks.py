"""Cuts a text file into blocks of whole lines, so that memory does not grow with the file."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from plantcept.errors import PlantceptError

BLOCK_BYTES = 1 << 20
_CELL = re.compile(rb"[^\s;|]+")
_COMMA_CELL = re.compile(rb"[^\s,]+")
_FRACTION = re.compile(rb"[.,].*")
_DIGITS_ALIKE = bytes.maketrans(b"123456789-", b"000000000+")


class Block(NamedTuple):
    data: bytes
    first: int  # the number of its first line, from 1
    noun: str = "line"

    def place(self, index: int) -> str:
        return f"{self.noun} {self.first + index}"


def start_of_text(opening: bytes) -> int:
    """The length of a file's byte-order mark."""
    if b"\0" in opening[:256]:
        raise PlantceptError("is binary or UTF-16; save it as UTF-8 text")
    return len(BOM_UTF8) if opening.startswith(BOM_UTF8) else 0


def read_blocks(file: BinaryIO, start: int) -> Iterator[Block]:
    """The lines from byte `start` to the end. After each block, the file stands at its end."""
    file.seek(0)
    number = 1 + sum(count_lines(file.read(min(BLOCK_BYTES, start - at))) for at in range(0, start, BLOCK_BYTES))
    while data := file.read(BLOCK_BYTES):
        if b"\n" not in data:
            data = data.replace(b"\r", b"\n")
        if len(data) == BLOCK_BYTES and not (data := data[: data.rfind(b"\n") + 1]):
            raise PlantceptError(f"is not text with one point a line: line {number} is over {BLOCK_BYTES} bytes")
        file.seek(start := start + len(data))
        yield Block(data, number)
        file.seek(start)  # the caller may have moved it
        number += count_lines(data)


class Lines:
    """Hands out the lines from byte `start` that are not blank. The file is left just after those taken."""

    def __init__(self, file: BinaryIO, start: int) -> None:
        self._file, self._blocks = file, read_blocks(file, start)
        self._data, self._offset, self._start, self._number = b"", start, 0, 1
        self._ends = np.empty(0, np.intp)  # of the lines in `_data` that are still to come

    def remain(self) -> bool:
        while not len(self._ends):
            if (block := next(self._blocks, None)) is None:
                return False
            self._data, self._start, self._number = block.data, 0, block.first
            self._offset, self._ends = self._file.tell() - len(block.data), _ends_of_filled_lines(block.data)
        return True

    def take(self, count: int, shortfall: str) -> Iterator[Block]:
        """`shortfall` words the error if the file ends first, with {} for the number of lines found."""
        found = 0
        while found < count:
            if not self.remain():
                raise PlantceptError(f"is cut short: {shortfall.replace('{}', str(found))}")
            ends, self._ends = np.split(self._ends, [min(count - found, BLOCK_BYTES)])
            block = Block(self._data[self._start : ends[-1]], self._number)
            self._start, self._number = int(ends[-1]), self._number + count_lines(block.data)
            self._file.seek(self._offset + self._start)
            found += len(ends)
            yield block


def check_ending(block: Block, comma_separated: bool = False) -> None:
    """Refuse a last line that has no line end and stops short of the pattern that the lines above it keep."""
    if block.data[-1:] in b"\r\n":
        return
    lines = block.data[-8192:].splitlines()[1:]
    *above, last = [(_COMMA_CELL if comma_separated else _CELL).findall(line) for line in lines] or [[]]
    above = [cells for cells in above if cells]
    if len(above) < 3 or not last or any(len(cells) != len(above[0]) for cells in above):
        return
    *pattern, ending = map(_shape, above[-1])
    if [*map(_shape, last[: len(pattern)])] != pattern and len(last) > len(pattern):
        return  # typed in afterwards
    lost_a_cell = len(last) == len(pattern)
    # A zero at the end of a fraction shows that the writer pads every number to one length.
    is_padded = all(_shape(cells[-1]) == ending for cells in above) and (
        b"e" in ending.lower() or any(cells[-1].endswith(b"0") for cells in above)
    )
    is_shorter = last[-1].isascii() and not last[-1].strip(b"+-").isalpha() and len(_shape(last[-1])) < len(ending)
    if lost_a_cell or (is_padded and is_shorter and ending.startswith(_shape(last[-1]))):
        raise PlantceptError(f"is cut short: it ends in the middle of {block.place(count_lines(block.data))}")


def _shape(cell: bytes) -> bytes:
    """What follows a number's whole part, with all digits alike: .000 for 12.345."""
    fraction = _FRACTION.search(cell)
    return fraction[0].translate(_DIGITS_ALIKE) if fraction else b""


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) or data.count(b"\r")


def _ends_of_filled_lines(data: bytes) -> np.ndarray:
    text = np.frombuffer(data, np.uint8)
    starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
    ends = np.append(starts[1:], len(text))
    if (text[starts] > ord(" ")).all():
        return ends
    return ends[np.maximum.reduceat(text, starts) > ord(" ")]
