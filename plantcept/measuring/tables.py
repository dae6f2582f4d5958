"""The tables of results, and their columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from pathlib import Path
from typing import Any

from plantcept.io.outputs.tables import write_csv
from plantcept.traits.results import Position, Record, Results, Row

_DIGITS, _MAP_DIGITS = 7, 15  # map coordinates need more than any trait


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


@dataclass(frozen=True)
class WideTable:
    """Its records are its lines, and their keys its headings."""

    name: str
    records: Callable[[Results], Sequence[Record]]

    def write(self, folder: Path, results: Results) -> None:
        records = self.records(results)
        lines = (tuple(map(_shortened, record, record.values())) for record in records)
        write_csv(folder / self.name, list(records[0]), lines, _MAP_DIGITS)


def _shortened(heading: str, value: object) -> object:
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) and heading not in ("x", "y", "z") else value


_CURVE = "plant", "organ", "track_id", "trait", "unit"
_SUMMARY = "group", "plants", "mean", "sd", "low", "high", "difference", "difference_low", "difference_high"
TABLES: Sequence[Table | WideTable] = (
    Table("traits.csv", attrgetter("rows"), [each.name for each in fields(Row)]),
    WideTable("by_plant.csv", attrgetter("by_plant")),
    WideTable("by_organ.csv", attrgetter("by_organ")),
    WideTable("by_plot.csv", attrgetter("by_plot")),
    Table("positions.csv", attrgetter("positions"), [each.name for each in fields(Position)], digits=_MAP_DIGITS),
    Table(
        "growth_curves.csv", attrgetter("curves"), _CURVE, "points", ("date", "day", "value", "rate", "relative_rate")
    ),
    Table("growth_rates.csv", attrgetter("curves"), (*_CURVE, "rate", "relative_rate", "phyllochron")),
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
