"""The small table beside the scans that gives their plants and dates."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from plantcept.console import listed, log
from plantcept.data.series import is_day_first, parse_date
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io.columns import coord_names
from plantcept.io.formats import SUFFIXES
from plantcept.sheets import read_sheet, split_sheet

SPLITS: dict[str, Literal["train", "val", "test"]] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_HEADINGS = {
    "scan": re.compile(r"(scan|file)(_?name)?|path"),
    "plant": re.compile(r"plant(_?(id|name|no\.?|num|number))?"),
    "date": re.compile(r"(scan_?)?date|day"),
    "sown": re.compile(r"sown|sowing(_?date)?|planted|planting_?date"),
    "split": re.compile(r"split"),
}
_OF_A_SHEET = re.compile(r"scan|file|plant|date|trait|group")
_HEAD_BYTES = 4096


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
    has_coords = coord_names(re.sub(r"^\W+|_?[(\[].*|_[mc]?m$", "", name) for name in headings)
    is_table = (not rows or len(rows[0]) == len(headings)) and any(map(_OF_A_SHEET.match, headings))
    return headings if is_table and not has_coords else []


def with_tables(scans: Sequence[Scan], folders: Sequence[Path]) -> list[Scan]:
    """The scans, with whatever the tables in these folders say about them."""
    scans = list(scans)
    for table in (path for folder in folders for path in sorted(folder.iterdir()) if _is_scan_table(path)):
        rows, unnamed = _rows(table), []
        for index, scan in enumerate(scans):
            spellings = list(_spellings(scan, table.parent))
            if row := next((rows[name] for name in spellings if name in rows), None):
                scans[index] = replace(scan, **row)
            elif spellings:
                unnamed.append(scan.name)
        log.info(f"plants and dates from {table}" + (f", which lacks {listed(unnamed)}" if unnamed else ""))
    return scans


def _columns(headings: Sequence[str]) -> dict[str, str]:
    found = {key: next(filter(pattern.fullmatch, headings), "") for key, pattern in _HEADINGS.items()}
    return {key: heading for key, heading in found.items() if heading}


def _is_scan_table(path: Path) -> bool:
    headings = [] if path.name.startswith(".") else sheet_headings(path)
    return "scan" in _columns(headings) and len(_columns(headings)) > 1 and "trait" not in headings


def _rows(table: Path) -> dict[str, dict]:
    """The fields of a `Scan` that the table gives, by the scan's name as it is written there."""
    records = read_sheet(table)
    columns = _columns(list(records[0])) if records else {}
    day_first = is_day_first(cell for record in records for cell in record.values())
    rows: dict[str, dict] = {}
    for record in records:
        row = {key: record[heading] for key, heading in columns.items() if record[heading]}
        name = row.pop("scan", "").replace("\\", "/").removeprefix("./").casefold()
        try:
            row |= {key: parse_date(row[key], day_first) for key in ("date", "sown") if key in row}
            if "split" in row and row["split"].lower() not in SPLITS:
                raise PlantceptError(f"{row['split']!r} is not train, val or test")
        except PlantceptError as error:
            raise PlantceptError(f"{table}: {name}: {error}") from None
        row |= {"split": SPLITS[row["split"].lower()]} if "split" in row else {}
        if name and rows.setdefault(name, row) != row:
            raise PlantceptError(f"{table}: two rows say different things about {name}")
    return rows


def _spellings(scan: Scan, folder: Path) -> Iterator[str]:
    """How a table in `folder` may name a scan, most exact first; none if the scan is not below it."""
    assert scan.path is not None
    path = scan.path.absolute()
    if path.is_relative_to(folder.absolute()):
        for name in (path.relative_to(folder.absolute()).as_posix().casefold(), path.name.casefold()):
            yield name
            if path.suffix.lower() in SUFFIXES:
                yield name.removesuffix(path.suffix.casefold())
