"""The page that `measure` writes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from plantcept.labels.kinds import kind_of
from plantcept.report.blocks import Column, Lines, Section
from plantcept.report.findings import groups_section, growth_section, reference_section
from plantcept.report.page import write_page
from plantcept.report.plots import plots_section
from plantcept.report.previews import Preview
from plantcept.report.wording import trait_title, unit_symbol
from plantcept.traits.results import Results, Row


@dataclass(frozen=True)
class _Plants:
    """The viewer beside the trait table. `previewed` names the page's previews, in order."""

    view: ClassVar[str] = "plants"

    rows: Sequence[Row]
    previewed: Sequence[str]

    def data(self) -> dict[str, Any]:
        def values(name: str) -> list:
            return [getattr(row, name) for row in self.rows]

        units = {unit: unit_symbol(unit) for unit in set(values("unit"))}
        columns = [
            Column("Scan", values("scan"), wrap=True),
            Column("Plant", values("plant")),
            Column("Date", values("date")),
            Column("Organ", values("organ"), menu=True),
            Column("Id", values("organ_id")),
            Column("Track", values("track_id")),
            Column("Trait", [trait_title(trait) for trait in values("trait")], menu=True),
            Column("Value", values("value")),
            Column("Unit", [units[unit] for unit in values("unit")]),
            Column("Flag", values("flag"), menu=True, separator="; ", wrap=True),
        ]
        return {
            "columns": [column.data() for column in columns],
            "kinds": [(organ, kind_of(organ)) for organ in sorted(set(values("organ")))],
            "flagged": [number for number, row in enumerate(self.rows) if row.needs_a_look],
            "previewed": list(self.previewed),
        }


def write_traits_report(path: str | Path, results: Results, previews: Mapping[str, Preview]) -> None:
    """Write the page. `previews` are keyed by the rows' `scan`; a scan without one has only its table."""
    rows = results.rows
    scans = dict.fromkeys(row.scan for row in rows)
    previewed = [scan for scan in scans if scan in previews]
    counts = {
        "Scans": len(scans),
        "Plants": len({row.plant for row in rows}),
        "Values": sum(row.value is not None for row in rows),
        "Flagged": sum(row.needs_a_look for row in rows),
    } | ({"Failed scans": len(results.failures)} if results.failures else {})
    sections = [
        Section("Plants", [_Plants(rows, previewed)] if rows else []),
        Section("Failed scans", [Lines(results.failures)] if results.failures else []),
        Section("Notes", [Lines(results.notes)] if results.notes else []),
        plots_section(results),
        growth_section(results),
        groups_section(results),
        reference_section(results),
    ]
    headlines = [(name, f"{count:,}") for name, count in counts.items()]
    write_page(path, "Plant traits", headlines, sections, [previews[scan] for scan in previewed])
