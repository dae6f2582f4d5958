"""Tells a user's tables from scans that are saved as text, and finds those that may give plants and dates."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from plantcept.console import log
from plantcept.errors import PlantceptError
from plantcept.experiment.walking import is_hidden
from plantcept.io import written_as
from plantcept.io.columns import coord_names
from plantcept.io.formats import SUFFIXES
from plantcept.io.sheets import split_sheet

TABLE_NAME = "scans.csv"
_OF_A_SHEET = re.compile(rf"scan|file|plant|date|trait|group|pot|treatment|geno|{'|'.join(map(re.escape, SUFFIXES))}")
_MEASURED = re.compile(r"height|length|width|area|angle|diameter|count(?!ry)|volume|lea(f|ves)|trait|value|organ_id")
_OF_ORGANS = {"scan", "organ_id", "parent"}  # by_organ.csv has x, y and z, but is no scan
_LINE_OF_NUMBERS = re.compile(r"^ *([-+]?[\d.]+([eE][-+]?\d+)?[\s;,]+){3}", re.MULTILINE)
_HEAD_BYTES = 4096
_WORKBOOKS = ".xlsx", ".xls", ".ods"


def find_tables(folders: Sequence[Path], out: str | Path | None, reference: str | Path | None) -> list[Path]:
    """The tables that may give plants and dates. A draft that `measure` wrote counts once the user has changed it."""
    files = [path for folder in folders for path in sorted(folder.iterdir()) if not is_hidden(path.name)]
    draft = [] if out is None else [Path(out, TABLE_NAME)]
    tables = []
    for path in {path.resolve(): path for path in (*files, *draft) if path.is_file()}.values():
        is_reference = reference is not None and Path(reference).is_file() and path.samefile(reference)
        if path.name.lower() == TABLE_NAME and (path in draft or sheet_headings(path) or not _has_points(path)):
            tables += [] if written_as(path) else [path]
        elif path.suffix.lower() in _WORKBOOKS and not path.with_suffix(".csv").exists() and path.name[0] != "~":
            log.warning(f"{path} is not read; if it gives the scans' plants and dates, save it as {TABLE_NAME}")
        elif is_reference or not (headings := sheet_headings(path)) or "trait" in headings or written_as(path):
            continue
        elif _is_of_measurements(path):
            log.info(f"{path} holds measurements, so it gives no plants or dates; as {TABLE_NAME} it would")
        else:
            tables.append(path)
    return tables


def sheet_headings(path: Path) -> list[str]:
    """The headings of a table about plants, as opposed to a table of points; none for any other file."""
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return []
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(_HEAD_BYTES)
        if not _OF_A_SHEET.search(head.lower()):
            return []
        headings, rows = split_sheet(head)
    except (OSError, PlantceptError):
        return []
    if _OF_ORGANS.issubset(headings):
        return headings
    if coord_names(re.sub(r"^\W+|_?[(\[].*|_[mc]?m$", "", name) for name in headings):
        return []
    first = rows[0] if rows else headings
    is_of_points = re.fullmatch(r"([-+]?[\d.]+(e[-+]?\d+)?\s+){3,}", " ".join(first).lower().replace(",", ".") + " ")
    if is_of_points and (len(first) != len(headings) or not any(map(_OF_A_SHEET.match, headings))):
        return []
    return headings if any(map(_OF_A_SHEET.search, (*headings, *map(str.lower, first)))) else []


def _has_points(path: Path) -> bool:
    """A scan may be called scans.csv too. Any other file of that name is the table, however damaged."""
    with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
        return bool(_LINE_OF_NUMBERS.search(file.read(_HEAD_BYTES)))
    return False


def _is_of_measurements(table: Path) -> bool:
    """The dates in such a table are those of the measurements, and need not be the scans'."""
    return table.name.lower() != TABLE_NAME and any(map(_MEASURED.search, sheet_headings(table)))
