"""The page of a benchmark."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from plantcept.report.blocks import Chart, Charts, Lines, Section, Series
from plantcept.report.page import write_page
from plantcept.training.benchmark.results import Comparison, Outcome, Record, summarise
from plantcept.training.benchmark.tables import LEGEND, MEANS, mean_tables, tables

_COSTS = (
    ("training time", "minutes", "training_minutes", 1.0),
    ("inference time", "ms for a scan", "inference_ms", 1.0),
    ("size", "million parameters", "parameters", 1e-6),
)


def write_benchmark_report(path: Path, comparison: Comparison) -> None:
    sections = []
    for outcome in comparison.outcomes:
        groups = comparison.groups(outcome)
        sections.append(Section(outcome.dataset, [Lines(outcome.all_notes()), *tables(outcome, groups)]))
        if groups:
            charts = Charts([("", _charts(outcome, groups))])
            intro = "The curves are quick checks on a few scans, in each row's first run."
            sections.append(Section(f"{outcome.dataset}: accuracy and cost", [charts], intro))
    sections.append(Section(MEANS, mean_tables(comparison.outcomes)))
    planned, failed = sum(len(each.rows) for each in comparison.outcomes), len(comparison.failures)
    headlines = [("Runs", f"{len(comparison.records) - failed} of {planned}")]
    if failed:
        headlines.append(("Failed", str(failed)))
    write_page(path, comparison.title, headlines, [*sections, Section("How it was measured", [Lines(LEGEND)])])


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
        dots = []
        for colour, (name, own) in enumerate(groups.items()):
            x, (y, spread) = summarise(own, key, scale).mean, summarise(own, "test_miou", 100)
            if x is not None and y is not None:
                low, high = ([], []) if spread is None else ([y - spread], [y + spread])
                dots.append(Series(name, [x], [y], low, high, colour=colour))
        charts.append(Chart(f"Test mIoU against {cost}", unit, "mIoU (%)", dots, "dots"))
    return [chart for chart in charts if chart.series]
