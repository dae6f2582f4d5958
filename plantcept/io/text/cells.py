"""Splits one line of text into cells, as the header's detection and error messages need."""

from __future__ import annotations

import csv
import re

# A comment or an empty row. A spreadsheet's #DIV/0! is no comment.
SKIPPED = r'[ \t]*+(?://|#(?![A-Z/0]++[!?]|N/A))|[ \t,;|"\x1a]*+(?![^\r\n])'

_SKIPPED = re.compile(SKIPPED)
_SPACED_CELL = re.compile(r'"((?:[^"]|"")*+)"(\S*+)|(\S+)')


def is_skipped(line: str) -> bool:
    return _SKIPPED.match(line) is not None


def split(line: str, separator: str | None) -> list[str]:
    """The separator None stands for white space."""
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
