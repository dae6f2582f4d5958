"""A benchmark as Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator

from plantcept.report.blocks import Column, Table
from plantcept.training.benchmark.results import Comparison
from plantcept.training.benchmark.tables import LEGEND, MEANS, SPREAD, mean_tables, tables

_MARKUP = re.compile(r"[\\|`*<>\[\]&#~$]|(?<![^\W_])_|_(?![^\W_])")


def markdown(comparison: Comparison) -> str:
    blocks = [f"# {_text(comparison.title)}"]
    for outcome in comparison.outcomes:
        blocks += [f"## {_text(outcome.dataset)}", *map(_text, outcome.all_notes())]
        blocks += map(_table, tables(outcome, comparison.groups(outcome)))
    if means := mean_tables(comparison.outcomes):
        blocks += [f"## {MEANS}", *map(_table, means)]
    return "\n\n".join([*blocks, *LEGEND]) + "\n"


def _table(table: Table) -> str:
    columns: list[list[str]] = []
    for column in table.columns:
        cells = list(_cells(column))
        if column.title == SPREAD:  # it shares the cells of the means
            columns[-1][2:] = [" ± ".join(filter(None, pair)) for pair in zip(columns[-1][2:], cells, strict=True)]
        else:
            columns.append([_text(column.title), "---" if column.decimals is None else "--:", *cells])
    return f"**{table.title}**\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _cells(column: Column) -> Iterator[str]:
    for value in column.values:
        yield _text(value or "") if value is None or isinstance(value, str) else f"{value:,.{column.decimals}f}"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
