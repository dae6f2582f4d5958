"""The page of a benchmark."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from plantcept.report.blocks import Block, Chart, Charts, Column, Lines, Section, Series, Table
from plantcept.report.page import write_page
from plantcept.training.benchmark.records import Outcome, Record
from plantcept.training.benchmark.summary import LEGEND, Comparison
from plantcept.training.benchmark.tables import Figure, Sheet, figure

_COSTS = (
    ("training time", "minutes", "training_minutes", 1.0),
    ("inference time", "ms for a scan", "inference_ms", 1.0),
    ("size", "million parameters", "parameters", 1e-6),
)


def write_benchmark_report(path: Path, comparison: Comparison) -> None:
    sections = []
    for part in comparison.parts():
        blocks: list[Block] = [Lines(part.notes)] if part.notes else []
        blocks += [Table(list(_columns(sheet)), sheet.title) for sheet in part.sheets]
        sections.append(Section(part.title, blocks))
        if part.outcome and part.sheets:
            charts = _charts(part.outcome, comparison.groups(part.outcome))
            intro = "The curves are quick checks on a few scans, in each row's first run."
            sections.append(Section(f"{part.title}: accuracy and cost", [Charts([("", charts)])], intro))
    planned, failed = sum(len(each.rows) for each in comparison.outcomes), len(comparison.failures)
    headlines = [
        ("Runs", f"{len(comparison.records) - failed} of {planned}"),
        *[("Failed", str(failed))] * bool(failed),
    ]
    write_page(path, comparison.title, headlines, [*sections, Section("How it was measured", [Lines(LEGEND)])])


def _columns(sheet: Sheet) -> Iterator[Column]:
    for heading, cells in sheet.columns.items():
        if heading.scale is None:
            yield Column(heading.title, [str(cell or "") for cell in cells])
            continue
        means, spreads = zip(*(cell if isinstance(cell, Figure) else (None, None) for cell in cells), strict=True)
        yield Column(heading.title, means, decimals=heading.decimals)
        if any(spread is not None for spread in spreads):
            yield Column("±", spreads, decimals=heading.decimals)


def _charts(outcome: Outcome, groups: Mapping[str, Sequence[Record]]) -> list[Chart]:
    """A row has one colour in all of them."""
    curves = {outcome.rows[place].name: own for place, own in sorted(outcome.curves.items(), reverse=True) if own}
    lines = [
        Series(name, [at for at, _ in curves[name]], [100 * miou for _, miou in curves[name]], colour=colour)
        for colour, name in enumerate(groups)
        if name in curves
    ]
    charts = [Chart("mIoU while training", "minutes", "mIoU (%)", lines)]
    for cost, unit, key, scale in _COSTS:
        dots = [
            Series(name, [x.mean], [y.mean], *_error_bar(y), colour=colour)
            for colour, (name, own) in enumerate(groups.items())
            if (x := figure(own, key, scale)) and (y := figure(own, "test_miou", 100))
        ]
        charts.append(Chart(f"Test mIoU against {cost}", unit, "mIoU (%)", dots, "dots"))
    return [chart for chart in charts if chart.series]


def _error_bar(score: Figure) -> tuple[list[float], list[float]]:
    return ([], []) if score.spread is None else ([score.mean - score.spread], [score.mean + score.spread])
