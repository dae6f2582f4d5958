"""The page that training and evaluation write."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from plantcept.metrics.scores import ORGAN_SCORES, POINT_SCORES, Scores
from plantcept.report.blocks import Block, Chart, Charts, Column, Lines, Section, Series, Table
from plantcept.report.page import write_page
from plantcept.report.worst import WRONG_CLASS, WRONG_ORGAN, WorstScans

_TITLES = {"miou": "mIoU", "oa": "OA", "macc": "mAcc", **POINT_SCORES, **ORGAN_SCORES}


@dataclass(frozen=True)
class _WorstView:
    view: ClassVar[str] = "worst"

    worst: WorstScans

    def data(self) -> dict[str, list[str]]:
        names = [f"{each.name} (score {each.score:.1%})" for each in self.worst.scans]
        return {"names": names, "mistakes": [WRONG_CLASS, WRONG_ORGAN]}


def write_scores_report(
    path: str | Path,
    *,
    title: str,
    scores: Scores,
    worst: WorstScans,
    curves: Mapping[str, Sequence[tuple[int, float]]] = {},
    settings: Sequence[tuple[str, str, str]] = (),
    notes: Sequence[str] = (),
) -> None:
    """Write the page. `curves` hold (step, value) by "chart/line", and `settings` are (name, value, reason)."""
    shares = {_TITLES[key]: getattr(scores, key) for key in ("miou", "oa", "mcov", "ap")}
    headlines = [(name, f"{share:.1%}") for name, share in shares.items() if share is not None]
    headlines += [("Scans", f"{scores.scans:,}"), ("Points", f"{scores.points:,}")]
    charts = _curve_charts(curves)
    sections = [
        Section("Notes", [Lines(notes)] if notes else []),
        Section("Scores", _class_tables(scores)),
        Section("Worst scans", [_WorstView(worst)] if worst.scans else []),
        Section("Curves", [Charts([("", charts)])] if charts else []),
        Section(
            "Confusion", [_confusion_table(scores)], "Points of each true class, shaded by their share of the row."
        ),
        Section("Scans", [_scan_table(scores)] if scores.scans > 1 else []),
        Section("Plan", [_plan_table(settings)] if settings else []),
    ]
    write_page(path, title, headlines, sections, [each.preview for each in worst.scans])


def _percent_columns(items: Sequence[object], *keys: str) -> list[Column]:
    """A column for each score, by its attribute's name, that any of the items has."""
    shares = {key: [getattr(item, key) for item in items] for key in keys}
    return [
        Column(_TITLES[key], [None if share is None else 100 * share for share in own], "%", decimals=1)
        for key, own in shares.items()
        if any(share is not None for share in own)
    ]


def _class_tables(scores: Scores) -> list[Block]:
    classes = list(scores.classes.values())
    columns = [
        Column("Class", list(scores.classes)),
        *_percent_columns(classes, *POINT_SCORES),
        Column("Points", [each.points for each in classes]),
    ]
    tables: list[Block] = [Table(columns)]
    if counted := {name: each for name, each in scores.classes.items() if each.true_count is not None}:
        organs = list(counted.values())
        columns = [
            Column("Class", list(counted)),
            *_percent_columns(organs, *ORGAN_SCORES),
            Column("Count error", [each.count_error for each in organs], "per scan", decimals=2),
            Column("True", [each.true_count for each in organs], "organs"),
            Column("Found", [each.predicted_count for each in organs], "organs"),
        ]
        tables.append(Table(columns, "Organs"))
    return tables


def _confusion_table(scores: Scores) -> Table:
    shares = scores.confusion / scores.confusion.sum(axis=1, keepdims=True).clip(1)
    predicted = [
        Column(name, counts.tolist(), "predicted", shades=shades.round(3).tolist())
        for name, counts, shades in zip(scores.classes, scores.confusion.T, shares.T, strict=True)
    ]
    return Table([Column("True class", list(scores.classes)), *predicted])


def _scan_table(scores: Scores) -> Table:
    scans = sorted(scores.per_scan, key=lambda scan: (scan.miou is None, scan.miou))
    return Table([Column("Scan", [scan.name for scan in scans]), *_percent_columns(scans, "miou", "mcov")])


def _curve_charts(curves: Mapping[str, Sequence[tuple[int, float]]]) -> list[Chart]:
    charts: dict[str, list[Series]] = {}
    for name, points in curves.items():
        if len(points):
            chart, _, line = name.partition("/")
            steps, values = zip(*points, strict=True)
            charts.setdefault(chart, []).append(Series(line, steps, values))
    return [
        Chart(chart.replace("_", " "), "step", lines[0].name if len(lines) == 1 else "", lines)
        for chart, lines in charts.items()
    ]


def _plan_table(settings: Sequence[tuple[str, str, str]]) -> Table:
    names, values, reasons = zip(*settings, strict=True)
    return Table([Column("Setting", names), Column("Value", values, wrap=True), Column("Reason", reasons, wrap=True)])
