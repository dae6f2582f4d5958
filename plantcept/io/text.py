"""Parses delimited text: whatever stands above the points, then one point a line."""

from __future__ import annotations

import csv
import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.columns import coord_names, counts_rows
from plantcept.io.table import Table, name_columns, plain_name

_COMMENTS = ("#", "//")
_MISSING = {"", "na", "n/a", "#n/a", "null", "none"}
_UNIT = re.compile(r"(?:\s*[(\[]|_)(mm|cm|m)\b[)\]]?", re.IGNORECASE)
_MOST_LINES_ABOVE = 200


def read_text(path: Path) -> Table:
    with _open(path) as file:
        above, first = _find_points(file)
    separator = _separator(first)
    header = next((line for line in reversed(above) if coord_names(_names(line))), None)
    try:
        with _open(path) as file:
            values = np.loadtxt(file, delimiter=separator, skiprows=len(above), comments=None, ndmin=2)
        blank = np.zeros(values.shape[1], dtype=bool)
    except ValueError:
        with _open(path) as file:
            values = _parse_cells(file, len(above), separator, skip_words=header is not None)
        blank = np.isnan(values).all(axis=0)
    _check_count(above, len(values))

    names = _names(header) if header else []
    while names and not names[-1]:
        names.pop()
    width = values.shape[1]
    while width > max(len(names), 3) and blank[width - 1]:  # separators at the end of each line
        width -= 1
    if header is None:
        _check_no_header(above, separator, width)
        return Table(name_columns([""] * width, values.T[:width]), named=False)
    if len(names) == width - 1 and counts_rows(values[:, 0]):  # R gives its row numbers no heading
        names.insert(0, "")
    if len(names) != width:
        raise PlantceptError(f"the header names {len(names)} columns, but the points have {width}")
    columns = name_columns(names, values.T[:width])
    axes = coord_names(columns) or ()
    kept = {
        name: column
        for (name, column), drop in zip(columns.items(), blank, strict=False)
        if name in axes or not drop
    }
    return Table(kept, unit=_unit(header))


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _find_points(file: TextIO) -> tuple[list[str], str]:
    """Return the lines above the first point, and that point's line."""
    above: list[str] = []
    has_header = False
    for line in file:
        if "\0" in line:
            raise PlantceptError("is binary or UTF-16; save it as UTF-8 text")
        if len(above) == _MOST_LINES_ABOVE:
            break
        cells = [] if line.lstrip().startswith(_COMMENTS) else _split(line, _separator(line))
        numeric = [_is_number(cell) for cell in cells if cell]
        # A damaged first point must not pass for a title.
        mostly_numbers = sum(numeric) >= 2 and (has_header or sum(numeric) >= len(numeric) - 1)
        if mostly_numbers and len(cells) >= 3:
            return above, line
        if mostly_numbers and all(numeric):
            raise PlantceptError(
                f"line {len(above) + 1} has {len(cells)} values, but a point needs x, y and z"
            )
        has_header = has_header or coord_names(_names(line)) is not None
        above.append(line)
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
        return [
            cell.strip()
            for cell in next(csv.reader([text], delimiter=separator or " ", skipinitialspace=True))
        ]
    return [line]


def _names(line: str) -> list[str]:
    line = _UNIT.sub("", re.sub(r"^\s*(//|#(?![,;\t])|%)+ *", "", line))
    separator = next((each for each in ";|\t," if each in line.strip()), None)
    return [plain_name(cell) for cell in _split(line, separator)]


def _unit(header: str) -> str | None:
    units = [unit.lower() for unit in re.findall(rf"\b[xyz]{_UNIT.pattern}", header, re.IGNORECASE)]
    if len(set(units)) > 1:
        raise PlantceptError(f"x, y and z are in different units ({', '.join(units)})")
    return units[0] if units else None


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _rows(file: TextIO, skip: int, separator: str | None) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(file, start=1):
        if (
            number > skip
            and not line.lstrip().startswith(_COMMENTS)
            and any(cells := _split(line, separator))
        ):
            yield number, cells


def _parse_cells(file: TextIO, skip: int, separator: str | None, skip_words: bool) -> np.ndarray:
    """The slow way, for quotes, gaps and decimal commas, and to say which line is wrong.

    With `skip_words`, a column that holds no number at all comes back as NaN.
    """
    values = array("d")
    width = 0
    first_with_mark: dict[str, str] = {}
    first_word: dict[int, str] = {}
    for number, cells in _rows(file, skip, separator):
        width = width or len(cells)
        if len(cells) != width:
            raise PlantceptError(f"line {number} has {len(cells)} values, but the first point has {width}")
        for position, cell in enumerate(cells):
            try:
                values.append(float(cell.replace(",", ".")))
            except ValueError:
                values.append(np.nan)
                if cell.lower() not in _MISSING:
                    first_word.setdefault(position, f"line {number}: {cell[:40]!r} is not a number")
                continue
            for mark in ",.":
                if mark in cell and mark not in first_with_mark:
                    first_with_mark[mark] = f"{cell} on line {number}"
    table = np.frombuffer(values).reshape(-1, width)
    for position, complaint in first_word.items():
        if not (skip_words and np.isnan(table[:, position]).all()):
            raise PlantceptError(complaint)
    if len(first_with_mark) > 1:
        raise PlantceptError(
            f"has both {' and '.join(first_with_mark.values())}; use one decimal mark and no thousands separator"
        )
    return table


def _check_count(above: list[str], points: int) -> None:
    last = next((cells for line in reversed(above) if (cells := line.strip(' \t\n,;"'))), "")
    if re.fullmatch(r"[0-9]{1,30}", last) and int(last) > points:
        raise PlantceptError(f"is cut short: it announces {last} points, but holds {points}")


def _check_no_header(above: list[str], separator: str | None, width: int) -> None:
    """Refuse a header without coordinates, rather than take its first three columns for them."""
    last = next((line for line in reversed(above) if line.strip()), "")
    names = [name for name in _names(last) if name]
    if len(names) == width and ((separator and separator in last) or {*names} & {*"xyz"}):
        raise PlantceptError(
            f"the header ({', '.join(names)}) does not name x, y and z; rename those columns"
        )
