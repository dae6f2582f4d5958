"""Reads the small tables that users keep in spreadsheets: plants and dates, groups, ruler measurements."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.io.numbers import FRACTION_OR_THOUSANDS, to_number
from plantcept.io.reading import naming

_MOST_BYTES = 50_000_000
_SEPARATORS = "\t;|,"  # a comma last, since it may also be the decimal mark
_WITH_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_QUOTED_FORMULA = re.compile(r"^'(?=[-+=@])")  # as plantcept writes a name such as +N


def read_sheet(path: str | Path) -> list[dict[str, str]]:
    """One mapping for each row. Headings are in lower case with `_` for spaces, and decimal commas become points."""
    path = Path(path)
    with naming(path, PlantceptError):
        if path.stat().st_size > _MOST_BYTES:
            raise PlantceptError(f"is larger than the limit for a table, {_MOST_BYTES // 10**6} MB")
        try:
            return _records(*split_sheet(path.read_text(encoding="utf-8-sig")))
        except UnicodeDecodeError:
            raise PlantceptError("is not UTF-8 text; save it as CSV UTF-8") from None


def split_sheet(text: str) -> tuple[list[str], list[list[str]]]:
    """The headings, and the rows below them. Titles, comments and empty rows are left out."""
    rows = max((_rows(text, separator) for separator in _SEPARATORS), key=_evenness)
    filled = [sum(map(bool, row)) for row in rows]
    widest = max(filled, default=0)
    header = next((index for index, count in enumerate(filled) if count >= max(2, 0.6 * widest)), None)
    if header is None:
        raise PlantceptError("is not a table: it has no row of two or more headings")
    return ["_".join(cell.lower().split()) for cell in rows[header]], rows[header + 1 :]


def parse_number(cell: str) -> float | None:
    """A cell of `read_sheet` as a number, or None if it is empty or says that the value is missing."""
    if "," in cell and FRACTION_OR_THOUSANDS.fullmatch(cell):
        raise PlantceptError(f"{cell} may have a decimal comma or a thousands separator; write it without the comma")
    number = math.nan if cell == "-" else to_number(cell)
    if number is None or math.isinf(number):
        raise PlantceptError(f"{cell[:40]!r} is not a number")
    return None if math.isnan(number) else number


def _rows(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [[_QUOTED_FORMULA.sub("", " ".join(cell.split())) for cell in row] for row in reader]
    except csv.Error as error:
        raise PlantceptError(f"is not a table: {error}") from None
    return [row for row in rows if any(row) and not row[0].startswith(("# ", "sep="))]


def _evenness(rows: list[list[str]]) -> int:
    """How many rows have the commonest number of cells, if that is more than one."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _records(headings: list[str], rows: list[list[str]]) -> list[dict[str, str]]:
    if repeated := [name for name, count in Counter(filter(None, headings)).items() if count > 1]:
        raise PlantceptError(f"has two columns called {repeated[0]}")
    if long := next((row for row in rows if any(row[len(headings) :])), None):
        raise PlantceptError(f"the row {', '.join(long)[:60]!r} has more cells than there are headings")
    commas = {cell for row in rows for cell in row if _WITH_COMMA.fullmatch(cell)}
    is_decimal = not all(map(FRACTION_OR_THOUSANDS.fullmatch, commas))
    points = {cell: cell.replace(",", ".") for cell in commas if is_decimal}
    padded = (row + [""] * len(headings) for row in rows)
    return [{name: points.get(cell, cell) for name, cell in zip(headings, row, strict=False) if name} for row in padded]
