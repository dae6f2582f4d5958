"""Writes results as CSV files that open rightly in a spreadsheet."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from plantcept.io.outputs import unsealed
from plantcept.io.outputs.atomic import atomic_write
from plantcept.traits.results import Position, Results, Row

_DIGITS = 7
_FORMULA = re.compile(r"\s*[=@]|\s*[-+](?!\d+(\.\d+)?\Z)|[\t\r]")


@dataclass(frozen=True)
class Table:
    """`records` gives the things that are listed. Each takes a line, or a line for each of its `parts`."""

    name: str
    records: Callable[[Results], Sequence[Any]]
    columns: Sequence[str]
    parts: str = ""
    part_columns: Sequence[str] = ()
    digits: int = _DIGITS

    @property
    def headings(self) -> list[str]:
        return [*self.columns, *self.part_columns]

    def lines(self, results: Results) -> Iterable[tuple]:
        own = attrgetter(*self.columns)
        if not self.parts:
            return map(own, self.records(results))
        of_part = attrgetter(*self.part_columns)
        return (own(each) + of_part(part) for each in self.records(results) for part in getattr(each, self.parts))

    def write(self, folder: Path, results: Results) -> None:
        write_csv(folder / self.name, self.headings, self.lines(results), self.digits)


_CURVE = "plant", "organ", "track_id", "trait", "unit"
_SUMMARY = "group", "plants", "mean", "sd", "low", "high", "difference", "difference_low", "difference_high"
# Map coordinates need more digits than any trait.
PLANTS = Table("plants.csv", attrgetter("positions"), [each.name for each in fields(Position)], digits=15)
TABLES = (
    Table("traits.csv", attrgetter("rows"), [each.name for each in fields(Row)]),
    replace(PLANTS, name="positions.csv"),
    Table(
        "growth_curves.csv", attrgetter("curves"), _CURVE, "points", ("date", "day", "value", "rate", "relative_rate")
    ),
    Table("growth_rates.csv", attrgetter("curves"), (*_CURVE, "rate", "relative_rate")),
    Table(
        "group_comparisons.csv",
        attrgetter("comparisons"),
        ("factor", "organ", "trait", "unit", "date", "statistic"),
        "groups",
        _SUMMARY,
    ),
    Table("reference_agreement.csv", attrgetter("agreements"), ("trait", "unit", "n", "r2", "rmse", "mape", "bias")),
    Table(
        "reference_pairs.csv",
        attrgetter("agreements"),
        ("trait", "unit"),
        "pairs",
        ("scan", "organ_id", "measured", "reference", "repeats"),
    ),
    Table("reference_unmatched.csv", attrgetter("unmatched"), ("row", "subject", "trait", "reason")),
)


def write_tables(folder: Path, results: Results) -> list[Path]:
    """Write each table that has lines."""
    filled = [table for table in TABLES if table.records(results)]
    for table in filled:
        table.write(folder, results)
    return [folder / table.name for table in filled]


def is_result_table(path: Path) -> bool:
    """Whether a file starts with the headings of a table of results, of this version or an earlier one."""
    known = {",".join(table.headings).encode() for table in TABLES} | {*map(bytes.strip, unsealed.TABLES.values())}
    try:
        with path.open("rb") as file:
            return file.readline(10_000).removeprefix(codecs.BOM_UTF8).strip().replace(b";", b",") in known
    except OSError:
        return False


def write_csv(path: Path, headings: Sequence[str], lines: Iterable[tuple], digits: int = _DIGITS) -> None:
    with atomic_write(path) as file:
        file.write(encoded(csv_text(headings, lines, digits)))


def csv_text(headings: Sequence[str], lines: Iterable[tuple], digits: int = _DIGITS) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerows([_cell(value, digits) for value in line] for line in (headings, *lines))
    return text.getvalue()


def encoded(text: str) -> bytes:
    """Excel needs a byte order mark to read accents, but many scripts trip over it, so it is there only when needed."""
    return (b"" if text.isascii() else codecs.BOM_UTF8) + text.encode(errors="backslashreplace")


def _cell(value: object, digits: int) -> object:
    if isinstance(value, float):
        return f"{value:.{digits}g}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
