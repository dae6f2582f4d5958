"""Finds the first point of a text file, and reads what stands above it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import pairwise

from plantcept.conventions import UNIT_SPELLINGS
from plantcept.errors import PlantceptError
from plantcept.io.columns import coord_names
from plantcept.io.numbers import is_number
from plantcept.io.table import plain_name
from plantcept.io.text.blocks import start_of_text
from plantcept.io.text.cells import is_skipped, split

MOST_COLUMNS = 1000
_MOST_LINES = 200  # that are looked at for the first point
_LONGEST_LINE = 1 << 16
_SEPARATORS = (";", "|", "\t", ",")
_TWO_NUMBERS = re.compile(r"\d[,;|\t]++ *+[-+]?\d")
_UNIT = re.compile(rf"(.+?)_?(?:[(\[]([^()\[\]]{{1,20}})[)\]]|_({'|'.join(UNIT_SPELLINGS)}))")


@dataclass(frozen=True)
class Head:
    above: list[str]  # the lines above the first point
    start: int  # the byte at which the first point starts
    separator: str | None  # None stands for white space
    cells: list[str]  # of the first point
    header: str  # the line that names x, y and z, if there is one


def read_head(data: bytes) -> Head:
    """`data` is the start of a file, in whole lines."""
    start = start_of_text(data)
    raw = data[start : 4 * _LONGEST_LINE].splitlines(keepends=True)[:_MOST_LINES]
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in raw]
    index, header = _find_first_point(lines)
    first = lines[index]
    separator = _separator(first)
    if separator == "\t" and not header and _has_padding_tabs(lines[index : index + 2]):
        separator = None
    cells = split(first, separator)
    if len(cells) > MOST_COLUMNS or len(first) > _LONGEST_LINE:
        raise PlantceptError(f"line {index + 1} has {len(cells)} values in {len(first)} bytes; put one point on a line")
    if len(cells) == 3 and _is_sentence(names_in(header)[0]):
        header = ""
    return Head(lines[:index], start + sum(map(len, raw[:index])), separator, cells, header)


def names_in(line: str) -> tuple[list[str], list[str]]:
    """The plain names in a header line, and the units that it gives for x, y and z."""
    line = re.sub(r"^\s*(//|#(?![,;\t])|%)+ *", "", line)
    unquoted = re.sub(r'"[^"]*"', "", line).strip()
    separator = next((each for each in _SEPARATORS if each in unquoted), None)
    if separator is None:
        line = re.sub(r"(?<=\S) ++(?=[(\[])", "", line)
    names = [plain_name(cell.removeprefix("//")) for cell in split(line, separator)]
    while names and not names[-1]:
        names.pop()
    matches = [_UNIT.fullmatch(name[:100]) for name in names]
    axes = coord_names([*names, *(match[1] for match in matches if match)]) or ()
    units = []
    for position, match in enumerate(matches):
        if match and match[1] in axes and match[1] not in names:
            if match[3] == "in" and f"{match[1]}_out" in names:
                continue  # not inches
            names[position] = match[1]
            unit = (match[2] or match[3]).strip("_.")
            units.append(UNIT_SPELLINGS.get(unit, unit))
    return names, units


def _find_first_point(lines: list[str]) -> tuple[int, str]:
    """Return its index, and the header above it."""
    header = ""
    doubtful = None  # the first line that is a point unless a header follows
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        cells = _cells(line)
        filled = [cell for cell in cells if cell]
        numbers = sum(map(is_number, filled))
        if numbers < 3 and coord_names(names_in(line)[0]):
            header, doubtful = line, None
        elif 0 < len(cells) < 3 and line.count('"') % 2 and _TWO_NUMBERS.search(line):
            raise PlantceptError(f"line {index + 1} has a quote that is not closed on that line")
        elif header:
            is_count = len(filled) == 1 and cells[0].isdecimal()  # padded with separators by a spreadsheet
            # Lenient, so that a damaged or missing first point does not pass for a title.
            if len(cells) >= 3 and (numbers or cells[0].startswith("#")) and not is_count:
                return index, header
        elif filled == [*map(str, range(len(filled)))] and re.search(r"\.|,\d+[;\t ]", following) and doubtful is None:
            continue  # pandas heads unnamed columns 0, 1, 2, ...
        elif len(cells) >= 3 and numbers == len(filled) >= 2:
            return (index if doubtful is None else doubtful), ""
        elif doubtful is None and _may_be_point(cells, numbers, lines[index + 1 :]):
            doubtful = index
        elif doubtful is not None and index > doubtful + 20:
            break
        if len(cells) == 2 and doubtful is None and (numbers == 2 or (header and is_number(cells[0]))):
            raise PlantceptError(f"line {index + 1} has 2 values, but a point needs x, y and z")
    if doubtful is None:
        raise PlantceptError("holds no points: found no line of three or more numbers")
    return doubtful, ""


def _may_be_point(cells: list[str], numbers: int, below: list[str]) -> bool:
    """Whether a line of numbers and words is a point with a label or a flaw, rather than a title."""
    if numbers < 2 or len(cells) < 3:
        return False
    following = next((_cells(line) for line in below if not is_skipped(line)), cells)
    is_alike = [*map(is_number, cells)] == [*map(is_number, following)]
    # "Plant 3 2024" above fractions is a title, however many numbers it has.
    is_title = len(cells) != len(following) or (
        all(map(str.isdecimal, cells[1:])) and not all(cell.lstrip("-").isdecimal() for cell in following[1:])
    )
    is_nearly_numbers = numbers >= len(cells) - 1 and (is_number(cells[0]) or not is_title)
    return is_nearly_numbers or (numbers >= 3 and (is_alike or all(map(is_number, cells[:3]))))


def _is_sentence(names: list[str]) -> bool:
    """Whether a line only mentions the axes in their usual order, as in "Coordinates x y z in mm"."""
    return len(names) > 4 and " x y z " in " ".join(names) + " "


def _has_padding_tabs(lines: list[str]) -> bool:
    """Whether the empty cells of the first line only line its columns up, rather than stand for missing values."""
    first, second = (split(line.rstrip(), "\t") for line in (lines[0], lines[-1]))
    return "" in first and ("" in second or len(first) != len(second))


def _cells(line: str) -> list[str]:
    return [] if is_skipped(line) else split(line, _separator(line))


def _separator(line: str) -> str | None:
    """The first that sets three numbers apart, or else the one that sets most apart."""

    def numbers(separator: str | None) -> int:
        cells = split(line, separator)
        if separator == "\t" and any(" " in cell and all(map(is_number, cell.split())) for cell in cells):
            return 0  # spaces and tabs are mixed
        # Between commas, "5 250" is the end of one number and the start of the next.
        return min(3, sum(is_number(cell) and not (separator == "," and len(cell.split()) > 1) for cell in cells))

    return max([*(each for each in _SEPARATORS if each in line), None], key=numbers)
