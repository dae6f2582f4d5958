"""Parses delimited text: whatever stands above the points, then one point a line."""

from __future__ import annotations

import csv
import re
from array import array
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import TextIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.columns import coord_names, counts_rows
from plantcept.io.table import Table, name_columns, plain_name

_COMMENT = re.compile(r"\s*(//|#(?![A-Z/0]+[!?]|N/A))")  # but not a spreadsheet's #DIV/0!
_THOUSANDS = re.compile(r"[-+]?\d{1,3}([\s,.']\d{3})+([.,]\d*)?")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_UNIT = re.compile(r"(?:[(\[]|_| +[(\[])(mm|cm|m)\b[)\]]?", re.IGNORECASE)
_MOST_LINES_ABOVE = 200


def read_text(path: Path) -> Table:
    with _open(path) as file:
        above, first = _find_points(list(islice(file, _MOST_LINES_ABOVE)))
    separator = _separator(first)
    values, worded = _parse(path, len(above), separator)
    _check_count(above, len(values))

    header = next((line for line in reversed(above) if coord_names(_names(line))), "")
    names = _names(header)
    while names and not names[-1]:
        names.pop()
    # Separators at the end of each line leave columns of nothing.
    while values.shape[1] > max(len(names), 3, max(worded, default=0) + 1) and np.isnan(values[:, -1]).all():
        values = values[:, :-1]
    width = values.shape[1]
    if not header:
        _check_no_header(above, separator, width)
        names = [""] * width
    elif len(names) == width - 1 and counts_rows(values[:, 0]):  # R gives its row numbers no heading
        names.insert(0, "")
    elif len(names) != width:
        raise PlantceptError(f"the header names {len(names)} columns, but the points have {width}")

    columns = name_columns(names, values.T)
    axes = coord_names(columns)
    for position, name in enumerate(list(columns)):
        if position in worded:
            if axes is None or name in axes:
                raise PlantceptError(worded[position])
            del columns[name]
    return Table(columns, named=bool(header), unit=_unit(header))


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _find_points(lines: list[str]) -> tuple[list[str], str]:
    """Return the lines above the first point, and that point's line."""
    has_header = False
    for index, (line, following) in enumerate(pairwise([*lines, ""])):
        if "\0" in line:
            raise PlantceptError("is binary or UTF-16; save it as UTF-8 text")
        cells = [] if _COMMENT.match(line) else _split(line, _separator(line))
        filled = [cell for cell in cells if cell]
        if not has_header and filled == [*map(str, range(len(filled)))] and "." in following:
            continue  # pandas heads unnamed columns 0, 1, 2, ...
        numbers = sum(map(_is_number, filled))
        # Lenient, so that a damaged or missing first point does not pass for a title.
        is_point = any(map(_is_number, cells[1:])) if has_header else numbers >= max(2, len(filled) - 1)
        if is_point and len(cells) >= 3:
            return lines[:index], line
        if numbers == len(cells) == 2:
            raise PlantceptError(f"line {index + 1} has 2 values, but a point needs x, y and z")
        has_header = has_header or coord_names(_names(line)) is not None
    raise PlantceptError("holds no points: found no line of three or more numbers")


def _separator(line: str) -> str | None:
    """None stands for white space."""
    line = re.sub(r'"[^"]*"', "0", line).strip(" \n")
    for separator in ";|\t":
        if separator in line:
            is_padding = separator == "\t" and re.search(r"\d +[-+\d]|,\t", line)
            if not is_padding:
                return separator
    has_decimal_commas = re.fullmatch(r"[^\s,]+(,[^\s,]+)?(\s+[^\s,]+(,[^\s,]+)?){2,}\s*", line)
    return "," if "," in line and not has_decimal_commas else None


def _split(line: str, separator: str | None) -> list[str]:
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    with suppress(csv.Error):
        text = line if separator else " ".join(line.split())
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))]
    return [line]


def _names(line: str) -> list[str]:
    line = _UNIT.sub("", re.sub(r"^\s*(//|#(?![,;\t])|%)+ *", "", line))
    separator = next((each for each in ";|\t," if each in line.strip()), None)
    return [plain_name(cell.removeprefix("//")) for cell in _split(line, separator)]


def _unit(header: str) -> str | None:
    units = [unit.lower() for unit in re.findall(rf"\b[xyz]{_UNIT.pattern}", header, re.IGNORECASE)]
    if len(set(units)) > 1:
        raise PlantceptError(f"x, y and z are in different units ({', '.join(units)})")
    return units[0] if units else None


def _is_number(cell: str) -> bool:
    """Whether a cell stands for a number, even a missing or unreadable one."""
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return bool(cell) and (cell.lower() in _MISSING or bool(_THOUSANDS.fullmatch(cell)))
    return True


def _parse(path: Path, skip: int, separator: str | None) -> tuple[np.ndarray, dict[int, str]]:
    """Return the numbers, and for each column that holds only words, a complaint about its first."""
    with _open(path) as file, suppress(ValueError):
        return np.loadtxt(file, delimiter=separator, skiprows=skip, comments=None, ndmin=2), {}
    with _open(path) as file:
        lines = islice(enumerate(file, start=1), skip, None)
        rows = ((number, _split(line, separator)) for number, line in lines if not _COMMENT.match(line))
        return _parse_cells((number, cells) for number, cells in rows if any(cells))


def _parse_cells(rows: Iterable[tuple[int, list[str]]]) -> tuple[np.ndarray, dict[int, str]]:
    """The slow way, for quotes, gaps and decimal commas, and to say which line is wrong."""
    values = array("d")
    width = 0
    first_with_mark: dict[str, str] = {}
    worded: dict[int, str] = {}
    for number, cells in rows:
        width = width or len(cells)
        if len(cells) != width:
            raise PlantceptError(f"line {number} has {len(cells)} values, but the first point has {width}")
        for position, cell in enumerate(cells):
            try:
                values.append(float(cell.replace(",", ".")))
            except ValueError:
                if _THOUSANDS.fullmatch(cell):
                    raise PlantceptError(f"line {number}: remove the thousands separator from {cell}") from None
                values.append(np.nan)
                if cell.lower() not in _MISSING:
                    worded.setdefault(position, f"line {number}: {cell[:40]!r} is not a number")
                continue
            for mark in ",.":
                if mark in cell and mark not in first_with_mark:
                    first_with_mark[mark] = f"{cell} on line {number}"
    table = np.frombuffer(values).reshape(-1, width)
    for position, complaint in worded.items():
        if not np.isnan(table[:, position]).all():
            raise PlantceptError(complaint)
    if len(first_with_mark) > 1:
        examples = " and ".join(first_with_mark.values())
        raise PlantceptError(f"has both {examples}; use one decimal mark and no thousands separator")
    return table, worded


def _check_count(above: list[str], points: int) -> None:
    last = next((cells for line in reversed(above) if (cells := line.strip(' \t\n,;"'))), "")
    if re.fullmatch(r"[0-9]{1,30}", last) and int(last) > points:
        raise PlantceptError(f"is cut short: it announces {last} points, but holds {points}")


def _check_no_header(above: list[str], separator: str | None, width: int) -> None:
    """Refuse a header without coordinates, rather than take its first three columns for them."""
    last = next((line for line in reversed(above) if line.strip()), "")
    names = [name for name in _names(last) if name]
    if len(names) == width and ((separator and separator in last) or {*names} & {*"xyz"}):
        raise PlantceptError(f"the header ({', '.join(names)}) does not name x, y and z; rename those columns")
