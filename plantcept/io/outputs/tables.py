"""Writes CSV files that open rightly in a spreadsheet."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from plantcept.io.atomic import atomic_write

_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?!\d+(\.\d+)?\Z)|[\t\r]")


def write_csv(path: Path, headings: Sequence[str], lines: Iterable[tuple], digits: int = 7) -> None:
    written = io.StringIO()
    csv.writer(written).writerows([_cell(value, digits) for value in line] for line in (headings, *lines))
    text = written.getvalue()
    with atomic_write(path) as file:
        # Excel needs a byte order mark to read accents, but many scripts trip over it.
        file.write((b"" if text.isascii() else codecs.BOM_UTF8) + text.encode(errors="backslashreplace"))


def _cell(value: object, digits: int) -> object:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
